"""A step's messages as pieces of text, so that they are shown and searched like IR, but apart."""

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.ledger import Ledger, Stage
from irscope.ir.node import Container, Piece, find, keyed
from irscope.ir.store import NOTHING
from irscope.progress import Checkpoint
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline


def message_tree(step: Step, focus: Focus) -> Container:
    """Less those of runs on scopes that are not in focus."""
    language = step.language
    blank = Piece(language, "messages", None, NOTHING, None)
    roots = [focus.narrow(side.root) for side in (step.before, step.after)] if focus.label else []
    elsewhere = {
        message
        for run in (step.runs if roots and step.messages and not focus.path else ())
        if not any(find(root, run.scope) for root in roots)
        for message in run.messages
    }
    kept = (message for message in step.messages if message not in elsewhere)
    said = (Piece(language, "messages", None, message.text, None) for message in kept)
    return Container(blank, keyed(said), blank)


def message_ledger(timeline: Timeline, focus: Focus, checkpoint: Checkpoint) -> Ledger:
    """Messages do not carry over from step to step, so each row has a count and no change."""

    def stage(step: Step, _focus: Focus) -> Stage:
        said = message_tree(step, focus)
        return Stage(said, said, comparable=False)

    return Ledger(timeline, EVERYTHING, checkpoint, stage)
