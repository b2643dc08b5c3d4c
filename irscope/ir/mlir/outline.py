"""Splits MLIR text into containers and pieces, by the printer's indentation."""

import re
from functools import cache, lru_cache
from itertools import compress, pairwise

import pcre2
from xxhash import xxh3_64_intdigest

from irscope import limits
from irscope.errors import IrscopeError
from irscope.ir.language import SKIP_STRINGS, STRING, Language, Outline, Outliner
from irscope.ir.library import Library
from irscope.ir.mlir.aliases import DEFINITION, AliasTable, Prefixes
from irscope.ir.mlir.layout import Layout, extent, layout, opens_region
from irscope.ir.node import Container, Node, Piece, keyed
from irscope.ir.store import decode

MODULE = "builtin.module"
_HEADER = re.compile(
    rb'\s*(?:%[^=]*= )?(?:"([^"]+)"\(|([\w.$]+)'
    rb'(?:(?: (?:\w+(?:\([^()]*\))?|"\w+"))* @([\w$.-]+|"(?:[^"\\]|\\.)*"))?)'
)
_SYMBOL_ATTRIBUTE = re.compile(rb'\bsym_name = ("(?:[^"\\]|\\.)*")')
# NUL stays escaped, because it separates a name from its ordinal in a scope.
_ESCAPE = re.compile(rb"\\(?!00)([0-9A-F]{2}|.)")
_HOLDS_CODE = re.compile(r"func|initializer")
_HAS_LOCATION = pcre2.compile(rb" loc\(")
_LOCATION = pcre2.compile(SKIP_STRINGS + rb'(?<!=) loc(\((?:[^()"\n]++|' + STRING + rb"|(?1))*+\))")
_FILE_NOISE = re.compile(rb"^(?:[#!][\w$.-]+ = .*|[ \t]*//.*|[ \t]*)(?:\n|\Z)", re.MULTILINE)
# A chunk that uses more aliases than this uses locations, whose numbers seldom repeat.
_MOST_ALIASES_REMEMBERED = 200
_HEADER_BYTES = 4000

_Used = dict[bytes, bytes]


@cache
def _child_starts(indent: int) -> pcre2.Pattern:
    return pcre2.compile(b"\n" + b" " * indent + rb'[A-Za-z_"%]')


@cache
def _margin(indent: int) -> pcre2.Pattern:
    return pcre2.compile(b"\n" + b" " * indent)


@lru_cache(maxsize=4096)
def _identify(first_line: bytes, last_line: bytes = b"") -> tuple[str, str | None]:
    """The op and its symbol. Generic form keeps the symbol in an attribute, on either line."""
    header = _HEADER.match(first_line)
    if not header:
        return "", None
    symbol = header[3]
    if header[1] and (attribute := _SYMBOL_ATTRIBUTE.search(first_line + last_line)):
        symbol = attribute[1]
    if symbol and symbol.startswith(b'"'):
        symbol = _ESCAPE.sub(
            lambda m: bytes.fromhex(m[1].decode()) if len(m[1]) == 2 else m[1], symbol[1:-1]
        )
    op = decode(header[1] or header[2])
    return MODULE if op == "module" else op, decode(symbol) if symbol else None


