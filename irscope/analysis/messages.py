"""A step's messages as pieces of text, so that they are shown and searched like IR, but apart."""

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.ledger import Ledger, Stage
from irscope.ir.node import Container, Piece, keyed
from irscope.ir.store import NOTHING
from irscope.progress import Checkpoint
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline


def message_tree(step: Step) -> Container:
    language = step.language
    blank = Piece(language, "messages", None, NOTHING, None)
    said = (Piece(language, "messages", None, message.text, None) for message in step.messages)
    return Container(blank, keyed(said), blank)


def message_ledger(timeline: Timeline, checkpoint: Checkpoint) -> Ledger:
    """Messages do not carry over from step to step, so each row has a count and no change."""

    def stage(step: Step, _focus: Focus) -> Stage:
        said = message_tree(step)
        return Stage(said, said, comparable=False)

    return Ledger(timeline, EVERYTHING, checkpoint, stage)
