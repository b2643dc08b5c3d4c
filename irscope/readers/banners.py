"""The line that a compiler prints above each dump."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from irscope.ir.mlir.language import MLIR
from irscope.ir.store import decode
from irscope.readers.banner import Banner, Moment

__all__ = ["BANNER_HINT", "PRINT_IR", "Banner", "Moment", "parse_banner"]

# Every banner holds this, so only the lines that do are parsed.
BANNER_HINT = rb"IR (?:Dump|Pass)"
PRINT_IR = "print-ir"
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
    text = decode(line).strip()
    if text.startswith("//"):
        return _mlir_banner(text)
    return _llvm_parser()(text) if "*** IR " in text[:10] else None


@cache
def _llvm_parser() -> Callable[[str], Banner | None]:
    """Importing LLVM's syntax takes 14 ms, which a reader of MLIR should not pay."""
    from irscope.readers.llvm_banners import llvm_banner

    return llvm_banner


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
