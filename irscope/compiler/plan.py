"""Decides how to get a command's dumps without changing the files that it leaves."""

from typing import NamedTuple

from irscope.compiler.command import Command
from irscope.frontends.family import Words


class Plan(NamedTuple):
    # The printing flags to try in turn, while the tool rejects them. With none it runs as given.
    attempts: tuple[Words, ...]
    locations: Words = ()
    # Our flags would show in its files, so the dumps come from a run of their own.
    is_apart: bool = False
    notices: tuple[str, ...] = ()


def plan_for(command: Command, *, locations: bool, quickly: bool) -> Plan:
    family, notices = command.family, tuple[str, ...]()
    is_recorded = command.says(family.records_printing)
    if not family.printing or (is_recorded and not command.is_direct):
        return Plan(((),))
    if command.forwarding and (others := command.forwarding.others):
        notices = (
            f"{command.name} also runs {others[0]} without its arguments, so that is not dumped",
        )
    located = family.locations if locations and not command.prints_locations else ()
    would_show = bool(located) and command.would_record_locations
    if would_show and not command.is_direct:
        located, would_show = (), False
        notices += (f"irscope adds no locations, which might end up in what {command.name} writes",)
    # A tool that rejects a flag has done nothing yet. A script may have.
    last = ((),) if command.program and not command.is_script else ()
    attempts = (*[family.quick] * quickly, *family.printing, *last)
    return Plan(attempts, located, is_recorded or would_show, notices)
