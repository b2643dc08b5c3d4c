"""Splits MLIR text into containers and pieces, which keep every line in its place."""

import re

from xxhash import xxh3_64_intdigest

from irscope import lazy_re, limits, pcre
from irscope.errors import IrscopeError
from irscope.ir.language import Language, Outline, Outliner
from irscope.ir.library import Library
from irscope.ir.mlir import locations
from irscope.ir.mlir.aliases import AliasTable
from irscope.ir.mlir.layout import ALIAS, DumpBounds, extent, layout, opens_region
from irscope.ir.mlir.ops import MODULE, as_dumped_alone, dedented, identify, op_spans
from irscope.ir.mlir.spellings import Spellings
from irscope.ir.node import LOOSE, Container, Node, Piece, keyed

_HOLDS_CODE = lazy_re.compile(r"func|initializer")
_FIRST_REGION = pcre.compile(rb"(?m)\{(?: ++//.*+)?$(?:\n *+\^bb0:$(?=\n *+\}))?")
_RUN = lazy_re.compile(r"v(?:g*v)*|.")
_DEFINITION = pcre.compile(rb"(?m)^" + ALIAS)
_FILE_NOISE = lazy_re.compile(rb"^[ \t]*(?://.*)?(?:\n|\Z)", re.MULTILINE)
# A chunk that uses more aliases than this uses locations, whose numbers seldom repeat.
_MOST_ALIASES_REMEMBERED = 200

_Used = dict[bytes, bytes]


class MlirOutliner(Outliner):
    def __init__(self, language: Language, library: Library) -> None:
        self._language = language
        self._library = library
        self._spellings = Spellings(library)
        self._known: dict[int, tuple[Node, _Used]] = {}
        self._pieces: dict[object, Piece] = {}  # a function recurs at the margin of each parent
        self._edges: dict[object, tuple[Piece, _Used]] = {}

    def outline(self, text: bytes) -> Outline | None:
        parts = layout(text)
        if parts is None:
            return None
        reach = extent(text, parts)
        if locations.is_pretty(text[text.rfind(b"\n", 0, parts.op_end) + 1 : parts.op_end]):
            parts = layout(text := locations.parseable(text))
            if parts is None:
                return None
        definitions = text[: parts.op_start] + text[parts.op_end : parts.aliases_end]
        aliases = AliasTable(definitions, len(text), self._library, self._spellings)
        return Outline(self._root(text, parts, aliases), reach, tuple(aliases.offered))

    def shared_state(self) -> object:
        return self._spellings

    def merge(self, state: object) -> None:
        assert isinstance(state, Spellings)
        self._spellings.merge(state)

    def _root(self, body: bytes, parts: DumpBounds, aliases: AliasTable) -> Node:
        node = self._node(body, parts.op_start, parts.op_end, 0, MODULE, aliases)[0]
        resources = body[parts.aliases_end : parts.end].strip()
        if not resources:
            return node
        last, extra = node.tail if isinstance(node, Container) else node, b"\n\n" + resources
        located = last.located.read() + extra if last.located else None
        last = self._library.piece(
            self._language, last.op, last.symbol, last.text.read() + extra, located
        )
        return Container(node.head, node.children, last) if isinstance(node, Container) else last

    def outline_file(self, text: bytes) -> Container:
        aliases = b"".join(match[0] for match in _DEFINITION.finditer(text))
        code = _FILE_NOISE.sub(b"", _DEFINITION.sub(b"", text))
        ops, marker, resources = code.partition(b"\n{-#")
        ops = ops.rstrip()
        op = identify(ops.partition(b"\n")[0], b"")[0]
        if not op:
            raise IrscopeError("it holds no MLIR")
        if op != MODULE or op_spans(ops, 0, len(ops), 0, MODULE)[0]:
            ops = b"module {\n  " + ops.replace(b"\n", b"\n  ") + b"\n}"
        outline = self.outline(aliases + ops + b"\n" + marker + resources + b"\n")
        if outline is None:
            raise IrscopeError("it is cut off before the end of its IR")
        root = outline.node
        if not isinstance(root, Container):
            raise IrscopeError("its module is not laid out one op to a line")
        return root

    def _node(
        self, data: bytes, start: int, end: int, indent: int, parent: str, aliases: AliasTable
    ) -> tuple[Node, _Used]:
        """The op in data[start:end]. Most are already known, from the dump before."""
        digest = xxh3_64_intdigest(memoryview(data)[start:end], aliases.has_aliases)
        known = self._known.get(digest)
        if known and (not known[1] or aliases.agrees_with(known[1])):
            return known
        head, tail = _edges(data, start, end)
        op, symbol = identify(head, tail, parent)
        found: tuple[Node, _Used]
        spans = _children(data, start + len(head), end - len(tail) - 1, indent + 2, op, head, tail)
        if spans is None:
            found = self._piece(dedented(data, start, end, indent), indent, op, symbol, aliases)
        else:
            if indent > 2 * limits.SCOPE_DEPTH:
                raise IrscopeError(f"scopes nest more than {limits.SCOPE_DEPTH} deep")
            first, used = self._edge(head, indent, op, symbol, aliases)
            last, by_tail = self._edge(tail, indent, op, symbol, aliases)
            used = used | by_tail
            children = [
                self._piece(dedented(data, at, to, indent + 2), indent + 2, LOOSE, None, aliases)
                if is_loose
                else self._node(data, at, to, indent + 2, op, aliases)
                for at, to, is_loose in spans
            ]
            for _, by_child in children:
                used.update(by_child)
            found = Container(first, keyed([node for node, _ in children]), last), used
        if len(found[1]) <= _MOST_ALIASES_REMEMBERED:
            self._known[digest] = found
        return found

    def _edge(
        self, line: bytes, indent: int, op: str, symbol: str | None, aliases: AliasTable
    ) -> tuple[Piece, _Used]:
        """The first and last lines of a container stay the same while what it holds changes."""
        key = (line, op, symbol, aliases.has_aliases)
        known = self._edges.get(key)
        if not known or not aliases.agrees_with(known[1]):
            text = dedented(line, 0, len(line), indent)
            known = self._edges[key] = self._piece(text, indent, op, symbol, aliases)
        return known

    def _piece(
        self, text: bytes, indent: int, op: str, symbol: str | None, aliases: AliasTable
    ) -> tuple[Piece, _Used]:
        if indent:
            text = as_dumped_alone(text, op)
        used: _Used = {}
        if aliases.has_aliases:
            text, used = aliases.spell_out(locations.with_values_wrapped(text))
        key = (op, symbol, xxh3_64_intdigest(text))
        if (piece := self._pieces.get(key)) is None:
            text, unknown_sites = self._spellings.restore(text)
            plain, located = locations.without_locations(text)
            piece = self._pieces[key] = self._library.piece(
                self._language, op, symbol, plain, located
            )
            self._spellings.revisit(piece, unknown_sites)
        return piece, used


