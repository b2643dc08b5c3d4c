"""Checks that a pass can be replayed faithfully, and lists its rewrites."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from irscope.compiler.pipeline import pipeline_of, refuse_hidden_paths
from irscope.compiler.repro import input_of, options_warning
from irscope.compiler.rewrites.actions import ADAPTOR_STOP, CONVERSION, GREEDY, PASS
from irscope.compiler.rewrites.bisection import Same, StopSearch
from irscope.compiler.rewrites.isolation import isolate
from irscope.compiler.rewrites.replayer import PassInput, Replayer, Trace
from irscope.compiler.rewrites.rewrite import Rewrite
from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool
from irscope.errors import IrscopeError
from irscope.ir.library import Library
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint, unattended
from irscope.timeline.step import Step

RUN_SECONDS = 60.0
_ROLLBACK = "allow-pattern-rollback"
_FUNCTIONS_AT_ONCE = 32  # isolating them holds up the rows for about two seconds


def iter_rewrites(
    step: Step, tool: Tool, library: Library, checkpoint: Checkpoint = unattended
) -> Iterator[Rewrite]:
    """Each change inside the pass, in order. Nothing runs unless the next one is being awaited."""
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
        pipeline = pipeline_of(step)
        refuse_hidden_paths(program := input_of(step))
        self._replayer = replayer = Replayer(program, tool, library, seconds, checkpoint)
        checkpoint(f"tracing {step.name}")
        trace = replayer.trace(Spool(program.blocks(locations=True)), pipeline)
        self._check_replay(trace)
        stoppable = self._without_rollback(trace)
        self._whole = StopSearch(step, replayer, stoppable or trace, shows_failures=bool(stoppable))
        self.stops = self._whole.trace.stops

    def rewrites(self, same: Same = equivalent, *, sparse: bool = False) -> Iterator[Rewrite]:
        """A stretch of the pass with the `same` IR at both ends is taken to hold no rewrite.

        It is `sparse` if that rules out most rewrites, so that plain bisection is quickest.
        """
        for index, rewrite in enumerate(self._unnumbered(same, sparse), 1):
            self._replayer.checkpoint("")
            yield replace(rewrite, index=index)

    def _unnumbered(self, same: Same, sparse: bool) -> Iterator[Rewrite]:
        whole, stops = self._whole, self.stops
        if whole.root(0) is None:
            raise IrscopeError(f"{self._replayer.tool.path} does not obey --mlir-debug-counter")
        reached = whole.last_visible()
        drivers = {stop.driver for stop in stops if stop.pattern is not None}
        # Elsewhere the hints mean nothing, and a stop between two functions may show no IR.
        hinted = not sparse and drivers == {GREEDY} and not whole.trace.end.failed
        if hinted and all(len(scope) == 1 for scope in self._step.scopes):
            yield from self._by_function(same)
        else:
            yield from whole.rewrites(0, reached, same, hinted=hinted)
        if whole.trace.end.failed:
            yield whole.failure(reached)

    def _by_function(self, same: Same) -> Iterator[Rewrite]:
        whole, last = self._whole, len(self.stops) - 1
        whole.assume(ADAPTOR_STOP, whole.visible_root(0))
        ends = [at for at in range(ADAPTOR_STOP, last) if self.stops[at + 1].starts_run] + [last]
        # The first function goes by itself, so that its rows wait for no other.
        changed = chain(*(self._changed_functions(part, same) for part in (ends[:2], ends[1:])))
        size = 1
        while group := list(islice(changed, size)):
            size = _FUNCTIONS_AT_ONCE
            functions = [isolate(whole, low, high) for low, high in group]
            for at, function in enumerate(functions):
                if function is None:
                    yield from whole.rewrites(*group[at], same, hinted=True)
                    continue
                function.bisection.followers = [f.bisection for f in functions[at + 1 :] if f]
                yield from function.rewrites(same)

    def _changed_functions(self, ends: Sequence[int], same: Same) -> Iterator[tuple[int, int]]:
        """The pass runs on one function between each of the `ends` and the next."""
        whole, low, high, half = self._whole, ends[0], ends[-1], len(ends) // 2
        if same(whole.visible_root(low), whole.visible_root(high)):
            return
        if len(ends) > 2 and whole.root(ends[half]):
            yield from self._changed_functions(ends[: half + 1], same)
            yield from self._changed_functions(ends[half:], same)
        else:
            yield low, high

    def _check_replay(self, trace: Trace) -> None:
        """The rewrites of a run that ends elsewhere are not the ones that were asked about."""
        step, end = self._step, trace.end
        if step.verdict is not None:
            if end.failed:
                return
        elif not end.failed and (
            not step.complete or step.outcome.unknown_result or self._ends_as_dumped(trace)
        ):
            return
        cause = options_warning(step) or "is it the compiler that wrote them?"
        raise IrscopeError(
            f"replaying {step.name} with {self._replayer.tool.path} does not give the result "
            f"in the dumps, so its rewrites would not be the real ones; {cause}"
        )

    def _ends_as_dumped(self, trace: Trace) -> bool:
        end, dumped = trace.end.root, self._step.after.root
        if end is None or equivalent(end, dumped):
            return end is not None
        # The dumps may have been printed with other flags, such as the generic form.
        reprint = PassInput(self._replayer.spool(dumped), trace.pipeline, {PASS: 0})
        again = self._replayer.result(reprint).root
        return again is not None and equivalent(end, again)

    def _without_rollback(self, trace: Trace) -> Trace | None:
        """A conversion that cannot roll back leaves its work so far in place when it is stopped."""
        step = self._step
        converts = any(stop.driver == CONVERSION for stop in trace.stops)
        if not converts or trace.end.root is None or trace.end.failed:
            return None
        described = self._replayer.tool.pass_help().get(step.name)
        if not described or _ROLLBACK not in described.options:
            return None
        others = re.sub(rf"{_ROLLBACK}(=\w+)?", "", step.options or "")
        pipeline = pipeline_of(step, f"{others} {_ROLLBACK}=false".strip())
        stoppable = self._replayer.trace(trace.source, pipeline)
        return stoppable if _agree(stoppable, trace) else None


def _agree(first: Trace, second: Trace) -> bool:
    ours, theirs = first.end.root, second.end.root
    if first.end.failed or ours is None or theirs is None:
        return False
    patterns = [[stop.pattern for stop in trace.stops] for trace in (first, second)]
    return patterns[0] == patterns[1] and equivalent(ours, theirs)
