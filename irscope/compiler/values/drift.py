"""Runs the program at each row of a range, to find the first pass that changes its results."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from irscope.compiler.tool import Tool
from irscope.compiler.values.comparison import Agreement, Difference, compare
from irscope.compiler.values.instrument import NoEntryError
from irscope.compiler.values.observables import PRINTED, BufferKey, Observables, observables_of
from irscope.compiler.values.options import ValueOptions
from irscope.compiler.values.probes import runnable
from irscope.compiler.values.toolchain import Toolchain
from irscope.errors import IrscopeError
from irscope.ir.node import Container, pieces
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint, unattended
from irscope.timeline.step import Status, Step

_DEFAULTS = ValueOptions()
_MOST_NAMED = 3


class Verdict(StrEnum):
    BASELINE = "baseline"
    SAME = "same"
    CHANGED = "changed"
    NOT_COMPARABLE = "not comparable"


@dataclass(frozen=True, slots=True)
class StepVerdict:
    step: Step
    verdict: Verdict
    note: str = ""
    differences: tuple[Difference, ...] = ()


@dataclass(slots=True)
class Drift:
    rows: list[StepVerdict] = field(default_factory=list)  # as far as the first change
    first_change: Step | None = None
    # Earlier rows that may be to blame instead, because what changed could not be read there.
    suspects: list[Step] = field(default_factory=list)
    has_gaps: bool = False  # passes that were not dumped may be to blame
    lacks_locations: bool = False

    @property
    def verdict(self) -> str:
        verdicts = [row.verdict for row in self.rows]
        if step := self.first_change:
            named = f"{step.index} {step.name}"
            if self.suspects:
                others = ", ".join(f"{other.index} {other.name}" for other in self.suspects)
                return f"The results first differ after {named}, but {others} may be to blame."
            if self.has_gaps:
                return f"The results first differ after {named}; passes not dumped may be to blame."
            if Verdict.NOT_COMPARABLE in verdicts:
                return f"{named} changed the results; some earlier rows are not comparable."
            return f"The first pass to change the results is {named}."
        if Verdict.SAME not in verdicts:
            return "These rows are not comparable."
        if Verdict.NOT_COMPARABLE in verdicts:
            return "No change was seen, but some rows are not comparable."
        if any(row.note for row in self.rows):
            return "No pass changed what could be compared."
        return "No pass changed the results."


_Seen = tuple[Step, Observables]


def find_drift(
    steps: Sequence[Step],
    tool: Tool,
    options: ValueOptions = _DEFAULTS,
    checkpoint: Checkpoint = unattended,
) -> Drift:
    toolchain, drift = Toolchain.find(tool, options), Drift()
    history: list[_Seen] = []
    errors: list[IrscopeError] = []
    latest: tuple[Container, Observables | IrscopeError] | None = None
    for step in steps:
        checkpoint(f"running row {step.index} of {steps[0].index}..{steps[-1].index}")
        if not (step.complete and latest and _same_text(latest[0], step.after.root)):
            latest = step.after.root, _observe(step, toolchain, checkpoint)
        observed = latest[1]
        latest = latest if step.complete else None
        if isinstance(observed, IrscopeError):
            errors.append(observed)
            drift.rows.append(StepVerdict(step, Verdict.NOT_COMPARABLE, str(observed)))
            continue
        drift.lacks_locations |= observed.lacks_locations
        row, agreed = _judge(step, observed, history, options.rtol)
        drift.rows.append(row)
        if agreed:
            _blame(drift, [other for other in steps if agreed.index < other.index <= step.index])
            break
        if not observed.problem:
            history.append((step, observed))
    if sum(isinstance(error, NoEntryError) for error in errors) == len(steps):
        raise errors[0]
    return drift


def _observe(
    step: Step, toolchain: Toolchain, checkpoint: Checkpoint
) -> Observables | IrscopeError:
    if step.has_stopped:
        return IrscopeError(f"the pass {step.verdict}")
    try:
        return observables_of(runnable(step), toolchain, checkpoint)
    except IrscopeError as error:
        return error


def _same_text(old: Container, new: Container) -> bool:
    """Locations count, because they say which buffer is which."""
    return list(pieces(old)) == list(pieces(new))


def _judge(
    step: Step, observed: Observables, history: list[_Seen], rtol: float
) -> tuple[StepVerdict, Step | None]:
    """The verdict and, if that is a change, the last row that is known to be free of it."""
    if observed.problem:
        # A time limit shows only that the program is slow.
        if history and not observed.timed_out:
            return StepVerdict(step, Verdict.CHANGED, observed.problem), history[-1][0]
        return StepVerdict(step, Verdict.NOT_COMPARABLE, observed.problem), None
    if not history:
        return StepVerdict(step, Verdict.BASELINE), None
    found = {key: _against(key, observed, history, rtol) for key in observed.buffers}
    changed = {key: seen for key, seen in found.items() if seen.difference}
    if changed:
        differences = tuple(seen.difference for seen in changed.values() if seen.difference)
        agreed = (_last_with(key, seen.first, history) for key, seen in changed.items())
        row = StepVerdict(step, Verdict.CHANGED, "", differences)
        return row, max(agreed, key=lambda other: other.index)
    compared = [key for key, seen in found.items() if seen.compared]
    evidence = [key.name for key in compared if key.name not in observed.inputs]
    if not evidence:
        note = "it has no result or written buffer in common with the rows before"
        return StepVerdict(step, Verdict.NOT_COMPARABLE, note), None
    if cut := [key.name for key in compared if observed.buffers[key].is_truncated]:
        note = f"only the start of {_listed(cut)} was read, which is the same; raise --elements"
        return StepVerdict(step, Verdict.NOT_COMPARABLE, note), None
    notes = []
    if evidence == [PRINTED]:
        notes.append("only in its printed output, which is rounded")
    if observed.lacks_locations:
        notes.append("buffers without a source location are not compared")
    if gone := [key.name for key in history[-1][1].buffers if key not in found]:
        notes.append(f"no longer compared: {_listed(gone)}")
    if lost := [key.name for key, seen in found.items() if seen.lost]:
        notes.append(f"no longer written in full: {_listed(lost)}")
    return StepVerdict(step, Verdict.SAME, "; ".join(notes)), None


def _against(key: BufferKey, observed: Observables, history: list[_Seen], rtol: float) -> Agreement:
    """Against the first row that has the buffer, so that small drifts add up, and the last."""
    earlier = [seen.buffers[key] for _, seen in history if key in seen.buffers]
    ends = dict.fromkeys(earlier[:1] + earlier[-1:])
    found = [compare(key.name, old, observed.buffers[key], rtol) for old in ends]
    return max(found, key=lambda seen: (bool(seen.difference), seen.compared), default=Agreement(0))


def _last_with(key: BufferKey, index: int | None, history: list[_Seen]) -> Step:
    """The last row in which that element of that buffer could be read."""
    return next(
        step
        for step, seen in reversed(history)
        if key in seen.buffers and (index is None or seen.buffers[key].values()[index] is not None)
    )


def _blame(drift: Drift, since: list[Step]) -> None:
    drift.first_change = since[-1]
    drift.suspects = [step for step in since[:-1] if step.status is not Status.UNCHANGED]
    drift.has_gaps = any(
        step.status is Status.UNKNOWN
        or step.is_milestone
        or step.wrapper is not None
        or step.has_unexplained()
        or not equivalent(step.previous.root, step.before.root)
        for step in since
    )


def _listed(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
