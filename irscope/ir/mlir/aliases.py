"""Spells out aliases, so that a function reads the same alone and inside its module."""

import re
from operator import eq

from irscope import lazy_re, limits, pcre
from irscope.errors import IrscopeError
from irscope.ir.constants import human_size
from irscope.ir.language import MASK, SKIP_STRINGS
from irscope.ir.library import Library
from irscope.ir.mlir.locations import with_values_wrapped
from irscope.ir.mlir.spellings import CONTEXT_BYTES, Spellings
from irscope.ir.store import decode

_DEFINITION = lazy_re.compile(rb"^([#!][\w$.-]+) = (.*(?:\n(?![#!]\S+ = ).+)*)", re.MULTILINE)
_USE = pcre.compile(SKIP_STRINGS + rb"[#!][A-Za-z_][\w$-]*+(?![.<])")


class AliasTable(dict[bytes, bytes]):
    """The aliases of one dump, spelled out on first use. Any other name stands for itself."""

    def __init__(
        self, definitions: bytes, dump_size: int, library: Library, spellings: Spellings
    ) -> None:
        super().__init__()
        self._written = dict(_DEFINITION.findall(definitions))
        self.has_aliases = bool(self._written)
        self.offered: list[tuple[bytes, bytes]] = []
        self._library = library
        self._spellings = spellings
        self._depth = 0
        self._most = min(limits.DUMP_BYTES, limits.ALIAS_ALLOWANCE + limits.ALIAS_RATIO * dump_size)
        self._room = self._most

    def __missing__(self, name: bytes) -> bytes:
        value = self._written.get(name)
        if value is None:
            return name
        is_location = value.startswith(b"loc(")
        value = value[4:-1] if is_location else with_values_wrapped(value)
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
        parts = _USE.sub(b"\0$0\0", text).split(MASK)
        names = parts[1::2]
        parts[1::2] = values = list(map(self.__getitem__, names))
        growth = sum(map(len, values))
        self._room -= growth
        if self._room < 0 or (limit and growth > limit):
            most = human_size(limit if limit and growth > limit else self._most)
            raise IrscopeError(f"aliases spell out to more than the limit of {most}")
        uses = zip(parts[::2], values, strict=False)
        sites = {(before[-CONTEXT_BYTES:], value) for before, value in uses if value[:1] in b"#!"}
        for before, value in sites:
            self._spellings.record_alias(before, value)
        text = b"".join(parts)
        if any(before.endswith(b"> : ") for before, _ in sites):
            self._spellings.record_brackets(self._spellings.restore(text)[0])
        return text, dict(zip(names, values, strict=True))

    def agrees_with(self, used: dict[bytes, bytes]) -> bool:
        return all(map(eq, map(self.__getitem__, used), used.values()))
