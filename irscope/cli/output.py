"""Owns stdout and stderr: results go to one, messages and progress to the other."""

import os
import sys
import time
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cache, cached_property
from itertools import islice

from irscope.render.text import Line, Part, line_width, plain, visible, visible_lines

_PROGRESS_DELAY_SECONDS = 0.5
_PROGRESS_PERIOD_SECONDS = 0.1
_LINES_PER_WRITE = 2000


class Output:
    def __init__(self, colour: str = "auto", theme: str | None = None) -> None:
        takes_escapes = os.environ.get("TERM") != "dumb"
        automatic = takes_escapes and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self.is_coloured = colour == "always" or (colour == "auto" and automatic)
        self._theme = theme
        has_progress = takes_escapes and sys.stderr.isatty()
        self._progress_due = time.monotonic() + _PROGRESS_DELAY_SECONDS if has_progress else None
        self._progress_shown = False

    def checkpoint(self, progress: str) -> None:
        if progress and self._progress_due and time.monotonic() > self._progress_due:
            self._progress_due = time.monotonic() + _PROGRESS_PERIOD_SECONDS
            self._progress_shown = True
            print(f"\r\x1b[K{visible(progress)[:70]}…", end="", file=sys.stderr, flush=True)

    def clear_progress(self) -> None:
        if self._progress_shown:
            self._progress_shown = False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        self.clear_progress()
        print(f"irscope: {visible_lines(text)}", file=sys.stderr)

    def write(self, blocks: Iterable[bytes]) -> None:
        """IR for another program to read. Only a terminal gets its control characters escaped."""
        self.clear_progress()
        is_terminal = sys.stdout.isatty()
        for block in blocks:
            safe = (
                visible_lines(block.decode(errors="surrogateescape")).encode()
                if is_terminal
                else block
            )
            sys.stdout.buffer.write(safe)

    def encoded(self, blocks: Iterable[bytes]) -> None:
        """Text that `paint` has made."""
        self.clear_progress()
        sys.stdout.buffer.writelines(blocks)

    @cached_property
    def paint(self) -> Callable[[Line], str]:
        """The text of the line must already be `visible`."""
        return _encoder(self._theme) if self.is_coloured else lambda line: plain(line).rstrip()

    def lines(self, lines: Iterable[Line]) -> None:
        self.rows(map(self.paint, lines))

    def rows(self, painted: Iterable[str]) -> None:
        remaining = iter(painted)
        while batch := list(islice(remaining, _LINES_PER_WRITE)):
            self.encoded(["\n".join([*batch, ""]).encode()])

    def table(self, rows: Iterable[Sequence[Line]], right: Container[int] = ()) -> None:
        """A row of one cell spans the columns."""
        rows = list(rows)
        paint = self.paint if self.is_coloured else plain

        @cache
        def painted(*cell: Part) -> tuple[str, int]:
            size = line_width(list(cell))
            return paint(list(cell)) if size else "", size

        columns, painted_rows = [], ([painted(*cell) for cell in row] for row in rows if row[1:])
        for at, cells in enumerate(zip(*painted_rows, strict=True)):
            if size := max(width for _, width in cells):
                pad = str.rjust if at in right else str.ljust
                padded = {cell: pad(cell[0], len(cell[0]) + size - cell[1]) for cell in set(cells)}
                columns.append(map(padded.__getitem__, cells))
        lines = map(str.rstrip, map("  ".join, zip(*columns, strict=True)))
        self.rows(next(lines) if row[1:] else paint(row[0]) for row in rows)

    def json(self, value: object) -> None:
        import json

        self.clear_progress()
        # Indenting switches off the fast encoder, so only a terminal gets it.
        print(json.dumps(value, indent=1 if sys.stdout.isatty() else None))


def header(*titles: str) -> list[Line]:
    return [[(title, "muted")] for title in titles]


def _encoder(theme_name: str | None) -> Callable[[Line], str]:
    # Rich adds a fifth to start-up, and only colour needs it.
    from irscope.render.ansi import Encoder
    from irscope.render.theme import Depth, load_theme

    depth = Depth.detect()
    # A command cannot know the terminal's background, so by default it uses its palette.
    name = theme_name or os.environ.get("IRSCOPE_THEME") or "terminal"
    return Encoder(load_theme(name, Depth.ANSI if depth is Depth.NONE else depth)).encode


def heading(title: str) -> list[list[Line]]:
    """Rows of a table."""
    return [[[]], [[(visible(title), "title")]]]
