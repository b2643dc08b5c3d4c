"""How far the dumps prove a step's diff to be its pass's work, and the words for that."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irscope.timeline.step import Step


class Certainty(StrEnum):
    PROVEN = "proven"  # the dumps show this pass's input and its result
    ADJACENT = "adjacent"  # passes may have run unprinted, or around this one
    SHARED = "shared"  # its edits mix with those of a pass that is known to run it
    UNKNOWN = "unknown"  # dumps are missing, stale or ambiguous


class Claim(StrEnum):
    """What may happen in a step: as its pass's doing, as only seen after it, and as unexplained."""

    INTRODUCED = "introduced|first appears|first seen at"
    ADDED = "added|more appear|more seen at"
    REMOVED = "last removed|is gone|gone by"
    CHANGED = "changed|the change shows|a change shows at"


def attribution(step: Step, event: Claim, *, explained: bool = True) -> str:
    """For example "introduced by 4 cse". What is not `explained` lies outside the step's diff."""
    done, seen, unexplained = event.split("|")
    certainty = step.certainty if explained else Certainty.UNKNOWN
    if certainty is Certainty.PROVEN:
        return f"{done} by {step.label}"
    if certainty is Certainty.ADJACENT:
        return f"{seen} {'at' if step.is_milestone else 'after'} {step.label}"
    if certainty is Certainty.SHARED:
        return f"{done} by {suspects(step)}"
    if step.translation and step.previous.root.children:
        return f"{unexplained} {step.label}, where {step.translation}"
    unknown = "origin unknown" if event is Claim.INTRODUCED else "cause unknown"
    cause = next((caveat.cause for caveat in step.caveats if caveat.cause), unknown)
    return f"{unexplained} {step.label}, {cause}"


def suspects(step: Step) -> str:
    """The passes that a shared step's diff may be the work of, the outer one first."""
    if step.wrapper:
        return f"{step.wrapper.label}, or a pass that it ran"
    others = next(caveat.shared_with for caveat in step.caveats if caveat.shared_with)
    return f"{step.label}, or {others}"


def reservation(step: Step) -> str:
    """What stands against blaming the step's pass for its diff, if anything does."""
    if step.certainty is Certainty.SHARED:
        return f"its edits are by {suspects(step)}"
    if step.certainty is Certainty.ADJACENT:
        return "passes that were not dumped may have run since the dump before"
    return "the dumps do not show what it did" if step.certainty is Certainty.UNKNOWN else ""
