"""Spells out aliases, so that a function reads the same alone and inside its module."""

import re
from functools import lru_cache
from operator import eq

import pcre2

from irscope import limits
from irscope.errors import IrscopeError
from irscope.ir.constants import human_size
from irscope.ir.language import MASK, SKIP_STRINGS
from irscope.ir.library import Library
from irscope.ir.node import Piece
from irscope.ir.store import decode

DEFINITION = re.compile(rb"^([#!][\w$.-]+) = (.*)", re.MULTILINE)
_USE = pcre2.compile(SKIP_STRINGS + rb"[#!][A-Za-z_][\w$-]*+(?![.<])")
_LOCATION_AS_VALUE = pcre2.compile(SKIP_STRINGS + rb"= (#loc\d*+)\b")
_QUALIFIED = re.compile(rb'([#!]\w+\.[\w.]+)(<"?\w*)')
_STRIPPED = pcre2.compile(rb'(?:\(|= )\K<(?!\{)"?\w*')
_CONTEXT = re.compile(rb"\w+(?:\(| = )\Z")


@lru_cache(maxsize=4096)
def _context(text_before: bytes) -> bytes:
    found = _CONTEXT.search(text_before)
    return found[0] if found else b""


class Prefixes:
    """Restores the dialect prefix that some ops drop from an attribute that has no alias.

    A module prints `layout(#alias)`; its function alone prints `layout(<bindings = ...>)`, not
    `layout(#hal.pipeline.layout<bindings = ...>)`. Module dumps teach which prefix goes where.
    """

    def __init__(self, library: Library) -> None:
        self._library = library
        self._known: dict[bytes, bytes] = {}
        self._waiting: dict[bytes, set[Piece]] = {}

    def learn(self, text_before: bytes, value: bytes) -> None:
        context = _context(text_before[-48:])
        qualified = _QUALIFIED.match(value)
        if not context or not qualified or (site := context + qualified[2]) in self._known:
            return
        self._know(site, qualified[1])

    def merge(self, other: "Prefixes") -> None:
        for site, pieces in other._waiting.items():
            self._waiting.setdefault(site, set()).update(pieces)
        for site, prefix in (other._known | self._known).items():
            self._know(site, prefix)

    def _know(self, site: bytes, prefix: bytes) -> None:
        self._known[site] = prefix
        intern = self._library.store.intern
        for piece in self._waiting.pop(site, ()):
            piece.text = intern(self.restore(piece.text.read())[0])
            piece.located = piece.located and intern(self.restore(piece.located.read())[0])

    def restore(self, text: bytes) -> tuple[bytes, set[bytes]]:
        """The text with the prefixes known so far, and the sites that still lack one."""
        parts: list[bytes | memoryview] = []
        unknown, position = set(), 0
        for match in _STRIPPED.finditer(text):
            start, end = match.span()
            if context := _context(text[max(0, start - 48) : start]):
                site = context + text[start:end]
                if site in self._known:
                    parts += (memoryview(text)[position:start], self._known[site])
                    position = start
                else:
                    unknown.add(site)
        return b"".join([*parts, memoryview(text)[position:]]) if parts else text, unknown

    def revisit(self, piece: Piece, sites: set[bytes]) -> None:
        for site in sites:
            self._waiting.setdefault(site, set()).add(piece)


class AliasTable(dict[bytes, bytes]):
    """The aliases of one dump, spelled out on first use. Any other name stands for itself."""

    def __init__(
        self, definitions: bytes, dump_size: int, library: Library, prefixes: Prefixes
    ) -> None:
        super().__init__()
        self._written = dict(DEFINITION.findall(definitions))
        self.has_aliases = bool(self._written)
        self.offered: list[tuple[bytes, bytes]] = []
        self._library = library
        self._prefixes = prefixes
        self._depth = 0
        self._most = min(limits.DUMP_BYTES, limits.ALIAS_ALLOWANCE + limits.ALIAS_RATIO * dump_size)
        self._room = self._most

    def __missing__(self, name: bytes) -> bytes:
        value = self._written.get(name)
        if value is None:
            return name
        is_location = value.startswith(b"loc(")
        if is_location:
            value = value[4:-1]
        if b"#" in value or b"!" in value:
            if self._depth >= limits.ALIAS_DEPTH:
                raise IrscopeError(
                    f"aliases refer to each other more than {limits.ALIAS_DEPTH} deep, "
                    f"at {decode(name)}"
                )
            self._depth += 1
            value = self.spell_out(value, limits.ALIAS_BYTES)[0]
            self._depth -= 1
        if not is_location:
            self._library.aliases.offer(name, value)
            self.offered.append((name, value))
        self[name] = value
        return value

    def spell_out(self, text: bytes, limit: int | None = None) -> tuple[bytes, dict[bytes, bytes]]:
        """The text without aliases, and the aliases that it used."""
        if b"= #loc" in text:
            text = _LOCATION_AS_VALUE.sub(rb"= loc($1)", text)
        parts = _USE.sub(b"\0$0\0", text).split(MASK)
        names = parts[1::2]
        parts[1::2] = values = list(map(self.__getitem__, names))
        growth = sum(map(len, values))
        self._room -= growth
        if self._room < 0 or (limit and growth > limit):
            most = human_size(limit if limit and growth > limit else self._most)
            raise IrscopeError(f"aliases spell out to more than the limit of {most}")
        sites = {(parts[2 * at][-48:], v) for at, v in enumerate(values) if v[:1] in b"#!"}
        for before, value in sites:
            self._prefixes.learn(before, value)
        return b"".join(parts), dict(zip(names, values, strict=True))

    def agrees_with(self, used: dict[bytes, bytes]) -> bool:
        return all(map(eq, map(self.__getitem__, used), used.values()))
