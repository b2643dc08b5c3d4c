"""IR as an immutable tree: containers such as modules, and pieces of text such as functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, takewhile
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NoReturn

from irscope.ir.revised import Revised, as_dict, revised, revised_keys
from irscope.ir.store import Text

if TYPE_CHECKING:
    from irscope.ir.language import Language

# The path from the root to an op, by the keys of Container.children. The root is ().
Scope = tuple[str, ...]
NAMELESS = "no-symbol-name"
# The op of a function in a language that has only one kind.
FUNCTION = "function"
# The op of a piece that holds several: those that use each other's values outside any function.
LOOSE = "ops"
_ORDINAL = "\0"
_is_partial = attrgetter("partial")
set_field = object.__setattr__  # only for a node's own constructor and memos


def name_of(op: str, symbol: str | None) -> str:
    """An op's name among its siblings, spelled as MLIR spells the folders of a dump tree."""
    return f"{op.replace('.', '_')}_{(symbol or NAMELESS).replace('/', '_')}"


def nth_key(name: str, ordinal: int) -> str:
    return f"{name}{_ORDINAL}{ordinal}" if ordinal else name


def key_name(key: str) -> str:
    return key.partition(_ORDINAL)[0]


@lru_cache(maxsize=8192)
def second_key(key: str) -> str:
    """That of the second sibling of this one's name."""
    return nth_key(key_name(key), 1)


class _Op:
    """Nodes are shared between programs and threads, and compared by identity."""

    __slots__ = ("language", "name", "op", "symbol")
    language: Language
    op: str
    symbol: str | None
    name: str

    def __init__(self, language: Language, op: str, symbol: str | None, name: str) -> None:
        set_field(self, "language", language)
        set_field(self, "op", op)
        set_field(self, "symbol", symbol)
        set_field(self, "name", name)

    def __setattr__(self, name: str, _value: object = None) -> NoReturn:
        raise AttributeError(f"cannot change {name}: a {type(self).__name__} is immutable")

    __delattr__ = __setattr__

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        for name, value in state[1].items():
            set_field(self, name, value)

    @property
    def label(self) -> str:
        return f"@{self.symbol}" if self.symbol else self.op.removeprefix("builtin.")


class Piece(_Op):
    """An op with no scopes inside, or the first or last line of a container.

    `text` starts at column 0, with aliases spelled out, constants folded and locations removed.
    `located` has the same lines with their locations, if there were any.
    """

    __slots__ = ("located", "text")
    text: Text
    located: Text | None
    partial = False
    approximate = False

    def __init__(
        self, language: Language, op: str, symbol: str | None, text: Text, located: Text | None
    ) -> None:
        super().__init__(language, op, symbol, name_of(op, symbol))
        set_field(self, "text", text)
        set_field(self, "located", located)

    def respell(self, text: Text, located: Text | None) -> None:
        """The one exception to immutability: the same lines, with attributes spelled in full.

        A later dump may be the first to show that spelling; see `ir/mlir/spellings.py`.
        """
        set_field(self, "text", text)
        set_field(self, "located", located)

    @property
    def line_count(self) -> int:
        return self.text.line_count


class Patched(Piece):
    """Right as far as it goes, but not text that the compiler printed or would parse."""

    __slots__ = ()
    approximate = True


class Doubted(Piece):
    """Some name in it is a guess, so nothing is compared with it."""

    __slots__ = ()
    partial = True


