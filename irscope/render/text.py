"""Styled text. It is never parsed as markup, and nothing in it can act on a terminal."""

import re
from collections.abc import Iterable
from itertools import pairwise

from irscope import lazy_re

# Text and its theme roles, separated by spaces. Later roles are drawn over earlier ones.
Part = tuple[str, str]
Line = list[Part]
Mark = tuple[int, int, str]

_UNSAFE = lazy_re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)

# Anything but ASCII and our own signs, which all take one column.
_MAY_BE_WIDE = lazy_re.compile("[^ -~·…›−─━│┬▌▐▸▾●○◆≠⋯⟨⟩‹▁-▇▼✗↪╰╭├┴┼↑↓↕↺»→✎]")


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:  # a byte that was not UTF-8
        return f"\\x{code - 0xDC00:02x}"
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def visible_lines(text: str) -> str:
    """Control characters, bidi overrides and invalid bytes as escapes. Line breaks stay."""
    return _UNSAFE.sub(_escape, text)


def visible(text: str) -> str:
    """The same for text that must stay on one line."""
    if text.isprintable():
        return text
    return visible_lines(text).replace("\t", "    ").replace("\n", "\\n")


def is_narrow(text: str) -> bool:
    """Whether each character surely takes one column."""
    return text.isascii() or not _MAY_BE_WIDE.search(text)


def width(text: str) -> int:
    if text.isascii() or is_narrow(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def plain(line: Line) -> str:
    return "".join([text for text, _ in line])


def line_width(line: Line) -> int:
    return width(plain(line))


def marked(text: str, marks: Iterable[Mark], base: str = "") -> Line:
    """Split text wherever a mark begins or ends."""
    marks = [mark for mark in marks if mark[1] > mark[0]]
    edges = sorted({0, len(text), *(min(edge, len(text)) for mark in marks for edge in mark[:2])})
    slot = {edge: at for at, edge in enumerate(edges)}
    roles = [base] * (len(edges) - 1)
    for start, end, role in marks:
        for at in range(slot.get(start, len(roles)), slot.get(end, len(roles))):
            roles[at] += " " + role
    return [(visible(text[a:b]), role) for (a, b), role in zip(pairwise(edges), roles, strict=True)]


def _cut(text: str, start: int, end: int) -> str:
    if width(text) == len(text):
        return text[start:end]
    kept, at = [], 0
    for character in text:
        size = width(character)
        if start <= at and at + size <= end:
            kept.append(character)
        elif at < end and at + size > start:  # half of a wide character
            kept.append(" ")
        at += size
    return "".join(kept)


def crop(line: Line, start: int, size: int, fill: str | None = None) -> Line:
    """Columns from `start`, padded to `size` in the role `fill` if there is one."""
    result, at, end = [], 0, start + max(0, size)
    text = plain(line)
    if not start and (at := width(text)) <= end:
        return [*line, (" " * (end - at), fill)] if fill is not None and at < end else list(line)
    measure, at = len if is_narrow(text) else width, 0
    for text, role in line:
        if at >= end:
            break
        after = at + measure(text)
        if after > start:
            whole = at >= start and after <= end
            result.append((text if whole else _cut(text, max(0, start - at), end - at), role))
        at = after
    if fill is not None and at < end:
        result.append((" " * (end - max(at, start)), fill))
    return result


def fit(line: Line, size: int, fill: str | None = "") -> Line:
    """Exactly `size` columns, ending in an ellipsis if something was cut."""
    if line_width(line) <= size or size < 1:
        return crop(line, 0, size, fill)
    cut = crop(line, 0, size - 1)
    return [*cut, ("…", cut[-1][1] if cut else "")]


def shorten(text: str, size: int) -> str:
    """Cut out the middle, because pass names differ most at their ends."""
    if width(text) <= size:
        return text
    head = max(0, size - 1) // 3
    return _cut(text, 0, head) + "…" + _cut(text, width(text) - (size - 1 - head), width(text))


def under(line: Line, role: str) -> Line:
    return [(text, f"{role} {own}") for text, own in line]


def over(line: Line, role: str) -> Line:
    return [(text, f"{own} {role}") for text, own in line]


def signed(number: int) -> str:
    return f"{number:+,}".replace("-", "−")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith(("s", "ch")) else "s")


def wrapped(text: str, size: int, role: str = "") -> list[Line]:
    import textwrap

    return [[(row, role)] for row in textwrap.wrap(visible(text), max(1, size))]
