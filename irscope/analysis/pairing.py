"""Pairs the pieces of two programs."""

from collections.abc import Callable
from typing import NamedTuple

from irscope import lazy_re
from irscope.ir.node import Container, Node, Piece, Scope, find
from irscope.ir.revised import revised_keys
from irscope.ir.sequences import common_pairs
from irscope.ir.similarity import similarity, text_similarity
from irscope.ir.wiring import equivalent, shares_values

# In a path, these stand for the first and last lines of a container.
HEAD, TAIL = "{", "}"
_SYMBOL = lazy_re.compile(rb"@[\w$.-]+")
_RENAMED = 0.6
_MOST_COMPARISONS = 400


class Side(NamedTuple):
    piece: Piece
    path: Scope
    line: int  # of its first line in the program, from 0
    indent: int

    @property
    def scope(self) -> Scope:
        return self.path[:-1] if self.path and self.path[-1] in (HEAD, TAIL) else self.path


class Pair(NamedTuple):
    old: Side | None
    new: Side | None
    moved: bool = False  # among its siblings, or to another parent

    @property
    def side(self) -> Side:
        side = self.new or self.old
        assert side
        return side


_Place = tuple[Node, Scope, int, int]
# What makes two siblings the same op, strongest first. A false value is no evidence.
_IDENTITIES: tuple[Callable[[str, Node], object], ...] = (
    lambda _key, node: node.symbol is None and isinstance(node, Piece) and node.text.digest,
    lambda key, node: node.symbol is not None and key,
    lambda _key, node: node.symbol,
)


def pair_pieces(old: Node | None, new: Node | None, *, everything: bool = False) -> list[Pair]:
    """In the order of the text. Unless `everything`, what is plainly the same is left out."""
    pairs: list[Pair] = []
    first, second = ((root, (), 0, 0) if root else None for root in (old, new))
    _pair(first, second, False, everything, pairs)
    return _with_relocations(pairs)


def _pair(
    old: _Place | None, new: _Place | None, moved: bool, everything: bool, pairs: list[Pair]
) -> None:
    if old and new:
        if old[0] is new[0] and old[1] == new[1] and not (moved or everything):
            return
        # A value's name may differ in the piece that defines it and in those that use it.
        is_idle = old[1] == new[1] and not (moved or everything)
        if is_idle and shares_values(old[0]) and equivalent(old[0], new[0]):
            return
        if not _comparable(old[0], new[0]):
            _pair(old, None, False, everything, pairs)
            old = None
    if not ((old and isinstance(old[0], Container)) or (new and isinstance(new[0], Container))):
        sides = _side(old), _side(new)
        if any(sides):
            pairs.append(Pair(*sides, moved))
        return
    if old and new and not (moved or everything) and (few := _revised_parts(old, new)) is not None:
        for before, after in few:
            _pair(before, after, False, everything, pairs)
        return
    old_parts, new_parts = _parts(old), _parts(new)
    old_keys = list(old_parts)
    if old_keys == list(new_parts):
        for before, after in zip(old_parts.values(), new_parts.values(), strict=True):
            _pair(before, after, moved, everything, pairs)
        return
    matches = _match(old_parts, new_parts)
    rank = {key: at for at, key in enumerate(old_keys)}
    order = [rank[matches[key]] for key in new_parts if key in matches]
    in_place = set(order)
    if order != sorted(order):
        in_place = {order[at] for at, _ in common_pairs(order, sorted(order))}
    removed = sorted((rank[key] for key in old_parts.keys() - matches.values()), reverse=True)
    for key, part in new_parts.items():
        partner = matches.get(key)
        stays = partner is not None and rank[partner] in in_place
        while partner is not None and stays and removed and removed[-1] < rank[partner]:
            _pair(old_parts[old_keys[removed.pop()]], None, False, everything, pairs)
        if partner is None:
            _pair(None, part, False, everything, pairs)
        else:
            _pair(old_parts[partner], part, moved or not stays, everything, pairs)
    for at in reversed(removed):
        _pair(old_parts[old_keys[at]], None, False, everything, pairs)


def _comparable(old: Node, new: Node) -> bool:
    return isinstance(old, Piece) == isinstance(new, Piece) and old.language is new.language


def _side(place: _Place | None) -> Side | None:
    if place and isinstance(place[0], Piece) and place[0].text.size:
        return Side(place[0], *place[1:])
    return None


def _revised_parts(old: _Place, new: _Place) -> list[tuple[_Place, _Place]] | None:
    """The children that differ, if the containers are the same but for a few of them."""
    first, second = old[0], new[0]
    if not (isinstance(first, Container) and isinstance(second, Container)) or old[1] != new[1]:
        return None
    keys = revised_keys(first.children, second.children)
    if keys is None or first.head is not second.head or first.tail is not second.tail:
        return None

    def child(node: Container, place: _Place, key: str) -> _Place:
        _, path, line, indent = place
        return node.children[key], (*path, key), line + node.line_of(key), indent + node.indent

    found = [(child(first, old, key), child(second, new, key)) for key in keys]
    return sorted(found, key=lambda pair: pair[1][2])


