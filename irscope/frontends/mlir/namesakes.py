"""Chooses among ops of one name, and says which choices the dumps do not bear out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from irscope.frontends.mlir.banners import ScopedBanner
from irscope.frontends.mlir.compiles import Event, event_of
from irscope.frontends.mlir.index import Index
from irscope.ir.mlir.embedding import detached
from irscope.ir.node import LOOSE, Container, Node, Scope, find, name_of, pieces
from irscope.ir.similarity import own_lines, signature, text_similarity
from irscope.ir.wiring import fingerprint
from irscope.readers.dump import NO_BODY, Body, Dump, Moment
from irscope.timeline.observation import Caveat, Planned

_AMBIGUOUS = (
    "ambiguous: several ops share a name, and a dump fits more than one; "
    "`-- COMMAND` tells them apart"
)


@dataclass(slots=True)
class _Move:
    """One dump, as it was placed."""

    at: int
    turn: tuple[int, Event]  # how many passes its scope had begun, and this one
    was: Node
    now: Node
    is_guess: bool
    view: Node | None = None  # the scope in the next dump of an op around it


class Namesakes:
    """One stretch. `in_order` means that threads are off, so siblings run in the text's order."""

    def __init__(
        self,
        dumps: Sequence[Dump],
        index: Index,
        running: dict[Scope, list[str]],
        planned: Sequence[Planned],
        *,
        in_order: bool,
        has_results: bool,
    ) -> None:
        self._index, self._running, self._planned = index, running, planned
        self._in_order, self._has_results = in_order, has_results
        self._totals: dict[str, Counter[Event]] = {}
        for dump in dumps:
            self._totals.setdefault(_name(dump), Counter())[event_of(dump)] += 1
        self._moves: dict[Scope, list[_Move]] = {}
        self._begun: dict[Scope, list[Event]] = {}
        self._rivals: dict[str, dict[Scope, Node]] = {}  # each as it was at the first guess
        self._unviewed: dict[Scope, int] = {}  # from which of its moves on
        self._around: set[Scope] = set()  # the ops that hold those
        self._views: dict[Scope, Node | None] = {}
        self._by_symbols: dict[object, list[Scope]] = {}
        self._kinds = cache(self._kinds_of)
        self._content = cache(_content)

    def choose(self, at: int, dump: Dump, node: Node | None, candidates: list[Scope]) -> Scope:
        """Without a node, there is only their order to go by."""
        event, known, left = event_of(dump), self._known, candidates
        if node and self._index.is_inside_code(candidates[0]):
            node = detached(node)
        awaiting = [s for s in candidates if event[0] in self._running.get(s, ())]
        awaiting = _narrowed(awaiting, lambda s: self._running[s][-1] == event[0])
        ends = bool(awaiting) and event[1] is Moment.AFTER
        # In a tree, the two files of a pass may be those of two ops.
        left = awaiting if ends and dump.folders is None else left
        if node and len(left) > 1:
            left = self._by_evidence(event, node, left)
        turn = _narrowed(awaiting, left.__contains__) if ends else left
        scope = turn[0] if len(turn) == 1 else self._next_in_turn(dump, node, turn, len(candidates))
        left = left if scope in left else [scope, *left]
        begun = self._begun.setdefault(scope, [])
        begun += [] if ends else [event]
        if node is None:
            return scope
        is_guess = len(left) > 1 and not self._in_order
        if is_guess:
            rivals = self._rivals.setdefault(node.name, {})
            for rival in left:
                rivals.setdefault(rival, known(rival))
                if rival not in self._unviewed:
                    self._unviewed[rival] = len(self._moves.get(rival, ()))
                    self._around.update(rival[:depth] for depth in range(len(rival)))
        move = _Move(at, (len(begun), event), known(scope), node, is_guess)
        self._moves.setdefault(scope, []).append(move)
        return scope

    def _known(self, scope: Scope) -> Node:
        node = self._index.nodes[scope]
        return detached(node) if self._index.is_inside_code(scope) else node

    def _by_evidence(self, event: Event, node: Node, left: list[Scope]) -> list[Scope]:
        known = self._known
        if isinstance(node, Container):
            key = (node.name, node.symbols, len(left))
            if (found := self._by_symbols.get(key)) is None or found[0] not in left:
                found = _by_symbols(node, left, known)
                if len(found) == 1:
                    self._by_symbols[key] = found
            left = found
        if self._in_order and self._running:
            host = max(self._running, key=len)
            left = _narrowed(left, lambda s: s[: len(host)] == host)
        if len(left) > 1 and event[1] is Moment.BEFORE and self._has_results:
            left = _narrowed(left, lambda s: self._content(known(s)) == self._content(node))
        if self._planned:
            left = _narrowed(left, lambda s: self._due(s, event[0]) > 0)
        first_line = signature(node) if len(left) > 1 else b""
        return _narrowed(left, lambda s: signature(known(s)) == first_line) if first_line else left

    def _next_in_turn(self, dump: Dump, node: Node | None, left: list[Scope], count: int) -> Scope:
        """Every sibling runs the same passes, and with threads off each runs them all in its turn."""
        event, totals = event_of(dump), self._totals[_name(dump)]
        is_even = not any(total % count for total in totals.values())

        kinds = {self._kinds(scope) for scope in left if scope in self._begun}

        def rank(scope: Scope) -> tuple[object, ...]:
            begun, known = self._begun.get(scope, []), self._known(scope)
            due = self._due(scope, event[0]) if self._planned else totals[event] // count * is_even
            is_same = node is None or self._content(known) == self._content(node)
            likeness = text_similarity(known, node) if node and not is_same else 0
            is_done = begun.count(event) >= due > 0
            spread = (self._kinds(scope) not in kinds, begun.count(event)) if not due else ()
            return is_done, not is_same, -likeness, spread, begun[-1:] == [event], -len(begun)

        return min(left, key=rank)

    def _kinds_of(self, scope: Scope) -> tuple[str, ...]:
        nodes = (self._index.nodes.get(scope[: depth + 1]) for depth in range(len(scope)))
        return tuple([node.op for node in nodes if node and node.op != LOOSE])

    def _due(self, scope: Scope, name: str) -> int:
        """How often the recorded pipeline runs a pass on this scope, in this stretch."""
        kinds = self._kinds(scope)
        return sum(
            entry.name == name
            and len(entry.anchors) == len(kinds)
            and all(
                anchor in ("any", kind) for anchor, kind in zip(entry.anchors, kinds, strict=True)
            )
            for entry in self._planned
        )

    def review(self, scope: Scope, body: Body) -> None:
        """A dump of an op shows where the guesses inside it should have led."""
        if scope not in self._around:
            return
        depth = len(scope)
        for rival in [s for s in self._unviewed if len(s) > depth and s[:depth] == scope]:
            view = find(body.node, rival[depth:])
            view = detached(view) if view and self._index.is_inside_code(rival) else view
            self._views[rival] = view
            for move in self._moves.get(rival, [])[self._unviewed.pop(rival) :]:
                move.view = view

    def doubts(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each dump that may be misplaced, with what its observation must say."""
        for rivals in self._rivals.values():
            moves = {scope: self._moves.get(scope, []) for scope in rivals}
            histories = {(self._kinds(s), tuple(self._begun.get(s, ()))) for s in rivals}
            # Siblings of one kind that ran the same passes can only have been swapped.
            is_even = len(histories) == len({kinds for kinds, _ in histories})
            turns: dict[object, dict[Scope, _Move]] = {}
            for scope, own in moves.items():
                for move in own:
                    turns.setdefault(move.turn, {})[scope] = move
            doubted = [
                min(move.at for move in turn.values())
                for turn in turns.values()
                if any(move.is_guess for move in turn.values())
                and not self._is_borne_out(turn, rivals, is_even=is_even)
            ]
            is_swap = len({passes for _, passes in histories}) == 1
            for scope, own in moves.items() if doubted else ():
                for move in own:
                    if move.at >= min(doubted):
                        yield move.at, _doubts(scope, move, tuple(rivals), is_swap=is_swap)

    def _is_borne_out(
        self, turn: dict[Scope, _Move], rivals: dict[Scope, Node], *, is_even: bool
    ) -> bool:
        content = self._content
        inputs = {scope: turn[scope].was if scope in turn else was for scope, was in rivals.items()}
        results = {scope: content(move.now) for scope, move in turn.items()}
        if len(turn) == len(rivals) and len(set(results.values())) == 1 and is_even:
            return True
        views = {s: turn[s].view if s in turn else self._views.get(s) for s in rivals}

        def is_shown(scope: Scope) -> bool:
            alike = [s for s, view in views.items() if view and content(view) == results[scope]]
            return scope in alike and all(results.get(s) == results[scope] for s in alike)

        def keeps_own_lines(scope: Scope) -> bool:
            was = inputs[scope]
            others = [s for s in rivals if results.get(s) != results[scope]]
            if any(content(inputs[s]) == content(was) for s in others):
                return False
            return own_lines(turn[scope].now, was, [inputs[s] for s in others])

        def is_idle(scope: Scope) -> bool:
            """Of two twins only one may have had the pass, which matters if it goes on to change."""
            was = content(inputs[scope])
            twins = [s for s in rivals if s not in turn and content(inputs[s]) == was]
            if not is_even or was != results[scope] or not twins:
                return is_even and was == results[scope]
            last = self._moves[scope][-1]
            if self._has_results and content(last.now) == was:
                return True
            ends = [(last.view, content(last.now)), *((views[s], was) for s in twins)]
            return all(view and content(view) == due for view, due in ends)

        left = [s for s in turn if not is_idle(s) and not is_shown(s)]
        if not is_even or not left:
            return not left
        # The last dump of a turn goes to the last op that has not had it.
        is_last = len(turn) == len(rivals) and len({results[s] for s in left}) == 1
        return is_last or all(map(keeps_own_lines, left))


def _doubts(
    scope: Scope, move: _Move, rivals: tuple[Scope, ...], *, is_swap: bool
) -> dict[str, Any]:
    """A swap leaves every count as it is, so the pass can still be credited with those."""
    if is_swap and move.turn[1][1] is Moment.AFTER:
        return {"prior": move.was, "stale": (scope,), "caveat": Caveat(_AMBIGUOUS, voids_diff=True)}
    return unplaced(rivals)


def unplaced(candidates: tuple[Scope, ...]) -> dict[str, Any]:
    return {"body": NO_BODY, "stale": candidates, "caveat": Caveat(_AMBIGUOUS)}


def _narrowed(candidates: list[Scope], fits: Callable[[Scope], bool]) -> list[Scope]:
    return list(filter(fits, candidates)) or candidates


def _by_symbols(node: Container, left: list[Scope], known: Callable[[Scope], Node]) -> list[Scope]:
    """A pass may add symbols to a module or remove some, but seldom turns them into another's."""
    held = {s: getattr(known(s), "symbols", frozenset[str]()) for s in left}
    left = _narrowed(left, lambda s: not node.symbols.isdisjoint(held[s]))
    whole = [s for s in left if held[s] <= node.symbols]
    own = [s for s in whole if not any(held[s] <= held[other] for other in left if other != s)]
    return own if len(own) == 1 else left


def _name(dump: Dump) -> str:
    if isinstance(dump.banner, ScopedBanner):
        return name_of(dump.banner.op, dump.banner.symbol)
    if dump.folders and not dump.folders[-1].endswith("no-symbol-name"):
        return dump.folders[-1]
    return dump.body.node.name if dump.body.node else ""


def _content(node: Node) -> int:
    """Equal for nodes that differ only in names."""
    return hash(tuple([fingerprint(piece) for piece, _ in pieces(node)]))
