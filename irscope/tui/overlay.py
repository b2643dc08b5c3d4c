"""Panels that cover the panes: help, history and other lists."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from irscope.render.text import Line, crop, fit, under


class Overlay(ABC):
    title: str
    hints: list[tuple[str, str]]

    @abstractmethod
    def draw(self, width: int, height: int) -> list[Line]: ...

    @abstractmethod
    def move(self, rows: int, columns: int = 0) -> None: ...

    @abstractmethod
    def point_at(self, x: int, y: int) -> None: ...

    @abstractmethod
    def choice(self) -> Callable[[], None] | None:
        """What Enter does, once the overlay has closed."""


class Item(NamedTuple):
    line: Line
    action: Callable[[], None] | None = None


class ListOverlay(Overlay):
    """The cursor visits the items that have an action. With none, the list just scrolls."""

    def __init__(self, title: str, items: list[Item], start: int = 0) -> None:
        self.title = title
        self._items = items
        self._choices = [at for at, item in enumerate(items) if item.action]
        self.hints = [
            ("Esc", "close"),
            ("j k h l", "move"),
            *[("Enter", "go")] * bool(self._choices),
        ]
        self._cursor = next((at for at in self._choices if at >= start), -1)
        self._top = self._column = 0
        self._height = 1

    def draw(self, width: int, height: int) -> list[Line]:
        if self._height != height:
            self._height = height
            self.move(0)
        self._top = max(0, min(self._top, len(self._items) - height))
        lines = []
        for at, item in enumerate(self._items[self._top : self._top + height], self._top):
            line = fit(
                [
                    ("▌" if at == self._cursor else " ", "accent"),
                    *crop(item.line, self._column, width),
                ],
                width,
            )
            lines.append(under(line, "cursor") if at == self._cursor else line)
        if self._top + height < len(self._items) and lines:
            lines[-1] = fit([*crop(lines[-1], 0, width - 8), (" ↓ more ", "title")], width)
        return lines

    def move(self, rows: int, columns: int = 0) -> None:
        self._column = max(0, self._column + 20 * columns)
        if not self._choices:
            self._top += rows
            return
        nth = self._choices.index(self._cursor) + rows if self._cursor >= 0 else 0
        self._cursor = self._choices[max(0, min(nth, len(self._choices) - 1))]
        if 0 <= nth < len(self._choices):
            self._top = min(
                max(self._top, self._cursor - self._height + 4), max(0, self._cursor - 1)
            )
        else:
            self._top += rows

    def point_at(self, x: int, y: int) -> None:
        self._cursor = self._top + y if self._top + y in self._choices else self._cursor

    def choice(self) -> Callable[[], None] | None:
        return self._items[self._cursor].action if self._cursor >= 0 else None
