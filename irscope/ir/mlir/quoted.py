"""The op that a diagnostic quotes, and the lines of a dump that may be it.

A diagnostic prints the generic form, with values numbered afresh, and a dump seldom does.
"""

import re
from functools import cached_property
from itertools import compress, count

from irscope import pcre
from irscope.ir.mlir.locations import without_locations

_QUOTE = re.compile(rb'see current operation: \s*((?:%[^=\n]*= )?"([^"\n]+)"\(.*)', re.DOTALL)
_NAMED = re.compile(rb"error: '(\w+\.[\w.$]+)' op\b|failed to legalize operation '([\w.$]+)'")
_RESULTS = re.compile(rb" *(%[^=\n]*)= ")
_VALUE = re.compile(rb"%[\w$.-]+(?:#\d+)?")
_NAME = re.compile(rb"[%^][\w$.-]+")
_ANY_VALUE = pcre.compile(rb"%[\w$.-]++")
_NUMBERED = re.compile(rb"(%arg|%)(\d+)\b")
# The start of a type is enough to tell most apart, and is spelled alike in both forms.
_TYPE = re.compile(
    rb"(?<![\w.$@#!])(?:(?:tensor|memref|vector|complex)<[\w?*\[\]]*|(?:[su]?i|b?f)\d+\w*|index\b)"
)
_SYMBOL = re.compile(rb'(?:@"?|sym_name = ")([\w$.-]+)')
_WORD = re.compile(rb"[\w$.-]+")
_ANY_OP = rb'[\w"]'


class QuotedOp:
    def __init__(self, error: bytes, notes: list[bytes]) -> None:
        quote = next(filter(None, map(_QUOTE.search, notes)), None)
        named = _NAMED.search(error.partition(b"\n")[0])
        self.name = quote[2] if quote else (named[1] or named[2]) if named else b""
        lines = without_locations(quote[1])[0].split(b"\n") if quote else []
        has_regions = bool(lines) and lines[0].endswith(b"({")
        self._lines = lines[: last_line(lines, 0) + 1 if has_regions else 1]
        # Its regions would only dilute the evidence, but their arguments show in custom forms.
        outside = _NAME.sub(b"", b"\n".join([*self._lines[:2], *self._lines[-1:]]))
        self._types, self._words = set(_TYPE.findall(outside)), set(_WORD.findall(outside))

    @cached_property
    def _start(self) -> pcre.Pattern:
        """An op goes without its dialect inside some others."""
        full, short = re.escape(self.name), re.escape(self.name.partition(b".")[2] or self.name)
        name = rb'(?:"%s"\(|(?:%s|%s)(?![\w.$]))' % (full, full, short) if full else _ANY_OP
        return pcre.compile(rb"(?m)^ *+(?:%[^=\n]*+= )?" + name)

    def candidates(self, text: bytes) -> list[int]:
        """The lines that may begin it. Most differ only in names, so each shape is read once."""
        if not self._start.search(text):
            return []
        shapes = _ANY_VALUE.sub(b"%", text).split(b"\n")
        fitting = {own for own in set(shapes) if self._start.match(own) and self._has_all_of(own)}
        return list(compress(count(), map(fitting.__contains__, shapes)))

    def _has_all_of(self, text: bytes) -> bool:
        types, symbols = _TYPE.findall(text), _SYMBOL.findall(text)
        has_all = self._types.issuperset(types) and self._words.issuperset(symbols)
        return has_all or not self._lines

    def may_be(self, first: bytes, last: bytes | None) -> bool:
        """Whether a candidate has as many values, and ends alike. One line has no `last`."""
        if not self._lines:
            return True
        (results, operands), own = _counts(first), _counts(self._lines[0])
        if results != own[0] or (last is None and not self._lines[1:] and operands != own[1]):
            return False
        return not (last and last.lstrip()[:1] == b"}") or self._has_all_of(_NAME.sub(b"", last))

    def exact(self, text: bytes, lines: list[int]) -> list[int]:
        """Which lines of a function in generic form are the quote, to its values' numbers.

        That form numbers straight through a module, so a function's numbers are only shifted.
        """
        if not self._lines or not text.startswith(b'"'):
            return []
        lowest: dict[bytes, int] = {}
        for stem, number in set(_NUMBERED.findall(text)):
            lowest[stem] = min(int(number[:12]), lowest.get(stem, int(number[:12])))
        wanted = _NUMBERED.sub(
            lambda name: b"%s%d" % (name[1], int(name[2][:12]) + lowest.get(name[1], 0)),
            self._lines[0],
        )
        own = text.split(b"\n")
        return [line for line in lines if own[line].strip() == wanted]


def last_line(lines: list[bytes], first: int) -> int:
    """Of the op that begins on a line. Its location is printed there."""
    deeper = b" " * (len(lines[first]) - len(lines[first].lstrip(b" ")) + 1)
    same = deeper[1:]
    goes_on = (deeper, same + b"^", same + b"}", same + b"]", same + b")")
    last = first
    for at in range(first + 1, len(lines)):
        if not lines[at].startswith(goes_on):
            break
        last = at
    return last


def _counts(line: bytes) -> tuple[int, int]:
    """Of its results, and of its distinct operands."""
    defined = _RESULTS.match(line)
    groups = defined[1].split(b",") if defined else []
    sizes = [group.partition(b":")[2].strip() for group in groups]
    results = sum(int(size) if size.isdigit() and len(size) < 9 else 1 for size in sizes)
    code = line[defined.end() if defined else 0 :].partition(b" // ")[0]
    return results, len(set(_VALUE.findall(code)))
