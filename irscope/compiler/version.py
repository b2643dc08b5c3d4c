"""Asks a compiler which release it is."""

import re
from collections.abc import Mapping

from irscope.compiler.process import run
from irscope.errors import IrscopeError
from irscope.ir.store import decode
from irscope.progress import Checkpoint

_SECONDS = 10
_READ_BYTES = 4000
# The other lines describe the machine: its CPU, and where things are installed.
_ABOUT_THE_BUILD = re.compile(r"(?i)\bversion\b|\b(?:optimized|debug) build\b")


def version_of(
    program: str, checkpoint: Checkpoint, variables: Mapping[str, str] | None = None
) -> str:
    """On one line, or "" if it will not say."""
    try:
        result = run(
            [program, "--version"], seconds=_SECONDS, checkpoint=checkpoint, environment=variables
        )
    except IrscopeError:
        return ""
    lines = [] if result.status else decode(result.stdout.read(_READ_BYTES)).strip().splitlines()
    kept = list(filter(_ABOUT_THE_BUILD.search, lines)) or lines[:1]
    return ", ".join(line.strip(" .") for line in kept)
