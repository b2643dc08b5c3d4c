"""Reads a shell script that stands in for a tool, to see whether it can be given our flags."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from irscope.frontends.families import family_named
from irscope.frontends.family import Family, Words

_NOT_CODE = re.compile(r"(?m)^\s*#.*|\\\n")
_SIMPLE_COMMAND = re.compile(r"[^;|&\n]+")
_ALL_ARGUMENTS = re.compile(r'"?\$(?:[@*]|\{[@*][^}]*\})"?')
_COUNTS_ARGUMENTS = re.compile(r"\$\{?!?#|\bfor \w+ *[;\n]")
_ASSIGNMENT = re.compile(r"(?m)^\s*(?:export )?(\w+)=(\S*)")
_VARIABLE = re.compile(r"\$\{?(\w+)(?::?-([^}]*))?\}?")
_MOVES_STDERR = re.compile(r"(?:\$\{?[@*]|\bexec\b).*(?:2>|&>|\|&)")
_OWN_PATH = re.compile(r"\$\{BASH_SOURCE(?:\[0\])?\}|\$BASH_SOURCE\b")
_NO_TOOL = ("for", "case", "echo", "printf")


class Forwarding(NamedTuple):
    """Where a script hands its arguments on."""

    family: Family | None  # None if the command that gets them is not one that we know
    tool: str
    flags: Words  # the script's own
    end: int  # of its `"$@"`, in the text
    is_only_use: bool  # nothing else in the script would notice more arguments
    others: Words  # the tools that it runs without them


def forwarding_in(script: str, environment: Mapping[str, str]) -> Forwarding | None:
    """None if it has none, or if the tool's dumps would end up in one of its files."""
    code = _NOT_CODE.sub(lambda found: " " * len(found[0]), script)
    values = dict(_ASSIGNMENT.findall(code))
    calls, others = [], []
    for command in _SIMPLE_COMMAND.finditer(code):
        line = command[0]
        for _ in range(2):  # TOOL=${TOOL:-mlir-opt}
            line = _VARIABLE.sub(
                lambda v: environment.get(v[1]) or v[2] or values.get(v[1], ""), line
            )
        words = re.sub("[\"']", "", line).split()
        if not words or words[0] in _NO_TOOL or _ASSIGNMENT.fullmatch(command[0].rstrip()):
            continue
        known = ((at, f) for at, w in enumerate(words) if (f := family_named(w)) and f.printing)
        at, family = next(known, (0, None))
        if arguments := _ALL_ARGUMENTS.search(command[0]):
            end = command.start() + arguments.end()
            calls.append(Forwarding(family, words[at], tuple(words[at + 1 :]), end, True, ()))
        elif family and not at:
            others.append(words[0])
    if not calls or _MOVES_STDERR.search(code):
        return None
    is_only_use = len(_ALL_ARGUMENTS.findall(code)) == 1 and not _COUNTS_ARGUMENTS.search(code)
    known_calls = [call for call in calls if call.family]
    # Either of two branches may be the one that runs.
    call = (known_calls or calls)[-1]
    return call._replace(is_only_use=is_only_use or len(known_calls) > 1, others=tuple(others))


def with_flags_inside(script: str, forwarding: Forwarding, flags: Words) -> str:
    """For `sh -c`, so that the script's arguments stay as they were given."""
    edited = f"{script[: forwarding.end]} {shlex.join(flags)}{script[forwarding.end :]}"
    return _OWN_PATH.sub("$0", edited)
