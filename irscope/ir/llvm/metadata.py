"""Debug information, which hides like MLIR's locations, and the numbered metadata around it."""

import re
from collections.abc import Iterator

from irscope import pcre
from irscope.ir.language import SKIP_STRINGS
from irscope.ir.store import decode

# A located text has as many lines as the plain one, so a debug record shares the line of the
# instruction after it. The printer escapes every other tab.
RECORD_END = b"\t"
_RECORD = rb"(?m)^( ++(?:#dbg_|(?:tail )?call void @llvm\.dbg\.).*+)\n"
_RECORDS = pcre.compile(_RECORD)
_DEBUG_ATTACHMENT = pcre.compile(SKIP_STRINGS + rb",? !(?:dbg|DIAssignID|heapallocsite) !\d++")
_DEBUG_NODE = re.compile(rb"(?:distinct )?!(?:DI|GenericDI)")
_UNREADABLE = pcre.compile(
    rb"(?m)^!(?:llvm\.dbg\.cu = |\d++ = (?:distinct )?"
    rb"!(?:DI|GenericDI|\{(?:!\d++|null|, )*+\})).*+\n?"
)
_NODE = re.compile(rb"^!(\d+) = (.*)", re.MULTILINE)
_NAMED = re.compile(rb"^!(?!\d|llvm\.dbg\.cu ).*", re.MULTILINE)
_REFERENCE = re.compile(rb'"[^"\n]*"|!(\d+)')
_OPERAND = re.compile(rb'"[^"\n]*"|(?:, )?!(\d+)')
_LOCATED_LINE = re.compile(rb"!dbg !(\d+).*")
_FIELD = re.compile(rb'\b(line|column|scope|file|filename|inlinedAt): (?:!?(\d+)|"([^"]*)")')
_POSITION = re.compile(rb"(?:; |@\[ )([^;\[\n]+?):(\d+)(?::\d+)?(?= |$)")
# Far deeper than compilers inline; it stops a cycle in a damaged dump.
_MOST_FRAMES = 200


def without_debug(text: bytes) -> tuple[bytes, bytes | None]:
    """The text without debug information and, if it had any, the same lines with it."""
    if b"dbg" not in text:
        return text, None
    plain = _DEBUG_ATTACHMENT.sub(b"", _RECORDS.sub(b"", text))
    return plain, _RECORDS.sub(b"$1" + RECORD_END, text) if plain != text else None


def readable_nodes(table: bytes) -> bytes:
    """Without debug nodes, and without lists of bare ids, which say nothing once ids are masked."""
    nodes: bytes = _UNREADABLE.sub(b"", table)
    return nodes.rstrip(b"\n")


def nodes_used_by(code: bytes, table: bytes) -> bytes:
    """What `code` and the named metadata need of the table, leaving out debug information."""
    nodes = dict(_NODE.findall(table))
    named = _NAMED.findall(table)
    debug = {number for number, node in nodes.items() if _DEBUG_NODE.match(node)}
    kept: dict[bytes, bytes] = {}
    waiting = _REFERENCE.findall(b"\n".join([code, *named]))
    while waiting:
        number = waiting.pop()
        if number in nodes and number not in kept:
            node = nodes[number]
            if number not in debug:
                node = _OPERAND.sub(lambda use: b"" if use[1] in debug else use[0], node)
            kept[number] = node.replace(b"!{, ", b"!{")
            waiting += _REFERENCE.findall(node)
    numbered = (b"!%s = %s" % (number, kept[number]) for number in sorted(kept, key=int))
    return b"\n".join([*named, *numbered])


class Positions:
    """Spells out one module's debug locations as machine IR does: `a.c:2:5 @[ a.c:9:3 ]`."""

    def __init__(self, table: bytes) -> None:
        self._nodes: dict[bytes, bytes] = dict(_NODE.findall(table))
        self._comments: dict[bytes, bytes] = {}

    def annotate(self, located: bytes) -> bytes:
        return _LOCATED_LINE.sub(lambda line: line[0] + self._comment(line[1]), located)

    def _comment(self, number: bytes) -> bytes:
        if number not in self._comments:
            frames, frame = list[bytes](), number
            while frame and len(frames) < _MOST_FRAMES:
                own = self._fields(frame)
                scope = own if b"file" in own else self._fields(own.get(b"scope", b""))
                file = self._fields(scope.get(b"file", b"")).get(b"filename", b"?")
                frames.append(b":".join([file, own.get(b"line", b"0"), own.get(b"column", b"0")]))
                frame = own.get(b"inlinedAt", b"")
            self._comments[number] = b" ; " + b" @[ ".join(frames) + b" ]" * (len(frames) - 1)
        return self._comments[number]

    def _fields(self, number: bytes) -> dict[bytes, bytes]:
        found = _FIELD.findall(self._nodes.get(number, b""))
        return {name: digits or string for name, digits, string in found}


def is_annotated(located: bytes) -> bool:
    line = _LOCATED_LINE.search(located)
    return line is None or b" ; " in line[0]


def source_lines(located_line: bytes) -> Iterator[tuple[str, int, int]]:
    for file, line in _POSITION.findall(located_line.rpartition(RECORD_END)[2]):
        yield decode(file), int(line), int(line)
