"""Where the user is in a document."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from irscope.render.document import Document, Fold, Heading, Place, Row
from irscope.render.text import Line


class Drag(NamedTuple):
    """Where the mouse went down, and how far along that line it has come."""

    row: int
    y: int
    start: int
    end: int | None  # None once it has left the line

    @property
    def columns(self) -> range:
        first, last = sorted((self.start, self.start if self.end is None else self.end))
        return range(first, last + 1)


@dataclass(eq=False, repr=False)
class Viewport:
    document: Document = field(default_factory=lambda: Document([]))
    top: int = 0
    cursor: int = 0
    column: int = 0
    height: int = 20
    in_sight: int = 20  # fewer rows than that where lines wrap
    pinned: bool = False  # the user chose this place, so the next pass opens at the same code
    jumps: list[Place] = field(default_factory=list)
    drag: Drag | None = None
    # What the last frame's rows were drawn from, and those rows. Most frames bring other news.
    drawn: tuple[object, dict[int, list[Line]]] = (None, {})

    @property
    def selection(self) -> range:
        """The rows that the mouse has been dragged over."""
        if self.drag is None or self.drag.end is not None:
            return range(0)
        return range(min(self.drag.row, self.cursor), max(self.drag.row, self.cursor) + 1)

    @property
    def current(self) -> Row | Heading | Fold | None:
        return self.document[self.cursor] if self.cursor < len(self.document) else None

    @property
    def row_near(self) -> Row | None:
        return next(self.document.code_from(self.cursor, 4), None)

    def move(self, rows: int, *, scroll: bool = False) -> None:
        self.pinned = True
        self.go(self.cursor + rows, self.top + rows if scroll else self.top)

    def go(self, row: int, top: int | None = None) -> None:
        """Without a top, a row that is out of sight lands a third of the way down."""
        self.cursor = max(0, min(row, len(self.document) - 1))
        if top is None:
            in_sight = self.top <= self.cursor < self.top + self.in_sight - 2
            top = self.top if in_sight else self.cursor - self.in_sight // 3
        top = min(max(top, self.cursor - self.height + 1), self.cursor)
        self.top = max(0, top)

    def settle(self, height_of: Callable[[int], int]) -> None:
        """Once it is known how tall each row is: show all of the cursor's, and leave no gap."""
        self.go(self.cursor, self.top)
        rows = len(self.document)
        used = sum(map(height_of, range(self.top, min(rows, self.cursor + 1))))
        while used > self.height and self.top < self.cursor:
            used, self.top = used - height_of(self.top), self.top + 1
        below = self.cursor + 1
        while used < self.height and below < rows:
            used, below = used + height_of(below), below + 1
        while self.top and used < self.height and used + height_of(self.top - 1) <= self.height:
            used, self.top = used + height_of(self.top - 1), self.top - 1
        self.in_sight = max(1, below - self.top - (used > self.height) + max(0, self.height - used))

    def reveal(self, place: Place, offset: int | None = None) -> bool:
        """Put the cursor on a line, `offset` rows from the top, opening folds as needed."""
        found = self.document.revealing(place)
        if found:
            self.document, row = found
            self.go(row, None if offset is None else row - offset)
        return found is not None
