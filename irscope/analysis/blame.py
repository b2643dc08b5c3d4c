"""Names the pass that created or last changed each line."""

from collections.abc import Iterator
from typing import NamedTuple

from irscope.analysis.diff import PieceDiff
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.pairing import Pair, pair_pieces
from irscope.ir.node import Container, Piece, Scope
from irscope.progress import Checkpoint, unattended
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline


class Credit(NamedTuple):
    step: Step
    first_seen: bool  # the line appeared here, but may not be this pass's work

    @property
    def label(self) -> str:
        return f"{self.step.index} {'(first seen)' if self.first_seen else self.step.name}"


class Transition(NamedTuple):
    """One move along the timeline: a pass's own work, or the unexplained change before it."""

    credit: Credit
    old: Container | None
    new: Container


def transitions(timeline: Timeline, through: Step, focus: Focus = EVERYTHING) -> list[Transition]:
    """Every transition in the compile that `through` is part of, in order."""
    found = []
    previous: Container | None = None
    for step in timeline:
        if step.runs[0].compile == through.runs[0].compile:
            baseline, after = focus.narrow(step.outcome.baseline), focus.narrow(step.after.root)
            found.append(
                Transition(Credit(step, step.verdict is not Status.INPUT), previous, baseline)
            )
            found.append(Transition(Credit(step, first_seen=False), baseline, after))
            previous = after
    return [move for move in found if move.old is not move.new]


def blame(
    timeline: Timeline, step: Step, focus: Focus = EVERYTHING, checkpoint: Checkpoint = unattended
) -> list[Credit]:
    """One credit for each line of the program after `step`."""
    timeline.read_all(checkpoint)
    root = focus.narrow(step.after.root)
    credits = [Credit(step, first_seen=True)] * root.line_count
    # For each piece, its lines that are not yet explained, and where each ends up.
    open_lines: dict[Scope, dict[int, int]] = {
        pair.side.path: dict(
            enumerate(range(pair.side.line, pair.side.line + pair.side.piece.line_count))
        )
        for pair in pair_pieces(None, root)
    }
    for move in reversed(transitions(timeline, step, focus)):
        if move.credit.step.index > step.index:
            continue
        if not open_lines:
            break
        earlier = {}
        for pair, lines in _take(pair_pieces(move.old, move.new), open_lines):
            checkpoint(
                f"tracing lines back through {move.credit.step.index} {move.credit.step.name}"
            )
            alignment = PieceDiff(pair, checkpoint=checkpoint).alignment
            origins, kept = alignment.origins(), {}
            for line, final in lines.items():
                if origins[line] < 0 or line in alignment.rewired:
                    credits[final] = move.credit
                else:
                    kept[origins[line]] = final
            if pair.old and kept:
                earlier[pair.old.path] = kept
        open_lines.update(earlier)
    for pair in pair_pieces(None, root):
        for opener, closer in _braces(pair.side.piece):
            credits[pair.side.line + closer] = credits[pair.side.line + opener]
    return credits


def _braces(piece: Piece) -> Iterator[tuple[int, int]]:
    """One bare closing brace is like any other to a diff, so it goes with the line it closes."""
    openers: dict[int, int] = {}
    for at, line in enumerate(piece.text.read().split(b"\n")):
        bare = line.lstrip(b" ")
        if line.endswith(b"{"):
            openers[len(line) - len(bare)] = at
        elif bare == b"}" and len(line) - 1 in openers:
            yield openers.pop(len(line) - 1), at


def _take(
    pairs: list[Pair], open_lines: dict[Scope, dict[int, int]]
) -> Iterator[tuple[Pair, dict[int, int]]]:
    for pair in pairs:
        if pair.new and (lines := open_lines.pop(pair.new.path, None)):
            yield pair, lines
