"""What a CI service, a test runner or a quotation puts before each line of a log.

No format is known by name: a banner's own line shows the prefix. Clocks and line numbers in it
change from line to line, and all the rest says whose line it is.
"""

import re
from typing import NamedTuple

from irscope import lazy_re

_DATE = rb"\d{4}[-/]\d\d[-/]\d\d[T _]|(?:[A-Z][a-z]{2},? +){1,2}\d+ (?:\d{4} )?|[IWE]\d{4} "
_CLOCK = (
    rb"(?:" + _DATE + rb")?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?: [AP]M)?(?![\d:]*\d)"
    rb"|(?<![\w.])\d+\.\d+(?![.\d])|\d{9,}"
)
_FIELD = lazy_re.compile(rb"(?P<clock>" + _CLOCK + rb")|(?P<number>\d+)|(?P<gap>[ \t]+)|[^\d \t]")
_DUMP_START = lazy_re.compile(rb'$|[#!]\w|; |module\b|"?[a-z_]\w*\.\w|de(?:fine|clare) |# Machine')
_INDENTED_DUMP = lazy_re.compile(rb"([ \t]+)(?:#\w+ = |module\b|\w+\.func |; ModuleID|define )")
_STRAY_IR = lazy_re.compile(rb"%\w|[a-z.(]\Z")  # the start of a line that a banner cut short
_LINES_COUNTED = 6
_LINES_AHEAD = 200


class Prefix(NamedTuple):
    pattern: bytes  # it matches at the start of a line, up to the compiler's own text
    name: str


def prefix_of(text: bytes, following: bytes) -> Prefix | None:
    """`text` stands before a banner. It is a prefix if the lines of that dump have it too."""
    if _STRAY_IR.search(text):
        return None
    lines = following.split(b"\n", _LINES_AHEAD)[:-1]
    fields = list(_FIELD.finditer(text.rstrip()))
    counters = (at for at, f in enumerate(fields) if f.lastgroup == "number")
    counter = next((at for at in counters if _counts(text, fields, at, lines)), None)
    pattern = _pattern(text, fields, counter, rb"\d+")
    matches = list(map(re.compile(pattern).match, lines))
    own = [line[found.end() :] for line, found in zip(lines, matches, strict=True) if found]
    if not own or not _DUMP_START.match(own[0]):
        # A test runner may name a message on its first line, and indent the rest.
        indented = _INDENTED_DUMP.match(following) if text.strip() else None
        return indented and Prefix(rb"(?:" + indented[1] + rb"|[ \t]*$)", "")
    # Other streams may come between, but so may a dump whose banner follows a stray piece of IR.
    if not matches[0] and (len(own) < 2 or not re.match(rb" ?\S| *\d", text)):
        return None
    kept = (f[0] for at, f in enumerate(fields) if f.lastgroup != "clock" and at != counter)
    name = re.sub(rb"\W*\s\W*|\bZ\b", b" ", b"".join(kept)).decode(errors="replace")
    return Prefix(pattern, " ".join(name.split()).strip("[]()<>|:# "))


def _pattern(text: bytes, fields: list[re.Match[bytes]], counter: int | None, n: bytes) -> bytes:
    """Numbers are padded to the left, and a blank line may have lost the spaces at its end."""
    parts = []
    for at, field in enumerate(fields):
        if field.lastgroup == "clock":
            parts.append(rb" *(?:" + _CLOCK + rb")")
        elif at == counter:
            parts.append(rb" *" + n)
        else:
            parts.append(rb"[ \t]*" if field.lastgroup == "gap" else re.escape(field[0]))
    return b"".join(parts) + rb"(?:" + re.escape(text[len(text.rstrip()) :]) + rb"|[ \t]*$)"


def _counts(text: bytes, fields: list[re.Match[bytes]], at: int, lines: list[bytes]) -> bool:
    """Whether that number goes up by one a line, where ranks in turn would each have a banner."""
    first, ahead = int(fields[at][0][:18]), lines[:_LINES_COUNTED]
    return bool(ahead) and all(
        re.match(_pattern(text, fields, at, b"0*%d" % number), line) and b"IR Dump" not in ahead[0]
        for number, line in enumerate(ahead, first + 1)
    )
