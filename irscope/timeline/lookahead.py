"""What the dumps still to come say about which of several namesakes a dump belongs to."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from irscope.ir.node import Container, Node, Scope, find
from irscope.readers.banners import Moment
from irscope.readers.dump import Dump

Event = tuple[str, Moment]


class Lookahead:
    def __init__(self, dumps: Sequence[Dump], roots: set[Dump]) -> None:
        self._dumps = dumps
        self._root_positions = [at for at, dump in enumerate(dumps) if dump in roots]
        self._events: dict[int, dict[str, Counter[Event]]] = {}
        self._namesakes: dict[tuple[int, str], int] = {}

    def share(self, position: int, name: str, namesakes: int) -> Counter[Event] | None:
        """How often each namesake runs each pass between two root dumps, if it divides evenly."""
        stretch = bisect_right(self._root_positions, position)
        if stretch not in self._events:
            edges = [-1, *self._root_positions, len(self._dumps)]
            by_name = self._events[stretch] = {}
            for dump in self._dumps[edges[stretch] + 1 : edges[stretch + 1]]:
                if dump.folders is None and dump.node:
                    event = (dump.banner.name, dump.banner.moment)
                    by_name.setdefault(dump.node.name, Counter())[event] += 1
        totals = self._events[stretch].get(name)
        # Namesakes that have been lowered since no longer have the name, but did run these passes.
        namesakes = self._namesakes.setdefault((stretch, name), namesakes)
        if not totals or any(total % namesakes for total in totals.values()):
            return None
        return Counter({event: total // namesakes for event, total in totals.items()})

    def next_sighting(self, position: int, scope: Scope) -> tuple[int, Node | None]:
        """Where the scope's parent is next dumped, and the scope as that dump shows it."""
        positions = self._containers.get(scope[-2], []) if len(scope) > 1 else []
        at = bisect_right(positions, position)
        if at == len(positions):
            return len(self._dumps), None
        return positions[at], find(self._dumps[positions[at]].node, scope[-1:])

    @cached_property
    def _containers(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for at, dump in enumerate(self._dumps):
            if dump.folders is None and isinstance(dump.node, Container) and dump.node.symbol:
                positions.setdefault(dump.node.name, []).append(at)
        return positions
