"""Bisects over the places where a pass can be stopped, for those where the IR changes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from irscope.compiler.pipeline import pipeline_of, refuse_hidden_paths
from irscope.compiler.repro import input_of, options_warning
from irscope.compiler.rewrites.actions import CONVERSION, PASS, PATTERN
from irscope.compiler.rewrites.credit import Credit
from irscope.compiler.rewrites.replayer import (
    Replayer,
    State,
    Trace,
)
from irscope.compiler.rewrites.rewrite import Rewrite
from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool
from irscope.errors import IrscopeError
from irscope.ir.library import Library
from irscope.ir.node import Container
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint, unattended
from irscope.timeline.step import Step

RUN_SECONDS = 60.0
_ROLLBACK = "allow-pattern-rollback"
# How far to look on each side for a stop that shows IR. A conversion that rolls back has none.
_MOST_BLIND_STOPS = 3

Same = Callable[[Container, Container], bool]


def iter_rewrites(
    step: Step, tool: Tool, library: Library, checkpoint: Checkpoint = unattended
) -> Iterator[Rewrite]:
    """Each change inside the pass, in order. Nothing runs until the next one is asked for."""
    yield from Finder(step, tool, library, checkpoint).rewrites()


class Finder:
    def __init__(
        self,
        step: Step,
        tool: Tool,
        library: Library,
        checkpoint: Checkpoint = unattended,
        seconds: float = RUN_SECONDS,
    ) -> None:
        self._step = step
        self._pipeline = pipeline_of(step)
        refuse_hidden_paths(program := input_of(step))
        self._source = Spool(program.blocks(locations=True))
        self._replayer = Replayer(tool, library, seconds, checkpoint)
        self._shows_failures = False
        checkpoint(f"tracing {step.name}")
        self._trace = self._replayer.trace(self._source, self._pipeline)
        self._check_replay()
        self._switch_off_rollback()
        self.stops = self._trace.stops
        # A crash loses the end of the log, so the last stop may be well before it.
        self._states = {} if self._trace.crash else {len(self.stops) - 1: self._trace.end}
        self._credit = Credit(step, self._replayer, self._source, self._pipeline)

    def rewrites(self, same: Same = equivalent) -> Iterator[Rewrite]:
        """A stretch of the pass with the `same` IR at both ends is taken to hold no rewrite."""
        for index, rewrite in zip(count(1), self._changes(same)):
            yield replace(rewrite, index=index)

    def _changes(self, same: Same) -> Iterator[Rewrite]:
        if self._root(0) is None:
            raise IrscopeError(f"{self._replayer.tool.path} does not obey --mlir-debug-counter")
        last = len(self.stops) - 1
        reached = last if self._root(last) else self._last_visible()
        yield from self._between(0, reached, same)
        if self._trace.end.failed:
            before = self._root(reached)
            assert before
            crashes = reached < last and not self._root(reached + 1)
            crashes = crashes and self._states[reached + 1].root is None
            culprit = self.stops[reached + 1] if crashes else None
            yield self._credit.failure(self._trace, culprit, before)

    def _between(self, low: int, high: int, same: Same) -> Iterator[Rewrite]:
        before, after = self._root(low), self._root(high)
        assert before
        assert after
        if same(before, after):
            return
        middle = self._visible_between(low, high)
        if middle is not None:
            yield from self._between(low, middle, same)
            yield from self._between(middle, high, same)
        elif high - low > 1:
            yield self._credit.inseparable(self.stops[low + 1 : high + 1], before, after)
        else:
            yield from self._credit.single(self.stops[high], self._states[low], self._states[high])

    def _visible_between(self, low: int, high: int) -> int | None:
        """A stop near the middle at which there is IR to see."""
        inside, middle = range(low + 1, high), (low + high) // 2
        nearest = range(middle - _MOST_BLIND_STOPS // 2, middle + _MOST_BLIND_STOPS // 2 + 1)
        # A pass that runs on several ops has a whole result after each of them.
        whole = [at for at in inside if self.stops[at + 1].pattern is None]
        whole.sort(key=lambda at: abs(at - middle))
        candidates = [middle, *whole[:_MOST_BLIND_STOPS], *nearest, low + 1, high - 1]
        return next((at for at in candidates if at in inside and self._root(at)), None)

    def _last_visible(self) -> int:
        low, high = 0, len(self.stops) - 1
        while (middle := self._visible_between(low, high)) is not None:
            low = middle
        return low

    def _root(self, at: int) -> Container | None:
        """None where stopping makes the pass fail, which undoes or hides its work so far."""
        if at not in self._states:
            self._replayer.checkpoint(f"replaying {self._step.name} to {at} of {len(self.stops)}")
            counts = {PASS: self.stops[at].passes, PATTERN: self.stops[at].attempts}
            self._states[at] = self._replayer.state(self._source, self._pipeline, counts)
        state = self._states[at]
        return state.root if self._shows_failures or not state.failed else None

    def _check_replay(self) -> None:
        """The rewrites of a run that ends elsewhere are not the ones that were asked about."""
        step, end = self._step, self._trace.end
        if step.verdict is not None:
            if end.failed:
                return
        elif not end.failed and (
            not step.complete or step.outcome.unknown_result or self._is_result(end)
        ):
            return
        cause = options_warning(step) or "is it the compiler that wrote them?"
        raise IrscopeError(
            f"replaying {step.name} with {self._replayer.tool.path} does not give the result "
            f"in the dumps, so its rewrites would not be the real ones; {cause}"
        )

    def _is_result(self, end: State) -> bool:
        dumped = self._step.after.root
        if end.root is None or equivalent(end.root, dumped):
            return end.root is not None
        # The dumps may have been printed with other flags, such as the generic form.
        again = self._replayer.state(self._replayer.spool(dumped), self._pipeline, {PASS: 0}).root
        return again is not None and equivalent(end.root, again)

    def _switch_off_rollback(self) -> None:
        """A conversion that cannot roll back leaves its work so far in place when it is stopped."""
        step, end = self._step, self._trace.end.root
        converts = any(stop.driver == CONVERSION for stop in self._trace.stops)
        if not converts or end is None or self._trace.end.failed:
            return
        described = self._replayer.tool.pass_help().get(step.name)
        if not described or _ROLLBACK not in described.options:
            return
        others = re.sub(rf"{_ROLLBACK}(=\w+)?", "", step.options or "")
        pipeline = pipeline_of(step, f"{others} {_ROLLBACK}=false".strip())
        trace = self._replayer.trace(self._source, pipeline)
        if _agree(trace, self._trace):
            self._pipeline, self._trace, self._shows_failures = pipeline, trace, True


def _agree(first: Trace, second: Trace) -> bool:
    ours, theirs = first.end.root, second.end.root
    if first.end.failed or ours is None or theirs is None:
        return False
    patterns = [[stop.pattern for stop in trace.stops] for trace in (first, second)]
    return patterns[0] == patterns[1] and equivalent(ours, theirs)