class Container(_Op):
    """An op that holds scopes. One that was never `seen` holds only what is known to be in it."""

    __slots__ = ("_lines", "_symbols", "children", "head", "partial", "seen", "tail")
    head: Piece
    children: Mapping[str, Node]
    tail: Piece
    seen: bool
    partial: bool
    _lines: int | None
    _symbols: frozenset[str] | None

    def __init__(
        self,
        head: Piece,
        children: Mapping[str, Node],
        tail: Piece,
        *,
        seen: bool = True,
        partial: bool | None = None,
    ) -> None:
        if partial is None:
            partial = not seen or any(map(_is_partial, children.values()))
        super().__init__(head.language, head.op, head.symbol, head.name)
        set_field(self, "head", head)
        set_field(self, "children", children)
        set_field(self, "tail", tail)
        set_field(self, "seen", seen)
        set_field(self, "partial", partial)
        set_field(self, "_lines", None)
        set_field(self, "_symbols", None)

    def holding(self, children: dict[str, Node]) -> Container:
        return Container(self.head, children, self.tail, seen=self.seen)

    def replacing(self, changes: dict[str, Node]) -> Container:
        """With other nodes in place of some of its children."""
        partial: bool | None = self.partial or any(map(_is_partial, changes.values()))
        if self.partial and any(self.children[key].partial for key in changes):
            partial = None
        children = revised(self.children, changes)
        return Container(self.head, children, self.tail, seen=self.seen, partial=partial)

    @property
    def indent(self) -> int:
        """How far the children are indented: not at all in a file with no enclosing op."""
        return 2 if self.head.text.size else 0

    @property
    def line_count(self) -> int:
        if (lines := self._lines) is None:
            set_field(self, "_lines", lines := self.line_of(None) + self.tail.line_count)
        return lines

    def line_of(self, key: str | None) -> int:
        """How many of its lines come before a child, or (None) before its tail."""
        children = self.children
        if not isinstance(children, Revised):
            earlier = takewhile(lambda item: item[0] != key, children.items())
            return self.head.line_count + sum([child.line_count for _, child in earlier])
        base, worked_out = children.base, children.worked_out
        if "starts" not in worked_out:
            starts = accumulate([child.line_count for child in base.values()], initial=0)
            worked_out["starts"] = dict(zip([*base, None], enumerate(starts), strict=True))
        position, line = (starts := worked_out["starts"])[key]
        for other, child in children.changes.items():
            if starts[other][0] < position:
                line += child.line_count - base[other].line_count
        return self.head.line_count + int(line)

    @property
    def symbols(self) -> frozenset[str]:
        """Every symbol defined inside, at any depth."""
        if (symbols := self._symbols) is None:
            set_field(self, "_symbols", symbols := _shared_symbols_in(self.children))
        return symbols


Node = Piece | Container


def _same_function(old: Node, new: Node) -> bool:
    return isinstance(old, Piece) and isinstance(new, Piece) and old.symbol == new.symbol


def _shared_symbols_in(children: Mapping[str, Node]) -> frozenset[str]:
    """Revisions of a module that only edit its functions share one set."""
    if not isinstance(children, Revised) or not all(
        _same_function(children.base[key], child) for key, child in children.changes.items()
    ):
        return _symbols_in(children)
    if "symbols" not in children.worked_out:
        children.worked_out["symbols"] = _symbols_in(children)
    symbols: frozenset[str] = children.worked_out["symbols"]
    return symbols


def _symbols_in(children: Mapping[str, Node]) -> frozenset[str]:
    nodes = children.values()
    inner = (child.symbols for child in nodes if isinstance(child, Container))
    return frozenset([child.symbol for child in nodes if child.symbol]).union(*inner)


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


def inside(node: Node) -> Mapping[str, Node]:
    """The ops directly in it that a pass may run on."""
    return node.children if isinstance(node, Container) else node.language.inner(node)


def find(node: Node | None, scope: Scope) -> Node | None:
    for key in scope:
        if node is None:
            break
        node = (node.children if isinstance(node, Container) else inside(node)).get(key)
    return node


def differing(old: Container, new: Container) -> list[tuple[Node | None, Node | None]]:
    """The parts under one key that are not the very same. Of thousands, there is often one."""
    before, after = old.children, new.children
    found: list[tuple[Node | None, Node | None]]
    if type(after) is Revised and (keys := revised_keys(before, after)) is not None:
        found = [(before[key], after[key]) for key in keys]
    else:
        was = as_dict(before).get
        found = [(was(key), now) for key, now in after.items() if was(key) is not now]
        if len(before) != len(after) or not all([gone for gone, _ in found]):  # noqa: C419 - faster
            found += [(before[key], None) for key in before if key not in after]
    if old.head is not new.head:
        found.append((old.head, new.head))
    if old.tail is not new.tail:
        found.append((old.tail, new.tail))
    return found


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
