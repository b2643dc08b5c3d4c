"""Any line of a piece, without keeping a string for each."""

from array import array
from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from irscope.bounded import BoundedCache
from irscope.forked import Lock
from irscope.ir.store import Text, decode
from irscope.limits import MIB

_BLOCK = 1 << 16
_ENCLOSING_LOOKBACK = 3000


class _Block(NamedTuple):
    data: bytes
    starts: "array[int]"  # of each line, and of the one after the last


class PieceLines:
    """It looks only as far into the text as the lines asked for, a block at a time."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._edges = [(0, 0)]  # the line and the offset at which each block starts
        self._lock = Lock()

    def _block_of(self, line: int) -> tuple[int, int]:
        """The line and the offset at which its block starts."""
        edges, text = self._edges, self._text
        if line >= edges[-1][0]:
            with self._lock:
                while line >= edges[-1][0] and (offset := edges[-1][1]) <= text.size:
                    data = _whole_lines(text, offset)
                    edges.append((edges[-1][0] + data.count(b"\n") + 1, offset + len(data) + 1))
        return edges[bisect_left(edges, (line + 1, 0)) - 1]

    def rest_of_block(self, line: int) -> list[str]:
        first, offset = self._block_of(line)
        return decode(_whole_lines(self._text, offset)).split("\n")[line - first :] or [""]

    def _find(self, line: int) -> tuple[bytes, int, int]:
        """A block's text, and where the line starts and ends in it."""
        text, (first, offset) = self._text, self._block_of(line)
        block = _blocks.get((text.digest, offset))
        if block is None:
            data = _whole_lines(text, offset)
            sizes = map((1).__add__, map(len, data.split(b"\n")))
            block = _Block(data, array("Q", accumulate(sizes, initial=0)))
            _blocks.put((text.digest, offset), block, len(data) + 200)
        return block.data, block.starts[line - first], block.starts[line - first + 1] - 1

    def size(self, line: int) -> int:
        _, start, end = self._find(line)
        return end - start

    def raw(self, line: int, start: int = 0, most: int | None = None) -> bytes:
        data, first, end = self._find(line)
        return data[first + start : end if most is None else min(end, first + start + most)]

    def text(self, line: int, start: int = 0, most: int | None = None) -> str:
        return decode(self.raw(line, start, most))

    def indent(self, line: int) -> int:
        start = self.raw(line, 0, 400)
        return len(start) - len(start.lstrip(b" "))

    def enclosing(self, line: int, most: int = _ENCLOSING_LOOKBACK) -> list[int]:
        """The lines that open the regions around this one, outermost first, less the first line."""
        found, indent = [], self.indent(line) + self._is_inside_its_op(line)
        for above in range(line - 1, max(0, line - most), -1):
            if indent <= 2:
                break
            if self.indent(above) < indent and not self._is_inside_its_op(above):
                found.append(above)
                indent = self.indent(above)
        return found[::-1]

    def _is_inside_its_op(self, line: int) -> bool:
        """Labels and closing braces are indented like the op that they belong to."""
        return self.raw(line, self.indent(line), 1) in b"^}"


class LineCursor:
    """For reading a piece from top to bottom, with one block of it decoded at a time."""

    def __init__(self, text: Text) -> None:
        self._source = lines_of(text)
        self._first = 0
        self._held: list[str] = []

    def take(self, line: int, count: int) -> list[str]:
        if line < self._first or line + count > self._first + len(self._held):
            self._first, self._held = line, []
            while len(self._held) < count:
                self._held += self._source.rest_of_block(line + len(self._held))
        return self._held[line - self._first : line - self._first + count]


def _whole_lines(text: Text, offset: int) -> bytes:
    """About a block, without its last line break."""
    size = _BLOCK
    while offset + size < text.size:
        data = text.part(offset, size)
        if (end := data.rfind(b"\n")) >= 0:
            return data[:end]
        size *= 8
    return text.part(offset, size)


_blocks = BoundedCache[tuple[int, int], _Block](16 * MIB)
lines_of = lru_cache(maxsize=64)(PieceLines)
