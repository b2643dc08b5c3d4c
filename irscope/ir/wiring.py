"""A piece with its value names masked, and each name resolved to its definition.

Names are counted through the piece, so "name 7" is the eighth value name or block label in it.
The loops run once a region, not once a name: a function can hold half a million names.
"""

from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, compress, repeat
from operator import contains, itemgetter
from typing import NamedTuple

import pcre2
from xxhash import xxh3_64_intdigest

from irscope.forked import without_stalling
from irscope.ir.language import MASK, Language, LineRole
from irscope.ir.node import LOOSE, Container, Node, Piece, name_of, nth_key, text_blocks
from irscope.ir.revised import revised_keys
from irscope.ir.store import unshared

_SHAPES_KEPT = 50_000
_SECOND_LOOSE_PIECE = nth_key(name_of(LOOSE, None), 1)


class _Shape(NamedTuple):
    masked: bytes
    names: int
    defined: bytes  # 1 or 0 for each name
    boundary: LineRole | None


class _Shapes(dict[bytes, _Shape]):
    def __init__(self, language: Language) -> None:
        super().__init__()
        self._language = language

    def __missing__(self, line: bytes) -> _Shape:
        masked = line.strip()
        role, names = self._language.role(masked), masked.count(MASK)
        defined = (b"\1" * role.defines).ljust(names, b"\0")
        shape = _Shape(masked, names, defined, role if role.opens or role.closes else None)
        if len(self) > _SHAPES_KEPT:
            self.clear()
        if len(line) < 1000:
            self[line] = shape
        return shape


@cache
def _tools(language: Language) -> tuple[pcre2.Pattern, _Shapes]:
    return pcre2.compile(language.names), _Shapes(language)


def split_names(text: bytes, language: Language) -> list[bytes]:
    """Text and names in turn, starting and ending with text, without noise such as comments."""
    marked: bytes = _tools(language)[0].sub(b"${1:+\0$1\0}", text)
    return marked.split(MASK)


def name_spans(line: bytes, language: Language) -> list[tuple[int, int]]:
    return [match.span(1) for match in _tools(language)[0].finditer(line) if match[1]]


def masked(text: bytes, language: Language) -> bytes:
    """The text with each name replaced by MASK."""
    result: bytes = _tools(language)[0].sub(b"${1:+\0}", text)
    return result


class Wiring(NamedTuple):
    lines: list[bytes]  # masked, without indentation
    starts: list[int]  # the first name of each line, and then the number of names
    definitions: list[int]  # for each name, the name that defines it
    # What else tells two uses apart: which result of a multi-result op (the #1 of %5#1),
    # or the name itself where its definition is not in this piece.
    qualifiers: dict[int, bytes]

    def names_on(self, line: int) -> range:
        return range(self.starts[line], self.starts[line + 1])


@dataclass(slots=True)
class _Region:
    opener: range  # the names on the line that opens it, among which are its arguments
    defined: dict[bytes, int] = field(default_factory=dict)
    hidden: dict[bytes, int] = field(default_factory=dict)


def wire(text: bytes, language: Language) -> Wiring:
    parts = split_names(text, language)
    names = parts[1::2]
    shapes = list(map(_tools(language)[1].__getitem__, MASK.join(parts[::2]).split(b"\n")))
    del parts
    starts = [0, *accumulate(map(itemgetter(1), shapes))]
    qualifiers: dict[int, bytes] = {}
    if b"#" in text and b"#" in b"".join(names):
        for at in compress(range(len(names)), map(contains, names, repeat(ord("#")))):
            names[at], _, qualifiers[at] = names[at].partition(b"#")
    events = _regions(names, shapes, starts)
    definitions = _resolve(names, events)
    if -1 in definitions:
        first_use: dict[bytes, int] = {}
        for at, definition in enumerate(definitions):
            if definition < 0:
                definitions[at] = first_use.setdefault(names[at], at)
                if not names[at].startswith(b"["):
                    qualifiers[at] = names[at] + qualifiers.get(at, b"")
    return Wiring(list(map(itemgetter(0), shapes)), starts, definitions, qualifiers)


