"""Prints a diff."""

from collections.abc import Sequence
from itertools import pairwise

from irscope.cli.legend import PrintedLegend
from irscope.cli.output import Output
from irscope.forked import map_on_both_cores
from irscope.progress import Checkpoint
from irscope.render.document import Block, Document
from irscope.render.row_templates import RowTemplates
from irscope.render.rows import Painter

# Two cores share the batches. On one, a large diff in colour takes 1.4 times as long.
_ROWS_PER_BATCH = 10_000


def print_document(
    output: Output,
    document: Document,
    legend: PrintedLegend | None = None,
    *,
    locations: bool = False,
    raw: bool = False,
) -> None:
    legend = legend if legend and legend.has_aliases else None
    painter = Painter(len(str(document.last_line)), locations, raw, shortener=legend)
    templates = RowTemplates(painter, output.paint, is_coloured=output.is_coloured)

    def render(blocks: Sequence[Block], _: Checkpoint) -> tuple[bytes, dict[str, None]]:
        return "\n".join([*templates.rows(blocks), ""]).encode(), legend.used if legend else {}

    starts = map(document.block_at, range(0, len(document), _ROWS_PER_BATCH))
    batches = [document.blocks[a:b] for a, b in pairwise([*dict.fromkeys(starts), None])]
    parts = map_on_both_cores(render, batches)
    output.encoded(text for text, _ in parts)
    if legend:
        legend.used = {name: None for _, used in parts for name in used}
        legend.print(output)
