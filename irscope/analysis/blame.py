"""Names the pass that last changed each line, and the one that made its op."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.lineage import How, Lineage
from irscope.analysis.pairing import Side, pair_pieces, piece_at
from irscope.forked import on_other_core
from irscope.ir.node import Container, Piece, Scope, differing
from irscope.progress import Checkpoint, unattended
from irscope.timeline.certainty import Certainty
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

# On one core, `blame` of an 80,000-line function takes 1.8 times as long.
_PIECES_WORTH_A_FORK = 50
_LINES_WORTH_A_FORK = 20_000
# For each line, by its place in the program: the last move to touch it, and the first.
_Ends = dict[int, tuple[int, int]]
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


def transitions(steps: Iterable[Step], through: Step) -> list[Transition]:
    """Those of the steps in the compile that `through` is part of, in order."""
    found = []
    previous: Container | None = None
    for step in steps:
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
    moves = transitions(timeline.read_through(step, checkpoint), step)
    root = focus.narrow(step.after.root)
    sides = [side._replace(path=focus.whole_path(side.path)) for side in _sides(root)]
    every = range(len(moves))
    if len(sides) > _PIECES_WORTH_A_FORK:
        ours, theirs = sides[: len(sides) // 2], sides[len(sides) // 2 :]
        child = on_other_core(lambda: _Trace(theirs).follow(moves, every, unattended))
        traced = _Trace(ours if child else sides).follow(moves, every, checkpoint)
        traced |= child.result(checkpoint) if child else {}
    elif 2 * root.line_count > step.after.root.line_count:
        # Its child traces the whole program, which is a waste where little of that is in focus.
        traced = _Trace(sides).follow_in_halves(moves, checkpoint)
    else:
        traced = _Trace(sides).follow(moves, every, checkpoint)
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


class _Trace:
    """Follows lines back until each has been made."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self._touched: dict[int, int] = {}
        self._ends: _Ends = {}
        # For each piece, pairs of one of its lines and a place where that ends up.
        self._open = {
            side.path: list(enumerate(range(side.line, side.line + side.piece.line_count)))
            for side in sides
        }

    def follow(self, moves: list[Transition], span: range, checkpoint: Checkpoint) -> _Ends:
        for at in reversed(span):
            _, old, new = moves[at]
            if any(piece_at(old, path) is not piece_at(new, path) for path in self._open):
                self._step_back(moves[at], at, checkpoint)
        return self._ends

    def follow_in_halves(self, moves: list[Transition], checkpoint: Checkpoint) -> _Ends:
        """A child takes the earlier half of the moves, and the two traces are joined."""
        work = list(accumulate(map(_changed_lines, moves), initial=0))
        half = bisect_left(work, work[-1] / 2) - 1
        child, sides = None, list[Side]()
        if half > 0 and work[-1] >= _LINES_WORTH_A_FORK:
            sides = _sides(moves[half - 1].new)
            child = on_other_core(lambda: _Trace(sides).follow(moves, range(half), unattended))
        self.follow(moves, range(half if child else 0, len(moves)), checkpoint)
        earlier = child.result(checkpoint) if child else {}
        for side in sides if earlier else ():
            for line, final in self._open.get(side.path, ()):
                if ends := earlier.get(side.line + line):
                    self._ends[final] = self._touched.get(final, ends[0]), ends[1]
        return self._ends

    def _step_back(self, move: Transition, at: int, checkpoint: Checkpoint) -> None:
        lineage, earlier = Lineage(move.old, move.new, checkpoint), _OpenLines()
        for path in filter(self._open.__contains__, lineage.by_new):
            checkpoint(f"tracing lines back through {move.credit.step.label}")
            links = lineage.of(pair := lineage.by_new[path])
            origins, rewired = links.origins, links.alignment.rewired
            kept = earlier.setdefault(pair.old.path, []) if pair.old else []
            for line, final in self._open.pop(path):
                if origins[line] >= 0:
                    kept.append((origins[line], final))
                    if line in rewired:
                        self._touched.setdefault(final, at)
                    continue
                link = links.source(line)
                if link is None or link.how is not How.MOVED:
                    self._touched.setdefault(final, at)
                if link is None or link.how is How.LOWERED:
                    self._ends[final] = self._touched[final], at
                else:
                    earlier.setdefault(link.side.path, []).append((link.line, final))
        for path, lines in earlier.items():
            if lines:
                self._open.setdefault(path, []).extend(lines)


def _sides(root: Container) -> list[Side]:
    return [pair.side for pair in pair_pieces(None, root)]


def _changed_lines(move: Transition) -> int:
    pairs = differing(move.old, move.new) if move.old else []
    return sum(new.line_count for _, new in pairs if new)


def _braces(piece: Piece) -> Iterator[tuple[int, int]]:
    """One bare closing brace is like any other to a diff, so it goes with the line it closes."""
    openers: dict[int, int] = {}
    for at, line in enumerate(piece.text.read().split(b"\n")):
        bare = line.lstrip(b" ")
        if line.endswith(b"{"):
            openers[len(line) - len(bare)] = at
        elif bare == b"}" and len(line) - 1 in openers:
            yield openers.pop(len(line) - 1), at
