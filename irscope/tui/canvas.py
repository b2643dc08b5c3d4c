"""The one Textual widget. It sends the terminal only what differs from the last frame."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

from rich.console import Console
from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from irscope.render.ansi import Encoder
from irscope.render.text import Line, plain
from irscope.render.theme import Theme

_BASE = "base"


class _OwnStrip(Strip):
    """Textual resends whole rows, with both colours for each token: twice the bytes over SSH."""

    __slots__ = ("_escapes",)

    def __init__(self, line: Line, width: int, escapes: Callable[[], str]) -> None:
        super().__init__([Segment(plain(line))], width)
        self._escapes = escapes

    def render(self, console: Console) -> str:
        return self._escapes()


class Canvas(Widget, inherit_css=False):
    ALLOW_SELECT = False

    def __init__(self, theme: Theme, on_paint: Callable[[], object]) -> None:
        super().__init__()
        self._when_painting = on_paint
        self._lines: list[Line] = []
        self._on_terminal: dict[int, Line] = {}
        self._theme, self._width = theme, 0
        self._encoder = Encoder(theme, _BASE)

    def forget_terminal(self) -> None:
        """After a resize, or after another program has used it."""
        self._on_terminal.clear()

    def show(self, lines: list[Line], theme: Theme, width: int) -> bool:
        """Whether there is anything to paint."""
        if (theme, width) != (self._theme, self._width):
            self._theme, self._width, self._encoder = theme, width, Encoder(theme, _BASE)
            self.forget_terminal()
        self._lines = lines
        changed = [y for y, line in enumerate(lines) if line != self._on_terminal.get(y)]
        if changed:
            runs = (list(run) for _, run in groupby(enumerate(changed), lambda at: at[1] - at[0]))
            self.refresh(*(Region(0, run[0][1], width, len(run)) for run in runs))
        return bool(changed)

    def render_lines(self, crop: Region) -> list[Strip]:
        """The theme has already chosen every colour, so Textual's styling is skipped."""
        if (self.size.width, self.size.height) != (self._width, len(self._lines)):
            self.forget_terminal()  # a frame for the new size is on its way
            return [Strip.blank(crop.width)] * crop.height
        self._when_painting()
        return [
            _OwnStrip(self._lines[y], self._width, partial(self._update_row, y, self._lines[y]))
            for y in crop.line_range
        ]

    def _update_row(self, y: int, line: Line) -> str:
        shown, self._on_terminal[y] = self._on_terminal.get(y), line
        return self._encoder.encode(line, shown)
