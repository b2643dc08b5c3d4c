"""The line that MLIR prints above each dump."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

from irscope.ir.mlir.language import MLIR
from irscope.ir.store import decode
from irscope.readers.dump import Banner, Moment

PRINT_IR = "print-ir"
_FRAME = re.compile(
    r"// -----// IR Dump(?: (?P<text>.*?))? //----- //"
    r"|// \*\*\* IR Dump (?P<old>(?!After (?:Pattern Application|Successful Folding)).*?) \*\*\*"
    r"(?P<old_scope> \('.*\))?"
)
# A banner may follow a closing brace, or under 2>&1 any buffered stdout. Its dump may follow it.
_IN_LINE = re.compile(
    rb"(?:\}(?: loc\(.*?\))?|.*?(?=// -----// IR Dump (?:Before|After) .* //----- //\n))?"
    rb"(// -----// .*? //----- //)(?:\n| (?=[#!]|module ))"
)
_SCOPE = re.compile(r" \('(?P<op>[^']+)' operation(?:: @(?P<symbol>.*))?\)$")
_PASS = r"(?P<moment>Before|After) (?P<title>.+?)(?P<failed> Failed)?"
_WITH_OPTIONS = re.compile(_PASS + r": (?:unknown<.*?>|(?P<name>[^\s{]*))(?:\{(?P<options>.*)\})?")
_WITHOUT_OPTIONS = re.compile(_PASS + r"(?: \((?P<name>[^\s()]*)\))?")
_NO_NAMESPACE = re.compile(r"^\(anonymous namespace\)::")


@dataclass(eq=False, repr=False)
class ScopedBanner(Banner):
    """It names the op that the pass ran on, and its dump is the whole program."""

    op: Final[str] = ""
    symbol: Final[str | None] = None


def find_banner(line: bytes) -> tuple[Banner, int, int] | None:
    if banner := parse_banner(line):
        return banner, 0, len(line)
    found = _IN_LINE.match(line)
    banner = parse_banner(found[1]) if found else None
    return (banner, found.start(1), found.end()) if found and banner else None


@lru_cache(maxsize=8192)
def parse_banner(line: bytes) -> Banner | None:
    frame = _FRAME.fullmatch(decode(line).strip())
    if not frame or line.count(b"IR Dump") > 1:
        return None
    text = frame["text"] or (frame["old"] or "") + (frame["old_scope"] or "")
    if scope := _SCOPE.search(text):
        text = text[: scope.start()]
    if found := _WITH_OPTIONS.fullmatch(text):
        options = " ".join((found["options"] or "").split())
    elif found := _WITHOUT_OPTIONS.fullmatch(text):
        options = None
    else:
        return Banner(MLIR, Moment.MILESTONE, text or PRINT_IR, PRINT_IR)
    moment, title, failed = Moment(found["moment"].lower()), found["title"], bool(found["failed"])
    name = found["name"] or _NO_NAMESPACE.sub("", title)
    if scope:
        return ScopedBanner(MLIR, moment, name, title, options, failed, True, *scope.groups())
    return Banner(MLIR, moment, name, title, options, failed)
