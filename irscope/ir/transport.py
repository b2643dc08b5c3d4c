"""Carries nodes from a forked child into its parent's library, with their text in shared memory."""

import mmap
import pickle
from typing import IO, Any

from irscope.ir.library import Library
from irscope.ir.node import Piece
from irscope.ir.store import Held, Store, Text


class _SharedStore(Store):
    """Holds text in memory that both sides of a fork see."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._memory = mmap.mmap(-1, size)

    def _hold(self, data: bytes) -> Held:
        offset = self._memory.tell()
        self.held += len(data)
        if offset + len(data) > len(self._memory):
            return data
        self._memory.write(data)
        return self, offset

    def read(self, offset: int, size: int) -> bytes:
        return self._memory[offset : offset + size]


def _in_parent(name: str) -> object:
    """Stands in a pickle for something that the parent already has."""
    raise pickle.UnpicklingError(f"only `Transport.receive` knows the {name}")


def _copied(library: Library, digest: int, size: int, held: Held) -> Text:
    """Copied, since one text that outlived its run would keep all the shared memory alive."""
    return library.store.adopt(Text(digest, size, held))


class Transport:
    """Made before the fork. The child fills `library` and sends; the parent receives."""

    def __init__(self, receiver: Library, size: int) -> None:
        self._receiver = receiver
        self.library = Library(_SharedStore(size))

    def send(self, value: object, file: IO[bytes]) -> None:
        library = self.library

        def text(it: Text) -> Any:
            return _copied, (library, it.digest, it.size, it.held)

        def piece(it: Piece) -> Any:
            return Library.piece_of, (library, it.language, it.op, it.symbol, it.text, it.located)

        pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = {
            Library: lambda _: (_in_parent, ("library",)),
            _SharedStore: lambda _: (_in_parent, ("memory",)),
            Text: text,
            Piece: piece,
        }
        pickler.dump(value)

    def receive(self, file: IO[bytes]) -> Any:
        return _Unpickler(file, {"library": self._receiver, "memory": self.library.store}).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], own: dict[str, object]) -> None:
        super().__init__(file)
        self._own = own

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._own.__getitem__ if found is _in_parent else found