def _parts(place: _Place | None) -> dict[str, _Place]:
    if place is None or not isinstance(place[0], Container):
        return {}
    node, path, line, indent = place[0], *place[1:]
    parts: dict[str, _Place] = {HEAD: (node.head, (*path, HEAD), line, indent)}
    line += node.head.line_count
    inner = indent + node.indent
    for key, child in node.children.items():
        parts[key] = (child, (*path, key), line, inner)
        line += child.line_count
    parts[TAIL] = (node.tail, (*path, TAIL), line, indent)
    return parts


def _match(old: dict[str, _Place], new: dict[str, _Place]) -> dict[str, str]:
    """For each new key, the old one: by name, then by symbol alone, then by content."""
    matches = {key: key for key in (HEAD, TAIL) if key in old and key in new} | _renames(old, new)
    for identity in _IDENTITIES:
        taken = set(matches.values())
        waiting: dict[object, list[str]] = {}
        for key, place in reversed(old.items()):
            if key not in taken and (name := identity(key, place[0])):
                waiting.setdefault(name, []).append(key)
        for key, place in new.items():
            if key not in matches and (found := waiting.get(identity(key, place[0]))):
                matches[key] = found.pop()
    taken = set(matches.values())
    old_left = {key: place[0] for key, place in old.items() if key not in taken}
    new_left = {key: place[0] for key, place in new.items() if key not in matches}
    return matches | _match_by_content(old_left, new_left)


def _renames(old: dict[str, _Place], new: dict[str, _Place]) -> dict[str, str]:
    """A body that only one function had, and only one has, is the same function under any name."""
    sizes = {new[key][0].line_count for key in new.keys() - old.keys()} - {1, 2}
    if not (old and sizes):
        return {}
    sides: list[dict[object, list[str]]] = [{}, {}]
    for own, other, bodies in zip((old, new), (new, old), sides, strict=True):
        for key, (node, *_) in own.items():
            is_kept = key in other and other[key][0] is node
            if isinstance(node, Piece) and node.symbol and node.line_count in sizes and not is_kept:
                body = _SYMBOL.sub(b"", node.text.read().partition(b"\n")[2])
                bodies.setdefault((node.op, hash(body)), []).append(key)
    pairs = ((sides[0].get(body, []), keys) for body, keys in sides[1].items())
    unique = ((was[0], now[0]) for was, now in pairs if len(was) == len(now) == 1)
    return {now: was for was, now in unique if now not in old or now == was}


def piece_at(root: Container | None, path: Scope) -> Node | None:
    if not path or path[-1] not in (HEAD, TAIL):
        return find(root, path)
    parent = find(root, path[:-1])
    if not isinstance(parent, Container):
        return None
    return parent.head if path[-1] == HEAD else parent.tail


def _match_by_content(old: dict[str, Node], new: dict[str, Node]) -> dict[str, str]:
    if len(old) * len(new) > _MOST_COMPARISONS:
        return {key: key for key in new if key in old}
    scored = []
    for new_key, after in new.items():
        for old_key, before in old.items():
            if not _comparable(before, after):
                continue
            if before.symbol is None and after.symbol is None:
                scored.append(
                    (similarity(before, after) + (before.op == after.op), new_key, old_key)
                )
            elif before.op == after.op and min(before.line_count, after.line_count) > 3:
                scored.append((text_similarity(before, after), new_key, old_key))
    matches: dict[str, str] = {}
    for score, new_key, old_key in sorted(scored, reverse=True):
        nameless = new[new_key].symbol is None
        if (
            (nameless or score >= _RENAMED)
            and new_key not in matches
            and old_key not in matches.values()
        ):
            matches[new_key] = old_key
    return matches


def _with_relocations(pairs: list[Pair]) -> list[Pair]:
    """Linking and outlining carry a function to another parent."""

    def name(side: Side) -> tuple[object, ...] | None:
        piece, is_op = side.piece, side.scope == side.path
        return (piece.language, piece.op, piece.symbol) if is_op and piece.symbol else None

    gone = {name(pair.old): pair.old for pair in pairs if pair.old and not pair.new}
    gone.pop(None, None)
    if not gone:
        return pairs
    result, found = [], set()
    for pair in pairs:
        if pair.new and not pair.old and (origin := gone.pop(name(pair.new), None)):
            found.add(origin)
            result.append(pair._replace(old=origin, moved=True))
        else:
            result.append(pair)
    return [pair for pair in result if pair.new or pair.old not in found]
