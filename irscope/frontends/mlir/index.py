"""Where the ops of each name are, as far as the dumps so far show."""

import re

from irscope import pcre
from irscope.bounded import BoundedCache
from irscope.ir.mlir.ops import MODULE
from irscope.ir.node import LOOSE, Container, Node, Piece, Scope, inside, key_name
from irscope.ir.store import encode
from irscope.readers.dump import Body

_MODULE = pcre.compile(rb"\.module(?<=builtin\.module)")
# By digest. Searching again is a seventh of the work when a large log grows.
_holds_module = BoundedCache[int, bool](200_000)


def holds_module(piece: Piece) -> bool:
    if (found := _holds_module.peek(piece.text.digest)) is None:
        found = bool(_MODULE.search(piece.text.read()))
        _holds_module.put(piece.text.digest, found, 1)
    return found


class Index:
    """It reads no dump until it is asked something."""

    def __init__(self) -> None:
        self.nodes: dict[Scope, Node] = {}
        self.by_symbols: dict[object, Scope] = {}  # the modules that their symbols have identified
        self._by_name: dict[str, dict[Scope, None]] = {}
        self._below: dict[Scope, list[Scope]] = {}
        self._last: tuple[Scope, Node] | None = None
        self._unread: list[tuple[Scope, Body]] = []
        self._sought: set[str] = set()  # the ops looked for inside functions, in this program
        # Those that functions are taken apart for, besides modules, which may hold any op.
        self._inner: dict[str, pcre.Pattern] = {}
        self._plain: set[Node] = set()  # the pieces that hold none of those
        self._hosts: set[Scope] = set()  # where the others are

    def note(self, scope: Scope, body: Body) -> None:
        if not scope:
            self._unread.clear()
        self._unread.append((scope, body))

    def named(self, name: str) -> list[Scope]:
        for scope, body in self._unread:
            if (node := body.node) and (self._last != (scope, node)):
                self._last = scope, node  # most passes leave their op as it was
                self._enter(scope, node)
        self._unread.clear()
        return list(self._by_name.get(name, ()))

    def candidates(self, op: str, name: str) -> list[Scope]:
        """Few passes run on ops inside functions, so functions are taken apart only for those."""
        found = self.named(name)
        if found and (not self._hosts or self._hosts.isdisjoint(scope[:-1] for scope in found)):
            return found
        if op != MODULE and op not in self._sought and op not in self._inner:
            self._sought.add(op)
            short = re.escape(encode(op.partition(".")[2]))
            line = pcre.compile(rb'(?m)^ ++(?:%[^=\n]*+= )?"?(?:\w++\.)?' + short + rb"\b.*\{")
            for scope, piece in list(self.nodes.items()):
                if isinstance(piece, Piece) and line.search(piece.text.read()):
                    self._inner[op] = line
                    self._plain.clear()
                    self.enter(scope, piece)
        return self.named(name)

    def enter(self, scope: Scope, node: Node) -> None:
        self._last = None
        self._enter(scope, node)

    def _enter(self, scope: Scope, node: Node) -> None:
        if not scope:
            self.nodes, self._by_name, self._below = {}, {}, {}
            self._sought, self._hosts = set(), set()
        elif node in self._plain and self.nodes.get(scope) is node:
            return
        if scope and scope not in self.nodes:
            self._by_name.setdefault(key_name(scope[-1]), {})[scope] = None
        self.nodes[scope] = node
        children = {} if node in self._plain or self._is_plain(node) else inside(node)
        for inner in self._below.pop(scope, ()):
            if inner[-1] not in children:
                self._forget(inner)
        if children:
            if isinstance(node, Piece):
                self._hosts.add(scope)
            self._below[scope] = below = [(*scope, key) for key in children]
            for inner, child in zip(below, children.values(), strict=True):
                self._enter(inner, child)

    def _is_plain(self, node: Node) -> bool:
        if isinstance(node, Container) or node.op == LOOSE or holds_module(node):
            return False
        if self._inner and any(line.search(node.text.read()) for line in self._inner.values()):
            return False
        self._plain.add(node)
        return True

    def _forget(self, scope: Scope) -> None:
        del self.nodes[scope], self._by_name[key_name(scope[-1])][scope]
        for inner in self._below.pop(scope, ()):
            self._forget(inner)
