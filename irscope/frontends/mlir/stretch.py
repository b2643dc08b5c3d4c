"""The dumps from one pass on the root to the next, and what they show of the passes that ran."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import inf

from irscope.frontends.mlir.banners import ScopedBanner
from irscope.frontends.mlir.compiles import PassMoment, event_of
from irscope.ir.node import Node, name_of
from irscope.readers.dump import Dump
from irscope.timeline.trees import is_nameless


class Stretch:
    def __init__(self, dumps: Sequence[Dump], start: int, end: int) -> None:
        self._dumps = dumps
        self.start, self.end = start, end

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for at in range(self.start, self.end):
            positions[name_in(self._dumps[at])].append(at)
        return positions

    @cached_property
    def totals(self) -> dict[str, Counter[PassMoment]]:
        """For each name, how often it has each pass."""
        dumps, positions = self._dumps, self._positions.items()
        return {name: Counter([event_of(dumps[at]) for at in own]) for name, own in positions}

    def firsts(self) -> Iterator[tuple[str, PassMoment, Node | None]]:
        """The first dump of each name under each pass. A file is not read for this."""
        for name, own in self._positions.items():
            dumps = {event_of(self._dumps[at]): self._dumps[at] for at in reversed(own)}
            for event, dump in dumps.items():
                yield name, event, None if dump.body.load else dump.body.node

    def next_dump(self, name: str, at: int) -> float:
        positions = self._positions.get(name, [])
        return next(iter(positions[bisect_right(positions, at) :][:1]), inf)


def name_in(dump: Dump) -> str:
    """Of the op that the pass ran on. A file is read only if its folder does not say."""
    if isinstance(dump.banner, ScopedBanner):
        return name_of(dump.banner.op, dump.banner.symbol)
    if dump.folders and not is_nameless(dump.folders[-1]):
        return dump.folders[-1]
    return dump.body.node.name if dump.body.node else ""
