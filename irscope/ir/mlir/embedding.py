"""Puts an op that was dumped alone back among the others. Alone, it is numbered afresh."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count

from irscope import lazy_re, pcre
from irscope.ir.language import SKIP_STRINGS
from irscope.ir.library import Library
from irscope.ir.mlir.ops import MODULE, as_dumped_alone, dedented, identify, op_spans
from irscope.ir.node import LOOSE, Container, Doubted, Node, Piece, keyed
from irscope.ir.sequences import common_pairs
from irscope.ir.store import Text, unshared
from irscope.ir.wiring import equivalent, masked

_VALUE = pcre.compile(SKIP_STRINGS + rb"%[\w$.-]++(?:#\d++)?")
_DEFINED = lazy_re.compile(rb"%[\w$.-]+(?=: |(?::\d+)?(?:, %[\w$.:-]+)* = )")
_RESULTS = lazy_re.compile(rb"^%[^=\n]*= ", re.MULTILINE)
# How a value from outside prints in a dump that does not hold its definition.
_OUTSIDE = lazy_re.compile(rb"[<%]<UNKNOWN SSA VALUE>>")
_OUTSIDE_NAME = b"%.outside"
_START = lazy_re.compile(rb'\A *(?:%[^=\n]*= )?"?[\w.$]*"?')
_ID = lazy_re.compile(rb"(?<=distinct\[)\d+")


def _values(text: bytes) -> list[bytes]:
    return list(_VALUE.findall(text))


def _renamed(text: bytes, names: dict[bytes, bytes]) -> bytes:
    def renamed(use: pcre.Match) -> bytes:
        name, sign, result = bytes(use[0]).partition(b"#")
        return names.get(use[0]) or names.get(name, name) + sign + result

    return bytes(_VALUE.sub(renamed, text)) if names else text


def _fresh_names(clashing: Iterable[bytes], taken: set[bytes]) -> dict[bytes, bytes]:
    taken = {name.partition(b"#")[0] for name in taken}
    free = (name for number in count() if (name := b"%%%d" % number) not in taken)
    return dict(zip(dict.fromkeys(clashing), free, strict=False))


def printed(
    node: Node,
    locations: bool,
    indent: int = 0,
    outer: frozenset[bytes] = frozenset(),
    parent: str = MODULE,
) -> Iterator[bytes]:
    """Text that the compiler parses. `outer` are the values that the modules around it define."""
    if isinstance(node, Container):
        loose = (
            c.text.read() for c in node.children.values() if isinstance(c, Piece) and c.op == LOOSE
        )
        own = frozenset(_values(b"".join(_RESULTS.findall(b"\n".join(loose)))))
        if own & outer:
            whole = b"".join(printed(node, locations, 0, frozenset(), parent))[:-1]
            yield _indented(_without_clashes(whole, outer), indent)
            return
        yield from printed(node.head, locations, indent, outer, parent)
        for child in node.children.values():
            yield from printed(child, locations, indent + node.indent, outer | own, node.op)
        yield from printed(node.tail, locations, indent)
    elif node.text.size:
        text = (node.located if locations and node.located else node.text).read()
        if parent != MODULE and text.startswith(b"module "):
            text = b"builtin." + text
        yield _indented(_without_clashes(text, outer) if outer else text, indent)


def _without_clashes(text: bytes, outer: frozenset[bytes]) -> bytes:
    """The parser refuses a name that is in use further out, even inside an isolated op."""
    results = _values(b"".join(_RESULTS.findall(text)))
    clashing = [name for name in _DEFINED.findall(text) if name in outer and name not in results]
    return _renamed(text, _fresh_names(clashing, {*outer, *_values(text)}))


def _indented(text: bytes, indent: int) -> bytes:
    margin = b" " * indent
    return margin + text.replace(b"\n", b"\n" + margin) + b"\n"


@lru_cache(maxsize=256)
def inner_ops(piece: Piece) -> dict[str, tuple[Node, slice]]:
    """The ops directly inside a piece that have regions, and the lines of each."""
    text = b"\n" + (piece.located or piece.text).read()
    indent, end = (0, len(text)) if piece.op == LOOSE else (2, text.rfind(b"\n"))
    outliner, ops, places = piece.language.outliner(Library()), [], []
    line = position = 0
    for start, stop in op_spans(text, 0, end, indent, "")[0]:
        line, position = line + text.count(b"\n", position, start), start
        first, *rest = text[start:stop].split(b"\n")
        op = identify(first, b"", piece.op if indent else MODULE)[0] if rest else ""
        if op and (
            found := outliner.outline(
                as_dumped_alone(dedented(text, start, stop, indent), op) + b"\n\n"
            )
        ):
            ops.append(found.node)
            places.append(slice(line - 1, line + len(rest)))
    return dict(zip(keyed(ops), zip(ops, places, strict=True), strict=True))


def with_inner(piece: Piece, key: str, node: Node) -> Piece:
    """The piece, with a dump in place of one of the ops inside it."""
    old, place = inner_ops(piece)[key]
    if equivalent(comparable(old), comparable(node)):
        return piece
    lines = piece.text.read().split(b"\n")
    taken = set(_values(b"\n".join([*lines[: place.start + 1], *lines[place.stop :]])))
    was, now = _headless(old, locations=False), _headless(node, locations=False)
    # A pass leaves its op's results and operands as they are.
    header = list(zip(*(_values(text.partition(b"\n")[0]) for text in (now, was)), strict=False))
    operands = [ours for theirs, ours in header if theirs == _OUTSIDE_NAME]
    names = _fresh_names((name for name in _values(now) if name in taken), {*taken, *_values(now)})
    names |= header
    is_exact = len(set(operands)) < 2 or _OUTSIDE_NAME not in now.partition(b"\n")[2]
    names[_OUTSIDE_NAME] = operands[0] if operands and is_exact else _OUTSIDE_NAME
    start = _START.match(lines[place.start])
    assert start

    def spliced(into: Text, dump: bytes) -> Text:
        first, _, rest = dump.partition(b"\n")
        each = iter(operands)
        first = _VALUE.sub(
            lambda use: (
                next(each, use[0]) if use[0] == _OUTSIDE_NAME else names.get(use[0], use[0])
            ),
            first,
        )
        body = _indented(_renamed(rest, names), 0 if piece.op == LOOSE else 2)[:-1]
        whole = into.read().split(b"\n")
        whole[place] = [start[0] + first, body]
        return unshared(b"\n".join(whole))

    located = piece.located and spliced(piece.located, _headless(node, locations=True))
    kind = type(piece) if is_exact else Doubted
    return kind(piece.language, piece.op, piece.symbol, spliced(piece.text, now), located)


def comparable(node: Node) -> Node:
    """An op that may stand inside a function, without the names that tie it to that code."""
    return _detached(node) if isinstance(node, Piece) and node.symbol is None else node


@lru_cache(maxsize=4096)
def _detached(node: Piece) -> Piece:
    text = _headless(node, locations=False)
    header = dict.fromkeys(_values(text.partition(b"\n")[0]), _OUTSIDE_NAME)
    return Piece(node.language, node.op, node.symbol, unshared(_renamed(text, header)), None)


def _headless(node: Node, *, locations: bool) -> bytes:
    """Without its results and its name, both of which are spelled by where it stands."""
    text = _START.sub(b"", b"".join(printed(node, locations))[:-1])
    return _OUTSIDE.sub(_OUTSIDE_NAME, text)


def same_but_for_operands(new: Piece, old: Piece) -> bool:
    """Whether `old` is the op alone, and `new` is the same op as its function shows it."""
    return b"<UNKNOWN" in old.text.part(0, 400) and equivalent(_detached(old), _detached(new))


def with_ids_of(new: Piece, old: Piece) -> Piece:
    """`distinct[0]` means the same all over a module, but each dump counts from 0."""
    was, now = ((piece.located or piece.text).read() for piece in (old, new))
    if b"distinct[" not in now:
        return new
    before, after = (
        [line for line in text.split(b"\n") if b"distinct[" in line] for text in (was, now)
    )
    shapes = [[masked(line, new.language).strip() for line in side] for side in (before, after)]
    pairs = common_pairs(*shapes)
    # The rest of a line may have been edited around its attribute.
    attributes = [[shape.count(b"distinct") for shape in side] for side in shapes]
    ids: dict[bytes, bytes] = {}
    for old_at, new_at in [
        *pairs,
        *(enumerate(range(len(after))) if attributes[0] == attributes[1] else ()),
    ]:
        for ours, theirs in zip(
            _ID.findall(after[new_at]), _ID.findall(before[old_at]), strict=False
        ):
            ids.setdefault(ours, theirs)
    unmatched = dict.fromkeys(number for number in _ID.findall(now) if number not in ids)
    is_exact = not unmatched or set(_ID.findall(was)) <= set(ids.values())
    # Far above what any dump counts to, and unlike those given to another piece.
    ids |= zip(unmatched, (b"%d" % n for n in count(new.text.digest >> 16)), strict=False)

    def renumbered(text: Text) -> Text:
        return unshared(_ID.sub(lambda found: ids[found[0]], text.read()))

    kind = Piece if is_exact else Doubted
    return kind(
        new.language,
        new.op,
        new.symbol,
        renumbered(new.text),
        new.located and renumbered(new.located),
    )
