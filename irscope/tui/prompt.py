"""One line of typed text."""

from collections.abc import Callable
from dataclasses import dataclass

_LONGEST = 10_000


@dataclass
class Prompt:
    label: str
    text: str
    accept: Callable[[str], None]
    change: Callable[[str], None] | None = None  # called as the user types
    cancel: Callable[[], None] | None = None
    is_search: bool = False
    behind: int = 0  # how far the caret is from the end

    @property
    def halves(self) -> tuple[str, str]:
        caret = len(self.text) - self.behind
        return self.text[:caret], self.text[caret:]

    def insert(self, text: str) -> None:
        left, right = self.halves
        self._set(left + text, right)

    def edit(self, key: str) -> None:
        left, right = self.halves
        edits = {
            "backspace": (left[:-1], right),
            "delete": (left, right[1:]),
            "left": (left[:-1], left[-1:] + right),
            "right": (left + right[:1], right[1:]),
            "home": ("", self.text),
            "ctrl+a": ("", self.text),
            "end": (self.text, ""),
            "ctrl+e": (self.text, ""),
            "ctrl+u": ("", right),
            "ctrl+k": (left, ""),
            "ctrl+w": (left[: left.rstrip().rfind(" ") + 1], right),
        }
        if key in edits:
            self._set(*edits[key])

    def _set(self, left: str, right: str) -> None:
        was, self.text, self.behind = self.text, left[:_LONGEST] + right, len(right)
        if self.change and self.text != was:
            self.change(self.text)
