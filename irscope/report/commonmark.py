"""Markdown in which foreign text is only ever code, the one place that GitHub leaves alone.

A backslash is not enough: mentions, issue numbers and emoji are linked after it has been removed.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import count, groupby

from irscope.render.text import Line, Part, plain

_INERT = re.compile(r"\(?(?:[A-Za-z]+(?:'[st])?|[+−]?\d[\d,]{0,9}|)[,.;:)]*")
_OPENS_A_LINE = re.compile(r"^[ \t]*(`+)", re.MULTILINE)


def size(text: str) -> int:
    """At least what GitHub counts. A browser sends each line break as two characters."""
    return len(text.encode()) + text.count("\n")


def span(text: str) -> str:
    """The text must already be `visible`."""
    taken = set(map(len, re.findall("`+", text)))
    ticks = "`" * next(length for length in count(1) if length not in taken)
    padding = " " * bool(text.strip(" ") and (text[0] in "` " or text[-1] in "` "))
    return f"{ticks}{padding}{text}{padding}{ticks}" if text else ""


def fenced(lines: Iterable[str], language: str = "text") -> str:
    text = "\n".join(lines)
    fence = "`" * max([2, *map(len, _OPENS_A_LINE.findall(text))]) + "`"
    return f"{fence}{language}\n{text}\n{fence}"


def prose(line: Line) -> str:
    """Parts with a role are code, and so is any other word that Markdown could act on."""
    parts = [part for text, role in line for part in ([(text, role)] if role else _guarded(text))]
    for at in range(1, len(parts) - 1):
        if parts[at] == (" ", "") and parts[at - 1][1] and parts[at + 1][1]:
            parts[at] = (" ", "code")
    runs = groupby((part for part in parts if part[0]), key=lambda part: bool(part[1]))
    return "".join(span(plain(list(run))) if is_code else plain(list(run)) for is_code, run in runs)


def _guarded(text: str) -> Iterator[Part]:
    for word in filter(None, re.split("( )", text)):
        if word == " " or _INERT.fullmatch(word):
            yield word, ""
            continue
        bare = word.rstrip(",.;")
        yield bare, "code"
        if bare != word:
            yield word[len(bare) :], ""
