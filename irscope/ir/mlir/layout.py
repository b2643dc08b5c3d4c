"""The parts of an MLIR dump: aliases, the op, more aliases and resources. It has no end marker."""

import re
from typing import NamedTuple

import pcre2

from irscope.ir.language import Extent

_ALIASES = pcre2.compile(rb"(?:[#!][\w$.-]++ = .*+\n)*+")
_BLANKS = re.compile(rb"(?:[ \t\n]*\n)?")
_OP_START = re.compile(rb'[%"A-Za-z_]')
_OPENS = re.compile(rb"\{\s*(?://[^\"]*)?$")
_CLOSING_LINE = pcre2.compile(rb"\n\}.*+\n")
_MODULE = re.compile(rb'module\b|"?builtin\.module')


class Layout(NamedTuple):
    op_start: int
    op_end: int  # before the line break
    aliases_end: int
    end: int  # after the resources, if any


def opens_region(line: bytes) -> bool:
    return line.endswith(b"{") or bool(_OPENS.search(line[-400:]))


def layout(data: bytes) -> Layout | None:
    """None if the text does not hold a whole op."""
    start = _skip_blanks(data, _skip_aliases(data, _skip_blanks(data, 0)))
    end = data.find(b"\n", start)
    if end < 0 or not _OP_START.match(data, start):
        return None
    line = data[start:end]
    while opens_region(line):
        closing = _CLOSING_LINE.search(data, end)
        if not closing:
            return None
        first, last = closing.span()
        line, end = data[first + 1 : last - 1], last - 1
    aliases_end = _skip_aliases(data, end + 1)
    resources = _skip_blanks(data, aliases_end)
    if not data.startswith(b"{-#", resources):
        return Layout(start, end, aliases_end, aliases_end)
    close = data.find(b"\n#-}", resources)
    return Layout(start, end, aliases_end, close + 4) if close >= 0 else None


def extent(data: bytes, parts: Layout) -> Extent:
    """The printer ends a top-level op with one more line break than a nested one."""
    end = _skip_blanks(data, parts.end)
    blanks = data.count(b"\n", parts.end, end)
    has_extras = data[: parts.op_start].strip() != b"" or parts.end > parts.op_end + 1
    is_module = bool(_MODULE.match(data, parts.op_start))
    top_level = is_module and (has_extras or (blanks >= 2 and end == len(data)))
    return Extent(end, top_level, settled=end < len(data) or blanks >= (2 if is_module else 1))


def _skip_aliases(data: bytes, position: int) -> int:
    if not data.startswith((b"#", b"!"), position):
        return position
    return int(_ALIASES.match(data, position).end())


def _skip_blanks(data: bytes, position: int) -> int:
    match = _BLANKS.match(data, position)
    return match.end() if match else position
