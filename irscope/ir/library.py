"""Everything that the dumps of one source share."""

from typing import NamedTuple

from irscope.ir.constants import Constants
from irscope.ir.language import Language, Outliner
from irscope.ir.node import Piece
from irscope.ir.store import Store, Text, decode


class AliasNames:
    """One name for each aliased value, although compilers number aliases afresh in every dump."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.values: dict[str, str] = {}
        self._seen: set[bytes] = set()
        self._next_number: dict[str, int] = {}

    def offer(self, name: bytes, value: bytes) -> None:
        if value in self._seen:
            return
        self._seen.add(value)
        chosen = decode(name)
        stem = chosen.rstrip("0123456789")
        while chosen in self.values:
            self._next_number[stem] = number = self._next_number.get(stem, 0) + 1
            chosen = f"{stem}{number}"
        self.values[chosen] = decode(value)
        self.names[self.values[chosen]] = chosen


class LibraryState(NamedTuple):
    """What a library knows besides its pieces."""

    constants: Constants
    outlining: dict[Language, object]


class Library:
    def __init__(self, store: Store | None = None) -> None:
        self.store = store or Store()
        self.constants = Constants()
        self.aliases = AliasNames()
        self._outliners: dict[Language, Outliner] = {}
        self._pieces: dict[tuple[str, str | None, Text, Text | None], Piece] = {}

    @property
    def pieces(self) -> list[Piece]:
        return list(self._pieces.values())

    def outliner(self, language: Language) -> Outliner:
        if language not in self._outliners:
            self._outliners[language] = language.outliner(self)
        return self._outliners[language]

    def shared_state(self) -> LibraryState:
        outlining = {language: own.shared_state() for language, own in self._outliners.items()}
        return LibraryState(self.constants, outlining)

    def merge(self, state: LibraryState) -> None:
        self.constants.merge(state.constants)
        for language, outlining in state.outlining.items():
            self.outliner(language).merge(outlining)

    def piece(
        self, language: Language, op: str, symbol: str | None, text: bytes, located: bytes | None
    ) -> Piece:
        """The one piece with this content."""
        intern = self.store.intern
        return self.piece_of(
            language, op, symbol, intern(text), intern(located) if located else None
        )

    def piece_of(
        self, language: Language, op: str, symbol: str | None, text: Text, located: Text | None
    ) -> Piece:
        key = (op, symbol, text, located)
        return self._pieces.get(key) or self._pieces.setdefault(key, Piece(language, *key))
