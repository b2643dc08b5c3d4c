"""Text stored once by content, in memory up to a budget and in a nameless temporary file beyond."""

import os
import weakref
from typing import Protocol

from xxhash import xxh3_64_intdigest

from irscope.forked import Lock
from irscope.limits import MIB

# Holds all the distinct IR of a 343 MB IREE compile, and leaves room for the rest under 300 MB.
MEMORY_BUDGET = 112 * MIB


class Shelf(Protocol):
    def read(self, offset: int, size: int) -> bytes: ...


Held = bytes | tuple[Shelf, int]


class _Overflow:
    """The temporary file. It has no name, so it vanishes however the process ends."""

    def __init__(self) -> None:
        import tempfile  # slow to import, and few sources need it

        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as its texts
        self._lock = Lock()
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes) -> int:
        with self._lock:
            offset = self._file.tell()
            self._file.write(data)
            self._file.flush()
        return offset

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, offset)


class Text:
    """Whole lines of UTF-8, without the last line break."""

    __slots__ = ("_lines", "digest", "fingerprint", "held", "shape", "size")

    def __init__(self, digest: int, size: int, held: Held) -> None:
        self.digest = digest
        self.size = size
        # Hashes without names, and with names resolved. Filled in by irscope.ir.wiring.
        self.shape: int | None = None
        self.fingerprint: int | None = None
        self.held = held
        self._lines = -1

    def read(self) -> bytes:
        held = self.held
        return held if isinstance(held, bytes) else held[0].read(held[1], self.size)

    def part(self, start: int, most: int) -> bytes:
        held = self.held
        if isinstance(held, bytes):
            return held[start : start + most]
        return held[0].read(held[1] + start, min(most, self.size - start))

    @property
    def line_count(self) -> int:
        if self._lines < 0:
            # In one call, a million lines would hold up keys for 20 ms.
            breaks = (self.part(at, MIB).count(b"\n") for at in range(0, self.size, MIB))
            self._lines = sum(breaks) + bool(self.size)
        return self._lines


class Store:
    def __init__(self, budget: int = MEMORY_BUDGET) -> None:
        self._texts: dict[int, Text] = {}
        self._budget = budget
        self.held = 0  # in memory
        self._overflow: _Overflow | None = None
        self._owner = os.getpid()

    def intern(self, data: bytes) -> Text:
        digest = xxh3_64_intdigest(data)
        known = self._texts.get(digest)
        if known is not None:
            return known
        return self._texts.setdefault(digest, Text(digest, len(data), self._hold(data)))

    def adopt(self, other: Text) -> Text:
        """A copy of another store's text."""
        return self._texts.get(other.digest) or self._texts.setdefault(
            other.digest, Text(other.digest, other.size, self._hold(other.read()))
        )

    def _hold(self, data: bytes) -> Held:
        # A forked child shares the file's offset with its parent, so it never writes there.
        if self.held + len(data) <= self._budget or os.getpid() != self._owner:
            self.held += len(data)
            return data
        self._overflow = self._overflow or _Overflow()
        return self._overflow, self._overflow.append(data)


def unshared(data: bytes) -> Text:
    """A text that no store keeps, for the few that are made rather than read."""
    return Text(xxh3_64_intdigest(data), len(data), data)


NOTHING = unshared(b"")


def decode(data: bytes) -> str:
    """Invalid bytes survive as surrogates, so they can be shown as escapes and written back."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
