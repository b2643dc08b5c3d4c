"""Decides what a diff shows and what it folds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from irscope.analysis.diff import Diff
from irscope.analysis.pairing import Pair, pair_pieces
from irscope.analysis.piece_diff import Kind, PieceDiff, Span
from irscope.ir.node import Scope
from irscope.ir.store import encode
from irscope.ir.wiring import masked
from irscope.progress import Checkpoint, unattended
from irscope.render.document import (
    Block,
    Code,
    Document,
    Fold,
    Heading,
    Section,
    fold_of,
    split_blocks,
)
from irscope.render.text import plural
from irscope.timeline.step import scope_label

EDITS = frozenset({Kind.ADDED, Kind.REMOVED, Kind.EDITED})
CHANGES = frozenset(Kind) - {Kind.SAME}
_ALL = frozenset([*CHANGES])  # with what was carried from or to another place, which else folds
# With more rewired and moved lines than fill a few screens, they would bury the edits.
_MOST_REWIRED_SHOWN = 200
_FEWEST_GROUPED = 3
_MOST_SOURCES = 3


class Layout(NamedTuple):
    context: int = 3
    split: bool = False
    whole: bool = False  # the new program, all of it, and nothing of the old
    full: bool = False  # every rewired line, and every function that repeats an edit


def lay_out(
    diff: Diff,
    layout: Layout,
    checkpoint: Checkpoint = unattended,
    *,
    first_rows: int | None = None,
) -> Document:
    """With `first_rows`, stop as soon as there are that many, to fill a screen at once."""
    last_line = max(diff.old.line_count, diff.new.line_count)
    if layout.whole:
        return Document(list(_whole(diff, checkpoint)), last_line=last_line)
    sections, rows = [], 0
    for piece in diff.piece_diffs(checkpoint):
        if changed := sum(piece.stats) or len(piece.transfer.departures):
            sections.append(_section(diff, piece))
            rows += changed
        if first_rows is not None and rows > first_rows:
            break
    stats = [section.diff.stats for section in sections]
    buried = sum(s.rewired + s.moved for s in stats) > _MOST_REWIRED_SHOWN
    edits_only = buried and not layout.full and any(s.added or s.removed for s in stats)
    kinds = _ALL if layout.full else EDITS if edits_only else CHANGES
    blocks: list[Block] = []
    for group in (
        [[s] for s in sections] if layout.full or first_rows else _grouped(sections, checkpoint)
    ):
        checkpoint("")
        note = f"the same edit in {len(group):,} scopes" if len(group) > 1 else ""
        blocks += _section_blocks(group[0], kinds, layout.context, note)
        if len(group) > 1:
            named = ", ".join(section.label for section in group[1:4]) + (", …" * (len(group) > 4))
            blocks.append(
                Fold(
                    f"{len(group) - 1:,} more: {named}",
                    partial(_repeats, group[1:], kinds, layout.context),
                )
            )
    if first_rows is None and not diff.is_picked:
        rest = partial(
            _rest,
            diff,
            {section.diff.pair.side.path for section in sections if section.diff.pair.new},
        )
        lines = diff.new.line_count - sum(s.diff.alignment.new_count for s in sections)
        if lines > 0:
            blocks.append(Fold(f"{plural(lines, 'unchanged line')} elsewhere", rest))
    elif first_rows is None:
        for piece in _unchanged(diff, {section.diff.pair.side.path for section in sections}):
            if piece.chosen_spans():
                blocks += _section_blocks(_section(diff, piece), kinds, layout.context)
    return Document(blocks, split=layout.split, last_line=last_line)


def _section(diff: Diff, piece: PieceDiff) -> Section:
    roots = (diff.new, diff.old) if piece.pair.new else (diff.old,)
    scopes = dict.fromkeys(arrival.side.scope for arrival in piece.transfer.arrivals.values())
    sources = ", ".join(scope_label(scope, diff.old) for scope in list(scopes)[:_MOST_SOURCES])
    return Section(piece, scope_label(piece.pair.side.scope, *roots), sources and f"from {sources}")


def _was_carried(span: Span) -> bool:
    return span.kind not in EDITS and min(span.old, span.new) < 0


def _whole(diff: Diff, checkpoint: Checkpoint) -> Iterator[Block]:
    for pair in pair_pieces(diff.old, diff.new, everything=True):
        if pair.new:
            checkpoint("")
            section = _section(
                diff,
                PieceDiff(
                    pair, diff.focus, raw=diff.raw, checkpoint=checkpoint, transfers=diff.transfers
                ),
            )
            for span in section.diff.chosen_spans():
                if span.kind is Kind.EDITED:
                    yield Code(section, Span(Kind.ADDED, -1, span.new, span.size))
                elif span.new >= 0 and span.kind is not Kind.MOVED_FROM:
                    yield Code(section, span)


def _section_blocks(
    section: Section, kinds: frozenset[Kind], context: int, note: str = ""
) -> list[Block]:
    blocks: list[Block] = [Heading(section, note or section.sources)]
    if section.diff.is_picked:
        return blocks + [Code(section, span) for span in section.diff.chosen_spans()]
    quiet: list[Code] = []
    for span in section.diff.spans(rewired=Kind.REWIRED in kinds):
        if span.kind in kinds and (kinds is _ALL or not _was_carried(span)):
            if quiet:
                blocks += _context(quiet, context if len(blocks) > 1 else 0, context)
                quiet = []
            blocks.append(Code(section, span))
        else:
            quiet.append(Code(section, span))
    return [*blocks, *_context(quiet, context if len(blocks) > 1 else 0, 0)]


def _context(quiet: list[Code], above: int, below: int) -> Sequence[Block]:
    lines = sum([code.span.size for code in quiet])
    if lines <= above + below + 1:
        return quiet
    head, rest = split_blocks(quiet, above)
    hidden, tail = split_blocks(rest, lines - above - below)
    return [*head, fold_of(hidden), *tail]


def _grouped(sections: list[Section], checkpoint: Checkpoint) -> list[list[Section]]:
    """In the order of the text, but an edit that many share comes after the scopes that differ."""
    by_size: dict[object, list[Section]] = {}
    for section in sections:
        by_size.setdefault(section.diff.stats, []).append(section)
    by_edit: dict[object, list[Section]] = {}
    for alike in by_size.values():
        for section in alike if len(alike) >= _FEWEST_GROUPED else ():
            checkpoint("")
            by_edit.setdefault(_edit(section.diff), []).append(section)
    repeated = [group for group in by_edit.values() if len(group) >= _FEWEST_GROUPED]
    group_of = {section: group for group in repeated for section in group}
    groups = (group_of.get(section, [section]) for section in sections)
    led = [group for section, group in zip(sections, groups, strict=True) if group[0] is section]
    return sorted(led, key=lambda group: len(group) * 3 > len(sections) and len(group) > 1)


def _edit(diff: PieceDiff) -> int:
    """The changed lines without names, and which operands changed."""
    pair, alignment = diff.pair, diff.alignment
    gaps, lines = alignment.gaps, []
    changed: list[list[Iterable[int]]] = [
        [gap[0] for gap in gaps],
        [*(gap[1] for gap in gaps), alignment.rewired],
    ]
    for side, chosen in zip((pair.old, pair.new), changed, strict=True):
        text = side.piece.text.read().split(b"\n") if side else []
        lines += [b"", *map(bytes.strip, map(text.__getitem__, chain(*chosen)))]
    piece = pair.side.piece
    shape = masked(b"\n".join(lines), piece.language).replace(encode(piece.label), b"")
    operands = (*alignment.rewired.values(), *alignment.new_operands.values())
    return hash((shape, *map(tuple, operands)))


def _unchanged(diff: Diff, changed: set[Scope]) -> Iterator[PieceDiff]:
    for pair in pair_pieces(diff.old, diff.new, everything=True):
        if pair.new and pair.new.path not in changed:
            yield PieceDiff(Pair(pair.old, pair.new), diff.focus, raw=diff.raw)


def _repeats(sections: list[Section], kinds: frozenset[Kind], context: int) -> Iterator[Block]:
    for section in sections:
        yield from _section_blocks(section, kinds, context)


def _rest(diff: Diff, changed: set[Scope]) -> Iterator[Block]:
    for piece in _unchanged(diff, changed):
        yield from _section_blocks(_section(diff, piece), CHANGES, 0)
