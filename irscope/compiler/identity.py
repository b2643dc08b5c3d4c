"""Works out which tool a command runs, without running the command."""

import mmap
import os
import re
import shutil
from collections.abc import Mapping
from typing import NamedTuple

from irscope.compiler.process import run
from irscope.compiler.scripts import Forwarding, forwarding_in
from irscope.frontends.families import CLANG, MLIR_TOOL, PYTHON, SCRIPT, UNKNOWN, family_named
from irscope.frontends.family import Family, Words
from irscope.ir.store import decode

# Programs that run the rest of their command line, and their flags that take a value.
_PREFIXES = {
    "env": ("-u", "--unset", "-C", "--chdir", "-S"),
    "nice": ("-n", "--adjustment"),
    "time": ("-o", "--output", "-f", "--format"),
    "timeout": ("-s", "--signal", "-k", "--kill-after"),
    "nohup": (),
    "stdbuf": ("-i", "-o", "-e"),
}
_OF_A_PREFIX = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_SCRIPT_BYTES = 1 << 16
_PIP_LAUNCHER = re.compile(r"^from [\w.]+ import (\w+)$.*^ +sys\.exit\(\1\(\)\)\s*\Z", re.M | re.S)
_SIGNS_OF_MLIR = (b"libMLIR", b"mlir-print-ir-after-all")


class Identity(NamedTuple):
    family: Family
    program: str | None = None  # the tool itself, which is safe to run again
    script: str = ""  # the text of a script that stands in for it
    forwarding: Forwarding | None = None


def prefix_of(words: Words) -> Words:
    """For example `env A=1 nice -n 5`."""
    at = 0
    while at < len(words) and (valued := _PREFIXES.get(os.path.basename(words[at]))) is not None:
        at += 1
        while at < len(words) and _OF_A_PREFIX.fullmatch(words[at]):
            at += 1 + (words[at] in valued)
    return words[:at] if at < len(words) else ()


def identify(words: Words, environment: Mapping[str, str]) -> Identity:
    named, path = family_named(words[0]), _found(words[0], environment)
    if named is SCRIPT and words[1:] and os.path.isfile(words[1]):
        with open(words[1], "rb") as file:
            return _wrapped(decode(file.read(_SCRIPT_BYTES)), family_named(words[1]), environment)
    if path is None:
        return Identity(named or UNKNOWN)
    script = _script_at(path)
    if not script:
        return Identity(named or family_named(os.path.realpath(path)) or _by_content(path), path)
    if named and (not named.printing or _PIP_LAUNCHER.search(script)):
        return Identity(named, path)
    first_line = script.partition("\n")[0]
    if "python" not in first_line:
        return _wrapped(script, named, environment)
    if named and "argv" in script:
        return Identity(named, None, script)
    return Identity(PYTHON, None, script)


def _found(tool: str, environment: Mapping[str, str]) -> str | None:
    path = shutil.which(tool, path=environment.get("PATH"))
    return os.path.abspath(path) if path and os.access(path, os.R_OK) else None


def _script_at(path: str) -> str:
    with open(path, "rb") as file:
        start = file.read(_SCRIPT_BYTES)
    return decode(start) if start.startswith(b"#!") else ""


def _by_content(path: str) -> Family:
    if os.path.basename(path) in ("cc", "c++"):  # on macOS they are no links
        return CLANG if b"clang" in run([path, "--version"]).stdout.read() else UNKNOWN
    if not os.path.getsize(path):
        return UNKNOWN
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return MLIR_TOOL if any(data.find(sign) >= 0 for sign in _SIGNS_OF_MLIR) else UNKNOWN


def _wrapped(script: str, named: Family | None, environment: Mapping[str, str]) -> Identity:
    forwarding = forwarding_in(script, environment) if len(script) < _SCRIPT_BYTES else None
    family = forwarding and (forwarding.family or named)
    if not forwarding or not family or family.transcript:
        return Identity(SCRIPT, None, script)
    path = _found(forwarding.tool, environment) if forwarding.family else None
    is_tool = path and (not (text := _script_at(path)) or _PIP_LAUNCHER.search(text))
    return Identity(family, path if is_tool else None, script, forwarding)