class MlirOutliner(Outliner):
    def __init__(self, language: Language, library: Library) -> None:
        self._language = language
        self._library = library
        self._prefixes = Prefixes(library)
        self._known: dict[int, tuple[Node, _Used]] = {}
        self._edges: dict[object, tuple[Piece, _Used]] = {}

    def outline(self, text: bytes) -> Outline | None:
        parts = layout(text)
        if parts is None:
            return None
        definitions = text[: parts.op_start] + text[parts.op_end : parts.aliases_end]
        aliases = AliasTable(definitions, len(text), self._library, self._prefixes)
        node = self._root(text, parts, aliases)
        return Outline(node, extent(text, parts), tuple(aliases.offered))

    def lessons(self) -> object:
        return self._prefixes

    def learn(self, lessons: object) -> None:
        assert isinstance(lessons, Prefixes)
        self._prefixes.merge(lessons)

    def _root(self, body: bytes, parts: Layout, aliases: AliasTable) -> Node:
        node = self._node(body, parts.op_start, parts.op_end, 0, aliases)[0]
        resources = body[parts.aliases_end : parts.end].strip()
        if not resources or not isinstance(node, Container):
            return node
        tail, extra = node.tail, b"\n\n" + resources
        located = tail.located.read() + extra if tail.located else None
        tail = self._library.piece(
            self._language, tail.op, tail.symbol, tail.text.read() + extra, located
        )
        return Container(node.head, node.children, tail)

    def outline_file(self, text: bytes) -> Container:
        aliases = b"".join(match[0] + b"\n" for match in DEFINITION.finditer(text))
        ops, marker, resources = _FILE_NOISE.sub(b"", text).partition(b"\n{-#")
        if not _HEADER.match(ops):
            raise IrscopeError("it holds no MLIR")
        ops = ops.rstrip()
        if _identify(ops[:_HEADER_BYTES])[0] != MODULE or _child_starts(0).search(ops):
            ops = b"module {\n  " + ops.replace(b"\n", b"\n  ") + b"\n}"
        outline = self.outline(aliases + ops + b"\n" + marker + resources + b"\n")
        if outline is None:
            raise IrscopeError("it is cut off before the end of its IR")
        root = outline.node
        if not isinstance(root, Container):
            raise IrscopeError("its module is not laid out one op to a line")
        return root

    def _node(
        self, data: bytes, start: int, end: int, indent: int, aliases: AliasTable
    ) -> tuple[Node, _Used]:
        """The op in data[start:end]. Most are already known, from the dump before."""
        digest = xxh3_64_intdigest(memoryview(data)[start:end], aliases.has_aliases)
        known = self._known.get(digest)
        if known and (not known[1] or aliases.agrees_with(known[1])):
            return known
        head_end = data.find(b"\n", start, end)
        tail_start = data.rfind(b"\n", start, end) + 1
        head = data[start : head_end if head_end >= 0 else end]
        tail = data[tail_start:end] if head_end >= 0 else b""
        op, symbol = _identify(head[:_HEADER_BYTES], tail[:_HEADER_BYTES])
        may_hold_scopes = op == MODULE or not (b"%" in head or _HOLDS_CODE.search(op))
        spans = None
        if may_hold_scopes and tail.lstrip().startswith(b"}") and opens_region(head):
            spans = _children(data, head_end, tail_start - 1, indent + 2, op == MODULE)
        found: tuple[Node, _Used]
        if spans is None:
            margin = len(head) - len(head.lstrip(b" ")) if indent else 0  # saves a copy
            found = self._piece(data[start + margin : end], indent, op, symbol, aliases)
        else:
            if indent > 2 * limits.SCOPE_DEPTH:
                raise IrscopeError(f"scopes nest more than {limits.SCOPE_DEPTH} deep")
            first, used = self._edge(head, indent, op, symbol, aliases)
            last, by_tail = self._edge(tail, indent, op, symbol, aliases)
            used = used | by_tail
            children = [self._node(*span, indent + 2, aliases) for span in spans]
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
            known = self._edges[key] = self._piece(line, indent, op, symbol, aliases)
        return known

    def _piece(
        self, text: bytes, indent: int, op: str, symbol: str | None, aliases: AliasTable
    ) -> tuple[Piece, _Used]:
        if indent:
            text = _margin(indent).sub(b"\n", text.lstrip(b" "))
        used: _Used = {}
        if aliases.has_aliases:
            text, used = aliases.spell_out(text)
        text, unknown_sites = self._prefixes.restore(text)
        located = None
        if _HAS_LOCATION.search(text):
            try:
                located, text = text, _LOCATION.sub(b"", text)
            except pcre2.LibraryError:
                raise IrscopeError("a location nests too deeply to read") from None
        piece = self._library.piece(self._language, op, symbol, text, located)
        if unknown_sites:
            self._prefixes.revisit(piece, unknown_sites)
        return piece, used


def _children(
    data: bytes, start: int, end: int, indent: int, is_module: bool
) -> list[tuple[bytes, int, int]] | None:
    """The spans of the ops between two line breaks, or None if they are code and not scopes."""
    if start == end:
        return []
    starts = [match.start() for match in _child_starts(indent).finditer(data, start, end)]
    if not starts:
        return None
    if starts[0] != start:
        if not is_module:
            return None
        starts[0] = start
    has_values = any(data[at + indent + 1] == ord("%") for at in starts)
    if has_values and not is_module:
        return None
    spans = [(data, first + 1, last) for first, last in pairwise([*starts, end])]
    if not has_values:
        return spans
    # Ops outside any function use each other's values, so they are gathered into one piece.
    named = [_has_symbol(data, first) for _, first, _ in spans]
    loose = b"\n".join(data[a:b] for (_, a, b), has in zip(spans, named, strict=True) if not has)
    kept = list(compress(spans, named))
    kept.insert(named.index(False), (loose, 0, len(loose)))
    return kept


def _has_symbol(data: bytes, start: int) -> bool:
    line = data[start : start + _HEADER_BYTES].partition(b"\n")[0]
    return _identify(line)[1] is not None and not line.lstrip().startswith(b"%")
