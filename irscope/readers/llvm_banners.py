"""The banners of LLVM's two pass managers, of its code generator and of -print-changed."""

import re
from functools import lru_cache
from sys import intern

from irscope.ir.llvm.language import LLVM
from irscope.readers.banner import Banner, Moment, Printed, Unit

INPUT_BANNER = Banner(LLVM, Moment.INPUT, "(input)", unit=Unit.MODULE)
_DUMP = re.compile(
    r"(?P<prefix>[;#] )?\*\*\* IR Dump (?P<moment>Before|After) (?:\d+-(?=[A-Z]))?(?P<text>.*) "
    r"\*\*\*(?::| ?\((?:function: (?P<function>.*)|(?P<loop>loop: .*)|scc: .*)\))?"
)
_NO_DUMP = re.compile(r"\*\*\* IR Pass (?:(?P<lost>.+) invalidated|.+ ignored) \*\*\*")
_LEGACY = re.compile(r"(?P<title>.+?)(?<! on) \((?P<name>[\w.-]*)\)(?: on (?P<function>.+))?")
_MANAGER = re.compile(r"PassManager|PassAdaptor|RepeatedPass|InlinerWrapperPass")
_UNCHANGED, _FILTERED = " omitted because no change", " filtered out"
_INVALIDATED = " (invalidated)"
_MOMENTS = {"Before": Moment.BEFORE, "After": Moment.AFTER}
_SKIPPED = Banner(LLVM, Moment.AFTER, "", unit=Unit.UNSTATED, printed=Printed.NO_PASS)


def llvm_banner(line: str) -> Banner | None:
    found = _DUMP.fullmatch(line)
    if not found:
        return INPUT_BANNER if line == "*** IR Dump At Start ***" else _without_dump(line)
    prefix, moment, text, function, loop = found.groups()
    if text.endswith(_FILTERED):
        return _SKIPPED
    printed = Printed.UNCHANGED if text.endswith(_UNCHANGED) else Printed.IR
    text = text.removesuffix(_UNCHANGED).removesuffix(_INVALIDATED)
    title, has_target, target = text.partition(" on ")
    name, legacy = title, None if prefix == "; " else _LEGACY.fullmatch(text)
    if legacy or not has_target:
        title = legacy["title"] if legacy else text
        name = (legacy and legacy["name"]) or title
        function = function or (legacy and legacy["function"])
        unit = Unit.FUNCTION if function else Unit.LOOP if loop else Unit.UNSTATED
        symbols: tuple[str, ...] = (function,) if function else ()
    else:
        unit, symbols = _unit(target)
    # Only -print-changed names what the pass ran on without making the banner a comment.
    on_change = prefix is None and bool(legacy["function"] if legacy else has_target)
    # A log names a few passes and functions many thousands of times.
    return Banner(
        LLVM,
        _MOMENTS[moment],
        intern(name),
        intern(title),
        unit=unit,
        symbols=symbols,
        printed=printed,
        on_change=on_change,
    )


@lru_cache(maxsize=256)
def _unit(target: str) -> tuple[Unit, tuple[str, ...]]:
    if target == "[module]":
        return Unit.MODULE, ()
    if target.startswith("(") and target.endswith(")"):
        return Unit.CALL_GRAPH, tuple(target[1:-1].split(", "))
    if target.startswith("loop "):
        function = target.partition(" in function ")[2]
        return Unit.LOOP, (function,) if function else ()
    return Unit.FUNCTION, (target,) if target else ()


def _without_dump(line: str) -> Banner | None:
    found = _NO_DUMP.fullmatch(line)
    if not found:
        return None
    name = found["lost"]
    if not name or _MANAGER.search(name):
        return _SKIPPED
    return Banner(LLVM, Moment.AFTER, name, name, unit=Unit.UNSTATED, printed=Printed.LOST)
