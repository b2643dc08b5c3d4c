"""The parts of an LLVM dump: a module, some functions, the blocks of a loop, or machine code."""

import re
from typing import NamedTuple

from irscope.ir.language import Extent

_ATTRIBUTES_COMMENT = rb"(?:; Function Attrs:.*\n)?"
_FUNCTIONS = (
    rb"(?P<define>" + _ATTRIBUTES_COMMENT + rb"define .*\n)"
    rb"|(?P<declarations>(?:" + _ATTRIBUTES_COMMENT + rb"declare .*\n\n?)++)"
)
_IN_FUNCTION_DUMP = re.compile(rb"\n*(?:" + _FUNCTIONS + rb")")
_IN_MODULE = re.compile(
    rb"\n*(?:" + _FUNCTIONS + rb"|(?P<header>(?:(?:source_filename|target|module asm) .*\n)++)"
    rb"|(?P<types>(?:%.* = type .*\n)++)|(?P<comdats>(?:\$.*\n)++)|(?P<globals>(?:@.*\n)++)"
    rb"|(?P<attributes>(?:attributes #.*\n)++)|(?P<metadata>(?:!.*\n)++)"
    rb"|(?P<ignored>(?:uselistorder|\^\d|;(?! ModuleID)).*\n))"
)
_LABEL = rb'(?:[\w$.-]++|"[^"\n]*+"):(?: ++;.*)?\n'
# With -print-loop-func-scope or -print-module-scope, a line that names the unit comes first.
_START = re.compile(
    rb"\n*(?: \((?:loop|function|scc): .*\n+)?(?:(?P<module>; ModuleID = .*\n|(?=source_filename))"
    rb"|(?P<machine>(?=# Machine code for ))|(?P<loop>(?=; Preheader:|" + _LABEL + rb"  ))"
    rb"|(?P<region>(?=  [%a-z]))|(?P<nothing>Printing <null> Function\n))?"
)
_LOOP = re.compile(rb"(?:  .*\n|\n|; (?:Preheader:|Loop:|Exit blocks)\n|" + _LABEL + rb")*+")
_MACHINE_END = b"\n# End machine code for "
_CODE = re.compile(
    rb"(?m)^(?:define |# Machine code for |; Preheader:).*+(?:\n(?!\}|# End machine).*+)*+"
)
_NO_INSTRUCTION = rb"[;}\t\n]|\Z|# End|bb\.|\d+B\t|(?:Function Live|Frame|Constant|Jump) \w+:|"
_INSTRUCTION = re.compile(rb"(?<=\n)(?!" + _NO_INSTRUCTION + _LABEL + rb")")
_BLANKS = re.compile(rb"\n*")
_USES_ATTRIBUTES = re.compile(rb"\) [a-z_ ]*#\d+")


class Entity(NamedTuple):
    kind: str  # a group of _START or of _IN_MODULE
    start: int
    end: int  # after the line break


class DumpParts(NamedTuple):
    parts: list[Entity]
    end: int
    is_module: bool


def layout(data: bytes) -> DumpParts | None:
    """None if the text is cut off. Text that is not IR has no parts."""
    opening = _START.match(data)
    assert opening
    kind, start = opening.lastgroup, opening.end()
    if kind == "machine":
        last_line = data.find(_MACHINE_END, start)
        end = data.find(b"\n", last_line + 1) + 1
        return DumpParts([Entity(kind, start, end)], end, False) if last_line >= 0 and end else None
    if kind in ("loop", "region", "nothing"):
        end = _end_of(_LOOP, data, start)
        return DumpParts([Entity(kind, start, end)], end, False)
    found = top_level_parts(data, start, is_module=kind == "module")
    return None if found and found.is_module and _lacks_its_ending(data, found) else found


def top_level_parts(data: bytes, position: int, *, is_module: bool) -> DumpParts | None:
    pattern, parts = _IN_MODULE if is_module else _IN_FUNCTION_DUMP, []
    while (item := pattern.match(data, position)) and (kind := item.lastgroup):
        position = item.end()
        if kind == "define":
            closing = data.find(b"\n}\n", position - 1)
            if closing < 0:
                return None
            position = closing + 3
        parts.append(Entity(kind, item.start(kind), position))
    return DumpParts(parts, position, is_module)


def _lacks_its_ending(data: bytes, module: DumpParts) -> bool:
    """A module has no end marker, but the attribute groups that it uses come after its code."""
    if not module.parts:
        return True
    if any(part.kind == "attributes" for part in module.parts[-4:]):
        return False
    return b"\nattributes #" not in data and bool(_USES_ATTRIBUTES.search(data, 0, module.end))


def extent(data: bytes, found: DumpParts) -> Extent:
    end = _end_of(_BLANKS, data, found.end)
    # A comment may be the first line of one more function.
    return Extent(end, found.is_module, settled=end < len(data) and data[end] != ord(";"))


def indented(dump: bytes) -> bytes:
    return _CODE.sub(lambda code: _INSTRUCTION.sub(b"  ", code[0]), dump)


def _end_of(pattern: re.Pattern[bytes], data: bytes, position: int) -> int:
    match = pattern.match(data, position)
    return match.end() if match else position
