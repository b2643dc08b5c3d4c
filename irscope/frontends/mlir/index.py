"""Where the ops of each name are, as far as the dumps so far show."""

import pcre2

from irscope.ir.node import Container, Node, Piece, Scope, key_name
from irscope.ir.store import encode
from irscope.readers.dump import Body


class Index:
    """It reads no dump until it is asked something."""

    def __init__(self) -> None:
        self.nodes: dict[Scope, Node] = {}
        self._by_name: dict[str, dict[Scope, None]] = {}
        self._below: dict[Scope, list[Scope]] = {}
        self._unread: list[tuple[Scope, Body]] = []
        self._sought: set[str] = set()  # ops that have been looked for inside functions
        self._inner: dict[str, pcre2.Pattern] = {}  # those that were found there

    def note(self, scope: Scope, body: Body) -> None:
        if not scope:
            self._unread.clear()
        self._unread.append((scope, body))

    def named(self, name: str) -> list[Scope]:
        for scope, body in self._unread:
            if node := body.node:
                self.enter(scope, node)
        self._unread.clear()
        return list(self._by_name.get(name, ()))

    def named_inside_code(self, op: str, name: str) -> list[Scope]:
        """Few passes run on ops inside functions, so functions are taken apart only for those."""
        if op not in self._sought:
            self._sought.add(op)
            short = encode(op.partition(".")[2]).replace(b"$", rb"\$")
            line = pcre2.compile(rb'(?m)^ *+(?:%[^=\n]*+= )?"?(?:\w++\.)?' + short + rb"\b.*\{")
            for scope, piece in list(self.nodes.items()):
                if isinstance(piece, Piece) and line.search(
                    piece.text.read(), piece.symbol is not None
                ):
                    self._inner[op] = line
                    self.enter(scope, piece, anew=True)
        return self.named(name)

    def is_inside_code(self, scope: Scope) -> bool:
        return isinstance(self.nodes.get(scope[:-1]), Piece)

    def enter(self, scope: Scope, node: Node, *, anew: bool = False) -> None:
        if not scope:
            self.nodes, self._by_name, self._below, self._sought = {}, {}, {}, set()
        elif self.nodes.get(scope) is node and isinstance(node, Piece) and not anew:
            return
        self.nodes[scope] = node
        if scope:
            self._by_name.setdefault(key_name(scope[-1]), {})[scope] = None
        if isinstance(node, Container):
            children = node.children
        elif any(line.search(node.text.read()) for line in self._inner.values()):
            children = node.language.inner(node)
        else:
            children = {}
        for inner in self._below.pop(scope, ()):
            if inner[-1] not in children:
                self._forget(inner)
        if children:
            self._below[scope] = below = [(*scope, key) for key in children]
            for inner, child in zip(below, children.values(), strict=True):
                self.enter(inner, child)

    def _forget(self, scope: Scope) -> None:
        del self.nodes[scope], self._by_name[key_name(scope[-1])][scope]
        for inner in self._below.pop(scope, ()):
            self._forget(inner)
