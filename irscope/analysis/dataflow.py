"""Finds the old op that a new one is, or is a copy of, by the values that flow between ops.

Text alone cannot: a function holds many `addi`. But an op's operands name other ops, so one pair
settles all that it is computed from. Pairs start at sinks, such as stores, where every live chain
ends. An op that a pass made feeds a copy only where the original had a block argument, so it is
never reached.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import NamedTuple

from irscope.ir.language import MASK
from irscope.ir.wiring import Wiring
from irscope.progress import Checkpoint, paced

ARGUMENT = -1
# Of each kind. Order is kept by most passes, so the right one is among the next few.
_MOST_CANDIDATES = 6


class UseGraph:
    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.lines = wiring, wiring.lines
        self._operands: dict[int, list[tuple[int, int]]] = {}

    def operands(self, line: int) -> list[tuple[int, int]]:
        """For each, the name that defines it and the line whose result that is, or ARGUMENT."""
        if (found := self._operands.get(line)) is None:
            names = self.wiring.names_on(line)
            used = self.wiring.definitions[names.start : names.stop]
            found = [(name, self._producer(name)) for name in used if name not in names]
            self._operands[line] = found
        return found

    def definer(self, line: int, position: int) -> int:
        """The line that defines one of the names on this one."""
        starts = self.wiring.starts
        return bisect_right(starts, self.wiring.definitions[starts[line] + position]) - 1

    def _producer(self, name: int) -> int:
        starts = self.wiring.starts
        line = bisect_right(starts, name) - 1
        return line if name - starts[line] < self.results(line) else ARGUMENT

    def results(self, line: int) -> int:
        text = self.lines[line].removeprefix(b"ROOT ")
        return text.count(MASK, 0, text.find(b" = ") + 1) if text.startswith(MASK) else 0

    def ends_block(self, line: int) -> bool:
        following = self.lines[line + 1] if line + 1 < len(self.lines) else b"}"
        return following.startswith(b"}") or following.endswith(b":") or not following


class Donor(NamedTuple):
    graph: UseGraph
    free: set[int]  # lines that are gone from it, or may be
    repeatable: set[int]  # lines that there is other evidence of copying


DonorLine = tuple[int, int]  # a source, and a line of it


class _Growth(NamedTuple):
    pairs: dict[int, int]
    agreements: int  # operands outside it that are the same on both sides
    conflicts: int

    @property
    def size(self) -> int:
        return len(self.pairs) + self.agreements - self.conflicts


class Tracer:
    _target: UseGraph
    _open: set[int]
    _found: dict[int, DonorLine]

    def __init__(self, sources: Sequence[Donor], checkpoint: Checkpoint) -> None:
        self._sources, self._checkpoint = sources, checkpoint
        self.claimed: set[DonorLine] = set()
        self._by_text: dict[bytes, list[DonorLine]] = {}
        self._sinks: dict[bytes, list[DonorLine]] = {}
        self._unclaimed: dict[tuple[bytes, bool], list[DonorLine]] = {}
        for number, (graph, free, repeatable) in enumerate(sources):
            checkpoint("")
            usable = sorted(free | repeatable)
            users = (line for line in usable if graph.results(line) or not graph.ends_block(line))
            feeding = {producer for line in users for _, producer in graph.operands(line)}
            for line in usable:
                self._by_text.setdefault(graph.lines[line], []).append((number, line))
                if line not in feeding:
                    self._sinks.setdefault(graph.lines[line], []).append((number, line))

    def trace(
        self,
        targets: Sequence[tuple[UseGraph, Iterable[int]]],
        aligned: Mapping[int, int] = {},
        back: Sequence[int] = (),
    ) -> list[dict[int, DonorLine]]:
        """The source of each wanted line of each target, where it has one.

        `aligned` lines and `back`, for names, are a first guess, with one source and one target.
        """
        self._back = back
        jobs = [(graph, set(wanted), dict[int, DonorLine]()) for graph, wanted in targets]
        # What is sure is claimed first, from the last line up, since users follow their operands.
        for is_strict in (True, False):
            for self._target, self._open, self._found in reversed(jobs):
                texts = self._target.lines
                lines = sorted((n for n in self._open if texts[n] in self._by_text), reverse=True)
                for line in filterfalse(self._found.__contains__, paced(lines, self._checkpoint)):
                    self._settle(line, aligned.get(line), is_strict=is_strict)
                for step, order in () if is_strict else ((1, lines), (-1, lines[::-1])):
                    for line in order:
                        self._follow_neighbour(line, step)
        return [found for *_, found in jobs]

    def _settle(self, line: int, aligned: int | None, *, is_strict: bool) -> None:
        best: tuple[tuple[int, bool], int, _Growth] | None = None
        for place in dict.fromkeys(self._candidates(line, aligned, is_strict=is_strict)):
            is_own = place[1] == aligned
            if not (is_strict or is_own or self._is_licensed(place)):
                continue
            growth = self._grow(line, place, is_strict=is_strict)
            if self._is_enough(line, place, growth, is_own=is_own, is_strict=is_strict):
                rank = growth.size, place not in self.claimed
                best = (rank, place[0], growth) if best is None or rank > best[0] else best
        for new, old in best[2].pairs.items() if best else ():
            self._take(new, (best[1] if best else 0, old))

    def _take(self, line: int, place: DonorLine) -> None:
        self._found[line] = place
        self.claimed.add(place)

    def _candidates(self, line: int, aligned: int | None, *, is_strict: bool) -> list[DonorLine]:
        text = self._target.lines[line]
        every = (self._sinks if is_strict else self._by_text).get(text, [])
        waiting = self._unclaimed.setdefault((text, is_strict), list(every))
        while waiting and waiting[-1] in self.claimed:
            waiting.pop()
        likely = [] if aligned is None else [(0, aligned)]
        if (below := self._found.get(line + 1)) and self._is_usable(
            above := (below[0], below[1] - 1), text
        ):
            likely.append(above)
        if is_strict:  # the lists are sorted
            likely = [p for p in likely if every[bisect_right(every, p) - 1 :][:1] == [p]]
        near = bisect_right(every, below or (0, aligned or len(every)))
        nearby = every[max(0, near - _MOST_CANDIDATES // 2) : near + _MOST_CANDIDATES // 2]
        return [
            *likely,
            *waiting[: -_MOST_CANDIDATES - 1 : -1],
            *reversed(nearby),
            *every[-_MOST_CANDIDATES:],
        ]

    def _is_usable(self, place: DonorLine, text: bytes) -> bool:
        graph, free, repeatable = self._sources[place[0]]
        return (place[1] in free or place[1] in repeatable) and graph.lines[place[1]] == text

    def _grow(self, line: int, place: DonorLine, *, is_strict: bool) -> _Growth:
        number, target, source = place[0], self._target, self._sources[place[0]].graph
        pairs, pending, agreements, conflicts = {line: place[1]}, [line], 0, 0
        while pending and not (conflicts and is_strict):
            user = pending.pop()
            operands = zip(target.operands(user), source.operands(pairs[user]), strict=False)
            for (name, new), (old_name, old) in operands:
                is_open = new in self._open and new not in self._found
                if new in pairs:
                    conflicts += old not in (pairs[new], ARGUMENT)
                elif (
                    self._back
                    and not is_open
                    and new not in self._found
                    and self._back[name] == old_name
                ):
                    agreements += 1
                elif ARGUMENT in (new, old):
                    continue
                elif target.lines[new] != source.lines[old]:
                    conflicts += 1
                elif is_open and (
                    not source.operands(old) or self._is_usable((number, old), source.lines[old])
                ):
                    pairs[new] = old
                    pending.append(new)
                elif self._found.get(new) == (number, old):
                    agreements += 1
                elif source.operands(old):  # one constant is as good as another
                    conflicts += 1
        return _Growth(pairs, agreements, conflicts)

    def _is_enough(
        self, line: int, place: DonorLine, growth: _Growth, *, is_own: bool, is_strict: bool
    ) -> bool:
        source = self._sources[place[0]]
        linked = sum(bool(self._target.operands(new)) for new in growth.pairs) > 1
        is_free = place[1] in source.free and place not in self.claimed
        has_operands = bool(self._target.operands(line))
        if is_strict:
            is_vouched = place[1] in source.repeatable and has_operands
            return not growth.conflicts and (linked or is_vouched or (is_free and growth.size > 1))
        if is_own:
            return is_free or growth.size > 1
        is_only = len(self._by_text[self._target.lines[line]]) == 1 and has_operands
        return linked or growth.size > 1 or is_only

    def _is_licensed(self, place: DonorLine) -> bool:
        """Whether a part of a match will do: the op is gone from its place, or is a callee's."""
        source = self._sources[place[0]]
        is_free = place[1] in source.free and place not in self.claimed
        return is_free or (place[1] in source.repeatable and not self._back)

    def _follow_neighbour(self, line: int, step: int) -> None:
        """A brace or a terminator has no result to be known by, and goes with the ops beside it."""
        beside = self._found.get(line + step)
        if beside and line not in self._found and not self._target.results(line):
            place = beside[0], beside[1] - step
            if self._is_usable(place, self._target.lines[line]):
                self._take(line, place)
