"""Narrows a question to one function or module, or to the ops from one source line."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Final, NamedTuple

from irscope import lazy_re
from irscope.errors import IrscopeError
from irscope.ir.language import Language
from irscope.ir.node import Container, Node, Piece, Scope, find, pieces
from irscope.ir.store import NOTHING, Text
from irscope.timeline.timeline import Timeline

_SPEC = lazy_re.compile(r"(.+?):(\d+)(?::\d+)?")
_IN_MESSAGE = lazy_re.compile(
    r'loc\((?:\w+[(\[]|"[^"]*"\()*"([^"]+)":(\d+):\d+'
    r'|^\s*([^\s:"]+):(\d+):\d+: (?:error|warning|note|remark)',
    re.MULTILINE,
)


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @classmethod
    def parse(cls, spec: str) -> "Location":
        if pasted := cls.in_message(spec):
            return pasted
        found = _SPEC.fullmatch(spec.strip())
        if not found:
            raise IrscopeError(f"--loc takes FILE:LINE, such as model.mlir:12, not {spec}")
        return cls(found[1], int(found[2]))

    @classmethod
    def in_message(cls, text: str) -> "Location | None":
        """The place that a diagnostic or a runtime-verification failure points at."""
        found = _IN_MESSAGE.search(text.replace("\\22", '"').replace('\\"', '"'))
        return found and cls(found[1] or found[3], int(found[2] or found[4]))

    def covers(self, file: str, first: int, last: int) -> bool:
        """Either path may be the longer one, since each tool prints the path that it was given."""
        ours, theirs = ("/" + path.lstrip("./") for path in (self.file, file))
        return first <= self.line <= last and (ours.endswith(theirs) or theirs.endswith(ours))


class Trail:
    """One op or function, wherever it is in a compile."""

    def __init__(self, lines: Mapping[Piece, set[int] | None], label: str) -> None:
        self.lines: Final = lines  # None where it is the whole piece
        self.label: Final = label
        self.symbols: Final = {piece.symbol or "" for piece in lines}


class _Chosen(NamedTuple):
    symbol: str | None = None
    path: Scope | None = None  # one scope of a row
    location: Location | None = None
    trail: Trail | None = None  # with a symbol, what that is where it has another name or none
    # Languages in which some dumps do not say what their locations are, as `check` found.
    unlocatable: frozenset[Language] = frozenset()


class Focus(_Chosen):
    @cached_property
    def _narrowed(self) -> dict[Node, Node | None]:
        """A memo, so that programs that share a node also share its narrowed form."""
        return {}

    @cached_property
    def _lines(self) -> dict[Text, list[int]]:
        """A memo of `_lines_from`."""
        return {}

    @property
    def label(self) -> str:
        return f"@{self.symbol}" if self.symbol else self.trail.label if self.trail else ""

    def narrow(self, root: Container) -> Container:
        """Just the chosen scopes, with no text around them."""
        node: Node | None = root
        if self.path:
            node = find(root, self.path)
        if node and (self.symbol or self.trail):
            node = self._followed(node)
        if node is root:
            return root
        if isinstance(node, Container) and not self.path:
            return node
        return _bare(root, {node.name: node} if node else {})

    def whole_path(self, path: Scope) -> Scope:
        """Of something in the narrowed program."""
        return (*self.path, *path[1:]) if self.path else path

    def _followed(self, node: Node) -> Node | None:
        trail = self.trail
        if self.symbol and node.symbol == self.symbol:
            return node
        if isinstance(node, Piece):
            return node if trail and node in trail.lines else None
        is_on_trail = trail and ("" in trail.symbols or not trail.symbols.isdisjoint(node.symbols))
        if self.symbol not in node.symbols and not is_on_trail:
            return None
        if node not in self._narrowed:
            found = ((key, self._followed(child)) for key, child in node.children.items())
            kept = {key: child for key, child in found if child}
            self._narrowed[node] = _bare(node, kept) if kept else None
        return self._narrowed[node]

    def lines(self, piece: Piece) -> list[int] | None:
        """The lines of the piece that are in focus, or None for all of them."""
        followed = self.trail.lines.get(piece) if self.trail else None
        if self.location is None:
            return None if followed is None else sorted(followed)
        if piece.located is None or piece.language in self.unlocatable:
            return []
        if piece.located not in self._lines:
            self._lines[piece.located] = _lines_from(piece, self.location)
        located = self._lines[piece.located]
        return located if followed is None else sorted(followed.intersection(located))

    def text(self, piece: Piece) -> bytes:
        chosen = self.lines(piece)
        if chosen is None:
            return piece.text.read()
        lines = piece.text.read().split(b"\n") if chosen else []
        return b"\n".join(lines[at] for at in chosen)

    def check(self, timeline: Timeline) -> "Focus":
        """The focus to use on this timeline. It refuses a location that nothing could match.

        Lines that only some dumps can place would seem to come and go with those passes.
        """
        if self.location is None:
            return self
        roots = dict.fromkeys(step.after.root for step in timeline)
        distinct = {piece for root in roots for piece, _ in pieces(root)}
        located = [(piece.language, piece.located) for piece in distinct if piece.located]
        unlocatable = self.unlocatable.union(
            language for language, text in located if not language.spells_out_locations(text)
        )
        first = timeline.steps[0].after.root.language
        if not located or first in unlocatable:
            lack = "do not all say what their locations are" if located else "have no locations"
            raise IrscopeError(
                f"these dumps {lack}; rerun the compiler with {first.locations_flag}"
            )
        return self._replace(unlocatable=unlocatable)


EVERYTHING = Focus()


def _bare(like: Container, children: dict[str, Node]) -> Container:
    blank = Piece(like.language, like.op, like.symbol, NOTHING, None)
    return Container(blank, children, blank)


def _lines_from(piece: Piece, location: Location) -> list[int]:
    """An op with regions prints its location after its closing brace, far from its first line."""
    assert piece.located
    chosen, openers = set(), {}
    name = location.file.rpartition("/")[2].encode(errors="surrogateescape")
    text = piece.located.read()
    if name not in text:
        return []
    for at, line in enumerate(text.split(b"\n")):
        bare = line.lstrip(b" ")
        indent, closes = len(line) - len(bare), bare.startswith(b"}")
        if not closes and not bare.startswith(b"^"):
            openers[indent] = at
        if name in line and any(location.covers(*at) for at in piece.language.source_lines(line)):
            chosen |= {at, openers.get(indent, at)} if closes else {at}
    return sorted(chosen)
