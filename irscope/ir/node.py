"""IR as an immutable tree: containers such as modules, and pieces of text such as functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from irscope.ir.store import Text

if TYPE_CHECKING:
    from irscope.ir.language import Language

# The path from the root to an op, by the keys of Container.children. The root is ().
Scope = tuple[str, ...]
NAMELESS = "no-symbol-name"
# The op of a function in a language that has only one kind.
FUNCTION = "function"
_ORDINAL = "\0"


def name_of(op: str, symbol: str | None) -> str:
    """An op's name among its siblings, spelled as MLIR spells the folders of a dump tree."""
    return f"{op.replace('.', '_')}_{(symbol or NAMELESS).replace('/', '_')}"


def nth_key(name: str, ordinal: int) -> str:
    return f"{name}{_ORDINAL}{ordinal}" if ordinal else name


def key_name(key: str) -> str:
    return key.partition(_ORDINAL)[0]


class _Op:
    __slots__ = ("language", "name", "op", "symbol")

    def __init__(self, language: Language, op: str, symbol: str | None) -> None:
        self.language = language
        self.op = op
        self.symbol = symbol
        self.name = name_of(op, symbol)

    @property
    def label(self) -> str:
        return f"@{self.symbol}" if self.symbol else self.op.removeprefix("builtin.")


class Piece(_Op):
    """An op with no scopes inside, or the first or last line of a container.

    `text` starts at column 0, with aliases spelled out, constants folded and locations removed.
    `located` has the same lines with their locations, if there were any.
    """

    __slots__ = ("located", "text")
    partial = False
    approximate = False  # put together from dumps of its parts, and perhaps out of date elsewhere

    def __init__(
        self, language: Language, op: str, symbol: str | None, text: Text, located: Text | None
    ) -> None:
        super().__init__(language, op, symbol)
        self.text = text
        self.located = located

    @property
    def line_count(self) -> int:
        return self.text.line_count


class Container(_Op):
    """An op that holds scopes. One that was never `seen` holds only what is known to be in it."""

    __slots__ = ("_lines", "_symbols", "children", "head", "partial", "seen", "tail")

    def __init__(
        self, head: Piece, children: dict[str, Node], tail: Piece, *, seen: bool = True
    ) -> None:
        self.language, self.op, self.symbol = head.language, head.op, head.symbol
        self.name = head.name
        self.head = head
        self.children = children
        self.tail = tail
        self.seen = seen
        self.partial: bool = not seen or any([child.partial for child in children.values()])  # noqa: C419 - faster
        self._lines = -1
        self._symbols: frozenset[str] | None = None

    def holding(self, children: dict[str, Node]) -> Container:
        return Container(self.head, children, self.tail, seen=self.seen)

    @property
    def indent(self) -> int:
        """How far the children are indented: not at all in a file with no enclosing op."""
        return 2 if self.head.text.size else 0

    @property
    def line_count(self) -> int:
        if self._lines < 0:
            inner = sum(child.line_count for child in self.children.values())
            self._lines = self.head.line_count + inner + self.tail.line_count
        return self._lines

    @property
    def symbols(self) -> frozenset[str]:
        """Every symbol defined inside, at any depth."""
        if self._symbols is None:
            found = {child.symbol for child in self.children.values() if child.symbol}
            for child in self.children.values():
                if isinstance(child, Container):
                    found |= child.symbols
            self._symbols = frozenset(found)
        return self._symbols


Node = Piece | Container


def keyed(nodes: Iterable[Node]) -> dict[str, Node]:
    """Key siblings by name, numbering those that share one."""
    children: dict[str, Node] = {}
    repeats: dict[str, int] = {}
    for node in nodes:
        key = node.name
        if key in children:
            repeats[key] = ordinal = repeats.get(key, 0) + 1
            key = nth_key(key, ordinal)
        children[key] = node
    return children


def find(node: Node | None, scope: Scope) -> Node | None:
    for key in scope:
        node = node.children.get(key) if isinstance(node, Container) else None
    return node


def pieces(node: Node, indent: int = 0) -> Iterator[tuple[Piece, int]]:
    """Each piece in the order of the text, with its indentation."""
    if isinstance(node, Piece):
        if node.text.size:
            yield node, indent
        return
    yield from pieces(node.head, indent)
    for child in node.children.values():
        yield from pieces(child, indent + node.indent)
    yield from pieces(node.tail, indent)


def text_blocks(node: Node, *, locations: bool = False) -> Iterator[bytes]:
    """The node's text, indented, a piece at a time."""
    for piece, indent in pieces(node):
        text = (piece.located if locations and piece.located else piece.text).read()
        margin = b" " * indent
        yield margin + text.replace(b"\n", b"\n" + margin) + b"\n"
