"""A whole diff as strings. `Painter` paints a few of its rows, as templates for all the rest.

A large diff has half a million rows, but most differ only in line numbers and value names.
"""

from collections.abc import Callable, Iterable, Iterator

from irscope.analysis.piece_diff import Kind
from irscope.render.code import LONGEST_HIGHLIGHTED, VALUE_NAME
from irscope.render.document import Block, Code, Heading, Row, Section
from irscope.render.legend import Legend
from irscope.render.piece_lines import LineCursor
from irscope.render.rows import LONG_LINE, Painter, fold_line, has_marks, heading_line, line_number
from irscope.render.text import Line, visible

_MOST_TEMPLATES = 20_000
# What stands for the line numbers, and for each value name, while a template is painted.
_NUMBERS, _NAME = "\0", "%0"
_EDITED, _REWIRED = Kind.EDITED, Kind.REWIRED  # looking up a member of an enum is slow


class RowTemplates:
    def __init__(self, painter: Painter, paint: Callable[[Line], str], *, is_coloured: bool):
        self.painter, self.paint, self.is_coloured = painter, paint, is_coloured
        self.known: dict[object, dict[str, str]] = {}  # by a row's margin, then by its code

    def rows(self, blocks: Iterable[Block]) -> Iterator[str]:
        known: dict[tuple[Section, Kind, bool, bool], _Series] = {}

        def series(section: Section, kind: Kind, old: int, new: int) -> _Series:
            if (key := (section, kind, old < 0, new < 0)) not in known:
                known[key] = _Series(self, Row(section, kind, old, new))
            return known[key]

        for block in blocks:
            if isinstance(block, Code):
                section, (kind, old, new, size) = block
                if kind is _EDITED:  # its old lines and then its new ones, each with a partner
                    yield from series(section, kind, old, -1).rows(old, -1, new, size)
                    yield from series(section, kind, -1, new).rows(-1, new, old, size)
                elif rewired := block.rewired:
                    own = series(section, kind, old, new), series(section, _REWIRED, old, new)
                    for line, text in enumerate(own[0].texts(old, new, size), new):
                        yield own[line in rewired].row(old + line - new, line, -1, text)
                else:
                    yield from series(section, kind, old, new).rows(old, new, -1, size)
            elif isinstance(block, Heading):
                yield from ("", self.paint(heading_line(block)))
            else:
                yield self.paint(fold_line(block, self.painter.digits))


class _Series:
    """The rows of one kind in one section. They share their margin, but for its numbers."""

    def __init__(self, owner: RowTemplates, first: Row) -> None:
        self._owner, self._first, self._is_old = owner, first, first.is_old
        self._section, self._kind = first.section, first.kind
        longest = LONG_LINE if first.kind is _EDITED else LONGEST_HIGHLIGHTED
        self._longest_highlighted = longest if owner.is_coloured else -1
        painter, side = owner.painter, first.side
        self._lines = LineCursor(painter.source(side))
        self._legend = painter.shortener if isinstance(painter.shortener, Legend) else None
        numbers = line_number(first, True), line_number(first, False)
        self._offsets = (numbers[0] or 0) - first.old, (numbers[1] or 0) - first.new
        # `%.0s` uses up a number without showing it.
        shown, blank = f"%{painter.digits}d", " " * painter.digits + "%.0s"
        self._numbers = " ".join(shown if number else blank for number in numbers)
        self._plain = self._template(painter.unhighlighted(first, _NAME))
        self._known = owner.known.setdefault((self._plain, first.kind, side.piece.language), {})

    def texts(self, old: int, new: int, size: int) -> list[str]:
        return self._lines.take(old if self._is_old else new, size)

    def rows(self, old: int, new: int, partner: int, size: int) -> Iterator[str]:
        for text in self.texts(old, new, size):
            yield self.row(old, new, partner, text)
            old, new, partner = old + (old >= 0), new + (new >= 0), partner + (partner >= 0)

    def row(self, old: int, new: int, partner: int, text: str) -> str:
        first, second = old + self._offsets[0], new + self._offsets[1]
        if len(text) > self._longest_highlighted:
            text = self._legend.shortened(text) if self._legend else text
            return self._plain % (first, second, visible(text))
        if not has_marks(self._section, self._kind, new) and (parts := _split_names(text)):
            return self._highlighted(_NAME.join(parts[::2])) % (first, second, *parts[1::2])
        painter, row = self._owner.painter, Row(self._section, self._kind, old, new, partner)
        return self._owner.paint(painter.gutter(row) + painter.whole(row, text))

    def _highlighted(self, code: str) -> str:
        if code not in self._known:
            if len(self._known) > _MOST_TEMPLATES:
                self._known.clear()
            self._known[code] = self._template(self._owner.painter.unmarked(self._first, code))
        return self._known[code]

    def _template(self, code: Line) -> str:
        painted = self._owner.paint(self._owner.painter.gutter(self._first, _NUMBERS) + code)
        return painted.replace(_NAME, "%s").replace(_NUMBERS, self._numbers)


def _split_names(text: str) -> list[str] | None:
    """Code and value names in turn, unless a `%` in it may be something else."""
    parts = VALUE_NAME.split(text)
    is_simple = text.count("%") == len(parts) // 2 and '"' not in text and text.isascii()
    return parts if is_simple else None
