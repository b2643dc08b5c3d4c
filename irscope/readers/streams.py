"""Reads a log whose lines have prefixes, with one parser for each rank or container."""

import re
from copy import copy

from irscope import limits
from irscope.errors import IrscopeError
from irscope.readers.bodies import Bodies
from irscope.readers.dump import Reading, together
from irscope.readers.log_parser import Banners, LogParser
from irscope.readers.prefixes import Prefix, prefix_of

_BOM = b"\xef\xbb\xbf"
_BARE = Prefix(b"", "")  # the lines of no stream
# Enough lines to follow a banner and show its prefix.
_HELD_BYTES = 1 << 16
_MESSAGE_BUDGET = limits.MIB


class Streams:
    """It has the methods of `LogParser` that a reader needs."""

    def __init__(self, name: str, bodies: Bodies, banners: Banners) -> None:
        self._name, self._bodies, self._banners = name, bodies, banners
        self._parsers: dict[Prefix, LogParser] = {}
        self._known: list[tuple[Prefix, re.Pattern[bytes]]] = []  # the longest first
        self._runs = re.compile(rb"(.*\n)")
        self._held = b""
        self._stray = b"", 0  # a line, and where in it its banner begins
        self._add(_BARE)

    def feed(self, lines: bytes, *, last: bool = False) -> None:
        lines, self._held = self._held + lines.replace(_BOM, b""), b""
        lines = lines[: self._discover(lines, last=last)]
        shares: dict[Prefix, list[bytes]] = {}
        for run in self._runs.finditer(lines):
            prefix, start = self._known[(run.lastindex or 1) - 1]
            text = start.sub(b"", run[0]) if prefix.pattern else run[0]
            # An exception's first line has other words before its banner than the rest have.
            stray, begins = self._stray
            shares.setdefault(prefix, []).append(stray[begins:] if prefix.pattern else stray)
            found = None if prefix.pattern else self._banners.find_banner(text)
            self._stray = (text, found[1]) if found and found[1] else (b"", 0)
            shares[prefix].append(b"" if self._stray[1] else text)
        for prefix, texts in shares.items():
            self._parsers[prefix].feed(b"".join(texts))

    def _discover(self, lines: bytes, *, last: bool) -> int:
        """How much can be shared out. A new prefix waits for the lines that follow it."""
        for hint in self._banners.HINT.finditer(lines):
            start, end = (
                lines.rfind(b"\n", 0, hint.start()) + 1,
                lines.find(b"\n", hint.start()) + 1,
            )
            found = self._banners.find_banner(line := lines[start:end])
            if not (found and found[1]):
                continue
            text = line[: found[1]]
            if any(known.fullmatch(text) for _, known in self._known[:-1]):
                continue
            if prefix := prefix_of(text, lines[end : end + _HELD_BYTES]):
                self._add(prefix)
            elif not last and len(lines) - end < _HELD_BYTES:
                self._held = lines[start:]
                return start
        return len(lines)

    def _add(self, prefix: Prefix) -> None:
        if prefix in self._parsers:
            return
        if len(self._parsers) > limits.STREAMS:
            raise IrscopeError(f"its lines have more prefixes than the limit of {limits.STREAMS}")
        parser = LogParser(self._name, self._bodies, self._banners, _MESSAGE_BUDGET, is_bare=True)
        self._parsers = {**self._parsers, prefix: parser}
        known = [*self._known, (prefix, re.compile(b"(?m)^" + prefix.pattern))]
        self._known = sorted(known, key=lambda pair: -len(pair[0].pattern))
        lines = (rb"(" + own.pattern + rb".*\n)" for own, _ in self._known)
        self._runs = re.compile(b"(?m)" + b"|".join(lines))

    def settle(self) -> None:
        for parser in self._parsers.values():
            parser.settle()

    def ending_with(self, lines: bytes) -> "Streams":
        ended = copy(self)
        ended._parsers = {prefix: parser.copy() for prefix, parser in self._parsers.items()}
        ended.feed(lines, last=True)
        ended._parsers = {key: parser.ending_with(b"") for key, parser in ended._parsers.items()}
        return ended

    def reading(self, *, finished: bool) -> Reading:
        parts = [
            parser.reading(finished=finished)._replace(name=prefix.name)
            for prefix, parser in self._parsers.items()
        ]
        dumped = [part for part in parts if part.dumps]
        return together(dumped) if dumped[1:] else (dumped or parts)[0]._replace(name="")
