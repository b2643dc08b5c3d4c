"""Lines that a pass carried from one scope to another, as outlining and inlining do."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from irscope.analysis.alignment import Alignment
from irscope.analysis.dataflow import Donor, Tracer, UseGraph
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.pairing import Pair, Side, pair_pieces
from irscope.ir.node import Container, Piece, Scope
from irscope.ir.store import decode
from irscope.ir.wiring import wire
from irscope.progress import Checkpoint

_SHORTEST_BODY = 3  # lines, with the first and the last


class Arrival(NamedTuple):
    side: Side
    line: int
    is_copy: bool


class Transfer(NamedTuple):
    arrivals: dict[int, Arrival]  # by line of the new piece
    departures: set[int]  # lines of the old piece that are now elsewhere


NO_TRANSFER = Transfer({}, set())


class Transfers:
    """Of one diff. Most passes make no function and remove no call, and then this costs nothing."""

    def __init__(
        self,
        old: Container | None,
        pairs: Sequence[Pair],
        align: Callable[[Pair, Checkpoint], Alignment],
        focus: Focus = EVERYTHING,
    ) -> None:
        self._focus = focus
        self._old, self._pairs, self._align = old, pairs, align
        self._made = [p.new for p in pairs if p.new and not p.old and _has_body(p.new)]
        self._outlined: tuple[dict[Scope, dict[int, Arrival]], dict[Scope, set[int]]] | None = None

    def of(self, pair: Pair, checkpoint: Checkpoint) -> Transfer:
        arrivals = self._inlined(pair, checkpoint)
        if not self._made or self._old is None:
            return Transfer(arrivals, set()) if arrivals else NO_TRANSFER
        into, out_of = self._outlined = self._outlined or self._outline(checkpoint)
        arrivals = arrivals or (into.get(pair.new.path, {}) if pair.new else {})
        return Transfer(arrivals, out_of.get(pair.old.path, set()) if pair.old else set())

    def _outline(
        self, checkpoint: Checkpoint
    ) -> tuple[dict[Scope, dict[int, Arrival]], dict[Scope, set[int]]]:
        sides, sources = [], []
        targets = [(side, _graph(side.piece, checkpoint)) for side in self._made]
        texts = {line for _, graph in targets for line in graph.lines}
        for pair in self._pairs:
            if pair.old and _has_body(pair.old) and not _is_same(pair):
                checkpoint("")
                alignment, graph = self._align(pair, checkpoint), _graph(pair.old.piece, checkpoint)
                origins = alignment.origins()
                kept = {old for new, old in enumerate(origins) if new not in alignment.rewired}
                chosen = self._focus.lines(pair.old.piece) if self._focus.trail else None
                lines = set(range(1, len(graph.lines)) if chosen is None else chosen) - kept
                sides.append(pair.old)
                sources.append(
                    Donor(graph, {at for at in lines if graph.lines[at] in texts}, set())
                )
        bodies = [(graph, range(1, len(graph.lines) - 1)) for _, graph in targets]
        found = Tracer(sources, checkpoint).trace(bodies)
        into: dict[Scope, dict[int, Arrival]] = {}
        out_of: dict[Scope, set[int]] = {}
        for side, places in zip(self._made, found, strict=True):
            for line, (number, origin) in sorted(places.items()):
                gone = out_of.setdefault(sides[number].path, set())
                is_copy = origin in gone or origin not in sources[number].free
                into.setdefault(side.path, {})[line] = Arrival(sides[number], origin, is_copy)
                gone.update([origin] * (not is_copy))
        return into, out_of

    def _inlined(self, pair: Pair, checkpoint: Checkpoint) -> dict[int, Arrival]:
        if not (pair.old and pair.new) or _is_same(pair):
            return {}
        was = Counter(_references(pair.old.piece))
        lost = was and was - Counter(_references(pair.new.piece))
        callees = list(self._reached(list(lost), pair.old))
        if not callees:
            return {}
        alignment = self._align(pair, checkpoint)
        graphs = [_graph(side.piece, checkpoint) for side in callees]
        wanted = [at for at, origin in enumerate(alignment.origins()) if origin < 0]
        target = _graph(pair.new.piece, checkpoint)
        texts = {target.lines[at] for at in wanted}
        if all(texts.isdisjoint(graph.lines[1:-1]) for graph in graphs):
            return {}
        sources = [Donor(g, set(), set(range(1, len(g.lines) - 1))) for g in graphs]
        (found,) = Tracer(sources, checkpoint).trace([(target, wanted)])
        return {line: Arrival(callees[n], origin, True) for line, (n, origin) in found.items()}

    def _reached(self, symbols: list[bytes], caller: Side) -> Iterator[Side]:
        """Those functions and the ones that they call, each the nearest of its name."""
        for symbol in symbols:
            if namesakes := self._functions.get(decode(symbol)):
                yield (side := max(namesakes, key=lambda s: s.path[:-1] == caller.path[:-1]))
                symbols += [s for s in dict.fromkeys(_references(side.piece)) if s not in symbols]

    @cached_property
    def _functions(self) -> dict[str, list[Side]]:
        found: dict[str, list[Side]] = {}
        for side in (pair.side for pair in pair_pieces(None, self._old)):
            if side.piece.symbol and _has_body(side):
                found.setdefault(side.piece.symbol, []).append(side)
        return found


def _has_body(side: Side) -> bool:
    return side.piece.line_count >= _SHORTEST_BODY and side.scope == side.path


def _is_same(pair: Pair) -> bool:
    return bool(pair.old and pair.new and pair.old.piece.text is pair.new.piece.text)


def _references(piece: Piece) -> list[bytes]:
    text, name = piece.text.read(), rb'"?((?<=")[^"\n]+|[\w$.-]+)'
    return re.compile(piece.language.symbol_use + name).findall(text, text.find(b"\n") + 1)


def _graph(piece: Piece, checkpoint: Checkpoint) -> UseGraph:
    return UseGraph(wire(piece.text.read(), piece.language, checkpoint))
