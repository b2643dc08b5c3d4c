"""Names the pass that last changed each line, and the one that made its op."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import or_
from typing import NamedTuple

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.lineage import How, Lineage
from irscope.analysis.pairing import Side, pair_pieces, piece_at
from irscope.forked import may_use_both_cores, on_both_cores
from irscope.ir.node import Container, Piece, Scope
from irscope.ir.sequences import load_aligner
from irscope.progress import Checkpoint, unattended
from irscope.timeline.certainty import Certainty
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_PIECES_WORTH_A_FORK = 50
_OpenLines = dict[Scope, list[tuple[int, int]]]


class Credit(NamedTuple):
    step: Step
    first_seen: bool  # the line appeared here, but may not be this pass's work
    made: "Credit | None" = None  # through moves, copies, renames and edits

    @property
    def origin(self) -> "Credit":
        return self.made or self

    @property
    def label(self) -> str:
        if self.first_seen:
            return f"{self.step.index} (first seen)"
        return f"{self.step.wrapper.label} or inside" if self.step.wrapper else self.step.label

    @property
    def story(self) -> str:
        """With the op's origin, where that is another row."""
        return self.label + f" ← {self.origin.label}" * (self.origin.step is not self.step)

    @property
    def certainty(self) -> Certainty:
        return Certainty.UNKNOWN if self.first_seen else self.step.certainty


class Transition(NamedTuple):
    """One move along the timeline: a pass's own work, or the unexplained change before it."""

    credit: Credit
    old: Container | None
    new: Container


def transitions(timeline: Timeline, through: Step) -> list[Transition]:
    """Every transition in the compile that `through` is part of, in order."""
    found = []
    previous: Container | None = None
    for step in timeline:
        if step.compile == through.compile:
            baseline, after = step.outcome.baseline, step.after.root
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
    moves = [m for m in transitions(timeline, step) if m.credit.step.index <= step.index]
    shown = (pair.side for pair in pair_pieces(None, root))
    sides = [side._replace(path=focus.whole_path(side.path)) for side in shown]
    if len(sides) > _PIECES_WORTH_A_FORK and may_use_both_cores():
        load_aligner()
        traced = or_(*on_both_cores(partial(_trace, moves), sides, checkpoint))
    else:
        traced = _trace(moves, sides, checkpoint)
    credits = [Credit(step, first_seen=True)] * root.line_count
    made = {
        (at, made): moves[at].credit._replace(made=moves[made].credit)
        for at, made in set(traced.values())
    }
    for line, ends in traced.items():
        credits[line] = made[ends]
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
) -> dict[int, tuple[int, int]]:
    """For each line, by its place in the program: the last move to touch it, and the first."""
    touched: dict[int, int] = {}
    made: dict[int, int] = {}
    # For each piece, pairs of one of its lines and a place where that ends up.
    open_lines = {
        side.path: list(enumerate(range(side.line, side.line + side.piece.line_count)))
        for side in sides
    }
    for at, move in reversed(list(enumerate(moves))):
        if all(piece_at(move.old, path) is piece_at(move.new, path) for path in open_lines):
            continue
        lineage, earlier = Lineage(move.old, move.new, checkpoint), _OpenLines()
        for path in open_lines.keys() & lineage.by_new.keys():
            checkpoint(f"tracing lines back through {move.credit.step.label}")
            links = lineage.of(pair := lineage.by_new[path])
            origins, rewired = links.origins, links.alignment.rewired
            kept = earlier.setdefault(pair.old.path, []) if pair.old else []
            for line, final in open_lines.pop(path):
                if origins[line] >= 0:
                    kept.append((origins[line], final))
                    if line in rewired:
                        touched.setdefault(final, at)
                    continue
                link = links.source(line)
                if link is None or link.how is not How.MOVED:
                    touched.setdefault(final, at)
                if link is None or link.how is How.LOWERED:
                    made[final] = at
                else:
                    earlier.setdefault(link.side.path, []).append((link.line, final))
        for path, lines in earlier.items():
            if lines:
                open_lines.setdefault(path, []).extend(lines)
    return {final: (touched[final], at) for final, at in made.items()}


def _braces(piece: Piece) -> Iterator[tuple[int, int]]:
    """One bare closing brace is like any other to a diff, so it goes with the line it closes."""
    openers: dict[int, int] = {}
    for at, line in enumerate(piece.text.read().split(b"\n")):
        bare = line.lstrip(b" ")
        if line.endswith(b"{"):
            openers[len(line) - len(bare)] = at
        elif bare == b"}" and len(line) - 1 in openers:
            yield openers.pop(len(line) - 1), at
