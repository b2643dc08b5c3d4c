"""Shortens the names in a list so that each stays recognisable, and no two read the same."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cached_property
from os.path import commonprefix

from irscope import lazy_re
from irscope.render.text import crop, plain, visible, width

_WORD_START = lazy_re.compile(r"(?<=[-_. <:›])(?=[^-_. :›])|(?<=[a-z])(?=[A-Z])")


class Names:
    def __init__(self, names: Collection[str]) -> None:
        self._given = names
        self._fitted: dict[tuple[str, int], str] = {}

    @cached_property
    def _brief(self) -> dict[str, str]:
        paths = list(set(self._given))
        return dict(zip(paths, distinguishing(paths), strict=True))

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self._brief.values())

    def fit(self, name: str, size: int) -> str:
        """A path's parents go first, then a prefix that it shares with others, then its end."""
        if width(text := visible(name)) <= size:
            return text
        if width(text := visible(name := self._brief.get(name, name))) <= size:
            return text
        if (name, size) not in self._fitted:
            self._fitted[name, size] = self._shortened(name, size)
        return self._fitted[name, size]

    def _shortened(self, name: str, size: int) -> str:
        at = bisect_left(self._names, name)
        neighbours = [other for other in self._names[max(0, at - 1) : at + 2] if other != name]
        shared = max((len(commonprefix([name, other])) for other in neighbours), default=0)
        for start, end in _windows(name, shared, size):
            text, label = name[start:end], _label(name, start, end)
            rivals = (other for other in self._names if text in other and other != name)
            if width(label) <= size and not any(_reads_as(o, name, start, end) for o in rivals):
                return label
        number = f"…{at + 1}"
        return plain(crop([(visible(name), "")], 0, size - len(number))) + number


def _windows(name: str, shared: int, size: int) -> Iterator[tuple[int, int]]:
    starts = [0] + [found.start() for found in _WORD_START.finditer(name, 0, shared + 1)]
    whole = [(start, len(name)) for start in starts if len(name) - start < size]
    cut = [(start, start + size - 1 - bool(start)) for start in starts[: len(starts) - len(whole)]]
    # Dropping a whole word to save a letter or two would lose more than cutting those.
    yield from (window for window in whole if (len(name) - window[0]) * 3 >= size * 2)
    yield from (*reversed(cut), *whole)
    if size > 4:
        yield from ((start, start + size - 2) for start in range(max(1, shared - size + 3), shared))
        yield len(name) - size + 1, len(name)


def _label(name: str, start: int, end: int) -> str:
    return "…" * bool(start) + visible(name[start:end]) + "…" * (end < len(name))


def _reads_as(other: str, name: str, start: int, end: int) -> bool:
    """Whether that part of the name could be a part of the other, cut in the same way."""
    text = name[start:end]
    if not start:
        return other.startswith(text)
    return other[1:].endswith(text) if end >= len(name) else text in other[1:-1]


def distinguishing(paths: list[str], separator: str = " › ") -> list[str]:
    """The last part of each path, with as many of its parents as tell it from the others."""
    parts = [path.split(separator) for path in paths]
    depths = [1] * len(parts)
    while True:
        labels = [separator.join(own[-depth:]) for own, depth in zip(parts, depths, strict=True)]
        seen: dict[str, list[int]] = {}
        for at, label in enumerate(labels):
            seen.setdefault(label, []).append(at)
        clashing = [at for same in seen.values() if same[1:] for at in same]
        if not (deeper := [at for at in clashing if depths[at] < len(parts[at])]):
            return labels
        for at in deeper:
            depths[at] += 1
