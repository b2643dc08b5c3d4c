"""The line that a compiler prints above each dump."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from irscope.ir.language import Language
from irscope.ir.mlir.language import MLIR
from irscope.ir.store import decode

# Every banner holds this, so only the lines that do are parsed.
BANNER_HINT = rb"IR Dump"
PRINT_IR = "print-ir"


class Moment(Enum):
    BEFORE = "before"
    AFTER = "after"
    MILESTONE = "milestone"  # the state at a named point, after any number of passes
    INPUT = "input"


@dataclass(frozen=True, slots=True)
class Banner:
    language: Language
    moment: Moment
    name: str  # the pass's command-line name, or a milestone's label
    title: str = ""  # the name that timing reports use
    options: str | None = None  # None where the banner does not record them
    failed: bool = False
    # Where the banner names the op that the pass ran on:
    op: str | None = None
    symbol: str | None = None
    whole_program: bool = False  # the dump is the whole program, whatever the pass ran on


_MLIR = re.compile(
    r"// -----// IR Dump(?: (?P<text>.*?))? //----- //"
    r"|// \*\*\* IR Dump (?P<old>(?!After (?:Pattern Application|Successful Folding)).*?) \*\*\*"
    r"(?P<old_scope> \('.*\))?"
)
_SCOPE = re.compile(r" \('(?P<op>[^']+)' operation(?:: @(?P<symbol>.*))?\)$")
_PASS = r"(?P<moment>Before|After) (?P<title>.+?)(?P<failed> Failed)?"
_WITH_OPTIONS = re.compile(_PASS + r": (?P<name>[^\s{]*)(?:\{(?P<options>.*)\})?")
_WITHOUT_OPTIONS = re.compile(_PASS + r"(?: \((?P<name>[^\s()]*)\))?")


@lru_cache(maxsize=8192)
def parse_banner(line: bytes) -> Banner | None:
    return _mlir_banner(decode(line).strip())


def _mlir_banner(line: str) -> Banner | None:
    frame = _MLIR.fullmatch(line)
    if not frame or line.count("IR Dump") > 1:
        return None
    text = frame["text"] or (frame["old"] or "") + (frame["old_scope"] or "")
    op = symbol = None
    if scope := _SCOPE.search(text):
        text, op, symbol = text[: scope.start()], scope["op"], scope["symbol"]
    if found := _WITH_OPTIONS.fullmatch(text):
        options = " ".join((found["options"] or "").split())
    elif found := _WITHOUT_OPTIONS.fullmatch(text):
        options = None
    else:
        return Banner(MLIR, Moment.MILESTONE, text or PRINT_IR)
    moment = Moment(found["moment"].lower())
    name = found["name"] or found["title"]
    failed = bool(found["failed"])
    return Banner(MLIR, moment, name, found["title"], options, failed, op, symbol, op is not None)
