"""Tells apart the compiles in a log that does not say where each begins.

A compile begins only where the pipeline starts again, on something that the passes so far did not
leave. Pipelines also repeat passes within one compile, so the first alone is no evidence.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import compress, count, pairwise
from math import gcd

from irscope.ir.node import Container, Node, inside, pieces
from irscope.ir.similarity import masked_lines, signature
from irscope.ir.wiring import equivalent
from irscope.readers.dump import Dump, Moment

PassMoment = tuple[str, Moment]


class _Novelty(IntEnum):
    """What a dump has that those before it did not."""

    NONE = 0  # at most, ops were removed or folded to constants, as a repeated clean-up does
    EDITS = 1
    OPS = 2
    EVERYTHING = 3  # no function is the same


def event_of(dump: Dump) -> PassMoment:
    return dump.banner.name, dump.banner.moment


class Compiles:
    def __init__(self, dumps: Sequence[Dump], roots: Sequence[bool | None]) -> None:
        self._dumps = dumps
        self._at_root = at_root = [at for at in compress(count(), roots) if _is_pass(dumps[at])]
        self._events = events = [event_of(dumps[at]) for at in at_root]
        self._opening = dumps[: next(iter(at_root), None)] if dumps and _is_pass(dumps[0]) else []
        self._closing = dumps[at_root[-1] + 1 :] if at_root else []
        # The dumps that may as well begin another compile as continue this one.
        self.doubted = set(self._repeated_openings())
        restarts = [0]
        for nth in range(1, len(events)):
            if events[nth] == events[restarts[-1]] and self._is_restart(restarts[-1], nth):
                restarts.append(nth)
        period = gcd(*restarts, len(events))
        if len(restarts) > 1 and events == events[:period] * (len(events) // period):
            restarts = list(range(0, len(events), period))
        self.starts = [0, *map(self._boundary, restarts[1:])]
        for nth in set(range(1, len(events))).difference(restarts):
            if _are_strangers(dumps[at_root[nth - 1]], dumps[at_root[nth]]):
                self.doubted.add(at_root[nth])

    def _is_restart(self, began: int, nth: int) -> bool:
        """Whether the nth root dump is the first of a compile. The last one `began` at another."""
        dumps, last, at = self._dumps, self._at_root[nth - 1], self._at_root[nth]
        for earlier, later in zip(range(began, nth), range(nth, len(self._events)), strict=False):
            if self._events[earlier] != self._events[later]:
                return False
            if dumps[self._at_root[later]].banner.failed:
                break
        boundary, node = self._boundary(nth), dumps[at].body.node
        known = [other for dump in dumps[last:boundary] if (other := dump.body.node)]
        if any(dump.banner.failed for dump in dumps[last:boundary]):
            return True
        if node is None or not known:
            return False
        found = _novelty(node, known)
        if dumps[last].banner.moment is Moment.BEFORE:
            # The last pass may have done anything, but passes do not undo a lowering.
            first = dumps[self._at_root[began]].body.node
            is_undone = bool(first and _ops([node]) & _ops([first]) - _ops(known))
            if found and not is_undone and self._repeats_whole(began, nth):
                self.doubted.add(at)
            return is_undone and found >= _Novelty.OPS
        is_input = dumps[at].banner.moment is Moment.BEFORE
        if found is _Novelty.EVERYTHING or (found and is_input and boundary == at):
            return True
        if not self._repeats_whole(began, nth):
            return False
        if found is _Novelty.EDITS:
            self.doubted.add(at)
        strangers = (dump for dump in dumps[boundary:at] if not _count(known[0], dump.body.node))
        return found is _Novelty.OPS or any(strangers)

    def _repeats_whole(self, began: int, nth: int) -> bool:
        """Whether all the same passes, nested ones too, run from here as ran from the start."""
        dumps, at_root, size = self._dumps, self._at_root, nth - began
        following = self._events[nth + size : nth + size + 1]
        if nth + size > len(at_root) or following not in ([], [self._events[nth]]):
            return False

        def nested(first: int, end: int) -> list[set[PassMoment]]:
            return [set(map(event_of, dumps[a + 1 : b])) for a, b in pairwise(at_root[first:end])]

        # A nested pass leaves no dump where it finds nothing to run on.
        rounds = zip(nested(began, nth), nested(nth, nth + size), strict=True)
        ends = set(map(event_of, [*self._opening, *self._closing]))
        return all(a <= b or b <= a for a, b in rounds) and (
            size > 1 or nested(nth - 1, nth + 1)[0] <= ends
        )

    def _boundary(self, nth: int) -> int:
        """Nested passes may end one compile and begin the next, with no root dump between."""
        dumps, last, at = self._dumps, self._at_root[nth - 1], self._at_root[nth]
        opening = set(map(event_of, self._opening))
        closing = Counter((node.name, event_of(d)) for d in self._closing if (node := d.body.node))
        times = {event: n for (_, event), n in closing.most_common()}  # the fewest
        old, new, seen = dumps[last].body.node, dumps[at].body.node, Counter[object]()
        for position in range(last + 1, at):
            node, event = dumps[position].body.node, event_of(dumps[position])
            if node is None or old is None:
                continue
            seen[node.name, event] += 1
            if seen[node.name, event] > _count(old, node) * times.get(event, 1):
                return position
            only_opens = event not in times and _count(new, node)
            if event in opening and (only_opens or _novelty(node, [old]) > _Novelty.EDITS):
                return position
        return at

    def _repeated_openings(self) -> Iterator[int]:
        """With no parent dumped yet, an op that has all its passes twice may be two ops."""
        by_name: dict[str, list[tuple[int, Node]]] = {}
        for at, dump in enumerate(self._opening):
            if node := dump.body.node:
                by_name.setdefault(node.name, []).append((at, node))
        root = self._dumps[self._at_root[0]].body.node if self._at_root else None
        for own in by_name.values():
            events = [event_of(self._dumps[at]) for at, _ in own]
            totals = Counter(events).values()
            if gcd(*totals) < 2 or events[0][1] is not Moment.AFTER or _count(root, own[0][1]) > 1:
                continue
            for (_, was), (at, now) in pairwise(own):
                if event_of(self._dumps[at]) == events[0] and not equivalent(was, now):
                    yield at


def _is_pass(dump: Dump) -> bool:
    return dump.folders is None and dump.banner.moment in (Moment.BEFORE, Moment.AFTER)


def _are_strangers(earlier: Dump, later: Dump) -> bool:
    """A lowering keeps the names of functions, and a renaming keeps their ops."""
    old, new = earlier.body.node, later.body.node
    if not (isinstance(old, Container) and isinstance(new, Container)) or old is new:
        return False
    if later.banner.moment is not Moment.AFTER or earlier.banner.moment is not Moment.AFTER:
        return False
    if not old.children.keys().isdisjoint(key for key, c in new.children.items() if c.symbol):
        return False
    if not (old.symbols and new.symbols and old.symbols.isdisjoint(new.symbols)):
        return False
    return bool(_ops([new]) - _ops([old])) and bool(_ops([old]) - _ops([new]))


def _novelty(node: Node, known: Iterable[Node]) -> _Novelty:
    new = {piece for piece, _ in pieces(node)}
    old = {piece for other in known for piece, _ in pieces(other)}
    had, has = (
        {signature(p) for p in side if p.symbol and p.line_count > 1} for side in (old, new)
    )
    if has and had and not has & had:
        return _Novelty.EVERYTHING
    lines = set[bytes]().union(*map(masked_lines, new - old))
    lines = lines.difference(*map(masked_lines, old if lines else ()))
    added = b"\n".join(line for line in lines if b".constant" not in line)
    if has - had or (added and set(node.language.op_names(added)) - _ops(old)):
        return _Novelty.OPS
    return _Novelty.EDITS if added or (had and not has) else _Novelty.NONE


def _ops(nodes: Iterable[Node]) -> set[bytes]:
    code = {piece for node in nodes for piece, _ in pieces(node)}
    return {op for piece in code for op in piece.language.op_names(piece.text.read())}


def _count(root: Node | None, node: Node | None) -> int:
    """How many ops of the node's name there are."""
    if root is None or node is None:
        return 0
    return sum((child.name == node.name) + _count(child, node) for child in inside(root).values())
