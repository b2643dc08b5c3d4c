"""Splits the clean lines of a log into dumps and messages."""

import re
from collections.abc import Callable
from copy import copy
from typing import Protocol

from irscope import lazy_re, limits, pcre
from irscope.errors import IrscopeError
from irscope.ir.store import Store
from irscope.readers.bodies import Bodies
from irscope.readers.dump import NO_BODY, Banner, Body, Dump, Reading
from irscope.readers.lines import check_dump_count, check_dump_size
from irscope.readers.messages import Message, message
from irscope.readers.prefixes import prefix_of

_FENCE = lazy_re.compile(rb"^(?:```|~~~)\w*$", re.MULTILINE)
_LONGEST_BANNER = limits.MIB
_LARGE_DUMP_BYTES = 8 * limits.MIB
_AHEAD = 1 << 16
_MESSAGE_BYTES = 2 * limits.MIB
# Messages are read seldom and can be huge, so few of them stay in memory.
_MESSAGE_BUDGET = 8 * limits.MIB


class Banners(Protocol):
    """What a log reader needs to know about compilers."""

    HINT: pcre.Pattern  # every banner holds this, so only the lines that do are parsed
    TORN: re.Pattern[bytes]  # a line that threads wrote a part of a banner into
    TORN_NOTICE: str

    # The banner in a line, and where it starts and ends.
    @property
    def find_banner(self) -> Callable[[bytes], tuple[Banner, int, int] | None]: ...

    def may_be_interrupted(self, banner: Banner) -> bool:
        """Whether whole dumps may come between this banner and its body."""

    def shredding(self, banner: Banner, text_before: bytes) -> str:
        """What to say, if that text on its line shows that threads wrote all at once."""


class PrefixedError(IrscopeError):
    """The log's lines have a prefix, so it must be read again as streams."""


