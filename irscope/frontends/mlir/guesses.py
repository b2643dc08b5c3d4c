"""Checks the guesses among namesakes against their whole stretch, and flags those in doubt."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from irscope.frontends.mlir.compiles import PassMoment
from irscope.ir.mlir.embedding import comparable
from irscope.ir.node import Node, Scope, find
from irscope.ir.similarity import own_lines
from irscope.ir.wiring import equivalent
from irscope.readers.dump import NO_BODY, Body, Moment
from irscope.timeline.observation import Caveat, Observation

_AMBIGUOUS = (
    "ambiguous: several ops share a name, and a dump fits more than one; "
    "`-- COMMAND` tells them apart"
)
_position = attrgetter("at")


class Turn(NamedTuple):
    """A pass on one op."""

    event: PassMoment
    outer_dumps: int  # how many dumps of the ops around it came before


class Move(NamedTuple):
    """One dump, as it was placed."""

    at: int
    scope: Scope
    event: PassMoment
    was: Node
    now: Node
    rivals: dict[Scope, Node]  # the other ops that it may belong to, as they were
    is_first: bool  # its scope comes before theirs in the text


class _View(NamedTuple):
    """A scope, in a dump of an op around it."""

    at: int
    node: Node | None


class Guesses:
    def __init__(
        self,
        begun: Mapping[Scope, tuple[Turn, ...]],
        kinds: Callable[[Scope], tuple[str, ...]],
        *,
        has_results: bool,
    ) -> None:
        self._begun, self._kinds, self._has_results = begun, kinds, has_results
        self._moves: dict[Scope, list[Move]] = {}
        self._groups: dict[str, dict[Scope, None]] = {}  # by name, the scopes in some guess
        self._inside: dict[Scope, list[Scope]] = {}  # those scopes, by each op around them
        self._views: dict[Scope, list[_View]] = {}

    def add(self, move: Move) -> None:
        self._moves.setdefault(move.scope, []).append(move)
        for scope in (move.scope, *move.rivals) if move.rivals else ():
            if scope not in self._views:
                self._views[scope] = []
                self._groups.setdefault(move.now.name, {})[scope] = None
                for depth in range(len(scope)):
                    self._inside.setdefault(scope[:depth], []).append(scope)

    def review(self, at: int, scope: Scope, body: Body) -> None:
        for inner in self._inside.get(scope, ()):
            node = find(body.node, inner[len(scope) :])
            self._views[inner].append(_View(at, node and comparable(node)))

    def flag(self, observations: list[Observation]) -> None:
        for group in self._groups.values():
            moves = sorted(
                (m for scope in group for m in self._moves.get(scope, ())), key=_position
            )
            histories = {(self._kinds(scope), self._begun.get(scope, ())) for scope in group}
            # Unless only changes were printed, ops of one kind have had the same passes.
            is_even = len(histories) == len({kinds for kinds, _ in histories})
            first = next((m.at for m in moves if any(self._doubts(m, is_even=is_even))), None)
            is_swap = len({passes for _, passes in histories}) == 1
            for move in moves:
                if first is not None and move.at >= first:
                    seen = observations[move.at]
                    is_result = is_swap and move.event[1] is Moment.AFTER
                    observations[move.at] = (
                        _swapped(seen, move) if is_result else unplaced(seen, tuple(group))
                    )

    def _doubts(self, move: Move, *, is_even: bool) -> Iterator[bool]:
        """For each rival, whether the dump may as well be its."""
        for rival, known in move.rivals.items():
            theirs = self._moves.get(rival, [])
            answer = next(iter(theirs[bisect_right(theirs, move.at, key=_position) :]), None)
            answer = answer if answer and answer.event == move.event else None
            if is_even and answer:
                is_due = any(move.at < view.at < answer.at for view in self._views[move.scope])
                is_plain = is_due or _excludes_swap(move, answer)
                yield not (is_plain or self._is_shown(move, rival, answer))
            elif not is_even or self._kinds(rival) != self._kinds(move.scope):
                is_twin = is_even and (equivalent(known, move.was) or not self._has_results)
                is_own = is_even and self._is_own(move, rival, known)
                yield not (is_own or (not is_twin and self._is_shown(move, rival, None)))

    def _view(self, scope: Scope, at: int) -> Node | None:
        return next((view.node for view in self._views[scope] if view.at > at), None)

    def _is_shown(self, move: Move, rival: Scope, answer: Move | None) -> bool:
        """Whether the next dumps of their parents show this text in its place, and only there."""
        ours, theirs = self._view(move.scope, move.at), self._view(rival, move.at)
        if ours is None or theirs is None:
            return False
        if equivalent(ours, move.now):
            return not equivalent(theirs, move.now)
        return bool(answer and equivalent(theirs, answer.now) and not equivalent(ours, answer.now))

    def _is_own(self, move: Move, rival: Scope, known: Node) -> bool:
        """The rival is nested differently, so nothing says that it had this pass too."""
        if not self._has_results:  # both texts are those of some other moment
            return False
        if not equivalent(known, move.was):
            return equivalent(move.was, move.now) or own_lines(move.now, move.was, known)
        last = self._moves[move.scope][-1]
        if equivalent(last.now, known):  # nothing happened to either twin
            return len(self._begun.get(rival, ())) in (0, len(self._begun[move.scope]))
        ends = ((self._view(move.scope, last.at), last.now), (self._view(rival, last.at), known))
        return all(view and equivalent(view, due) for view, due in ends)


def _excludes_swap(first: Move, second: Move) -> bool:
    """Two ops had one pass. Whether each result is its own op's, or that makes no difference."""
    if equivalent(first.now, second.now):
        return True
    if equivalent(first.was, second.was):
        return False
    pairs = ((first, second), (second, first))
    if any(equivalent(move.now, other.was) for move, other in pairs):
        return False
    if any(equivalent(move.now, move.was) for move, _ in pairs):
        return True
    kept = [own_lines(move.now, move.was, other.was) for move, other in pairs]
    is_denied = any(own_lines(move.now, other.was, move.was) for move, other in pairs)
    # A pass may invent a line that only the other op had, so one side needs the order as well.
    return all(kept) or (any(kept) and first.is_first and not is_denied)


def _swapped(seen: Observation, move: Move) -> Observation:
    """A swap leaves every count as it is, so those still stand."""
    return seen._replace(
        prior=move.was, stale=(move.scope,), caveat=Caveat(_AMBIGUOUS, voids_diff=True)
    )


def unplaced(seen: Observation, candidates: tuple[Scope, ...]) -> Observation:
    return seen._replace(body=NO_BODY, stale=candidates, caveat=Caveat(_AMBIGUOUS))
