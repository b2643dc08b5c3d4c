"""Whatever a compiler wrote between its dumps."""

import re
from enum import IntEnum
from typing import NamedTuple

from irscope import lazy_re, pcre
from irscope.ir.store import Store, Text, decode


class Severity(IntEnum):
    INFO = 1
    WARNING = 2
    ERROR = 3
    CRASH = 4


# Each starts with a literal, which keeps a scan of 300 MB of debug output short.
_SIGNS = (
    (Severity.CRASH, pcre.compile(rb"Stack dump(?::| without symbol names)")),
    (Severity.CRASH, pcre.compile(rb"PLEASE submit a bug report|Please report issues to")),
    (Severity.CRASH, pcre.compile(rb"Assertion [`'].*' failed|Assertion failed: ")),
    (Severity.CRASH, pcre.compile(rb"LLVM ERROR: |UNREACHABLE executed")),
    (Severity.CRASH, pcre.compile(rb"Segmentation fault|\(core dumped\)")),
    (Severity.ERROR, pcre.compile(rb"(?m)(?<=^|: )error: ")),
    (Severity.WARNING, pcre.compile(rb"(?m)(?<=^|: )warning: ")),
)
_DEBUG_HINT = lazy_re.compile(r"-debug-only=[\w,-]+")
_HEADLINE_LENGTH = 600


class Message(NamedTuple):
    text: Text
    severity: Severity
    headline: str  # the line that shows the severity


def message(data: bytes, store: Store) -> Message | None:
    data = data.strip(b"\n")
    if not data or data.isspace():
        return None
    found = [(level, match.start()) for level, sign in _SIGNS if (match := sign.search(data))]
    severity, at = min(found, key=lambda sign: (-sign[0], sign[1]), default=(Severity.INFO, 0))
    start = data.rfind(b"\n", 0, at) + 1
    headline = data[start : start + _HEADLINE_LENGTH].partition(b"\n")[0]
    return Message(store.intern(data), severity, decode(headline))


def advice(said: Message) -> str | None:
    """What to try next, where the compiler's own words suggest something."""
    if said.severity < Severity.ERROR and said.text.size > 10_000:
        return None
    text = decode(said.text.read())
    if re.search(r"Unknown command line argument '--?debug(-only)?\b", text):
        return (
            "-debug-only needs a compiler built with assertions (LLVM_ENABLE_ASSERTIONS=ON); "
            "`irscope rewrites` shows the patterns of a pass with any build"
        )
    if "without disabling multi-threading" in text:
        return "add --mlir-disable-threading to print at module scope"
    if said.severity >= Severity.ERROR and (hint := _DEBUG_HINT.search(text)):
        return f"the compiler suggests a rerun with {hint[0]}"
    return None
