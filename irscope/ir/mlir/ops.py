"""Finds the ops of a region, and reads the name and the symbol of each."""

from functools import cache, lru_cache
from io import BytesIO
from itertools import pairwise

from irscope import lazy_re, pcre
from irscope.ir.language import STRING
from irscope.ir.store import decode

MODULE = "builtin.module"
# PCRE2 holds the GIL, and a million-line function in one call would hold up keys for 0.1 s.
_BYTES_A_CALL = 1 << 20

_NAME = lazy_re.compile(rb' *(%[^=]*= )?(?:"([^"]+)"\(|([\w.$]+)(?:[\w ]* @([\w$.-]+))?)')
_SYMBOL = pcre.compile(
    rb'(?:[^@"({\[<]++|' + STRING + rb'|([({\[<](?:[^"(){}\[\]<>-]++|->?|' + STRING + rb"|(?1))*+"
    rb"[)}\]>]))*+@([\w$.-]++|" + STRING + rb")"
)
_SYMBOL_ATTRIBUTE = lazy_re.compile(rb'sym_name = ("(?:[^"\\]|\\.)*")')
# NUL stays escaped, because it separates a name from its ordinal in a scope.
_ESCAPE = lazy_re.compile(rb"\\(?!00)([0-9A-F]{2}|.)")
_LONGEST_REMEMBERED = 4000


def identify(head: bytes, tail: bytes, parent: str = MODULE) -> tuple[str, str | None]:
    """The op and its symbol, from the lines before its region and the line after."""
    is_short = len(head) + len(tail) < _LONGEST_REMEMBERED
    return (_remembered if is_short else _identify)(head, tail, parent)


def _identify(head: bytes, tail: bytes, parent: str) -> tuple[str, str | None]:
    name = _NAME.match(head)
    if not name:
        return "", None
    op, symbol = decode(name[2] or name[3]), None
    if name[4] and not name[1]:
        symbol = name[4]
    elif name[3] and not name[1] and b"@" in head and (found := _SYMBOL.match(head, name.end(3))):
        symbol = found[2]
    elif attribute := _SYMBOL_ATTRIBUTE.search(head) or _SYMBOL_ATTRIBUTE.search(tail):
        symbol = attribute[1]
    if symbol and symbol.startswith(b'"'):
        symbol = _ESCAPE.sub(
            lambda m: bytes.fromhex(m[1].decode()) if len(m[1]) == 2 else m[1], symbol[1:-1]
        )
    if op == "module":
        op = MODULE
    elif "." not in op and parent != MODULE:  # its parent's dialect goes without saying
        op = f"{parent.partition('.')[0]}.{op}"
    return op, decode(symbol) if symbol else None


_remembered = lru_cache(maxsize=4096)(_identify)


@cache  # a tenth of `who` on a large tree
def _line_starts(indent: int, in_module: bool) -> pcre.Pattern:
    """An op's first line, or the line of the op around it that ends one block and begins another.

    A line is part of the op before if it follows an open list or does not begin with an op's name.
    """
    name = rb"(?:\w++\.[\w.$]++|module)" if in_module else rb"[A-Za-z_][\w.$]*+"
    first = rb'(?<![,(\[<]\n%s)(?:%%|"[^"\n]++"\(|%s(?![<"]))' % (b" " * indent, name)
    if not indent:
        return pcre.compile(rb"\n" + first)
    return pcre.compile(rb"\n%s(?:  (?! )%s|[}^])" % (b" " * (indent - 2), first))


def op_spans(
    data: bytes, start: int, end: int, indent: int, parent: str
) -> tuple[list[tuple[int, int]], bool]:
    """The ops between two line breaks, each to the end of its last line, and whether they make up
    one whole block."""
    found = [
        match.start() for match in _line_starts(indent, parent == MODULE).finditer(data, start, end)
    ]
    spans = [(at + 1, to) for at, to in pairwise([*found, end])]
    if indent:
        spans = [span for span in spans if data[span[0] + indent - 2] not in b"}^"]
    return spans, len(spans) == len(found) and found[:1] == [start]


@cache
def _margin(indent: int) -> pcre.Pattern:
    return pcre.compile(b"\n" + b" " * indent)


def dedented(data: bytes, start: int, end: int, indent: int) -> bytes:
    """Of `data[start:end]`, which may be too large to copy for nothing."""
    if not indent:
        return data[start:end]
    result = BytesIO()
    while start < end:
        stop = data.find(b"\n", start + _BYTES_A_CALL, end)
        stop = end if stop < 0 else stop
        lines = data[start:stop] if result.tell() else data[start:stop].lstrip(b" ")
        result.write(_margin(indent).sub(b"\n", lines) if b"\n" in lines else lines)
        start = stop
    return result.getvalue()


def as_dumped_alone(text: bytes, op: str) -> bytes:
    """The op's name is spelled by where it stands, so each place gets one spelling."""
    if op == MODULE:
        return text.removeprefix(b"builtin.")
    name = None if text.startswith(op.encode(errors="replace")) else _NAME.match(text)
    if not name or not name[3] or b"." in name[3] or "." not in op:
        return text
    return text[: name.start(3)] + op.encode() + text[name.end(3) :]
