"""A function as one row a block, with what the pass did to each."""

from typing import NamedTuple

from irscope.analysis.block_changes import BlockChange, BlockChanges, changed_blocks
from irscope.analysis.cfg import Graph
from irscope.analysis.piece_diff import PieceDiff
from irscope.render.arrows import Arrows, Edge
from irscope.render.document import Place
from irscope.render.text import Line, shorten, visible, width

_SIGNS = {
    BlockChange.KEPT: (" ", ""),
    BlockChange.ADDED: ("+", "added"),
    BlockChange.RETARGETED: ("~", "rewired"),
}
_REMOVED = ("-", "removed")
_LONGEST_LABEL = 32
_DEEPEST_INDENT = 8
_MOST_SUCCESSORS = 6


class _Listed(NamedTuple):
    block: int
    is_old: bool


def block_map(diff: PieceDiff) -> list[tuple[Line, Place]]:
    """The arrows are those of the new side. One to the next block goes without saying."""
    found = changed_blocks(diff)
    entries = _in_order(found)
    arrows = Arrows(_edges(found.new, entries), len(entries))
    graphs = [found.old if entry.is_old else found.new for entry in entries]
    blocks = [flow.blocks[entry.block] for flow, entry in zip(graphs, entries, strict=True)]
    names = ["  " * min(b.loop_depth, _DEEPEST_INDENT) + _label(b.label) for b in blocks]
    sizes = [f"{b.end - b.line:,} line{' ' if b.end - b.line == 1 else 's'}" for b in blocks]
    name_width, size_width = (max(map(width, own), default=0) for own in (names, sizes))
    rows = []
    for row, (at, is_old) in enumerate(entries):
        side, block = diff.pair.old if is_old else diff.pair.new, blocks[row]
        assert side
        sign, role = _REMOVED if is_old else _SIGNS[found.changes[at]]
        line = [
            *(arrows.between(row) if is_old else arrows.cells(row)),
            (f" {sign} ", f"{role} strong"),
            (names[row] + " " * (name_width - width(names[row])), role or "label"),
            (f"  {sizes[row]:>{size_width}}", "muted"),
            *_targets(graphs[row], at),
        ]
        if block.parent >= 0 and block.entry == at:
            line.append((f"  inside {_label(graphs[row].blocks[block.parent].label)}", "muted"))
        rows.append((line, Place(side.path, block.line, is_old)))
    return rows


def _label(label: str) -> str:
    return shorten(visible(label), _LONGEST_LABEL)


def _in_order(found: BlockChanges) -> list[_Listed]:
    """A removed block follows the one that it followed."""
    now = {old: new for new, old in enumerate(found.origins)}
    places, last = [(at, -1, _Listed(at, False)) for at in range(len(found.origins))], -1
    for old in range(len(found.old.blocks)):
        last = now.get(old, last)
        if old not in now:
            places.append((last, old, _Listed(old, True)))
    return [entry for *_, entry in sorted(places)]


def _edges(flow: Graph, entries: list[_Listed]) -> list[Edge]:
    rows = {entry.block: row for row, entry in enumerate(entries) if not entry.is_old}
    return [
        Edge(rows[at], rows[branch.target], branch.is_back)
        for at, block in enumerate(flow.blocks)
        for branch in block.branches
        if branch.target != at + 1 or branch.is_back
    ]


def _targets(flow: Graph, at: int) -> Line:
    block, line = flow.blocks[at], []
    headers = {branch.target for branch in block.branches if branch.is_back}
    for number, to in enumerate(block.successors[:_MOST_SUCCESSORS]):
        line.append((", " if number else "  → ", "muted"))
        line.append((_label(flow.blocks[to].label), "accent" if to in headers else ""))
    more = len(block.successors) - _MOST_SUCCESSORS
    return [*line, (f" and {more:,} more", "muted")] if more > 0 else line
