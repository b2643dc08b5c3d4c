"""Decides which of several look-alike lines came or went, by what they use and what uses them.

With names masked, three allocations in a row are one text, and an alignment drops any of them.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress, count, islice, pairwise
from operator import sub

from irscope.ir.sequences import Match
from irscope.ir.wiring import Wiring

_FARTHEST = 16
_MOST_USES = 4

_Pair = tuple[int, int]  # an old line and a new one


class Slider:
    """`back` maps each new name to its old counterpart, or to -1, and is kept up to date."""

    def __init__(self, old: Wiring, new: Wiring, runs: list[Match], back: list[int]) -> None:
        self._old, self._new, self._runs, self._back = old, new, runs, back
        self._has_slid = False

    def slide(self, gaps: list[tuple[range, range]]) -> list[Match]:
        """The runs, with as many lines in them as before."""
        for gap in gaps:
            for side, block in enumerate(gap):
                if block and self._has_a_double(side, block):
                    self._slide_block(side, block)
        return self._rebuilt_runs() if self._has_slid else self._runs

    def _has_a_double(self, side: int, block: range) -> bool:
        lines = (self._old, self._new)[side].lines
        ends = lines[block.start], lines[block.stop - 1]
        return lines[block.start - 1] in ends or lines[block.stop % len(lines)] in ends

    def _slide_block(self, side: int, block: range) -> None:
        """As a whole, and then a line at a time off either end."""
        shift = self._try(side, block, -1) or self._try(side, block, 1)
        if len(block) == 1:
            return
        block = range(block.start + shift, block.stop + shift)
        for step, lines in ((-1, block), (1, block[::-1])):
            for line in lines:
                if not self._try(side, range(line, line + 1), step):
                    break

    def _try(self, side: int, block: range, step: int) -> int:
        """How far the block moved, to where the fewest operands disagree."""
        swaps = list(islice(self._swaps(side, block, step), _FARTHEST))
        zone = {new for swap in swaps for _, new in swap}
        costs = [sum(map(self._cost, zone))]
        if not costs[0] or any(self._partners[side][line] >= 0 for line in block):
            return 0
        for before, after in swaps:
            self._swap(before, after)
            costs.append(sum(map(self._cost, zone)))
            if not costs[-1]:
                break
        best = costs.index(min(costs))
        for before, after in reversed(swaps[best : len(costs) - 1]):
            self._swap(after, before)
        self._has_slid |= best > 0
        return best * step

    def _swaps(self, side: int, block: range, step: int) -> Iterator[tuple[_Pair, _Pair]]:
        """Each step of a block hands the partner of the line it covers to the line it uncovers."""
        lines, partners = (self._old, self._new)[side].lines, self._partners[side]
        covered = block.stop if step > 0 else block.start - 1
        while 0 <= covered < len(lines) and (partner := partners[covered]) >= 0:
            freed = covered - step * len(block)
            if lines[covered] != lines[freed]:
                return
            if side:
                yield (partner, covered), (partner, freed)
            else:
                yield (covered, partner), (freed, partner)
            covered += step

    def _swap(self, before: _Pair, after: _Pair) -> None:
        forwards, backwards = self._partners
        forwards[before[0]] = backwards[before[1]] = -1
        forwards[after[0]], backwards[after[1]] = after[1], after[0]
        freed, linked = self._new.names_on(before[1]), self._new.names_on(after[1])
        self._back[freed.start : freed.stop] = [-1] * len(freed)
        self._back[linked.start : linked.stop] = self._old.names_on(after[0])

    def _cost(self, new_line: int) -> int:
        """A result counts once however many uses disagree, or CSE would seem to keep the busier."""
        back, was, now = self._back, self._old.definitions, self._new.definitions
        cost = 0
        for name in self._new.names_on(new_line):
            for use in self._uses.get(name, ()) if now[name] == name else (name,):
                if back[use] >= 0 and was[back[use]] != back[now[use]]:
                    cost += 1
                    break
        return cost

    @cached_property
    def _uses(self) -> dict[int, list[int]]:
        """The first few of each new definition."""
        users: dict[int, list[int]] = {}
        for use, name in enumerate(self._new.definitions):
            if use != name:
                uses = users.setdefault(name, [])
                # The definition counts among the first few names, unless it follows them all.
                if len(uses) < _MOST_USES + (use < name):
                    uses.append(use)
        return users

    @cached_property
    def _partners(self) -> tuple[list[int], list[int]]:
        """For each old line and each new line, its partner on the other side, or -1."""
        forwards, backwards = [-1] * len(self._old.lines), [-1] * len(self._new.lines)
        for old, new, size in self._runs:
            forwards[old : old + size] = range(new, new + size)
            backwards[new : new + size] = range(old, old + size)
        return forwards, backwards

    def _rebuilt_runs(self) -> list[Match]:
        origins = self._partners[1]
        jumps = compress(count(1), map((1).__ne__, map(sub, origins[1:], origins)))
        edges = sorted({0, *jumps, len(origins), *([origins.index(0)] if 0 in origins else [])})
        return [(origins[a], a, b - a) for a, b in pairwise(edges) if origins[a] >= 0]
