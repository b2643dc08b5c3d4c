"""The parts of an MLIR dump: aliases, the op, more aliases and resources. It has no end marker."""

from typing import NamedTuple

from irscope import lazy_re, limits, pcre
from irscope.ir.language import STRING, Extent

_PLAIN = STRING + rb"|//.*+|/"
# Any closer ends any opener, because some ops print half-open intervals.
_BRACKETS = rb'(?(DEFINE)(?<b>[({\[](?:[^"(){}\[\]/]++|' + _PLAIN + rb"|(?&b))*+[)}\]]))"
# Up to the first line break that is in no brackets.
_LINE = rb'(?:[^"(){}\[\]/\n]++|' + _PLAIN + rb"|(?&b))*+"
# An op goes on in a line that is indented, or that leads to a region.
_GOES_ON = rb"\n(?= |(?!module )(?:[a-z(].*+\n){0,8}?[a-z({].*+(?<=\{)\n)"
_OP = pcre.compile(_BRACKETS + _LINE + rb"(?:" + _GOES_ON + _LINE + rb")*+(?=\n)")
ALIAS = _BRACKETS + rb"[#!][\w$.-]++ = (?:.*+(?<![({\[,])|" + _LINE + rb")\n"
_ALIASES = pcre.compile(rb"(?:" + ALIAS + rb")*+")
_BLANKS = lazy_re.compile(rb"(?:[ \t\n]*\n)?")
_OP_START = lazy_re.compile(rb'%|"[^"\n]+"\(|[A-Za-z_]\w*\.\w|(?:module|func)\b')
_OPENS = lazy_re.compile(rb"\{\s*(?://[^\"]*)?$")
_CLOSING_LINE = pcre.compile(rb"\n\}.*+\n")
_STRUCTURAL_LINE = pcre.compile(rb"(?m)^(?:[})\]^].*+|#-\}|.*\{ //.*+|.++(?<=[{\[(]|\{-#))\n")
_LINE_START = pcre.compile(rb"(?m)^(?=.)")
_MODULE = lazy_re.compile(rb'module\b|"?builtin\.module')


class DumpBounds(NamedTuple):
    op_start: int
    op_end: int  # before the line break
    aliases_end: int
    end: int  # after the resources, if any


def opens_region(line: bytes) -> bool:
    return line.endswith(b"{") or bool(_OPENS.search(line[-400:]))


def layout(data: bytes) -> DumpBounds | None:
    """None if the text does not hold a whole op."""
    start = _skip_blanks(data, _skip_aliases(data, _skip_blanks(data, 0)))
    end = _op_end(data, start) if _OP_START.match(data, start) else None
    if end is None:
        return None
    aliases_end = _skip_aliases(data, end + 1)
    resources = _skip_blanks(data, aliases_end)
    if not data.startswith(b"{-#", resources):
        return DumpBounds(start, end, aliases_end, aliases_end)
    close = data.find(b"\n#-}", resources)
    return DumpBounds(start, end, aliases_end, close + 4) if close >= 0 else None


def _op_end(data: bytes, start: int) -> int | None:
    """Matching every bracket is slow, and needless where a blank line follows a closing one."""
    closed: int | None = None
    end = data.find(b"\n", start)
    line = data[start:end]
    while end >= 0 and opens_region(line):
        if not (closing := _CLOSING_LINE.search(data, end)):
            return None
        first, last = closing.span()
        line, end, closed = data[first + 1 : last - 1], last - 1, last - 1
    if closed and data[closed + 1 : closed + 2] in b"\n#!":
        return closed
    try:
        whole = _OP.match(data, start)
    except pcre.LibraryError:  # brackets nest too deeply
        return closed
    return int(whole.end()) if whole else closed


def extent(data: bytes, parts: DumpBounds) -> Extent:
    """The printer ends a top-level op with one more line break than a nested one."""
    end = _skip_blanks(data, parts.end)
    blanks = data.count(b"\n", parts.end, end)
    has_extras = data[: parts.op_start].strip() != b"" or parts.end > parts.op_end + 1
    is_module = bool(_MODULE.match(data, parts.op_start))
    top_level: bool | None = is_module and (has_extras or blanks != 1)
    # The blank lines may have been stripped, or a message may begin with one.
    if top_level and not has_extras and (blanks == 0 or end < len(data)):
        top_level = None
    return Extent(end, top_level, settled=end < len(data) or blanks >= (2 if is_module else 1))


def indented(dump: bytes) -> bytes:
    """By the brackets at the ends of its lines."""
    result, position, depth = bytearray(), 0, 0
    for found in _STRUCTURAL_LINE.finditer(dump):
        line = found[0]
        result += _LINE_START.sub(b"  " * depth, dump[position : found.start()])
        depth -= line.startswith((b"}", b"]", b")", b"#-}")) and depth > 0
        result += b"  " * (depth - line.startswith(b"^")) + line
        depth += opens_region(line[:-1]) or line.endswith((b"[\n", b"(\n", b"{-#\n"))
        position = found.end()
        if depth > 2 * limits.SCOPE_DEPTH:
            break
    return bytes(result) + dump[position:]


def _skip_aliases(data: bytes, position: int) -> int:
    if not data.startswith((b"#", b"!"), position):
        return position
    return int(_ALIASES.match(data, position).end())


def _skip_blanks(data: bytes, position: int) -> int:
    match = _BLANKS.match(data, position)
    return match.end() if match else position
