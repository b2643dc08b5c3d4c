"""Replays a nested pass on one function without the rest of the program, which is quicker."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from irscope.compiler.rewrites.actions import ADAPTOR_STOP, Stop
from irscope.compiler.rewrites.bisection import Same, StopSearch
from irscope.compiler.rewrites.rewrite import Rewrite
from irscope.errors import IrscopeError
from irscope.ir.node import Container, Node, differing, pieces
from irscope.ir.store import decode
from irscope.ir.wiring import equivalent

_SYMBOL_USE = re.compile(rb'@(?:"([^"\n]*)"|([\w$.-]+))')
_FEWEST_STOPS = 8  # fewer are bisected in three replays, and isolating costs one or two


@dataclass(frozen=True, slots=True)
class Isolated:
    """The pass's run on one function, in a module of its own."""

    bisection: StopSearch
    end: int  # the function's last stop there
    key: str
    program: Container  # as the pass came to the function
    attempts: int  # made before then

    def rewrites(self, same: Same) -> Iterator[Rewrite]:
        """As the whole program would show them."""

        def same_in_place(old: Container, new: Container) -> bool:
            return same(self.in_place(old), self.in_place(new))

        for rewrite in self.bisection.rewrites(ADAPTOR_STOP, self.end, same_in_place, hinted=True):
            yield replace(
                rewrite,
                before=self.in_place(rewrite.before),
                after=self.in_place(rewrite.after),
                attempt=self.attempts + rewrite.attempt,
            )

    def in_place(self, root: Container) -> Container:
        return self.program.replacing({self.key: root.children[self.key]})


def isolate(whole: StopSearch, low: int, high: int) -> Isolated | None:
    """The function that the pass runs on between two stops.

    None if that saves little, or unless it gets the very same attempts alone and ends the same.
    """
    before, after = whole.visible_root(low), whole.visible_root(high)
    key = _only_change(before, after)
    if key is None or high - low < _FEWEST_STOPS:
        return None
    alone = _with_dependencies(before, key)
    if 2 * alone.line_count > before.line_count:
        return None
    try:
        trace = whole.replayer.trace(whole.replayer.spool(alone), whole.trace.pipeline)
    except IrscopeError:  # it needs something that it does not name
        return None
    stops, end = whole.trace.stops, ADAPTOR_STOP + high - low
    if trace.end.failed or not _same_run(trace.stops, stops[low : high + 1]):
        return None
    bisection = StopSearch(whole.step, whole.replayer, trace)
    bisection.assume(ADAPTOR_STOP, alone)
    result = bisection.root(end)
    if result is None or _only_change(alone, result) != key:
        return None
    isolated = Isolated(bisection, end, key, before, stops[low].attempts)
    return isolated if equivalent(isolated.in_place(result), after) else None


def _only_change(before: Container, after: Container) -> str | None:
    """The key of the one child that differs, if nothing else does."""
    changes = differing(before, after)
    if len(changes) != 1 or list(before.children) != list(after.children):
        return None
    return next((key for key, child in before.children.items() if child is changes[0][0]), None)


def _with_dependencies(root: Container, key: str) -> Container:
    """One child, then those that it needs in order to verify. The pass comes to it first."""
    keys = {child.symbol: other for other, child in root.children.items()}
    kept, unread = {key: root.children[key]}, [root.children[key]]
    while unread:
        for symbol in _symbols_used(unread.pop()):
            if (other := keys.get(symbol)) and other not in kept:
                kept[other] = root.children[other]
                unread.append(kept[other])
    return root.holding(kept)


def _symbols_used(node: Node) -> Iterator[str]:
    for piece, _ in pieces(node):
        for quoted, bare in _SYMBOL_USE.findall(piece.text.read()):
            yield decode(quoted or bare)


def _same_run(alone: Sequence[Stop], real: Sequence[Stop]) -> bool:
    """Whether the first function in `alone` goes through the `real` stops, and no more."""
    end = ADAPTOR_STOP + len(real)
    is_over = end >= len(alone) or alone[end].starts_run
    return is_over and _recounted(alone[ADAPTOR_STOP:end]) == _recounted(real)


def _recounted(stops: Sequence[Stop]) -> list[Stop]:
    """Those after the first, counted from it."""
    first, *rest = stops or [Stop()]
    return [
        replace(
            stop,
            passes=stop.passes - first.passes,
            attempts=stop.attempts - first.attempts,
            iterations=0,  # `first` may be followed by iterations that belong to no stop
        )
        for stop in rest
    ]
