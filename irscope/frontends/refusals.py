"""Names what irscope cannot read, so that it is never taken for something that it can."""

import re

from irscope.errors import IrscopeError

_SIGNS = (
    (rb"^;; Function \S+ \(", "GCC's dumps"),
    (rb"^After Running Pass: transform\.PassInfo|^# from tvm\.script |^@I\.ir_module", "TVMScript"),
    (rb"^-+\S+: \w+: (?:AFTER|BEFORE) .*-$", "Numba's own IR"),
    (rb"^[-\d]{2}:[-\d]:[-\d]:[-Y]:\w\t|^\s+/\*[0-9a-f]{4}\*/ +\S+ .*;", "SASS"),
)
_QUOTED_BANNER = re.compile(rb"IR Dump (?:After|Before) .*(?:\\n|\\u000a)")
_GCC_FILE = re.compile(r"\.\d{3}[tri]\.[\w-]+$")


def refuse_foreign(name: str, text: bytes) -> None:
    signs = (what for sign, what in _SIGNS if re.search(sign, text, re.MULTILINE))
    if what := next(signs, "GCC's dumps" if _GCC_FILE.search(name) else ""):
        raise IrscopeError(
            f"{name} holds {what}, which irscope cannot read; it reads MLIR, LLVM IR and HLO"
        )
    if re.search(rb"(?m)^\*\*\* Begin module_\d", text):
        raise IrscopeError(f"{name} holds XLA's dumps, which irscope reads from --xla_dump_to=DIR")
    if _QUOTED_BANNER.search(text):
        raise IrscopeError(
            f"{name} holds dumps inside quoted strings, as JSON has them; save their text alone"
        )
