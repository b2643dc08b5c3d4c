"""Turns any number that can be had for each piece into a total for each step, in one short sum."""

from collections.abc import Callable, Sequence
from itertools import accumulate, compress
from operator import mul, sub
from typing import NamedTuple

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.ir.node import Container, Node, Piece, differing, pieces
from irscope.ir.store import Text
from irscope.progress import Checkpoint, unattended
from irscope.timeline.certainty import Certainty
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline


class StepCount:
    def __init__(self, step: Step, count: int, delta: int | None, is_explained: bool) -> None:
        self.step, self.count = step, count
        self.delta = delta  # the pass's own doing; None where no scope is known on both sides
        self.is_explained = is_explained  # the count has changed by just that

    @property
    def certainty(self) -> Certainty:
        return self.step.certainty if self.is_explained else Certainty.UNKNOWN


class Counted(NamedTuple):
    """What one step is counted on."""

    baseline: Node
    after: Node
    comparable: bool


class Totals(NamedTuple):
    """For each step."""

    counts: list[int]
    deltas: list[int]  # 0 where no scope is known on both sides


class Ledger:
    """The distinct pieces that came and went, in order along the timeline."""

    def __init__(
        self,
        timeline: Timeline,
        focus: Focus = EVERYTHING,
        checkpoint: Checkpoint = unattended,
        stage_of: Callable[[Step, Focus], Counted] | None = None,
    ) -> None:
        if stage_of is None:
            timeline.read_all(checkpoint)
        self.timeline = timeline
        self.focus = focus
        self.pieces: list[Piece] = []
        self.comparable: list[bool] = []
        self._numbers: dict[Text | Piece, int] = {}
        # Each entry is a piece's number and how many of it came or went.
        self._entries: list[int] = []
        self._times: list[int] = []
        # For each step, the entries that are its own work.
        self._starts: list[int] = []
        self._ends: list[int] = []
        previous: Node | None = None
        for step in timeline:
            checkpoint("")
            baseline, after, comparable = (stage_of or _programs)(step, focus)
            self._enter(previous, baseline)
            start = len(self._entries)
            self._enter(baseline, after)
            self._starts.append(start if comparable else len(self._entries))
            self._ends.append(len(self._entries))
            self.comparable.append(comparable)
            previous = after

    def totals(self, per_piece: Sequence[int]) -> Totals:
        changes = map(mul, map(per_piece.__getitem__, self._entries), self._times)
        running = list(accumulate(changes, initial=0)).__getitem__
        counts = list(map(running, self._ends))
        return Totals(counts, list(map(sub, counts, map(running, self._starts))))

    def _enter(self, old: Node | None, new: Node) -> None:
        if old is not new:
            change: dict[int, int] = {}
            self._subtract(old, new, change)
            self._entries += compress(change, change.values())
            self._times += filter(None, change.values())

    def _subtract(self, old: Node | None, new: Node | None, change: dict[int, int]) -> None:
        if isinstance(old, Container) and isinstance(new, Container):
            for was, now in differing(old, new):
                self._subtract(was, now, change)
        else:
            self._add(old, -1, change)
            self._add(new, 1, change)

    def _add(self, node: Node | None, sign: int, change: dict[int, int]) -> None:
        for piece, _ in pieces(node) if node else ():
            # Two pieces of one text may have different lines in focus.
            key = piece if self.focus.location or self.focus.trail else piece.text
            number = self._numbers.setdefault(key, len(self.pieces))
            if number == len(self.pieces):
                self.pieces.append(piece)
            change[number] = change.get(number, 0) + sign


def _programs(step: Step, focus: Focus) -> Counted:
    outcome = step.outcome
    after = focus.narrow(outcome.after.root)
    comparable = outcome.comparable and step.verdict is not Status.INPUT
    if comparable and focus.label and after.children:
        comparable = bool(focus.narrow(step.before.trusted).children) or step.before.complete
    return Counted(focus.narrow(outcome.baseline), after, comparable)
