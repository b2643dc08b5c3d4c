"""Bisects over the places where a pass can be stopped, for those where the IR changes."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise, product

from irscope.compiler.rewrites.actions import PASS, PATTERN
from irscope.compiler.rewrites.attribution import Attributor, Change
from irscope.compiler.rewrites.hints import around_likely_rewrites
from irscope.compiler.rewrites.replayer import PassInput, PassResult, Replayer, Trace
from irscope.compiler.rewrites.rewrite import Rewrite
from irscope.ir.node import Container
from irscope.timeline.step import Step

# How far to look on each side for a stop that shows IR. A conversion that rolls back has none.
_MOST_BLIND_STOPS = 3

Same = Callable[[Container, Container], bool]
_Interval = tuple[int, int]  # two stops that show IR


class StopSearch:
    """Replays one trace to any of its stops, once each."""

    def __init__(
        self, step: Step, replayer: Replayer, trace: Trace, *, shows_failures: bool = False
    ) -> None:
        self.step, self.replayer, self.trace = step, replayer, trace
        # Those of later functions. Any that will want the same stop share the process.
        self.followers: Sequence[StopSearch] = ()
        self._stops = trace.stops
        self._hints = around_likely_rewrites(trace.stops)
        self._shows_failures = shows_failures
        self._attributor = Attributor(step, replayer, trace)
        # A crash loses the end of the log, so the last stop may be well before it.
        self._results: dict[int, PassResult] = {}
        if not trace.crash:
            self._results[len(trace.stops) - 1] = trace.end

    def root(self, at: int) -> Container | None:
        """None where stopping makes the pass fail, which undoes or hides its work so far."""
        self._replay([at])
        result = self._results[at]
        return result.root if self._shows_failures or not result.failed else None

    def assume(self, at: int, root: Container) -> None:
        """Saves a replay to a stop whose IR is known."""
        self._results[at] = PassResult(root, failed=False)

    def visible_root(self, at: int) -> Container:
        root = self.root(at)
        assert root
        return root

    def last_visible(self) -> int:
        low, high = 0, len(self._stops) - 1
        if self.root(high):
            return high
        while (middle := self._visible_between(low, high)) is not None:
            low = middle
        return low

    def rewrites(self, low: int, high: int, same: Same, *, hinted: bool) -> Iterator[Rewrite]:
        """Those between two stops that show IR."""
        intervals = self._narrowest(low, high, same, self._hints if hinted else ())
        while batch := list(islice(intervals, self.replayer.lookahead)):
            yield from self._attributor.rewrites([self._change(*interval) for interval in batch])

    def failure(self, reached: int) -> Rewrite:
        """How a pass that failed went on from the last stop that shows IR."""
        after = reached + 1
        is_blind = after < len(self._stops) and not self.root(after)
        culprit = self._stops[after] if is_blind and not self._results[after].root else None
        return self._attributor.failure(culprit, self.visible_root(reached))

    def _narrowest(
        self, low: int, high: int, same: Same, hints: Sequence[int]
    ) -> Iterator[_Interval]:
        """In order, the intervals that hold a change and cannot be split."""
        pending = self._changed([low, high], same)
        while pending:
            # The first few are split together, so that their replays can run side by side.
            front = pending[: self.replayer.lookahead]
            self._replay(_middle(*interval, hints) for interval in front)
            rest: list[_Interval] = []
            for start, end in front:
                if (middle := self._visible_between(start, end, hints)) is not None:
                    rest += self._changed([start, middle, end], same)
                elif rest:
                    rest.append((start, end))
                else:
                    yield start, end
            pending[: len(front)] = rest

    def _changed(self, stops: Sequence[int], same: Same) -> list[_Interval]:
        return [pair for pair in pairwise(stops) if not same(*map(self.visible_root, pair))]

    def _visible_between(self, low: int, high: int, hints: Sequence[int] = ()) -> int | None:
        """A stop near the middle at which there is IR to see."""
        inside, middle = range(low + 1, high), _middle(low, high, hints)
        nearest = range(middle - _MOST_BLIND_STOPS // 2, middle + _MOST_BLIND_STOPS // 2 + 1)
        # A pass that runs on several ops has a whole result after each of them.
        whole = [at for at in inside if self._stops[at + 1].pattern is None]
        whole.sort(key=lambda at: abs(at - middle))
        candidates = [middle, *whole[:_MOST_BLIND_STOPS], *nearest, low + 1, high - 1]
        return next((at for at in candidates if at in inside and self.root(at)), None)

    def _change(self, low: int, high: int) -> Change:
        before, after = self.visible_root(low), self.visible_root(high)
        failed = self._results[low].failed, self._results[high].failed
        return Change(self._stops[low + 1 : high + 1], before, after, *failed)

    def _replay(self, stops: Iterable[int]) -> None:
        if not (missing := [at for at in stops if at not in self._results]):
            return
        self.replayer.checkpoint(
            f"replaying {self.step.name} to {missing[0]} of {len(self._stops)}"
        )
        inputs = {(self, at): self._stopped_at(at) for at in missing}
        for other, at in product(self.followers, missing):
            if other._expects(at) and other._stopped_at(at).batches_with(inputs[self, at]):
                inputs[other, at] = other._stopped_at(at)
        for (owner, at), result in self.replayer.results(inputs).items():
            owner._results[at] = result

    def _expects(self, at: int) -> bool:
        return at not in self._results and at in self._hints

    def _stopped_at(self, at: int) -> PassInput:
        counts = {PASS: self._stops[at].passes, PATTERN: self._stops[at].attempts}
        return PassInput(self.trace.source, self.trace.pipeline, counts)


def _middle(low: int, high: int, hints: Sequence[int]) -> int:
    inside = hints[bisect_right(hints, low) : bisect_left(hints, high)]
    return inside[(len(inside) - 1) // 2] if inside else (low + high) // 2
