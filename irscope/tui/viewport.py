"""Where the user is in a document."""

from dataclasses import dataclass, field

from irscope.render.document import Document, Fold, Heading, Place, Row


@dataclass
class Viewport:
    document: Document = field(default_factory=lambda: Document([]))
    top: int = 0
    cursor: int = 0
    column: int = 0
    height: int = 20
    width: int = 80
    pinned: bool = False  # the user chose this place, so the next pass opens at the same code
    jumps: list[Place] = field(default_factory=list)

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
            in_sight = self.top <= self.cursor < self.top + self.height - 2
            top = self.top if in_sight else self.cursor - self.height // 3
        top = min(max(top, self.cursor - self.height + 1), self.cursor)
        self.top = max(0, min(top, len(self.document) - self.height))

    def reveal(self, place: Place, offset: int | None = None) -> bool:
        """Put the cursor on a line, `offset` rows from the top, opening folds as needed."""
        found = self.document.revealing(place)
        if found:
            self.document, row = found
            self.go(row, None if offset is None else row - offset)
        return found is not None