def _edges(data: bytes, start: int, end: int) -> tuple[bytes, bytes]:
    """The lines of an op before its first region, and its last line."""
    head_end = data.find(b"\n", start, end)
    if head_end < 0:
        return data[start:end], b""
    if not data.endswith(b" {", start, head_end):
        opening = _FIRST_REGION.search(data, start, end)
        head_end = opening.end() if opening else end
    return data[start:head_end], data[data.rfind(b"\n", start, end) + 1 : end] * (head_end < end)


def _children(
    data: bytes, start: int, end: int, indent: int, op: str, head: bytes, tail: bytes
) -> list[tuple[int, int, bool]] | None:
    """The ops between two line breaks, and which are loose. None if they are code, not scopes."""
    is_module = op == MODULE
    if not tail.lstrip().startswith(b"}") or not (is_module or opens_region(head)):
        return None
    if not is_module and (b"%" in head or _HOLDS_CODE.search(op)):
        return None
    if start == end:
        return []
    spans, is_one_block = op_spans(data, start, end, indent, op)
    has_values = any(data[at + indent] == ord("%") for at, _ in spans)
    if not is_module and (has_values or not is_one_block):
        return None
    if not is_one_block:  # written by hand
        starts = [start + 1, *(at for at, _ in spans[1:])]
        spans = list(zip(starts, [*(at - 1 for at in starts[1:]), end], strict=True))
    if not has_values:
        return [(at, to, False) for at, to in spans]
    roles = "".join([_role(*_edges(data, *span)) for span in spans])
    return [
        (spans[m.start()][0], spans[m.end() - 1][1], m[0][0] == "v") for m in _RUN.finditer(roles)
    ]


def _role(head: bytes, tail: bytes) -> str:
    """ "v" for an op that may use values, "g" for a global and "s" for a scope of its own."""
    op, symbol = identify(head, tail)
    if (op != MODULE and symbol is None) or (not tail and b"%" in head):
        return "v"
    return "s" if tail or _HOLDS_CODE.search(op) else "g"
