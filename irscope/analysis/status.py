"""Whether a step changed the part of the program that is in focus."""

from irscope.analysis.diff import Diff
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.ir.wiring import equivalent
from irscope.timeline.step import Status, Step


def status_in(step: Step, focus: Focus) -> Status:
    if step.verdict or focus == EVERYTHING or step.status is Status.UNCHANGED:
        return step.status
    diff = Diff.of_step(step, focus)
    if not equivalent(diff.old, diff.new) and (not diff.is_picked or any(diff.stats())):
        return Status.CHANGED
    known = equivalent(focus.narrow(step.before.root), diff.old) and not step.outcome.unknown_result
    return Status.UNCHANGED if known else Status.UNKNOWN
