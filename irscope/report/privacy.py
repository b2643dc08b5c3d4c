"""What a report keeps to itself: the home directory, and the values of environment variables."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import lru_cache

from irscope.compiler.identity import prefix_of
from irscope.ir.store import encode
from irscope.render.text import Line, plain

_VALUE = r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|\$\([^)]*\)|\\.|[^\s;&|])+"""
# In a shell line, a pass option looks like a variable, but never stands where a command begins.
_LEADING = re.compile(rf"(?:^|[;&|\n]|\b(?:env|export)\s)\s*(?:\w+=(?>{_VALUE})\s*)+")
_ASSIGNMENT = re.compile(rf"(\w+)={_VALUE}")
_CAPITALS = re.compile(rf"(?<![^\s;&|(])(?<!-D )([A-Z_][A-Z\d_]*)={_VALUE}")
_VARIABLE = re.compile(r"(?:--env=)?[A-Z_][A-Z\d_]*=")
_MASKED = r"\1=…"


@lru_cache(maxsize=1)
def _pattern(home: str) -> re.Pattern[str]:
    paths = {home.rstrip("/"), os.path.realpath(home).rstrip("/")} if home[:1] == "/" else set()
    # A home as short as /root could also be the end of some other path.
    forms = [
        r"(?:(?<![\w.])|(?<=-\w))" * (path.count("/") == 1) + re.escape(path)
        for path in sorted(filter(None, paths), key=len, reverse=True)
    ]
    return re.compile(rf"(?:{'|'.join(forms) or '(?!)'})(?![\w-]|\.\w)")


def _home() -> re.Pattern[str]:
    return _pattern(os.path.expanduser("~"))


def without_home(text: str) -> str:
    return _home().sub("~", text) if "/" in text else text


def line_without_home(line: Line) -> Line:
    """The path may lie across parts, as when a search matches some of it."""
    text = plain(line)
    spans = [found.span() for found in _home().finditer(text)] if "/" in text else []
    if not spans:
        return line
    characters, parts, at = list(text), [], 0
    for start, end in spans:
        characters[start:end] = ["~", *[""] * (end - start - 1)]
    for part, roles in line:
        parts.append(("".join(characters[at : at + len(part)]), roles))
        at += len(part)
    return parts


def masked(words: Sequence[str]) -> list[str]:
    """A command with the names of the variables that it sets, but not their values."""
    prefix, shown = len(prefix_of(tuple(words))), []
    for at, word in enumerate(words):
        flag = words[at - 1] if at else ""
        if re.fullmatch(r"-[a-z]*c", flag) and " " in word:
            word = _LEADING.sub(lambda found: _ASSIGNMENT.sub(_MASKED, found[0]), word)
            word = _CAPITALS.sub(_MASKED, word)
        elif (at < prefix or flag != "-D") and (
            name := re.match(r".*?\w=" if at < prefix else _VARIABLE, word)
        ):
            word = f"{name[0]}…"
        shown.append(word)
    return shown


def shell_line(words: Sequence[str]) -> str:
    """A shell reads it back as the same words, in the reader's own home directory."""
    return " ".join(
        '"$HOME"'.join(_quoted(part) for part in _home().split(word)) or "''" for word in words
    )


def _quoted(text: str) -> str:
    if not text or re.fullmatch(r"\w+=…", text):
        return text
    if text.isprintable():
        return shlex.quote(text)
    data = encode(text) if not re.search("[\ud800-\udc7f\udd00-\udfff]", text) else b"?"
    escaped = (chr(b) if 32 <= b < 127 and chr(b) not in "'\\" else f"\\x{b:02x}" for b in data)
    return f"$'{''.join(escaped)}'"
