"""Gives an attribute or a type one spelling, with an alias and without.

A module prints `layout(#alias)`; its function alone prints `layout(<bindings = ...>)`, not
`layout(#hal.pipeline.layout<bindings = ...>)`. And what ends in an alias is bracketed, as in
`#poly<rns<1> : !alias>`, and otherwise is `#poly.rns<1> : !poly.ring<2>`. Module dumps show both.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

import pcre2

from irscope.ir.language import STRING
from irscope.ir.library import Library
from irscope.ir.node import Piece

_PREFIX = re.compile(rb"[#!]\w+\.[\w.]+(?=<)")
_FIRST_WORD = re.compile(rb'<"?\w*')
_STRIPPED = pcre2.compile(rb"<(?<=[ (\[<]<)(?![{<=]|UNKNOWN)")
_IN_ANGLES = rb'<(?:[^<>"\n-]++|->?|' + STRING + rb"|(?-1))*+>"
_PARAMETERS = pcre2.compile(b"(%s)" % _IN_ANGLES)
_KEYWORD = re.compile(rb"\w+(?:\(| = )\Z")
_BRACKETED = pcre2.compile(rb"([#!]\w++)<(\w++(" + _IN_ANGLES + rb") : [^<>\n]++(?3))>")
CONTEXT_BYTES = 48


@lru_cache(maxsize=4096)
def _keyword(text_before: bytes) -> bytes:
    found = _KEYWORD.search(text_before)
    return found[0] if found else b""


def _site(text_before: bytes, text: bytes, start: int) -> bytes:
    """A place is known by the keyword before it or, with none, by all that stands there."""
    if keyword := _keyword(text_before):
        first_word = _FIRST_WORD.match(text, start)
        return keyword + first_word[0] if first_word else b""
    parameters = _PARAMETERS.match(text, start)
    return text_before[-2:] + _PREFIX.sub(b"", parameters[0]) if parameters else b""


class Spellings:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._known: dict[bytes, bytes] = {}
        self._waiting: dict[bytes, set[Piece]] = {}
        self._bracketed: dict[bytes, bytes] = {}  # by the other spelling
        self._seen: set[tuple[bytes, bytes]] = set()

    def learn(self, text_before: bytes, value: bytes) -> None:
        """An alias of this value follows this text."""
        use = (_keyword(text_before) or text_before[-2:], value)
        if use in self._seen:
            return
        self._seen.add(use)
        prefix = _PREFIX.match(value)
        site = prefix and _site(text_before, value, prefix.end())
        if prefix and site and site not in self._known:
            self._know(site, prefix[0])

    def learn_brackets(self, text: bytes) -> None:
        """The text had an alias for the type of some attribute."""
        self._bracket({b"%s.%s" % (m[1], m[2]): m[0] for m in _BRACKETED.finditer(text)})

    def _bracket(self, spellings: dict[bytes, bytes]) -> None:
        if spellings.keys() - self._bracketed.keys():
            self._bracketed |= spellings
            self._respell(self._library.pieces)

    def merge(self, other: "Spellings") -> None:
        for site, pieces in other._waiting.items():
            self._waiting.setdefault(site, set()).update(pieces)
        for site, prefix in (other._known | self._known).items():
            self._know(site, prefix)
        if known := self._bracketed | other._bracketed:
            self._bracketed = {}
            self._bracket(known)

    def _know(self, site: bytes, prefix: bytes) -> None:
        self._known[site] = prefix
        self._respell(self._waiting.pop(site, ()))

    def _respell(self, pieces: Iterable[Piece]) -> None:
        intern = self._library.store.intern
        for piece in pieces:
            piece.text = intern(self.restore(piece.text.read())[0])
            piece.located = piece.located and intern(self.restore(piece.located.read())[0])

    def restore(self, text: bytes) -> tuple[bytes, set[bytes]]:
        """The text with the prefixes known so far, and the sites that still lack one."""
        parts: list[bytes | memoryview] = []
        unknown, position = set(), 0
        for match in _STRIPPED.finditer(text):
            start = match.start()
            site = _site(text[max(0, start - CONTEXT_BYTES) : start], text, start)
            if site in self._known:
                parts += (memoryview(text)[position:start], self._known[site])
                position = start
            elif site:
                unknown.add(site)
        text = b"".join([*parts, memoryview(text)[position:]]) if parts else text
        for dotted, bracketed in self._bracketed.items():
            text = text.replace(dotted, bracketed)
        return text, unknown

    def revisit(self, piece: Piece, sites: set[bytes]) -> None:
        for site in sites:
            self._waiting.setdefault(site, set()).add(piece)
