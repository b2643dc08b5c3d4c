"""Prints a module whose functions may come from different dumps, so that `opt` parses it."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from irscope.ir.llvm import metadata
from irscope.ir.llvm.module import (
    CLOSING_TABLES,
    OPENING_TABLES,
    Numbering,
)
from irscope.ir.node import FUNCTION, Container, Node, Patched, Piece, pieces
from irscope.ir.revised import findings
from irscope.ir.wiring import equivalent

_STRING = rb'"[^"\n]*"'
_GLOBAL = rb'@(?:[\w$.-]+|"[^"\n]*")'
_USED = re.compile(_STRING + rb"|" + _GLOBAL)
_DEFINED = re.compile(rb"^(?:(?:define|declare) [^@\n]*)?(" + _GLOBAL + rb")", re.MULTILINE)
_ENTRY_LABEL = re.compile(rb"^(define .*\n)\d+:\n", re.MULTILINE)
_HEADER = re.compile(rb"\A(?:; Function Attrs: (.*)\n)?(define .*)")
_GROUP = re.compile(_STRING + rb"| #(\d+)")
_STRING_ATTRIBUTE = re.compile(_STRING + rb"(?:=" + _STRING + rb")?")
_IDS = re.compile(rb"(" + _STRING + rb")|,? ![\w.-]+ !\d+| #\d+")
_SCOPE_DECLARATION = re.compile(rb"^ .*@llvm\.experimental\.noalias\.scope\.decl.*\n", re.MULTILINE)
_METADATA_OPERAND = re.compile(rb"metadata !\d(?<!scope\.decl\(metadata !\d)")
_STRIPPED = b"; No dump says what this function's metadata and call attributes were here.\n"

# The symbols that a piece needs and defines, apart from those in the last dump of its module.
_Novelty = tuple[frozenset[bytes], frozenset[bytes]]
_UNPRINTABLE: _Novelty = (frozenset([b"!"]), frozenset())


def printed(root: Container, *, locations: bool) -> Iterator[bytes]:
    numbering = root.head
    if not isinstance(numbering, Numbering):
        yield from (_text(piece, locations) + b"\n\n" for piece, _ in pieces(root))
        return
    functions = _functions(root)
    defined = {name for function in functions for name in _defined(function)}
    tables = {
        kind: b"\n".join(_table_lines(kind, root, numbering, defined, locations))
        for kind in (*OPENING_TABLES, "declarations")
    }
    tables["attributes"] = b"".join(
        piece.text.read() for piece in _tables(numbering) if piece.op == "attributes"
    )
    blocks = [
        *(tables[kind] for kind in OPENING_TABLES),
        *(
            _function(piece, root, numbering, tables["attributes"], locations)
            for piece in functions
        ),
        *(tables[kind] for kind in CLOSING_TABLES if kind in tables),
    ]
    nodes = numbering.metadata.read()
    blocks.append(nodes if locations else metadata.nodes_used_by(b"\n".join(blocks), nodes))
    yield from (block + b"\n\n" for block in blocks if block)


@lru_cache(maxsize=4)
def stands_alone(root: Container) -> bool:
    """A function pass may call what it has just declared, which only a later module dump shows."""
    numbering = root.head
    if not isinstance(numbering, Numbering):
        return False
    novelties = findings(root.children, _novelty_since(numbering)).values()
    if _UNPRINTABLE in novelties:
        return False
    needed = frozenset().union(*(needs for needs, _ in novelties))
    return not needed.difference(*(defines for _, defines in novelties))


@lru_cache(maxsize=4)
def _novelty_since(numbering: Numbering) -> Callable[[Node], _Novelty | None]:
    dumped = {node for node in numbering.dumped.values() if isinstance(node, Piece)}
    known = frozenset().union(*map(_defined, dumped))

    @lru_cache(maxsize=8192)
    def novelty(child: Node) -> _Novelty | None:
        if child in dumped:
            return None
        if isinstance(child, Patched | Container) or child.language is not numbering.language:
            return _UNPRINTABLE
        needs = _needed(child) - known if child.op == FUNCTION else frozenset()
        defines = _defined(child) - known
        return (needs, defines) if needs or defines else None

    return novelty


def _functions(root: Container) -> list[Piece]:
    return [piece for piece, _ in pieces(root) if piece.op == FUNCTION]


def _tables(numbering: Numbering) -> list[Piece]:
    nodes = numbering.dumped.values()
    return [node for node in nodes if isinstance(node, Piece) and node.op != FUNCTION]


def _text(piece: Piece, locations: bool) -> bytes:
    text = (piece.located if locations and piece.located else piece.text).read()
    if locations and piece.located:
        text = text.replace(metadata.RECORD_END, b"\n")
    return _ENTRY_LABEL.sub(rb"\1", text, count=1) if piece.op == FUNCTION else text


def _table_lines(
    kind: str, root: Container, numbering: Numbering, defined: set[bytes], locations: bool
) -> Iterator[bytes]:
    """The table that goes with the numbering, and whatever else the older one still provides."""
    own = [_text(piece, locations) for piece in _tables(numbering) if piece.op == kind]
    older = [
        _without_ids(piece.text.read())
        for piece, _ in pieces(root)
        if piece.op == kind and piece not in numbering.dumped.values()
    ]
    taken = set(defined)
    for text in own if kind == "header" else [*own, *older]:
        comment = b""
        for line in text.split(b"\n"):
            if line.startswith(b";"):
                comment = line + b"\n"
                continue
            name = found[1] if (found := _DEFINED.match(line)) else line.partition(b" = ")[0]
            if name not in taken or kind == "header":
                taken.add(name)
                yield comment + line
            comment = b""


def _function(
    function: Piece, root: Container, numbering: Numbering, groups: bytes, locations: bool
) -> bytes:
    if function.language is not root.language:
        return _text(function, locations)
    dumped = numbering.dumped.get(function.name)
    if isinstance(dumped, Piece) and equivalent(dumped, function):
        return _text(dumped, locations)
    text = _SCOPE_DECLARATION.sub(b"", _text(function, locations=False))
    header = _HEADER.match(text)
    if header is None:
        return text
    # The comment above a function names its attributes, except for strings such as "target-cpu".
    attributes = [header[1] or b"", *_string_attributes(dumped, groups)]
    spelled = b"".join(b" " + attribute for attribute in attributes if attribute)
    first_line = _GROUP.sub(lambda found: spelled if found[1] else found[0], header[2])
    return _STRIPPED + _without_ids(first_line + text[header.end() :])


def _string_attributes(function: object, groups: bytes) -> list[bytes]:
    header = _HEADER.match(function.text.read()) if isinstance(function, Piece) else None
    number = next(filter(None, _GROUP.findall(header[2])), None) if header else None
    group = number and re.search(rb"^attributes #%s = .*" % number, groups, re.MULTILINE)
    return _STRING_ATTRIBUTE.findall(group[0]) if group else []


def _without_ids(text: bytes) -> bytes:
    return _IDS.sub(rb"\1", text)


def _needed(function: Piece) -> frozenset[bytes]:
    """The symbols that it uses. The parser declares intrinsics by itself."""
    text = function.text.read()
    unresolvable = [b"!"] if _METADATA_OPERAND.search(text) else []
    used = [word for word in _USED.findall(text) if not word.startswith((b'"', b"@llvm."))]
    return frozenset([*used, *unresolvable]) - _defined(function)


def _defined(piece: Piece) -> frozenset[bytes]:
    text = piece.text.read()
    if piece.op == FUNCTION:
        return frozenset([found[1]] if (found := _DEFINED.search(text)) else [])
    return frozenset(_DEFINED.findall(text))
