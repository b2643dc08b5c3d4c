"""Names the pass that created or last changed each line."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import or_
from typing import NamedTuple

from irscope.analysis.diff import PieceDiff
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.pairing import Pair, Side, pair_pieces
from irscope.forked import may_use_both_cores, on_both_cores
from irscope.ir.node import Container, Piece, Scope
from irscope.ir.sequences import load_aligner
from irscope.progress import Checkpoint, unattended
from irscope.timeline.certainty import Certainty
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_PIECES_WORTH_A_FORK = 50


class Credit(NamedTuple):
    step: Step
    first_seen: bool  # the line appeared here, but may not be this pass's work

    @property
    def label(self) -> str:
        if self.first_seen:
            return f"{self.step.index} (first seen)"
        return f"{self.step.wrapper.label} or inside" if self.step.wrapper else self.step.label

    @property
    def certainty(self) -> Certainty:
        return Certainty.UNKNOWN if self.first_seen else self.step.certainty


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
        if step.compile == through.compile:
            baseline, after = focus.narrow(step.outcome.baseline), focus.narrow(step.after.root)
            found.append(
                Transition(Credit(step, step.verdict is not Status.INPUT), previous, baseline)
            )
            found.append(Transition(Credit(step, step.is_void), baseline, after))
            previous = after
    return [move for move in found if move.old is not move.new]


def blame(
    timeline: Timeline, step: Step, focus: Focus = EVERYTHING, checkpoint: Checkpoint = unattended
) -> list[Credit]:
    """One credit for each line of the program after `step`."""
    timeline.read_all(checkpoint)
    root = focus.narrow(step.after.root)
    moves = [m for m in transitions(timeline, step, focus) if m.credit.step.index <= step.index]
    sides = [pair.side for pair in pair_pieces(None, root)]
    if len(sides) > _PIECES_WORTH_A_FORK and may_use_both_cores():
        load_aligner()
        made_by = or_(*on_both_cores(partial(_trace, moves), sides, checkpoint))
    else:
        made_by = _trace(moves, sides, checkpoint)
    credits = [Credit(step, first_seen=True)] * root.line_count
    for line, at in made_by.items():
        credits[line] = moves[at].credit
    for side in sides:
        for opener, closer in _braces(side.piece):
            credits[side.line + closer] = credits[side.line + opener]
    return credits


def credits_on(
    shown: Container, root: Container, credits: list[Credit], step: Step
) -> list[Credit]:
    """The credits of `root`, for the same program filled in with what another shows."""
    if shown is root:
        return credits
    moved = [Credit(step, first_seen=True)] * shown.line_count
    for old, new, _ in pair_pieces(root, shown, everything=True):
        if old and new and old.piece.text is new.piece.text:
            size = new.piece.line_count
            moved[new.line : new.line + size] = credits[old.line : old.line + size]
    return moved


def _trace(
    moves: list[Transition], sides: Sequence[Side], checkpoint: Checkpoint
) -> dict[int, int]:
    """For each line of these pieces, by its place in the program, the move that made it."""
    made_by = {}
    # For each piece, its lines that are not yet explained, and where each ends up.
    open_lines: dict[Scope, dict[int, int]] = {
        side.path: dict(enumerate(range(side.line, side.line + side.piece.line_count)))
        for side in sides
    }
    for at, move in reversed(list(enumerate(moves))):
        if not open_lines:
            break
        earlier, step = {}, move.credit.step
        for pair, lines in _take(pair_pieces(move.old, move.new), open_lines):
            checkpoint(f"tracing lines back through {step.index} {step.name}")
            alignment = PieceDiff(pair, checkpoint=checkpoint).alignment
            origins, kept = alignment.origins(), {}
            for line, final in lines.items():
                if origins[line] < 0 or line in alignment.rewired:
                    made_by[final] = at
                else:
                    kept[origins[line]] = final
            if pair.old and kept:
                earlier[pair.old.path] = kept
        open_lines.update(earlier)
    return made_by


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
