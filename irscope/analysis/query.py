"""What the user typed, as a pattern that counts lines."""

import re
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from irscope import lazy_re, pcre
from irscope.errors import IrscopeError
from irscope.ir.store import decode, encode
from irscope.progress import Checkpoint

_ALIAS_OR_NAME = lazy_re.compile(
    r"((?<![\w(])[#!][A-Za-z_][\w$-]*(?![\w.<])|(?<=\()#[A-Za-z_][\w$-]*(?![\w.<])|%[\w$-]+(?:#\d+)?)"
)
_ANY_NAME = r"%[\w$.-]+(?:#\d+)?"
# An escape or a class, whose `^` is something else, or an anchor with no indentation after it.
_LINE_START = lazy_re.compile(r"\\.|\[\^?\]?(?:\\.|[^]])*\]|\(\?<[=!]\^|(\^)(?! |\\s)")
_CALL = lazy_re.compile(r"[\w @.=-]*\w\(")  # as in `tanh(`
_REGEX_SYNTAX = lazy_re.compile(r"[][\\.^$*+?{}()|]")
# PCRE2 limits the backtracking at each position, so a short stretch of text bounds one call.
_STEP_BYTES = 512


class Mode(StrEnum):
    AUTO = "auto"  # literal if the text occurs anywhere, and a regex otherwise
    LITERAL = "literal"
    REGEX = "regex"


class Query(NamedTuple):
    text: str
    mode: Mode = Mode.AUTO
    any_names: bool = False

    @property
    def could_be_regex(self) -> bool:
        return bool(_REGEX_SYNTAX.search(self.text)) and not _CALL.fullmatch(self.text)


class Matcher:
    """Case counts only if the query has a capital. An alias stands for its value."""

    def __init__(self, query: Query, aliases: dict[str, str], *, regex: bool) -> None:
        self.is_regex = regex
        # A pasted line brings its indentation, which pieces do not keep.
        text = (
            query.text.lstrip(" ")
            if query.text.startswith("  ") and query.text.strip()
            else query.text
        )
        parts = _ALIAS_OR_NAME.split(text)
        for at, part in enumerate(parts):
            if at % 2 and part in aliases:
                parts[at] = f"(?-i:{re.escape(aliases[part])})"
            elif at % 2 and query.any_names and part.startswith("%"):
                parts[at] = _ANY_NAME
            else:
                parts[at] = _LINE_START.sub(_past_indentation, part) if regex else re.escape(part)
        self.source = encode("".join(parts))
        # The text itself, if the pattern only matches it, a character at a time. Such a pattern
        # cannot run away, and cannot match more when more is typed.
        is_plain = not regex or not _REGEX_SYNTAX.search(text.replace(".", ""))
        is_as_typed = self.source == encode(text if regex else re.escape(text))
        self.plain = text if is_plain and is_as_typed else None
        letters = re.sub(r"\\.", "", text) if regex else text
        flags = pcre.MULTILINE | (pcre.IGNORECASE if letters == letters.lower() else 0)
        try:
            self._pattern = pcre.compile(self.source, flags)
            # \E ends a quotation that the query left open.
            self._to_line_end = pcre.compile(b"(?:" + self.source + rb"\E).*+", flags)
        except pcre.LibraryError as error:
            cause = str(error).rpartition("; ")[2]
            raise IrscopeError(f"not a valid regex: {cause}") from None

    def count(self, text: bytes) -> int:
        """The number of lines that match."""
        try:
            if not self.is_regex:
                return (
                    int(self._to_line_end.subn(b"", text)[1]) if self._pattern.search(text) else 0
                )
            marked, found = self._to_line_end.subn(b"\0", text)
            if not found or not text:
                return 0
            if marked.count(b"\n") == text.count(b"\n"):
                return int(found - marked.count(b"\0\0"))  # an empty match follows a full one
        except pcre.LibraryError as error:
            raise _runaway(error) from None
        return len(self.lines(text))  # a match ran over a line break

    def count_stepwise(self, checkpoint: Checkpoint, text: bytes) -> int:
        """The same count, a few lines at a time, so that the checkpoint can stop it."""
        found = position = 0
        try:
            while text and position <= len(text):
                checkpoint("")
                end = _line_end(text, position + _STEP_BYTES)
                # The pattern sees past the step, so that it does not take that for the text's end.
                match = self._pattern.search(text, position, _line_end(text, end + 1) + 1)
                if match and match.start() <= end:
                    end = _line_end(text, match.start())
                    found += self._is_within_line(match, text, end)
                position = end + 1
        except pcre.LibraryError as error:
            raise _runaway(error) from None
        return found

    def _is_within_line(self, match: pcre.Match, text: bytes, end: int) -> bool:
        """A match that runs over a line break counts only if the line also matches alone."""
        if match.end() <= end:
            return True
        return bool(self._pattern.search(text[text.rfind(b"\n", 0, match.start()) + 1 : end]))

    def lines(self, text: bytes) -> list[int]:
        """Which lines match, from 0."""
        found, position, line = [], 0, 0
        try:
            while position <= len(text) and (match := self._pattern.search(text, position)):
                end = _line_end(text, match.start())
                line += text.count(b"\n", position, end)
                if self._is_within_line(match, text, end):
                    found.append(line)
                position, line = end + 1, line + 1
        except pcre.LibraryError as error:
            raise _runaway(error) from None
        return found

    def spans(self, line: str, most: int | None = None) -> list[tuple[int, int]]:
        """Where the matches are in one line, in characters."""
        data = encode(line)
        try:
            spans = [match.span() for match in islice(self._pattern.finditer(data), most)]
        except pcre.LibraryError:
            return []
        if len(data) != len(line):
            spans = [(len(decode(data[:start])), len(decode(data[:end]))) for start, end in spans]
        return [(start, end) for start, end in spans if end > start]


def _line_end(text: bytes, position: int) -> int:
    end = text.find(b"\n", position)
    return len(text) if end < 0 else end


def _past_indentation(found: re.Match[str]) -> str:
    return r"(?:^ *+)" if found[1] else found[0]


def _runaway(error: Exception) -> IrscopeError:
    return IrscopeError(f"this regex backtracks too much, so it was stopped ({error})")
