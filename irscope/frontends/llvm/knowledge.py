"""What the dumps so far show of one module, and what may have changed without showing."""

import re

from irscope.frontends.llvm import caveats
from irscope.frontends.llvm.banners import Unit
from irscope.ir.language import Language
from irscope.ir.node import Container, Node, Piece
from irscope.ir.revised import as_dict
from irscope.ir.store import decode, encode
from irscope.timeline.observation import GAP, Caveat
from irscope.timeline.trees import without_tables

_GLOBAL = re.compile(rb'@(?:[\w$.-]+|"[^"\n]*")')
_DISCARDABLE = re.compile(
    rb"^define (?:internal|private|linkonce|available_externally)", re.MULTILINE
)


def functions_of(module: Container) -> dict[str, Piece]:
    children = module.children.values()
    return {child.symbol: child for child in children if child.symbol and isinstance(child, Piece)}


class Knowledge:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._unseen = language.unseen("")
        self.module: Container | None = None  # as last dumped
        self.functions: dict[str, Piece] = {}
        self.dumped: set[str] = set()  # the functions that have had dumps of their own
        self.doubts: dict[str, Caveat] = {}  # why a function may have changed since its dump
        self.ran: set[Unit] = set()  # the kinds of pass since the module was dumped

    def record_module(self, module: Container) -> None:
        self.module, self.functions = module, functions_of(self.with_machine_code(module))
        # A module pass may also edit machine code, and prints none of it.
        self.doubts = dict.fromkeys(self._translated(), GAP)
        self.ran = set()

    def with_machine_code(self, module: Container) -> Container:
        """A module's dump goes on showing the IR of functions that are machine code by now."""
        kept: dict[str, Node] = {
            f.name: f for f in self._translated().values() if f.name in module.children
        }
        return module.replacing(kept) if kept else module

    def _translated(self) -> dict[str, Piece]:
        return {s: f for s, f in self.functions.items() if f.language is not self._language}

    def doubt_callers(self, callee: str) -> list[str]:
        calls = [encode(f"@{callee}("), encode(f'@"{callee}"(')]
        callers = [
            symbol
            for symbol, function in self.functions.items()
            if symbol != callee and any(map(function.text.read().__contains__, calls))
        ]
        self.doubts.update(dict.fromkeys(callers, caveats.AFTER_CALLEE))
        return callers

    def unused_callees(self, old: Piece, new: Piece) -> list[str]:
        """The functions that the inliner may have removed, once it had inlined them here."""
        had, has = (set(_GLOBAL.findall(piece.text.read())) for piece in (old, new))
        tables = self.module.children.values() if self.module else ()
        code = [
            *self.functions.values(),
            *(t for t in tables if isinstance(t, Piece) and not t.symbol),
        ]
        unused = []
        for name in sorted(had - has):
            callee = self.functions.get(decode(name[1:].strip(b'"')))
            if callee and _DISCARDABLE.search(callee.text.part(0, 4000)):
                users = (
                    piece for piece in code if piece is not callee and name in piece.text.read()
                )
                if not any(name in _GLOBAL.findall(piece.text.read()) for piece in users):
                    unused.append(callee.symbol or "")
        for symbol in unused:
            del self.functions[symbol]
        return unused

    def before(self, module: Container) -> Container:
        """The input of the pass that made `module`, less what earlier passes may have changed."""
        unseen = self._unseen
        known: dict[str, Node] = {
            function.name: unseen if symbol in self.doubts else function
            for symbol, function in self.functions.items()
        }
        if self.module is None:
            return unseen.holding(known)
        old = as_dict(without_tables(self.module, unseen).children) | known
        # Call-graph passes add and remove functions, and print only those that they ran on.
        came_and_went = Unit.CALL_GRAPH in self.ran
        children = {
            key: old.get(key, unseen)
            for key, child in module.children.items()
            if key in old or child.symbol is None or came_and_went
        }
        for key, child in old.items():
            children.setdefault(key, unseen if came_and_went else child)
        return self.module.holding(children)
