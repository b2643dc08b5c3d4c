"""Prints a diff. A large one has 100,000 rows, so most of them take a short cut."""

from collections.abc import Sequence
from functools import cache

from irscope.analysis.piece_diff import Kind
from irscope.cli.legend import Legend
from irscope.cli.output import Output
from irscope.forked import map_on_both_cores
from irscope.ir.store import decode
from irscope.render.document import Block, Code, Document, Fold, Heading, Row
from irscope.render.rows import LONG_LINE, Painter, fold_line, heading_line, sign_of
from irscope.render.text import Part, visible

_ROWS_WORTH_A_FORK = 10_000


def print_document(
    output: Output,
    document: Document,
    legend: Legend | None = None,
    *,
    locations: bool = False,
    raw: bool = False,
) -> None:
    legend = legend if legend and legend.has_aliases else None
    painter = Painter(len(str(document.last_line)), locations, raw, shortener=legend)

    def render(blocks: Sequence[Block]) -> tuple[bytes, dict[str, None]]:
        return _render(output, painter, blocks), legend.used if legend else {}

    if len(document) < _ROWS_WORTH_A_FORK:
        parts = [render(document.blocks)]
    else:
        parts = map_on_both_cores(
            lambda half, _: render(half),
            [
                document.blocks[: len(document.blocks) // 2],
                document.blocks[len(document.blocks) // 2 :],
            ],
        )
    output.encoded(text for text, _ in parts)
    if legend:
        legend.used = {name: None for _, used in parts for name in used}
        legend.print(output)


def _render(output: Output, painter: Painter, blocks: Sequence[Block]) -> bytes:
    rows: list[str] = []
    section, sides = None, list[list[str]]()
    for block in blocks:
        if isinstance(block, Heading):
            rows += ("", output.paint(heading_line(block)))
        elif isinstance(block, Fold):
            rows.append(output.paint(fold_line(block, painter.digits)))
        else:
            if block.section is not section:
                section, pair = block.section, block.section.diff.pair
                texts = (
                    painter.source(side).read() if side else b"" for side in (pair.old, pair.new)
                )
                sides = [decode(text).split("\n") for text in texts]
            if block.span.kind is Kind.EDITED or (output.is_coloured and _has_marks(block)):
                rows += _marked_rows(output, painter, block, sides)
            else:
                rows += _plain_rows(output, painter, block, sides)
    return "\n".join([*rows, ""]).encode()


def _shortened(painter: Painter, texts: list[str]) -> list[str]:
    legend = painter.shortener
    return legend.shortened(texts) if isinstance(legend, Legend) else texts


def _has_marks(code: Code) -> bool:
    return code.span.kind is not Kind.SAME and code.span.new in code.section.diff.alignment.rewired


def _marked_rows(output: Output, painter: Painter, code: Code, sides: list[list[str]]) -> list[str]:
    rows = []
    for row in Document([code]).code_from(0, 2 * code.span.size):
        text = sides[not row.is_old][row.line]
        if output.is_coloured and len(text) <= LONG_LINE:
            line = painter.code(row, row.is_old)
        else:
            line = [(" " * row.side.indent + visible(_shortened(painter, [text])[0]), "")]
        rows.append(output.paint(painter.gutter(row) + line))
    return rows


def _plain_rows(output: Output, painter: Painter, code: Code, sides: list[list[str]]) -> list[str]:
    """Lines of one kind share their gutter's layout and their tint."""
    first = Row(code.section, *code.span[:3])
    side, tint, size = first.side, sign_of(first, first.is_old)[2], code.span.size
    old, new = (painter.numbers(first, is_old, size) for is_old in (True, False))
    before, after = _around_numbers(output, tuple(painter.gutter(first, "\0")), side.indent, tint)
    texts = _shortened(painter, sides[not first.is_old][first.line : first.line + size])
    paint = output.code_painter(side.piece.language, tint)
    return [
        f"{before}{o} {n}{after}{paint(text)}" for o, n, text in zip(old, new, texts, strict=True)
    ]


@cache
def _around_numbers(
    output: Output, gutter: tuple[Part, ...], indent: int, tint: str
) -> tuple[str, str]:
    """What is painted before a row's line numbers, and between them and its text."""
    before, between, end = output.paint([*gutter, (" " * indent + "\0", tint)]).split("\0")
    return before, between + end