def _regions(
    names: list[bytes], shapes: list[_Shape], starts: list[int]
) -> list[_Region | range | None]:
    """The text as events: a region opens, a run of its own names follows, or (None) it closes."""
    is_definition = b"".join(map(itemgetter(2), shapes))
    stack = [_Region(range(0))]
    events: list[_Region | range | None] = [stack[0]]
    position = 0

    def run_to(end: int) -> int:
        run = range(position, end)
        own = zip(names[position:end], run, strict=True)
        stack[-1].defined.update(compress(own, is_definition[position:end]))
        events.append(run)
        return end

    for line in compress(range(len(shapes)), map(itemgetter(3), shapes)):
        role = shapes[line].boundary
        if role and role.closes and len(stack) > 1:
            position = run_to(starts[line])
            stack.pop()
            events.append(None)
        if role and role.opens:
            position = run_to(starts[line + 1])
            stack.append(_Region(range(starts[line], position)))
            events.append(stack[-1])
    run_to(len(names))
    return events


def _resolve(names: list[bytes], events: list[_Region | range | None]) -> list[int]:
    """A region's definitions are all visible on entry, because a use can precede its definition."""
    definitions: list[int] = []
    visible: dict[bytes, int] = {}
    stack: list[_Region] = []
    for event in events:
        if isinstance(event, range):
            definitions += map(visible.get, names[event.start : event.stop], repeat(-1))
        elif event is None:
            region = stack.pop()
            for name in region.defined:
                del visible[name]
            visible.update(region.hidden)
        else:
            for at in event.opener:
                if definitions[at] < 0:
                    definitions[at] = event.defined.setdefault(names[at], at)
            if visible:
                event.hidden = {name: visible[name] for name in event.defined if name in visible}
            visible.update(event.defined)
            stack.append(event)
    return definitions


def fingerprint(piece: Piece) -> int:
    """Equal for pieces that differ only in names, aliases and locations."""
    text = piece.text

    def work() -> int:
        wiring = wire(text.read(), piece.language)
        return hash((*wiring.lines, *wiring.definitions, *sorted(wiring.qualifiers.items())))

    if text.fingerprint is None:
        text.fingerprint = without_stalling(work, text.size)
    return text.fingerprint


def equivalent(old: Node, new: Node) -> bool:
    """Whether two nodes are equal up to names, aliases and locations."""
    if old is new:
        return True
    if isinstance(old, Piece) and isinstance(new, Piece):
        return old.text.digest == new.text.digest or _equivalent_pieces(old, new)
    if isinstance(old, Container) and isinstance(new, Container):
        keys = revised_keys(old.children, new.children)
        before, after = (
            side.values() if keys is None else map(side.__getitem__, keys)
            for side in (old.children, new.children)
        )
        if len(old.children) != len(new.children):
            return False
        if all(map(equivalent, before, after)):
            return equivalent(old.head, new.head) and equivalent(old.tail, new.tail)
        if not shares_values(old):
            return False
    return old.line_count == new.line_count and equivalent(_joined(old), _joined(new))


def shares_values(node: Node) -> bool:
    """Whether one piece may use what another defines, which shows in neither's own wiring."""
    return isinstance(node, Container) and _SECOND_LOOSE_PIECE in node.children


def _joined(node: Node) -> Piece:
    return Piece(node.language, LOOSE, None, unshared(b"".join(text_blocks(node))), None)


def _equivalent_pieces(old: Piece, new: Piece) -> bool:
    """Most pairs differ in something far cheaper to find than their wiring."""
    if old.line_count != new.line_count or old.name != new.name:
        return False
    return _shape(old) == _shape(new) and fingerprint(old) == fingerprint(new)


def _shape(piece: Piece) -> int:
    text = piece.text

    def work() -> int:
        return xxh3_64_intdigest(masked(text.read(), piece.language).translate(None, b" \t"))

    if text.shape is None:
        text.shape = without_stalling(work, text.size)
    return text.shape
