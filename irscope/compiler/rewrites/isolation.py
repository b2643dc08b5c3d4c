"""Replays a nested pass on one function without the rest of the program, which is quicker."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from irscope.compiler.rewrites.actions import Stop
from irscope.compiler.rewrites.bisection import Bisection, Same
from irscope.compiler.rewrites.hints import around_likely_rewrites
from irscope.compiler.rewrites.rewrite import Rewrite
from irscope.errors import IrscopeError
from irscope.ir.node import Container, Node, differing, pieces
from irscope.ir.store import decode
from irscope.ir.wiring import equivalent

_SYMBOL_USE = re.compile(rb'@(?:"([^"\n]*)"|([\w$.-]+))')
_FEWEST_STOPS = 8  # fewer are bisected in three replays, and isolating costs one or two
_START = 1  # the stop before the first function: the pass manager's adaptor has begun


def isolated_rewrites(
    whole: Bisection, low: int, high: int, same: Same
) -> Iterator[Rewrite] | None:
    """The rewrites of the pass's run on one function, which lies between two stops.

    None unless the function alone gets the very same attempts and ends the same.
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
    stops, end = whole.trace.stops, _START + high - low
    if trace.end.failed or _first_run(trace.stops[_START + 1 :]) != _first_run(stops[low + 1 :]):
        return None
    label = f"{whole.step.name} on {before.children[key].label}"
    part = Bisection(whole.step, whole.replayer, trace, label=label)

    def in_place(root: Container) -> Container:
        return before.replacing({key: root.children[key]})

    result = part.root(end)
    if not (result and part.root(_START) and _only_change(alone, result) == key):
        return None
    if not equivalent(in_place(result), after):
        return None
    hints = around_likely_rewrites(trace.stops)
    return (
        replace(
            rewrite,
            before=in_place(rewrite.before),
            after=in_place(rewrite.after),
            attempt=stops[low].attempts + rewrite.attempt,
        )
        for rewrite in part.rewrites(
            _START, end, lambda old, new: same(in_place(old), in_place(new)), hints
        )
    )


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


def _first_run(stops: Sequence[Stop]) -> list[Stop]:
    """The stops as far as the next function, with their counts from the start of this one."""
    run: list[Stop] = []
    for stop in stops:
        if run and stop.starts_run:
            break
        run.append(
            replace(stop, passes=0, attempts=stop.attempts - stops[0].attempts, iterations=0)
        )
    return run
