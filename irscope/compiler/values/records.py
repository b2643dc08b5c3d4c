"""What the runtime wrote during one run."""

import struct
from dataclasses import dataclass, field
from math import prod

from irscope.compiler.values.elements import Number, numbers, width

STARTED, FINISHED = -1, -2
# What fresh memory holds in each of two runs. They differ in every bit, and as floats one is
# tiny and negative and the other huge, so hardly any arithmetic makes the two alike.
FILLS = (0xA5, 0x5A)
_WORD = 8


@dataclass(frozen=True, slots=True)
class Record:
    site: int
    visit: int  # from 1
    shape: tuple[int, ...]
    data: bytes


@dataclass(slots=True)
class Recording:
    has_started: bool = False
    records: list[Record] = field(default_factory=list)
    visits: tuple[int, ...] | None = None  # of each site, if the program ended normally

    @classmethod
    def parse(cls, data: bytes, sites: int) -> "Recording":
        """The data may be cut short or corrupt, if the program crashed or wrote out of bounds."""

        def words(at: int, count: int) -> tuple[int, ...]:
            fits = 0 <= count <= (len(data) - at) // _WORD
            return struct.unpack_from(f"={count}q", data, at) if fits else ()

        recording, seen, at = cls(words(0, 1) == (STARTED,)), [0] * sites, _WORD
        while (head := words(at, 3)) and 0 <= head[0] < sites:
            site, rank, size = head
            shape, start = words(at + 3 * _WORD, rank), at + (3 + rank) * _WORD
            if len(shape) != rank or not 0 <= size <= len(data) - start:
                break
            seen[site] += 1
            at = start + size
            recording.records.append(Record(site, seen[site], shape, data[start:at]))
        if words(at, 1) == (FINISHED,):
            recording.visits = words(at + _WORD, sites) or None
        return recording


@dataclass(frozen=True, slots=True)
class Contents:
    """A buffer as two runs left it. An element on which they disagree was never written."""

    element: str
    shape: tuple[int, ...]
    data: bytes
    again: bytes | None  # None if there was no second run

    @property
    def is_truncated(self) -> bool:
        return len(self.data) // width(self.element) < prod(self.shape)

    def values(self) -> list[Number | None]:
        """In row-major order, with None for what depends on memory that was never written."""
        values: list[Number | None] = [*numbers(self.data, self.element)]
        size, data, again = width(self.element), self.data, self.again
        if again == data:
            return values
        fresh = bytes(FILLS[:1]) * size
        for at in range(len(values)):
            own = data[at * size : (at + 1) * size]
            if own == fresh if again is None else own != again[at * size : (at + 1) * size]:
                values[at] = None
        return values
