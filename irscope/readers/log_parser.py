"""Splits the clean lines of a log into dumps and messages."""

import re
from copy import copy

import pcre2

from irscope import limits
from irscope.errors import IrscopeError
from irscope.ir.store import Store
from irscope.readers.banner import Banner, Printed
from irscope.readers.banners import BANNER_HINT, parse_banner
from irscope.readers.bodies import Bodies
from irscope.readers.dump import Dump, Reading
from irscope.readers.lines import check_dump_count, check_dump_size
from irscope.readers.messages import Message, message

_HINT = pcre2.compile(BANNER_HINT)
# What a banner can follow on its line: a closing brace, or under 2>&1 any buffered stdout.
_BEFORE_BANNER = re.compile(
    rb"\}(?: loc\(.*?\))?(?=// -----// )|.+?(?=// -----// IR Dump (?:Before|After) .* //----- //\n)"
)
_TORN = re.compile(rb'^[^"\n]*// -----// IR Dump', re.MULTILINE)
_FENCE = re.compile(rb"^(?:```|~~~)\w*$", re.MULTILINE)
_LONGEST_BANNER = limits.MIB
_LARGE_DUMP_BYTES = 8 * limits.MIB
_MESSAGE_BYTES = 2 * limits.MIB
# Messages are read seldom and can be huge, so few of them stay in memory.
_MESSAGE_BUDGET = 8 * limits.MIB
_TORN_NOTICE = (
    "threads wrote over each other's dumps, which cannot be repaired; "
    "rerun with --mlir-disable-threading"
)


def _banner_in(line: bytes) -> Banner | None:
    return parse_banner(line) if len(line) < _LONGEST_BANNER else None


class LogParser:
    def __init__(self, name: str, bodies: Bodies, message_budget: int = _MESSAGE_BUDGET) -> None:
        self._name = name
        self._bodies = bodies
        self._message_store = Store(message_budget)
        self._dumps: list[Dump] = []
        self._messages: list[Message] = []
        self._said = b""  # the latest messages, held so that a trickle becomes one message
        self._banner: Banner | None = None
        self._body: list[bytes] = []
        self._tried_size = 0
        self._torn = False

    def feed(self, lines: bytes) -> None:
        position = searched = 0
        view = memoryview(lines)
        for hint in _HINT.finditer(lines):
            at = hint.start()
            if at < searched:
                continue
            start, searched = lines.rfind(b"\n", 0, at) + 1, lines.find(b"\n", at) + 1
            line, brace = lines[start:searched], None
            banner = _banner_in(line)
            if banner is None and (brace := _BEFORE_BANNER.match(lines, start)):
                banner = _banner_in(line := lines[brace.end() : searched])
            if banner is None:
                self._torn = self._torn or bool(_TORN.match(line))
                continue
            self._take(lines[position : brace.end()] + b"\n" if brace else view[position:start])
            self._banner, position = banner, searched
        if self._banner is None:
            self._say(lines[position:])
        elif position < len(lines):
            self._body.append(lines[position:])
            size = sum(map(len, self._body))
            check_dump_size(size)
            # Looking only when the text has doubled keeps a huge dump linear.
            if size > 2 * self._tried_size and size > _LARGE_DUMP_BYTES:
                self.settle()

    @property
    def open_dump(self) -> int | None:
        """The number of the dump whose end has not been seen yet."""
        return len(self._dumps) if self._banner else None

    def settle(self) -> None:
        """End the open dump if its text shows that it is over."""
        if self._banner is None:
            return
        self._body = [b"".join(self._body)]
        self._tried_size = len(self._body[0])
        extent = self._banner.language.extent(self._body[0])
        if extent and extent.settled:
            self._take(b"")

    def ending_with(self, lines: bytes) -> "LogParser":
        """A copy for which the log ends here. This one can still go on."""
        ended = copy(self)
        ended._dumps, ended._messages = list(self._dumps), list(self._messages)
        ended._body = list(self._body)
        ended.feed(lines)
        ended._take(b"")
        return ended

    def reading(self, *, finished: bool) -> Reading:
        last = self._message(self._said)
        trailing = (*self._messages, last) if last else tuple(self._messages)
        notices = (f"{self._name}: {_TORN_NOTICE}",) if self._torn else ()
        return Reading(tuple(self._dumps), self._bodies.library, trailing, notices, finished)

    def _take(self, rest: bytes | memoryview) -> None:
        """Close the open dump, or the open messages, with the last of their text."""
        banner, self._banner = self._banner, None
        if banner is None:
            self._say(bytes(rest))
            return
        text = b"".join([*self._body, rest]) if self._body else rest
        self._body, self._tried_size = [], 0
        if banner.printed is Printed.NO_PASS:
            self._say(bytes(text))
            return
        self._flush()
        origin = f"{self._name}, dump {len(self._dumps) + 1}"
        dump = Dump(banner, origin, None, messages=tuple(self._messages))
        self._messages = []
        self._dumps.append(dump)
        check_dump_count(len(self._dumps))
        if banner.printed is not Printed.IR:
            self._say(bytes(text))
            return
        digest, body = self._bodies.known(text)
        try:
            body = body or self._bodies.parse(bytes(text), banner.language, digest)
        except IrscopeError as error:
            dump.problem = f"{origin}: {error}"
            return
        if body is None:
            dump.problem = f"{origin}: it is cut off before the end of its IR"
            self._say(bytes(text))
        elif self._torn and _TORN.search(text):
            dump.problem = f"{origin}: {_TORN_NOTICE}"
        else:
            dump.content = body.node
            dump.top_level = body.extent.top_level or banner.whole_program
            if body.extent.end < len(text):
                self._say(bytes(text[body.extent.end :]))

    def _say(self, text: bytes) -> None:
        self._said += text
        if len(self._said) >= _MESSAGE_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._said and (said := self._message(self._said)):
            self._messages.append(said)
        self._said = b""

    def _message(self, text: bytes) -> Message | None:
        unfenced = _FENCE.sub(b"", text) if b"```" in text or b"~~~" in text else text
        return message(unfenced, self._message_store)
