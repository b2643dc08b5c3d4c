"""Says how a compile ended, where no banner does."""

from irscope.readers.dump import Banner, Moment, Reading
from irscope.readers.messages import Severity
from irscope.timeline.runs import Run
from irscope.timeline.step import Status, Step

UNKNOWN_PASS = "(unknown pass)"


def crashed(reading: Reading) -> bool:
    return bool(reading.killed_by) or any(m.severity is Severity.CRASH for m in reading.trailing)


def with_culprit(runs: list[Run], reading: Reading) -> list[Run]:
    """A crash prints no banner, so without a Before dump its pass needs a row of its own."""
    if not runs or not crashed(reading) or _unfinished(runs):
        return runs
    last = runs[-1]
    if last.banner.failed and last.after and last.after.node is None:
        return runs  # printing what the failed pass left is what crashed
    culprit = Run(Banner(last.banner.language, Moment.BEFORE, UNKNOWN_PASS), (), last.compile)
    for run in runs:
        run.messages = tuple(said for said in run.messages if said not in reading.trailing)
    culprit.messages = reading.trailing
    return [*runs, culprit]


def _unfinished(runs: list[Run]) -> Run | None:
    """The last pass to begin, if it did not end. With threads, others may have ended since."""
    begun = [run for run in runs[-256:] if run.before and not run.after and run.inferred is None]
    last = max(begun, key=lambda run: run.order, default=None)
    if last is None:
        return None
    since = runs[runs.index(last) + 1 :]
    overtaken = any(run.after and last.scope[: len(run.scope)] == run.scope for run in since)
    return None if overtaken else last


def mark_ending(steps: list[Step], runs: list[Run], reading: Reading) -> None:
    has_error = any(said.severity is Severity.ERROR for said in reading.trailing)
    if not steps or not reading.finished or not (crashed(reading) or has_error):
        return
    how = f" with {reading.killed_by}" if reading.killed_by else ""
    if steps[-1].name == UNKNOWN_PASS:
        steps[-1].verdict = Status.CRASHED
        before_all = runs[-1].banner.language.after_all_flag.replace("after", "before")
        steps[-1].remarks += (
            f"the compiler crashed{how} after {steps[-2].name}, the last pass known to have "
            f"worked; rerun with {before_all} to name the pass that was running",
        )
        return
    culprit = _unfinished(runs)
    step = next((step for step in reversed(steps) if culprit in step.runs), None)
    if culprit is None or step is None or any(s.verdict is Status.FAILED for s in steps):
        return
    step.verdict = Status.CRASHED if crashed(reading) else Status.FAILED
    if step.verdict is Status.CRASHED:
        where = f" on {step.scope_label(culprit.scope)}" if culprit.scope else ""
        step.remarks += (f"the compiler crashed{how} while {step.name} was running{where}",)
    if not set(reading.trailing) <= set(step.messages):
        step.messages += reading.trailing
