"""Arrows between rows, packed into a few lanes of a gutter."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

from irscope.render.text import Line

LANES = 4
WIDTH = LANES + 1  # and the tips
_ROLES = {False: "muted", True: "accent"}  # by whether it goes round a loop
# By whether the lane goes up, goes down, and is crossed by a line from further out.
_JOINTS = {
    (False, True, False): "╭",
    (True, False, False): "╰",
    (True, True, False): "├",
    (False, True, True): "┬",
    (True, False, True): "┴",
    (True, True, True): "┼",
}


class Edge(NamedTuple):
    source: int
    target: int
    is_back: bool


class _Arrow(NamedTuple):
    top: int
    bottom: int
    target: int
    sources: frozenset[int]
    role: str


class Arrows:
    """Edges that reach one row from one side share an arrow, and short arrows lie innermost."""

    width = WIDTH

    def __init__(self, edges: Iterable[Edge], rows: int) -> None:
        self._arrows = [_Arrow(0, 0, 0, frozenset(), "")]  # 0 stands for none
        self._lanes = [array("I", bytes(4 * rows)) for _ in range(LANES)]  # outermost first
        self._tips: dict[int, tuple[str, str]] = {}
        busy = [bytearray(rows) for _ in range(LANES)]
        for arrow in sorted(_merged(edges), key=lambda arrow: arrow.bottom - arrow.top):
            top, end = arrow.top, arrow.bottom + 1
            if top == arrow.bottom:
                self._tips[top] = ("↺", arrow.role)
                continue
            lane = next((at for at in reversed(range(LANES)) if busy[at].find(1, top, end) < 0), -1)
            self._tips.setdefault(arrow.target, ("▸", arrow.role))
            if lane < 0:
                self._add_stubs(arrow)
                continue
            busy[lane][top:end] = b"\1" * (end - top)
            self._lanes[lane][top:end] = array("I", [len(self._arrows)]) * (end - top)
            self._arrows.append(arrow)

    def _add_stubs(self, arrow: _Arrow) -> None:
        stub = "↑" if arrow.target == arrow.top else "↓"
        for source in arrow.sources:
            known = self._tips.setdefault(source, (stub, arrow.role))[0]
            if {known, stub} == {"↑", "↓"}:
                self._tips[source] = ("↕", arrow.role)

    def _at(self, row: int) -> list[_Arrow]:
        return [self._arrows[lane[row] if 0 <= row < len(lane) else 0] for lane in self._lanes]

    def cells(self, row: int) -> Line:
        cells, across = [], ""  # the role of the line that runs from an outer lane to the tip
        for arrow in self._at(row):
            if not arrow.role:
                cells.append(("─" if across else " ", across))
            elif row == arrow.target or row in arrow.sources:
                cells.append(
                    (_JOINTS[row > arrow.top, row < arrow.bottom, bool(across)], arrow.role)
                )
                across = arrow.role
            else:
                cells.append(("│", arrow.role))
        return [*cells, self._tips.get(row) or ("─" if across else " ", across)]

    def between(self, row: int) -> Line:
        """Only the arrows that go on below a row."""
        passing = (arrow.role if row < arrow.bottom else "" for arrow in self._at(row))
        return [*(("│" if role else " ", role) for role in passing), (" ", "")]


def _merged(edges: Iterable[Edge]) -> list[_Arrow]:
    sources: dict[tuple[int, int, bool], set[int]] = {}
    for source, target, is_back in edges:
        side = (source > target) - (source < target)
        sources.setdefault((target, side, is_back), set()).add(source)
    return [
        _Arrow(min(target, *own), max(target, *own), target, frozenset(own), _ROLES[is_back])
        for (target, _, is_back), own in sources.items()
    ]
