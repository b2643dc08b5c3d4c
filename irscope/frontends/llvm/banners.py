"""The banners of LLVM's two pass managers, of its code generator and of -print-changed."""

import re
from enum import Enum
from typing import Final

from irscope.ir.llvm.language import LLVM
from irscope.ir.store import decode
from irscope.readers.dump import Banner, Moment
from irscope.timeline.observation import INPUT


class Unit(Enum):
    """What a pass ran on."""

    MODULE = "module"
    CALL_GRAPH = "call graph"  # functions that call each other
    FUNCTION = "function"
    LOOP = "loop"
    UNSTATED = "unstated"  # only the dump shows it


class Printed(Enum):
    """What follows the banner."""

    IR = "IR"
    UNCHANGED = "unchanged"  # nothing, because the pass changed nothing
    LOST = "lost"  # nothing, because the pass deleted what it ran on
    DELETED = "deleted"  # nothing, because the pass removed all that a filter lets through


class LlvmBanner(Banner):
    def __init__(
        self,
        moment: Moment,
        name: str,
        title: str = "",
        unit: Unit = Unit.UNSTATED,
        symbols: tuple[str, ...] = (),
        printed: Printed = Printed.IR,
        on_change: bool = False,
        is_legacy: bool = False,
    ) -> None:
        super().__init__(LLVM, moment, name, title, None, False, printed is Printed.IR)
        self.unit: Final = unit
        self.symbols: Final = symbols  # the functions that the unit is, or lies in
        self.printed: Final = printed
        self.on_change: Final = on_change  # the compiler prints only what changed
        self.is_legacy: Final = is_legacy  # of the code generator's pass manager


INPUT_BANNER = LlvmBanner(Moment.INPUT, INPUT, unit=Unit.MODULE)
_DUMP = re.compile(
    r"(?P<prefix>[;#] )?\*\*\* IR (?:Dump|(?P<deleted>Deleted)) (?P<moment>Before|After) "
    r"(?:\d+-(?=[A-Z]))?(?P<text>.*) "
    r"\*\*\*(?::| ?\((?:function: (?P<function>.*)|(?P<loop>loop: .*)|scc: .*)\))?"
)
# The old pass manager prints no line break after the banner of a call-graph pass.
_BODY_ON_LINE = re.compile(rb"\*\*\* IR Dump .*? \*\*\*(?=define |declare |; )")
_NO_DUMP = re.compile(r"\*\*\* IR Pass (?:(?P<lost>.+) invalidated|.+ ignored) \*\*\*")
_LEGACY = re.compile(r"(?P<title>.+?)(?<! on) \((?P<name>[\w.-]*)\)(?: on (?P<function>.+))?")
_MANAGER = re.compile(r"PassManager|PassAdaptor|RepeatedPass|InlinerWrapperPass")
_UNCHANGED, _FILTERED = " omitted because no change", " filtered out"
_INVALIDATED = " (invalidated)"
_MOMENTS = {"Before": Moment.BEFORE, "After": Moment.AFTER}
_SKIPPED = LlvmBanner(Moment.AFTER, "")


def find_banner(line: bytes) -> tuple[Banner, int, int] | None:
    cut = _BODY_ON_LINE.match(line)
    banner = llvm_banner(decode(cut[0] if cut else line).strip())
    return (banner, 0, cut.end() if cut else len(line)) if banner else None


def llvm_banner(line: str) -> LlvmBanner | None:
    found = _DUMP.fullmatch(line)
    if not found:
        return INPUT_BANNER if line == "*** IR Dump At Start ***" else _without_dump(line)
    prefix, deleted, moment, text, function, loop = found.groups()
    if text.endswith(_FILTERED):
        return _SKIPPED
    printed = Printed.UNCHANGED if text.endswith(_UNCHANGED) else Printed.IR
    printed = Printed.DELETED if deleted else printed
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
    return LlvmBanner(
        _MOMENTS[moment], name, title, unit, symbols, printed, on_change, bool(legacy)
    )


def _unit(target: str) -> tuple[Unit, tuple[str, ...]]:
    if target == "[module]":
        return Unit.MODULE, ()
    if target.startswith("(") and target.endswith(")"):
        return Unit.CALL_GRAPH, tuple(target[1:-1].split(", "))
    if target.startswith("loop "):
        function = target.partition(" in function ")[2]
        return Unit.LOOP, (function,) if function else ()
    return Unit.FUNCTION, (target,) if target else ()


def _without_dump(line: str) -> LlvmBanner | None:
    found = _NO_DUMP.fullmatch(line)
    if not found:
        return None
    name = found["lost"]
    if not name or _MANAGER.search(name):
        return _SKIPPED
    return LlvmBanner(Moment.AFTER, name, name, printed=Printed.LOST)
