"""A piece with its value names masked, and each name resolved to its definition.

Names are counted through the piece, so "name 7" is the eighth value name or block label in it.
The loops run once a region, not once a name: a function can hold half a million names.
"""

from array import array
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, compress, count, islice, repeat
from operator import itemgetter
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from irscope import pcre
from irscope.bounded import BoundedCache
from irscope.forked import on_other_core, without_stalling
from irscope.ir.language import MASK, Language, LineRole
from irscope.ir.node import LOOSE, Container, Node, Piece, name_of, nth_key, text_blocks
from irscope.ir.revised import revised_keys
from irscope.ir.store import unshared
from irscope.limits import MIB
from irscope.progress import Checkpoint, unattended

_SHAPES_KEPT = 50_000
# Text split at every name takes six times its size. This much of it stays in the CPU's cache.
_BLOCK_BYTES = 1 << 15
# Of text, whose wiring takes twice as much. It holds three versions of an 80,000-line function.
_WIRED_BYTES = 16 * MIB
_HUGE_BYTES = _WIRED_BYTES  # it is never kept, so its wiring is worth a child and some packing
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


@cache  # a fifth of `who` on an LLVM log
def _tools(language: Language) -> tuple[pcre.Pattern, _Shapes]:
    return pcre.compile(language.names), _Shapes(language)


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
    starts: Sequence[int]  # the first name of each line, and then the number of names
    definitions: Sequence[int]  # for each name, the name that defines it
    # What else tells two uses apart: which result of a multi-result op (the #1 of %5#1),
    # or the name itself where its definition is not in this piece.
    qualifiers: dict[int, bytes]

    def names_on(self, line: int) -> range:
        return range(self.starts[line], self.starts[line + 1])

    def operands(self, line: int) -> list[int]:
        """The definition of each name that the line uses."""
        definitions = self.definitions
        return [definitions[name] for name in self.names_on(line) if definitions[name] != name]

    def defined(self, line: int) -> list[int]:
        definitions = self.definitions
        return [name for name in self.names_on(line) if definitions[name] == name]


# What one pass leaves is what the next one finds, so a walk along the timeline needs each twice.
# Without this, `blame` takes 15% longer.
_wirings = BoundedCache[tuple[int, Language], Wiring](_WIRED_BYTES)


def wire(text: bytes, language: Language, checkpoint: Checkpoint = unattended) -> Wiring:
    key = xxh3_64_intdigest(text), language
    if (wiring := _wirings.peek(key)) is None:
        wiring = _wire(text, language, checkpoint)
        if len(text) < _WIRED_BYTES:
            _wirings.put(key, wiring, len(text))
    return wiring


def wire_both(
    old: bytes, new: bytes, language: Language, checkpoint: Checkpoint
) -> tuple[Wiring, Wiring]:
    """On one core, the diff of a million-line function takes a quarter longer."""
    if len(old) > len(new) >= _HUGE_BYTES:  # the child has its result to send, too
        return wire_both(new, old, language, checkpoint)[::-1]

    def compact() -> Wiring:
        wiring = _wire(old, language, unattended)
        return wiring._replace(definitions=array("i", wiring.definitions))

    child = on_other_core(compact) if min(len(old), len(new)) >= _HUGE_BYTES else None
    if child is None:
        return wire(old, language, checkpoint), wire(new, language, checkpoint)
    second = wire(new, language, checkpoint)
    return child.result(checkpoint), second


