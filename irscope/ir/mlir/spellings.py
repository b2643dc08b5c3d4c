"""Gives an attribute or a type one spelling, with an alias and without.

A module prints `layout(#alias)`; its function alone prints `layout(<bindings = ...>)`, not
`layout(#hal.pipeline.layout<bindings = ...>)`. And what ends in an alias is bracketed, as in
`#poly<rns<1> : !alias>`, and otherwise is `#poly.rns<1> : !poly.ring<2>`. Module dumps show both.
"""

from collections.abc import Iterable
from functools import lru_cache

from irscope import lazy_re, pcre
from irscope.ir.language import STRING
from irscope.ir.library import Library
from irscope.ir.node import Piece

_PREFIX = lazy_re.compile(rb"[#!]\w+\.[\w.]+(?=<)")
_QUALIFIED = lazy_re.compile(rb'([#!]\w+\.[\w.]+)(<"?\w*)')
_STRIPPED = pcre.compile(rb'<(?<=[ (\[<]<)(?![{<=]|UNKNOWN)"?\w*')
_IN_ANGLES = rb'<(?:[^<>"\n-]++|->?|' + STRING + rb"|(?-1))*+>"
_PARAMETERS = pcre.compile(b"(%s)" % _IN_ANGLES)
_KEYWORD = lazy_re.compile(rb"\w+(?:\(| = )\Z")
_BRACKETED = pcre.compile(rb"([#!]\w++)<(\w++(" + _IN_ANGLES + rb") : [^<>\n]++(?3))>")
CONTEXT_BYTES = 48


@lru_cache(maxsize=4096)
def _place(text_before: bytes) -> bytes:
    """The keyword before a value or, with none, the punctuation."""
    found = _KEYWORD.search(text_before)
    return found[0] if found else text_before[-2:]


def _parameters(text: bytes, start: int) -> bytes:
    found = _PARAMETERS.match(text, start)
    return _PREFIX.sub(b"", found[0]) if found else b""


class Spellings:
    def __init__(self, library: Library) -> None:
        self._library = library
        # By a site: its place and its first word. After a keyword that settles the prefix, which is
        # then under b"". Elsewhere only all of the parameters do.
        self._known: dict[bytes, dict[bytes, bytes]] = {}
        self._waiting: dict[bytes, set[Piece]] = {}
        self._bracketed: dict[bytes, bytes] = {}  # by the other spelling
        self._seen: set[tuple[bytes, bytes]] = set()

    def record_alias(self, text_before: bytes, value: bytes) -> None:
        """An alias of this value follows this text."""
        use = place, _ = _place(text_before), value
        if use not in self._seen:
            self._seen.add(use)
            if found := _QUALIFIED.match(value):
                parameters = b"" if _KEYWORD.match(place) else _parameters(value, found.end(1))
                self._know(place + found[2], {parameters: found[1]})

    def record_brackets(self, text: bytes) -> None:
        """The text had an alias for the type of some attribute."""
        self._bracket({b"%s.%s" % (m[1], m[2]): m[0] for m in _BRACKETED.finditer(text)})

    def _bracket(self, spellings: dict[bytes, bytes]) -> None:
        if spellings.keys() - self._bracketed.keys():
            self._bracketed |= spellings
            self._respell(self._library.pieces)

    def merge(self, other: "Spellings") -> None:
        for site, pieces in other._waiting.items():
            self._waiting.setdefault(site, set()).update(pieces)
        for site, prefixes in (self._known | other._known).items():
            self._know(site, prefixes)
        if known := self._bracketed | other._bracketed:
            self._bracketed = {}
            self._bracket(known)

    def _know(self, site: bytes, prefixes: dict[bytes, bytes]) -> None:
        self._known[site] = prefixes | self._known.get(site, {})
        self._respell(self._waiting.pop(site, ()))

    def _respell(self, pieces: Iterable[Piece]) -> None:
        intern = self._library.store.intern
        for piece in pieces:
            text, unknown = self.restore(piece.text.read())
            located = piece.located and intern(self.restore(piece.located.read())[0])
            piece.respell(intern(text), located)
            self.revisit(piece, unknown)

    def restore(self, text: bytes) -> tuple[bytes, set[bytes]]:
        """The text with the prefixes known so far, and the sites that still lack one."""
        parts: list[bytes | memoryview] = []
        unknown, position = set(), 0
        for match in _STRIPPED.finditer(text):
            start, end = match.span()
            site = _place(text[max(0, start - CONTEXT_BYTES) : start]) + text[start:end]
            known = self._known.get(site)
            if prefix := known and (known.get(b"") or known.get(_parameters(text, start))):
                parts += (memoryview(text)[position:start], prefix)
                position = start
            else:
                unknown.add(site)
        text = b"".join([*parts, memoryview(text)[position:]]) if parts else text
        for dotted, bracketed in self._bracketed.items():
            text = text.replace(dotted, bracketed)
        return text, unknown

    def revisit(self, piece: Piece, sites: set[bytes]) -> None:
        for site in sites:
            self._waiting.setdefault(site, set()).add(piece)
