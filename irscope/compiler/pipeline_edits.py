"""A run's pipeline as a list that can be edited. Each edit gives a new list."""

import re
from typing import NamedTuple

from irscope.compiler.pipeline import passes_of
from irscope.compiler.repro import outer_steps
from irscope.errors import IrscopeError
from irscope.frontends.mlir.reports import passes_in
from irscope.ir.mlir.pass_options import is_balanced, with_option
from irscope.timeline.observation import Planned
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_NAME = r"[\w.:-]+"
_OPTIONS = re.compile(r"\{[^{}]*\}")
_PIPELINE = re.compile(rf"\s*{_NAME}(?:\s*(?:\(|[\s)]*,)\s*{_NAME})*[\s)]*")


class Slot(NamedTuple):
    planned: Planned
    step: Step | None = None  # None if it has not run, or found nothing to run on
    is_edited: bool = False
    is_new: bool = False


Slots = tuple[Slot, ...]


def slots_of(timeline: Timeline) -> Slots:
    """The recorded pipeline also has the passes after a failure. The rows are all else we have."""
    if recorded := timeline.origins[timeline.number - 1].pipeline:
        rows = {step.planned_at: step for step in timeline}
        return tuple(Slot(planned, rows.get(at)) for at, planned in enumerate(recorded))
    first, last = timeline.steps[0], timeline.steps[-1]
    outer = [first] * (first.verdict is not Status.INPUT)
    outer += outer_steps(timeline, first, last) if last is not first else []
    return tuple(Slot(planned, step) for step in outer for planned in passes_of(step))


def positions_of(slots: Slots, step: Step) -> list[int]:
    found = [at for at, slot in enumerate(slots) if slot.step is step]
    if found:
        return found
    if step.verdict is Status.INPUT:
        raise IrscopeError(f"row {step.index} is the input, and not a pass")
    if host := step.runs[0].inside:
        raise IrscopeError(f"row {step.label} was run by {host.name}, and cannot be edited alone")
    passes_of(step)
    raise IrscopeError(f"row {step.label} is not in the pipeline that was recorded")


def skipping(slots: Slots, positions: list[int]) -> Slots:
    return tuple(slot for at, slot in enumerate(slots) if at not in positions)


def setting(slots: Slots, positions: list[int], option: str) -> Slots:
    name, equals, value = option.strip().partition("=")
    if not (equals and re.fullmatch(r"[\w-]+", name) and is_balanced(value)):
        raise IrscopeError(f"an option is NAME=VALUE, such as full-unroll=true, not {option}")

    def edited(slot: Slot) -> Slot:
        options = with_option(slot.planned.options, name, value)
        return slot._replace(planned=slot.planned._replace(options=options), is_edited=True)

    return tuple(edited(slot) if at in positions else slot for at, slot in enumerate(slots))


def inserting(slots: Slots, at: int, pipeline: str, root_op: str) -> Slots:
    bare, nested = pipeline, True
    while nested:
        bare, nested = _OPTIONS.subn("", bare)[0], "{" in bare and "}" in bare.partition("{")[2]
    if not (is_balanced(pipeline) and _PIPELINE.fullmatch(bare)):
        raise IrscopeError(f"give passes as in cse,func.func(canonicalize), not {pipeline}")
    is_whole = pipeline.strip().startswith(f"{root_op}(") and _closes_last(bare.strip())
    passes = passes_in(pipeline if is_whole else f"{root_op}({pipeline})")
    return (*slots[:at], *(Slot(p, None, True, True) for p in passes), *slots[at:])


def _closes_last(text: str) -> bool:
    return text.endswith(")") and is_balanced(text.partition("(")[2][:-1])


def moving(slots: Slots, positions: list[int], direction: int) -> Slots:
    """Past the next pass that has a row, so that the move shows."""
    moved = [slots[at]._replace(is_edited=True) for at in positions]
    rest, at = skipping(slots, positions), positions[0]
    beyond = range(at, len(rest)) if direction > 0 else range(at - 1, -1, -1)
    if not beyond:
        raise IrscopeError(f"{moved[0].planned.name} is already {'last' if at else 'first'}")
    passed = next((other for other in beyond if rest[other].step), beyond[0])
    at = passed + (direction > 0)
    return (*rest[:at], *moved, *rest[at:])