def _wire(text: bytes, language: Language, checkpoint: Checkpoint) -> Wiring:
    shapes: list[_Shape] = []
    qualifiers: dict[int, bytes] = {}
    is_definition, defined = bytearray(), list[bytes]()
    blocks: list[list[bytes] | bytes] = []  # the names of each
    for block in _blocks(text):
        checkpoint("")
        parts = split_names(block, language)
        lines = list(map(_tools(language)[1].__getitem__, MASK.join(parts[::2]).split(b"\n")))
        names, at = parts[1::2], 0
        for stretch in MASK.join(names).split(b"#")[:-1] if b"#" in block else ():
            at += stretch.count(MASK)
            names[at], _, qualifiers[len(is_definition) + at] = names[at].partition(b"#")
        is_definition += (flags := b"".join(map(itemgetter(2), lines)))
        defined += compress(names, flags)
        shapes += lines
        # Apart, the names of a huge text would take twice its size.
        blocks.append(MASK.join(names) if names and len(text) >= _HUGE_BYTES else names)
    starts = array("i", accumulate(map(itemgetter(1), shapes), initial=0))
    regions = _regions(defined, is_definition, shapes, starts)
    definitions = _resolve(_names_in(blocks), regions)
    if -1 in definitions:
        first_use: dict[bytes, int] = {}
        for at, name in compress(enumerate(_names_in(blocks)), map((-1).__eq__, definitions)):
            definitions[at] = first_use.setdefault(name, at)
            if not name.startswith(b"["):
                qualifiers[at] = name + qualifiers.get(at, b"")
    return Wiring(list(map(itemgetter(0), shapes)), starts, definitions, qualifiers)


def _names_in(blocks: list[list[bytes] | bytes]) -> Iterator[bytes]:
    return chain.from_iterable(own.split(MASK) if isinstance(own, bytes) else own for own in blocks)


def _blocks(text: bytes) -> Iterator[bytes]:
    """Whole lines, without the last line break."""
    start = 0
    while (end := text.find(b"\n", start + _BLOCK_BYTES)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


class _Boundary(NamedTuple):
    """Where a region opens or closes, counted in names."""

    at: int
    line_start: int  # the names on the line that opens it include its arguments
    defined: dict[bytes, int] | None  # by the region that opens


def _regions(
    defined: list[bytes], is_definition: bytearray, shapes: list[_Shape], starts: Sequence[int]
) -> list[_Boundary]:
    definitions = zip(defined, compress(count(), is_definition), strict=True)
    stack: list[dict[bytes, int]] = [{}]
    found = [_Boundary(0, 0, stack[0])]

    def cross(at: int, line_start: int, opened: dict[bytes, int] | None) -> None:
        stack[-1].update(islice(definitions, is_definition.count(1, found[-1].at, at)))
        found.append(_Boundary(at, line_start, opened))

    for line in compress(count(), map(itemgetter(3), shapes)):
        role, start = shapes[line].boundary, starts[line]
        if role and role.closes and len(stack) > 1:
            cross(start, start, None)
            stack.pop()
        if role and role.opens:
            inner: dict[bytes, int] = {}
            cross(starts[line + 1], start, inner)
            stack.append(inner)
    stack[-1].update(definitions)
    while found[-1].defined is None and found[-1].at == starts[-1]:
        found.pop()  # no name is left to hide anything from
    return found


def _resolve(names: Iterator[bytes], boundaries: list[_Boundary]) -> list[int]:
    """A region's definitions are all visible on entry, because a use can precede its definition."""
    definitions: list[int] = []
    visible: dict[bytes, int] = {}
    stack: list[tuple[dict[bytes, int], dict[bytes, int]]] = []  # what each defines, and hides
    for at, line_start, defined in boundaries:
        definitions += map(visible.get, islice(names, line_start - len(definitions)), repeat(-1))
        if defined is not None:
            for name in islice(names, at - line_start):
                known = visible.get(name)
                definitions.append(
                    defined.setdefault(name, len(definitions)) if known is None else known
                )
            hides = visible.keys() & defined.keys()
            stack.append((defined, {name: visible[name] for name in hides}))
            visible.update(defined)
        else:
            own, hidden = stack.pop()
            for gone in own:
                del visible[gone]
            visible.update(hidden)
    definitions += map(visible.get, names, repeat(-1))
    return definitions


def fingerprint(piece: Piece) -> int:
    """Equal for pieces that differ only in names, aliases and locations."""
    text = piece.text

    def work(checkpoint: Checkpoint) -> int:
        wiring = _wire(text.read(), piece.language, checkpoint)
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

    def work(_: Checkpoint) -> int:
        return xxh3_64_intdigest(masked(text.read(), piece.language).translate(None, b" \t"))

    if text.shape is None:
        text.shape = without_stalling(work, text.size)
    return text.shape
