"""Splits LLVM text into functions and tables."""

import re

from xxhash import xxh3_64_intdigest

from irscope.errors import IrscopeError
from irscope.ir.language import Language, Outline, Outliner
from irscope.ir.library import Library
from irscope.ir.llvm import machine, metadata
from irscope.ir.llvm.layout import DumpParts, Entity, extent, layout, top_level_parts
from irscope.ir.llvm.module import (
    CLOSING_TABLES,
    LOOP,
    NO_CODE,
    OPENING_TABLES,
    REGION,
    Numbering,
)
from irscope.ir.node import FUNCTION, Container, Node, Piece, keyed
from irscope.ir.store import decode

_DEFINE = re.compile(rb'^define [^@\n]*@(?:([\w$.-]+)|"([^"\n]*)")(.*)\n', re.MULTILINE)
_MACHINE_FUNCTION = re.compile(rb"# Machine code for function (.*?):(?: [\w, ]*)?\n")
_SOURCE_NAME = re.compile(rb'source_filename = "(?!<string>)(.*)"')
_MODULE_ID = re.compile(rb"; ModuleID = '(?=.*\nsource_filename = \"<string>)(.*)'")
_NUMBERED_ARGUMENT = re.compile(rb" %(\d+)[,)]")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2})")
_DEBUG_DECLARATION = re.compile(rb"^(?:;.*\n)?declare void @llvm\.dbg\..*\n?", re.MULTILINE)
_FILE_NOISE = re.compile(rb"^[ \t]*;(?! Function Attrs:).*\n|[ \t]+$", re.MULTILINE)


class LlvmOutliner(Outliner):
    def __init__(self, language: Language, machine_language: Language, library: Library) -> None:
        self._language = language
        self._machine = machine_language
        self._library = library
        self._functions: dict[int, Piece] = {}
        self._annotated: dict[tuple[Piece, int], Piece] = {}
        self._blank = language.blank

    def outline(self, text: bytes) -> Outline | None:
        found = layout(text)
        return found and Outline(self._node(text, found), extent(text, found))

    def _node(self, body: bytes, found: DumpParts) -> Node:
        """A module, a lone function or loop, or else an unseen module with the functions dumped."""
        if found.is_module:
            return self._module(body, found)
        code = [self._code(body, part) for part in found.parts if part.kind != "declarations"]
        if found.parts and not code:
            return self._piece(NO_CODE, b"")
        if len(code) == 1:
            return code[0]
        return Container(self._blank, keyed(code), self._blank, seen=False)

    def outline_file(self, text: bytes) -> Container:
        text = _FILE_NOISE.sub(b"", text)
        found = top_level_parts(text, 0, is_module=True)
        if found is None:
            raise IrscopeError("a function in it does not end with a `}` at the start of a line")
        if rest := text[found.end :].strip():
            line = decode(rest[:80].partition(b"\n")[0])
            raise IrscopeError(f"it is not laid out as `opt -S` prints LLVM IR, at: {line}")
        if not found.parts:
            raise IrscopeError("it holds no LLVM IR")
        return self._module(text, found)

    def _module(self, data: bytes, found: DumpParts) -> Container:
        functions, chunks = [], dict[str, list[bytes]]()
        for part in found.parts:
            if part.kind == "define":
                functions.append(self._code(data, part))
            else:
                chunks.setdefault(part.kind, []).append(data[part.start : part.end].rstrip(b"\n"))
        tables = {kind: b"\n".join(texts) for kind, texts in chunks.items()}
        all_metadata = self._library.store.intern(tables.get("metadata", b""))
        if any(function.located for function in functions):
            functions = self._with_positions(functions, all_metadata.read(), all_metadata.digest)
        opening, closing = (
            [piece for kind in kinds if (piece := self._table(kind, tables.get(kind, b"")))]
            for kinds in (OPENING_TABLES, CLOSING_TABLES)
        )
        children = keyed([*opening, *functions, *closing])
        # A module that was built from text has no file's name.
        names = (_SOURCE_NAME.match(tables.get("header", b"")), _MODULE_ID.search(data, 0, 4096))
        program = next((decode(name[1]) for name in names if name), "")
        head = Numbering(self._language, children, all_metadata, program)
        return Container(head, children, self._blank)

    def _table(self, kind: str, text: bytes) -> Piece | None:
        located = None
        if kind == "metadata":
            text = metadata.readable_nodes(text)
        elif kind in ("globals", "declarations"):
            text = _DEBUG_DECLARATION.sub(b"", text) if b"@llvm.dbg." in text else text
            text, located = metadata.without_debug(text.replace(b"\n\n", b"\n").rstrip(b"\n"))
        return self._library.piece(self._language, kind, None, text, located) if text else None

    def _with_positions(self, functions: list[Piece], table: bytes, digest: int) -> list[Piece]:
        positions = None
        for function in functions:
            if function.located and (function, digest) not in self._annotated:
                positions = positions or metadata.Positions(table)
                located = positions.annotate(function.located.read())
                self._annotated[function, digest] = self._library.piece(
                    self._language, FUNCTION, function.symbol, function.text.read(), located
                )
        return [self._annotated.get((function, digest), function) for function in functions]

    def _code(self, data: bytes, part: Entity) -> Piece:
        text = data[part.start : part.end]
        digest = xxh3_64_intdigest(text)
        if digest not in self._functions:
            self._functions[digest] = self._piece(part.kind, text.rstrip(b"\n"))
        return self._functions[digest]

    def _piece(self, kind: str, text: bytes) -> Piece:
        piece = self._library.piece
        if kind in (LOOP, REGION, NO_CODE):
            return piece(self._language, kind, None, metadata.without_debug(text + b"\n")[0], None)
        header = _MACHINE_FUNCTION.match(text) if kind == "machine" else _DEFINE.search(text)
        if header is None:
            raise IrscopeError("a function in it has no name")
        if kind == "machine":
            return piece(
                self._machine, FUNCTION, decode(header[1]), *machine.plain_and_located(text)
            )
        symbol = header[1] or _ESCAPE.sub(lambda code: bytes.fromhex(code[1].decode()), header[2])
        text = _with_entry_label(text, header)
        return piece(self._language, FUNCTION, decode(symbol), *metadata.without_debug(text))


def _with_entry_label(function: bytes, header: re.Match[bytes]) -> bytes:
    """Phis name the entry block, which takes the number after the arguments' and is not printed."""
    start = header.end()
    if not function.startswith(b" ", start):
        return function
    numbered = _NUMBERED_ARGUMENT.findall(header[3])
    label = int(numbered[-1][:9]) + 1 if numbered else 0
    return b"%s%d:\n%s" % (function[:start], label, function[start:])
