"""Any line of a piece, without keeping a string for each."""

from array import array
from itertools import accumulate

from irscope.bounded import BoundedCache
from irscope.ir.store import Text, decode
from irscope.limits import MIB

_BLOCK = MIB
_ENCLOSING_LOOKBACK = 3000


class PieceLines:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._ends = array("Q", [0])
        start = 0
        while start <= len(data):
            end = data.find(b"\n", start + _BLOCK)
            end = len(data) if end < 0 else end
            sizes = map((1).__add__, map(len, data[start:end].split(b"\n")))
            self._ends.extend(accumulate(sizes, initial=self._ends.pop()))
            start = end + 1

    def __len__(self) -> int:
        return len(self._ends) - 1

    def size(self, line: int) -> int:
        return self._ends[line + 1] - self._ends[line] - 1

    def raw(self, line: int, start: int = 0, most: int | None = None) -> bytes:
        first, end = self._ends[line] + start, self._ends[line + 1] - 1
        return self.data[first : end if most is None else min(end, first + most)]

    def text(self, line: int, start: int = 0, most: int | None = None) -> str:
        return decode(self.raw(line, start, most))

    def indent(self, line: int) -> int:
        start = self.raw(line, 0, 400)
        return len(start) - len(start.lstrip(b" "))

    def enclosing(self, line: int) -> list[int]:
        """The lines that open the regions around this one, outermost first."""
        found, indent = [], self.indent(line)
        for above in range(line - 1, max(0, line - _ENCLOSING_LOOKBACK), -1):
            if indent <= 2:
                break
            if self.indent(above) < indent and self.raw(above, self.indent(above), 1) not in b"^}":
                found.append(above)
                indent = self.indent(above)
        return found[::-1]


_cache = BoundedCache[int, PieceLines](16 * MIB)


def lines_of(text: Text) -> PieceLines:
    lines = _cache.get(text.digest)
    if lines is None:
        lines = PieceLines(text.read())
        _cache.put(text.digest, lines, text.size + 200)
    return lines
