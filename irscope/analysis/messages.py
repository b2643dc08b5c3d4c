"""A step's messages as pieces of text, so that they are shown and searched like IR, but apart."""

from collections.abc import Sequence

from irscope.analysis.focus import EVERYTHING
from irscope.analysis.ledger import Count, Ledger
from irscope.ir.node import Container, Piece, keyed
from irscope.ir.store import Store
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline


def message_tree(step: Step) -> Container:
    language = step.runs[0].banner.language
    blank = Piece(language, "messages", None, Store().intern(b""), None)
    said = (Piece(language, "messages", None, message.text, None) for message in step.messages)
    return Container(blank, keyed(said), blank)


class MessageLedger(Ledger):
    """Messages do not carry over from step to step, so each row has a count and no change."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.focus = EVERYTHING
        self.pieces = []
        self._numbers = {}
        self._by_step = [
            [self.number(p) for p in message_tree(step).children.values() if isinstance(p, Piece)]
            for step in timeline
        ]

    def totals(self, per_piece: Sequence[int]) -> list[Count]:
        return [
            Count(step, sum(per_piece[number] for number in numbers), None)
            for step, numbers in zip(self.timeline, self._by_step, strict=True)
        ]
