"""The one Textual widget. It repaints only the rows that differ from the last frame."""

from rich.console import Console
from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from irscope.render.ansi import Encoder
from irscope.render.text import Line
from irscope.render.theme import Theme

_BASE = "base"


class _EncodedStrip(Strip):
    """Textual restates both colours for every token, which doubles the bytes sent over SSH."""

    __slots__ = ("_encoded",)

    def __init__(self, line: Line, width: int, theme: Theme, encoder: Encoder) -> None:
        super().__init__(
            [Segment(text, theme.style(f"{_BASE} {roles}")) for text, roles in line], width
        )
        self._encoded = encoder.encode(line)

    def render(self, console: Console) -> str:
        return self._encoded


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._strips: list[Strip] = []
        self._look = (theme, 0)
        self._encoder = Encoder(theme, _BASE)

    def show(self, lines: list[Line], theme: Theme, width: int) -> None:
        if (theme, width) != self._look or len(lines) != len(self.lines):
            self._look, self._encoder = (theme, width), Encoder(theme, _BASE)
            self.lines, self._strips = [[]] * len(lines), [Strip.blank(width)] * len(lines)
        changed = [y for y, line in enumerate(lines) if line != self.lines[y]]
        self.lines = lines
        for y in changed:
            self._strips[y] = _EncodedStrip(
                [part for part in lines[y] if part[0]], width, theme, self._encoder
            )
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        """The theme has already chosen every colour, so Textual's styling is skipped."""
        blank = Strip.blank(crop.right)
        strips = [self._strips[y] if y < len(self._strips) else blank for y in crop.line_range]
        if crop.x == 0 and crop.width == self._look[1]:
            return strips
        return [strip.crop_extend(crop.x, crop.right, None) for strip in strips]
