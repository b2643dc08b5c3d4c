"""Chooses among ops of one name. `guesses.py` checks the choices that evidence did not force."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from math import inf

from irscope.frontends.mlir.compiles import PassMoment, event_of
from irscope.frontends.mlir.guesses import Guesses, Move, Turn
from irscope.frontends.mlir.index import Index
from irscope.frontends.mlir.stretch import Stretch, name_in
from irscope.ir.mlir.embedding import comparable
from irscope.ir.node import LOOSE, Container, Node, Scope
from irscope.ir.similarity import own_lines, signature
from irscope.ir.wiring import equivalent
from irscope.readers.dump import Dump, Moment
from irscope.timeline.observation import Planned


class Namesakes:
    """One stretch. `in_order` means that threads are off, so siblings run in the text's order."""

    def __init__(
        self,
        stretch: Stretch,
        index: Index,
        running: dict[Scope, list[str]],
        dumped: Counter[Scope],
        planned: Sequence[Planned],
        *,
        in_order: bool,
        has_results: bool,
    ) -> None:
        self._index, self._running, self._planned = index, running, planned
        self._dumped = dumped  # how often each scope has been, so far
        self._in_order, self._has_results = in_order, has_results
        self._stretch = stretch
        self._begun: dict[Scope, tuple[Turn, ...]] = {}  # the passes of each scope so far
        self._placed: dict[PassMoment, set[tuple[str, ...]]] = defaultdict(set)  # as `_parents`
        self._met: dict[str, set[Scope]] = defaultdict(set)  # even those lowered since
        self._kinds = cache(self._kinds_of)
        self.guesses = Guesses(self._begun, self._kinds, has_results=has_results)

    def choose(self, at: int, dump: Dump, node: Node | None, candidates: list[Scope]) -> Scope:
        """Without a node, there is only their order to go by."""
        event, left = event_of(dump), candidates
        self._met[name_in(dump)].update(candidates)
        node = node and comparable(node)
        running = self._running if event[1] is Moment.AFTER else {}
        awaiting = [s for s in candidates if event[0] in running.get(s, ())] if running else []
        awaiting = _narrowed(awaiting, lambda s: running[s][-1] == event[0])
        if awaiting and dump.folders is None:  # in a tree, a pass's two files may be of two ops
            left = awaiting
        if node and len(left) > 1:
            left = self._by_evidence(event, node, left)
        turn = _narrowed(awaiting, left.__contains__) or left
        scope = turn[0] if len(turn) == 1 else self._next_in_turn(at, dump, node, turn)
        self._placed[event].add(self._kinds(scope)[:-1])
        if not awaiting:
            self._begun[scope] = (*self._begun.get(scope, ()), self._turn(scope, event))
        if node and not self._in_order:
            rivals = {rival: self._known(rival) for rival in left if rival != scope}
            is_first = scope == turn[0]
            self.guesses.add(Move(at, scope, event, self._known(scope), node, rivals, is_first))
        return scope

    def has_met(self, name: str) -> bool:
        return name in self._met

    def _known(self, scope: Scope) -> Node:
        return comparable(self._index.nodes[scope])

    def _by_evidence(self, event: PassMoment, node: Node, left: list[Scope]) -> list[Scope]:
        if isinstance(node, Container):
            left = self._holding(node, left)
        if self._in_order and self._running:
            host = max(self._running, key=len)
            left = _narrowed(left, lambda s: s[: len(host)] == host)
        if len(left) > 1 and event[1] is Moment.BEFORE and self._has_results:
            left = _narrowed(left, lambda s: equivalent(self._known(s), node))
        if event[1] is Moment.BEFORE and self._has_results:
            left = _narrowed(left, lambda s: self._running.get(s, [])[-1:] != [event[0]])
        if len(left) > 1 and self._planned:
            left = _narrowed(left, lambda s: self._due(s, event[0]) > 0)
        if len(left) > 1:
            first_line = signature(node)
            left = _narrowed(left, lambda s: signature(self._known(s)) == first_line)
        return left

    def _holding(self, node: Container, left: list[Scope]) -> list[Scope]:
        """A pass may add symbols to a module or remove some, but leaves it one of its own."""
        key, settled = (node.name, node.symbols), self._index.by_symbols
        if (scope := settled.get(key, ())) in left and _symbols(self._known(scope)) == node.symbols:
            return [scope]
        held = {s: _symbols(self._known(s)) for s in left}
        sharing = _narrowed(left, lambda s: not node.symbols.isdisjoint(held[s]))
        whole = (s for s in sharing if held[s] <= node.symbols)
        own = [s for s in whole if not any(held[s] <= held[t] for t in sharing if t != s)]
        if len(own) != 1 or any(held[own[0]] > held[s] == node.symbols for s in left):
            return sharing if node.symbols else left
        if len(left) == len(self._index.named(node.name)):  # against all, and not just a few
            settled[key] = own[0]
        return own

    def _next_in_turn(self, at: int, dump: Dump, node: Node | None, left: list[Scope]) -> Scope:
        """Siblings run the same passes, and with threads off each runs them all in its turn."""
        event, totals = event_of(dump), self._stretch.totals[name_in(dump)]
        count = len(everyone := self._met[name_in(dump)].union(self._index.named(name_in(dump))))
        is_even = len(set(map(self._kinds, everyone))) == 1 and not any(
            n % count for n in totals.values()
        )
        begun = {scope: self._begun.get(scope, ()) for scope in left}
        leaders = {self._kinds(s): begun[s] for s in sorted(left, key=lambda s: len(begun[s]))}
        nestings = self._parents[event] or self._placed[event]
        sizes = Counter(map(self._kinds, left))

        def due(scope: Scope) -> int:
            return self._due(scope, event[0]) if self._planned else totals[event] // count * is_even

        def times(scope: Scope) -> int:
            return sum(turn.event == event for turn in begun[scope])

        def is_next(scope: Scope) -> bool:
            ahead = leaders[self._kinds(scope)][len(begun[scope]) :]
            return times(scope) < due(scope) and ahead[:1] in ((), (self._turn(scope, event),))

        def precedence(scope: Scope) -> tuple[object, ...]:
            own = begun[scope]
            kinds = self._kinds(scope)
            # A pass that ran on one op ran on all that are nested alike.
            is_busy = self._has_results and scope[:-1] in self._running
            fit = (kinds[:-1] not in nestings, is_busy, totals[event] % sizes[kinds] > 0)
            spread = () if due(scope) else (*fit, times(scope), -sizes[kinds])
            repeats = any(turn.event == event for turn in own[-1:])
            deadline = self._stretch.next_dump(scope[-2], at) if len(scope) > 1 else inf
            return spread, repeats, -len(own), deadline

        if event[1] is Moment.BEFORE or not any(scope in self._running for scope in left):
            left = _narrowed(left, is_next)
        best, *others = sorted(left, key=precedence)
        if node is None or equivalent(self._known(best), node):
            return best
        for other in others:
            known = self._known(other)
            if equivalent(known, node):
                return other
            best = other if own_lines(node, known, self._known(best)) else best
        return best

    def _turn(self, scope: Scope, event: PassMoment) -> Turn:
        return Turn(event, sum([self._dumped[scope[:depth]] for depth in range(1, len(scope))]))

    @cached_property
    def _parents(self) -> dict[PassMoment, set[tuple[str, ...]]]:
        """For each pass, where the ops that it ran on surely are nested, or all may be."""
        possible: dict[PassMoment, list[set[tuple[str, ...]]]] = defaultdict(list)
        for name, event, node in self._stretch.firsts():
            named = self._index.named(name)
            if node and len(named) > 1:
                first_line = signature(comparable(node))
                named = [s for s in named if signature(self._known(s)) == first_line]
            possible[event] += [{self._kinds(scope)[:-1] for scope in named}] * bool(named)
        parents = defaultdict(set)
        for event, choices in possible.items():
            sure = set().union(*(nestings for nestings in choices if len(nestings) == 1))
            parents[event] = sure or (set.intersection(*choices) if choices[1:] else set())
        return parents

    def _kinds_of(self, scope: Scope) -> tuple[str, ...]:
        nodes = (self._index.nodes.get(scope[: depth + 1]) for depth in range(len(scope)))
        return tuple([node.op for node in nodes if node and node.op != LOOSE])

    def _due(self, scope: Scope, name: str) -> int:
        """How often the recorded pipeline runs a pass on this scope, in this stretch."""
        kinds = self._kinds(scope)
        anchored = (
            e.anchors for e in self._planned if e.name == name and len(e.anchors) == len(kinds)
        )
        return sum(
            all(anchor in ("any", kind) for anchor, kind in zip(anchors, kinds, strict=True))
            for anchors in anchored
        )


def _symbols(node: Node) -> frozenset[str]:
    return node.symbols if isinstance(node, Container) else frozenset()


def _narrowed(candidates: Iterable[Scope], fits: Callable[[Scope], bool]) -> list[Scope]:
    return list(filter(fits, candidates)) or list(candidates)
