"""Turns any number that can be had for each piece into a total for each step, in one short sum."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from operator import mul

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.ir.node import Container, Node, Piece, differing
from irscope.ir.store import Text
from irscope.progress import Checkpoint, unattended
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_Entries = tuple[list[int], list[int]]  # pieces by number, and how many of each came or went
_NO_ENTRIES: _Entries = ([], [])


@dataclass(frozen=True, slots=True)
class Count:
    step: Step
    count: int
    delta: int | None  # the pass's own doing; None where no scope is known on both sides


class Ledger:
    """For each step, the distinct pieces that came and went."""

    def __init__(
        self, timeline: Timeline, focus: Focus = EVERYTHING, checkpoint: Checkpoint = unattended
    ) -> None:
        timeline.read_all(checkpoint)
        self.timeline = timeline
        self.focus = focus
        self.pieces: list[Piece] = []
        self._numbers: dict[Text, int] = {}
        self._steps: list[tuple[_Entries, _Entries, bool]] = []
        previous: Node | None = None
        for step in timeline:
            checkpoint("")
            baseline, after = focus.narrow(step.outcome.baseline), focus.narrow(step.after.root)
            comparable = step.outcome.comparable and step.verdict is not Status.INPUT
            if comparable and focus.symbol and after.children:
                comparable = (
                    bool(focus.narrow(step.before.trusted).children) or step.before.complete
                )
            self._steps.append(
                (self._entries(previous, baseline), self._entries(baseline, after), comparable)
            )
            previous = after

    def number(self, piece: Piece) -> int:
        text = (self.focus.location and piece.located) or piece.text
        if text not in self._numbers:
            self._numbers[text] = len(self.pieces)
            self.pieces.append(piece)
        return self._numbers[text]

    def totals(self, per_piece: Sequence[int]) -> list[Count]:
        counts, total, value = [], 0, per_piece.__getitem__
        for step, (unexplained, work, comparable) in zip(self.timeline, self._steps, strict=True):
            delta = sum(map(mul, map(value, work[0]), work[1])) if work[0] else 0
            if unexplained[0]:
                total += sum(map(mul, map(value, unexplained[0]), unexplained[1]))
            total += delta
            counts.append(Count(step, total, delta if comparable else None))
        return counts

    def _entries(self, old: Node | None, new: Node) -> _Entries:
        if old is new:
            return _NO_ENTRIES
        change: dict[int, int] = {}
        self._subtract(old, new, change)
        return list(compress(change, change.values())), list(filter(None, change.values()))

    def _subtract(self, old: Node | None, new: Node | None, change: dict[int, int]) -> None:
        if not (isinstance(old, Container) and isinstance(new, Container)):
            self._add(old, -1, change)
            self._add(new, 1, change)
            return
        for was, now in differing(old, new):
            self._subtract(was, now, change)

    def _add(self, node: Node | None, sign: int, change: dict[int, int]) -> None:
        if isinstance(node, Container):
            for part in (node.head, *node.children.values(), node.tail):
                self._add(part, sign, change)
        elif node and node.text.size:
            number = self.number(node)
            change[number] = change.get(number, 0) + sign