class LogParser:
    def __init__(
        self,
        name: str,
        bodies: Bodies,
        banners: Banners,
        message_budget: int = _MESSAGE_BUDGET,
        *,
        is_bare: bool = False,
    ) -> None:
        self._is_bare = is_bare  # any prefix has been taken off
        self._name = name
        self._bodies = bodies
        self._banners = banners
        self._message_store = Store(message_budget)
        self._dumps: list[Dump] = []
        self._messages: list[Message] = []
        self._said = b""  # the latest messages, held so that a trickle becomes one message
        self._banner: Banner | None = None
        self._interrupted: tuple[Banner, ...] = ()  # those that still wait for their bodies
        self._body: list[bytes] = []
        self._tried_size = 0
        self._torn = False
        self._shredded = ""  # why no dump in it can be trusted

    def feed(self, lines: bytes) -> None:
        position = searched = 0
        view, banners, find_banner = memoryview(lines), self._banners, self._banners.find_banner
        for hint in banners.HINT.finditer(lines):
            at = hint.start()
            if at < searched:
                continue
            start, searched = lines.rfind(b"\n", 0, at) + 1, lines.find(b"\n", at) + 1
            line = lines[start:searched]
            found = find_banner(line) if len(line) < _LONGEST_BANNER else None
            if found is None:
                self._torn = self._torn or bool(banners.TORN.match(line))
                continue
            banner, begins, ends = found
            if begins:
                self._note_text_before(banner, line[:begins], lines[searched : searched + _AHEAD])
            self._take(lines[position : start + begins] + b"\n" if begins else view[position:start])
            self._banner, position = banner, start + ends
        if self._banner is None:
            self._say(lines[position:])
        elif position < len(lines):
            self._body.append(lines[position:])
            size = sum(map(len, self._body))
            check_dump_size(size)
            # Looking only when the text has doubled keeps a huge dump linear.
            if size > 2 * self._tried_size and size > _LARGE_DUMP_BYTES:
                self.settle()

    def _note_text_before(self, banner: Banner, text: bytes, following: bytes) -> None:
        if not (self._is_bare or self._shredded) and prefix_of(text, following):
            raise PrefixedError
        if self._banner or self._dumps:  # or else there was nothing to tear
            self._shredded = self._shredded or self._banners.shredding(banner, text)

    @property
    def open_dump(self) -> int | None:
        """The number of the dump whose end has not been seen yet."""
        return len(self._dumps) if self._banner else None

    def settle(self) -> None:
        """End the open dump if its text shows that it is over."""
        if self._banner is None or self._interrupted:
            return
        self._body = [b"".join(self._body)]
        self._tried_size = len(self._body[0])
        extent = self._banner.language.extent(self._body[0])
        if extent and extent.settled and b"\n " in self._body[0]:
            self._take(b"")

    def copy(self) -> "LogParser":
        other = copy(self)
        other._dumps, other._messages = list(self._dumps), list(self._messages)
        other._body = list(self._body)
        return other

    def ending_with(self, lines: bytes) -> "LogParser":
        """A copy for which the log ends here. This one can still go on."""
        ended = self.copy()
        ended.feed(lines)
        ended._take(b"")
        for banner in reversed(ended._interrupted):
            ended._add(banner, b"")
        return ended

    def reading(self, *, finished: bool) -> Reading:
        last = self._message(self._said)
        trailing = (*self._messages, last) if last else tuple(self._messages)
        cause = self._shredded or self._banners.TORN_NOTICE * self._torn
        notices = (f"{self._name}: {cause}",) if cause else ()
        dumps, library = tuple(self._dumps), self._bodies.library
        return Reading(dumps, library, trailing, notices, finished, shredded=self._shredded)

    def _take(self, rest: bytes | memoryview) -> None:
        """Close the open dump, or the open messages, with the last of their text."""
        banner, self._banner = self._banner, None
        text = b"".join([*self._body, rest]) if self._body else rest
        self._body, self._tried_size = [], 0
        if banner and not text and self._banners.may_be_interrupted(banner):
            self._interrupted += (banner,)
            return
        if banner and banner.name:
            text = self._add(banner, text)
        while text and self._interrupted:
            banner, data = self._interrupted[-1], bytes(text)
            if not banner.language.extent(data):
                break
            self._interrupted = self._interrupted[:-1]
            text = self._add(banner, data)
        if text:
            self._say(bytes(text))

    def _add(self, banner: Banner, text: bytes | memoryview) -> bytes | memoryview:
        """Gives back the text that is not the dump's. One that cannot be outlined stays whole."""
        if self._said:
            self._flush()
        origin = f"{self._name}, dump {len(self._dumps) + 1}"
        body, top_level, end = NO_BODY, None, 0
        try:
            if banner.has_body:
                digest, outline = self._bodies.known(text)
                if outline is None and b"\n " not in (text := bytes(text)):
                    digest, outline = self._bodies.known(text := banner.language.indented(text))
                outline = outline or self._bodies.parse(bytes(text), banner.language, digest)
                if outline is None:
                    raise IrscopeError("it is cut off before the end of its IR")
                if self._torn and self._banners.TORN.search(text):
                    raise IrscopeError(self._banners.TORN_NOTICE)
                body, (end, top_level, _) = Body(outline.node), outline.extent
        except IrscopeError as error:
            body = Body(problem=f"{origin}: {error}")
        self._dumps.append(Dump(banner, origin, body, top_level, tuple(self._messages)))
        self._messages = []
        check_dump_count(len(self._dumps))
        return text[end:]

    def _say(self, text: bytes) -> None:
        self._said += text
        if len(self._said) >= _MESSAGE_BYTES:
            self._flush()

    def _flush(self) -> None:
        if said := self._message(self._said):
            self._messages.append(said)
        self._said = b""

    def _message(self, text: bytes) -> Message | None:
        unfenced = _FENCE.sub(b"", text) if b"```" in text or b"~~~" in text else text
        return message(unfenced, self._message_store)
