"""One line of IR, highlighted, with what changed in it emphasised."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from irscope import lazy_re
from irscope.ir.language import Language
from irscope.ir.lexer import tokens
from irscope.ir.library import AliasNames
from irscope.ir.sequences import common_runs
from irscope.ir.store import decode, encode
from irscope.ir.wiring import name_spans
from irscope.render.text import Line, Mark, marked, visible

_WORD = lazy_re.compile(r"[%^][\w$.#-]+|\d+(?=x)|(?<=\d)x|\w+|\S")
VALUE_NAME = lazy_re.compile(r"(%[\w$.#-]+)")
_MOST_WORDS = 6000
LONGEST_HIGHLIGHTED = 20_000  # by commands, which print whole lines
# A shorter value says more than its alias would.
_SHORTEST_ALIASED = 56
_VALUE_START = lazy_re.compile(r"[#!][\w.]+<|affine_\w+<|distinct\[|dense<")


def highlighted(text: str, language: Language, marks: Iterable[Mark] = (), base: str = "") -> Line:
    if marks or '"' in text or language.comment in text:
        return marked(text, [*tokens(text, language), *marks], base)
    # What lies between value names repeats from line to line, so it is lexed once.
    line: Line = []
    for at, between in enumerate(VALUE_NAME.split(text)):
        if at % 2:
            line.append((visible(between), f"{base} value"))
        else:
            line += _lexed(between, language, base)
    return line


@lru_cache(maxsize=8192)
def _lexed(text: str, language: Language, base: str) -> Line:
    return marked(text, tokens(text, language), base)


def name_marks(text: str, language: Language, chosen: Iterable[int], role: str) -> Iterator[Mark]:
    """Marks on some of a line's value names, by their positions among its names."""
    spans = names_in(text, language)
    return ((*spans[at], role) for at in chosen if at < len(spans))


def names_in(text: str, language: Language) -> list[tuple[int, int]]:
    data = encode(text)
    spans = name_spans(data, language)
    if len(data) == len(text):
        return spans
    return [(len(decode(data[:start])), len(decode(data[:end]))) for start, end in spans]


def changed_words(text: str, other: str, role: str, *, names_count: bool = False) -> Iterator[Mark]:
    """Marks on the words of `text` that `other` lacks, and an anchor where it has more."""
    words, others = (list(_WORD.finditer(line))[:_MOST_WORDS] for line in (text, other))
    first, second = (
        [word[0] if names_count or word[0][0] not in "%^" else "%" for word in found]
        for found in (words, others)
    )
    position = other_position = 0
    for start, other_start, size in [*common_runs(first, second), (len(first), len(second), 0)]:
        if start > position:
            yield words[position].start(), words[start - 1].end(), role
        elif other_start > other_position and words:
            yield *words[max(0, start - 1)].span(), "anchor"
        position, other_position = start + size, other_start + size


def first_difference(text: str, other: str) -> tuple[int, int]:
    """Where each has its first word, value names apart, that differs from the other's."""
    from rapidfuzz.distance import Prefix

    ours, theirs = (VALUE_NAME.split(line) for line in (text, other))
    pairs = enumerate(zip(ours[::2], theirs[::2], strict=False))
    at = 2 * next((at for at, (a, b) in pairs if a != b), min(len(ours), len(theirs)) // 2)
    shared = Prefix.similarity(ours[at], theirs[at])
    return sum(map(len, ours[:at])) + shared, sum(map(len, theirs[:at])) + shared


class Shortener:
    """Shows long attribute values by their alias, the same one all along the timeline."""

    def __init__(self, aliases: AliasNames) -> None:
        self._aliases = aliases
        self._lengths: dict[str, set[int]] = {}
        self._indexed = 0

    def places(self, text: str) -> list[tuple[int, int, str]]:
        if len(text) < _SHORTEST_ALIASED:
            return []
        names = self._aliases.names
        if len(names) > self._indexed:
            for value in list(names)[self._indexed :]:
                self._lengths.setdefault(value[:_SHORTEST_ALIASED], set()).add(len(value))
                self._indexed += 1
        found, position = [], 0
        for match in _VALUE_START.finditer(text):
            start = match.start()
            for size in self._lengths.get(text[start : start + _SHORTEST_ALIASED], ()):
                if (
                    start >= position
                    and size >= _SHORTEST_ALIASED
                    and (name := names.get(text[start : start + size]))
                ):
                    found.append((start, position := start + size, name))
        return found

    def shorten(self, text: str, marks: list[Mark], keep: list[Mark]) -> tuple[str, list[Mark]]:
        """The text and its marks, with aliases in, except where they would hide a mark to keep."""
        for start, end, name in reversed(self.places(text)):
            if any(a < end and b > start and not (a <= start and b >= end) for a, b, _ in keep):
                continue
            text, shift = text[:start] + name + text[end:], len(name) - (end - start)
            marks = [
                (start, end + shift, "alias"),
                *(
                    (
                        min(a, start) if a < end else a + shift,
                        b if b <= start else max(b, end) + shift,
                        role,
                    )
                    for a, b, role in marks
                ),
            ]
        return text, marks
