"""One line of typed text, with its history and its completions."""

from collections.abc import Callable
from dataclasses import dataclass, field

from irscope import lazy_re
from irscope.progress import Checkpoint

Completer = Callable[[str, Checkpoint], list[str]]  # from the text before the caret to longer ones
_LONGEST = 10_000
_WORD = lazy_re.compile(r"\W*\w*")


@dataclass(eq=False, repr=False)
class Prompt:
    label: str
    text: str
    accept: Callable[[str], None]
    change: Callable[[str], None] | None = None  # called as the user types
    cancel: Callable[[], None] | None = None
    is_search: bool = False
    complete: Completer | None = None
    behind: int = 0  # how far the caret is from the end
    offers: list[str] = field(default_factory=list)
    _recalled: int = 0  # how far back in the history
    _draft: str = ""

    @property
    def halves(self) -> tuple[str, str]:
        caret = len(self.text) - self.behind
        return self.text[:caret], self.text[caret:]

    def insert(self, text: str) -> None:
        left, right = self.halves
        self._set(left + text, right)

    def edit(self, key: str) -> None:
        left, right = self.halves
        back = len(left) - len(_WORD.findall(left[::-1])[0])
        on = len(_WORD.findall(right)[0])
        edits = {
            "backspace": (left[:-1], right),
            "delete ctrl+d": (left, right[1:]),
            "left ctrl+b": (left[:-1], left[-1:] + right),
            "right ctrl+f": (left + right[:1], right[1:]),
            "ctrl+left alt+left alt+b": (left[:back], left[back:] + right),
            "ctrl+right alt+right alt+f": (left + right[:on], right[on:]),
            "home ctrl+a": ("", self.text),
            "end ctrl+e": (self.text, ""),
            "ctrl+u": ("", right),
            "ctrl+k": (left, ""),
            "ctrl+w": (left[: left.rstrip().rfind(" ") + 1], right),
            "alt+backspace ctrl+backspace": (left[:back], right),
            "alt+d ctrl+delete": (left, right[on:]),
        }
        for keys, halves in edits.items():
            if key in keys.split():
                self._set(*halves)

    def recall(self, history: list[str], steps_back: int) -> None:
        self._draft = self._draft if self._recalled else self.text
        self._recalled = max(0, min(self._recalled + steps_back, len(history)))
        self._set(history[-self._recalled] if self._recalled else self._draft, "")

    def offer(self, offers: list[str], step: int = 1) -> None:
        """Take the next of them. A lone one is simply typed, so that a path can go on."""
        left, right = self.halves
        at = offers.index(left) + step if left in offers else min(0, step)
        self._set(offers[at % len(offers)], right)
        self.offers = offers if offers[1:] else []

    def _set(self, left: str, right: str) -> None:
        was, self.text, self.behind = self.text, left[:_LONGEST] + right, len(right)
        self.offers = []
        if self.change and self.text != was:
            self.change(self.text)
