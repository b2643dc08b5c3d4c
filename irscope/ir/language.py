"""What the rest of irscope needs to know about an IR language."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from irscope.ir.node import Container, Node, Piece, text_blocks
from irscope.ir.store import NOTHING, Text

if TYPE_CHECKING:
    from irscope.ir.library import Library

# Stands for a value name or a block label in a masked line.
MASK = b"\0"
# A quoted string, for PCRE2 patterns that must look only outside strings.
STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
SKIP_STRINGS = STRING + rb"(*SKIP)(*F)|"


class Extent(NamedTuple):
    """How much of the text after a banner is the dump. The rest is messages."""

    end: int
    top_level: bool | None  # whether this is the whole program, if the text shows that
    settled: bool  # nothing that the compiler may yet write can belong to it


class LineRole(NamedTuple):
    """What a masked line does to the names in scope."""

    defines: int = 0  # how many of its names, from the first, it defines
    closes: bool = False
    opens: bool = False


class Outline(NamedTuple):
    node: Node
    extent: Extent
    aliases: tuple[tuple[bytes, bytes], ...] = ()  # the name and value of each that it uses


class Outliner(ABC):
    """Turns dumps into nodes, reusing what it has already seen in one source."""

    @abstractmethod
    def outline(self, text: bytes) -> Outline | None:
        """The dump at the start of the text, or None if it is cut off."""

    @abstractmethod
    def outline_file(self, text: bytes) -> Container:
        """The program in a file that may have been written by hand."""

    def shared_state(self) -> object:
        """What these dumps showed that bears on how the source's other dumps read."""
        return None

    def merge(self, state: object) -> None:  # noqa: B027 - most dumps stand alone
        """Take in the `shared_state` of an outliner that read other dumps of the same source."""


class Language(ABC):
    name: str
    suffix: str
    comment: str
    root_op: str
    symbol_use = b"@"  # what stands before the name of a function that is called
    branching: bytes = rb"(*FAIL)"  # PCRE2; a function without a match has no branches
    locations_flag: str  # what makes a compiler print source locations
    # Ops that print under a shorter name.
    short_names: Mapping[str, str] = MappingProxyType({})
    after_all_flag: str  # what makes it dump after every pass
    # PCRE2. Group 1 is a value name, a block label, or an id in square brackets that nothing
    # defines. Any other match is noise to ignore.
    names: bytes
    # Token kind and its regex, in order of priority, without capturing groups.
    tokens: tuple[tuple[str, str], ...]

    def __init__(self) -> None:
        # The head and the tail of a program that has no enclosing op.
        self.blank = Piece(self, self.root_op, None, NOTHING, None)
        self._unseen = Container(self.blank, {}, self.blank, seen=False)

    @abstractmethod
    def __reduce__(self) -> str:
        """The name of the one instance in its module, so that a pickle refers to it."""

    @abstractmethod
    def extent(self, data: bytes) -> Extent | None:
        """Where the dump at the start of `data` ends, or None if it is cut off."""

    @abstractmethod
    def outliner(self, library: Library) -> Outliner: ...

    def unseen(self, name: str) -> Container:
        """An empty stand-in for a container known only by its name, or "" for the root."""
        return self._unseen

    @abstractmethod
    def role(self, masked_line: bytes) -> LineRole: ...

    @abstractmethod
    def op_names(self, text: bytes) -> list[bytes]:
        """The name of each op in the text."""

    @abstractmethod
    def source_lines(self, located_line: bytes) -> Iterator[tuple[str, int, int]]:
        """The (file, first line, last line) of each place that a line's op came from."""

    def indented(self, dump: bytes) -> bytes:
        """A dump that lost its indentation on the way, as it was printed."""
        return dump

    def inner(self, piece: Piece) -> Mapping[str, Node]:
        """The ops inside a piece that a pass may run on."""
        return {}

    def with_inner(self, piece: Piece, key: str, node: Node) -> Piece:
        return piece

    def fitted(self, new: Piece, old: Piece) -> Piece:
        """A piece that was dumped alone, as it must read in the place of the old one."""
        return new

    def caught_up(self, known: Container, dumped: Container) -> Container:
        """The program, with what passes on its parts did that only a whole dump shows."""
        return known

    def program_name(self, root: Container) -> str:
        """What to call a program, among others."""
        symbols = (node.symbol for node in (root, *root.children.values()) if node.symbol)
        return next((f"@{symbol}" for symbol in symbols), "")

    def form(self, node: Node) -> str:
        """The way in which it is printed. Text in two forms cannot be compared."""
        return self.name

    def printed(self, root: Container, *, locations: bool) -> Iterator[bytes]:
        """A whole program as text that the compiler parses, constants still folded."""
        return text_blocks(root, locations=locations)

    def stands_alone(self, root: Container) -> bool:
        """Whether a program with every scope known is also one that the compiler parses."""
        return True

    def spells_out_locations(self, located: Text) -> bool:
        """False where a piece's locations refer to something that its dump did not print."""
        return True

    def numbered_like(self, root: Container, dumped: Container) -> Container:
        """The same program, to be printed with the ids of a later dump of all of it."""
        return root
