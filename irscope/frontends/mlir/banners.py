"""The line that MLIR prints above each dump."""

from functools import lru_cache
from typing import Final

from irscope import lazy_re
from irscope.ir.mlir.language import MLIR
from irscope.ir.store import decode
from irscope.readers.dump import Banner, Moment

PRINT_IR = "print-ir"
_FRAME = lazy_re.compile(
    r"// -----// IR Dump(?: (?P<text>.*?))? //----- //"
    r"|// \*\*\* IR Dump (?P<old>(?!After (?:Pattern Application|Successful Folding)).*?) \*\*\*"
    r"(?P<old_scope> \('.*\))?"
)
_BEFORE_ITS_DUMP = lazy_re.compile(rb"(// -----// .*? //----- //) (?=[#!]|module )")
_SCOPE = lazy_re.compile(r" \('(?P<op>[^']+)' operation(?:: @(?P<symbol>.*))?\)$")
_PASS = r"(?P<moment>Before|After) (?P<title>.+?)(?P<failed> Failed)?"
_WITH_OPTIONS = lazy_re.compile(
    _PASS + r": (?:unknown<.*?>|(?P<name>[^\s{]*))(?:\{(?P<options>.*)\})?"
)
_WITHOUT_OPTIONS = lazy_re.compile(_PASS + r"(?: \((?P<name>[^\s()]*)\))?")
_NO_NAMESPACE = lazy_re.compile(r"^\(anonymous namespace\)::")


class ScopedBanner(Banner):
    """It names the op that the pass ran on, and its dump is the whole program."""

    def __init__(self, own: Banner, op: str, symbol: str | None) -> None:
        super().__init__(MLIR, own.moment, own.name, own.title, own.options, own.failed)
        self.op: Final = op
        self.symbol: Final = symbol


def find_banner(line: bytes, start: int) -> tuple[Banner, int, int] | None:
    """`start` is that of its comment. Its dump may follow it on the line."""
    if banner := parse_banner(line[start:]):
        return banner, start, len(line)
    found = _BEFORE_ITS_DUMP.match(line, start)
    banner = parse_banner(found[1]) if found else None
    return (banner, start, found.end()) if found and banner else None


@lru_cache(maxsize=8192)  # a fifth of `show` on a large tree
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
    banner = Banner(MLIR, moment, name, title, options, failed)
    return ScopedBanner(banner, scope["op"], scope["symbol"]) if scope else banner
