"""Decides whose work a change is.

A pass that is told to skip its remaining patterns still folds and removes dead code, so the IR at
two neighbouring stops differs by one pattern and by whatever the driver then cleaned up.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from irscope.compiler.pipeline import pipeline_of
from irscope.compiler.rewrites.actions import CONVERSION, GREEDY, PASS, PATTERN, Stop, short_name
from irscope.compiler.rewrites.reach import bystanders
from irscope.compiler.rewrites.replayer import PassInput, Replayer, Trace
from irscope.compiler.rewrites.rewrite import Rewrite, RewriteKind
from irscope.ir.node import Container, pieces
from irscope.ir.wiring import equivalent
from irscope.timeline.step import Step

FOLDING = "(folding and dead code)"
_CANONICALIZE = "canonicalize"
_ONE_REWRITE = "max-iterations=1 max-num-rewrites=1 region-simplify=disabled"
_TOP_DOWN = re.compile(r"top-down(=\w+)?")
_CAST = "builtin.unrealized_conversion_cast"
_MOST_NAMED = 6


@dataclass(frozen=True, slots=True)
class Change:
    """The IR at two stops, with none to be seen between them."""

    stops: Sequence[Stop]  # those after the first, up to and including the second
    before: Container
    after: Container
    failed_before: bool  # a conversion that is stopped part way fails
    failed_after: bool


@dataclass(frozen=True, slots=True)
class Attributor:
    step: Step
    replayer: Replayer
    trace: Trace

    def rewrites(self, changes: Sequence[Change]) -> Iterator[Rewrite]:
        """It takes several changes so that their replays can share a process."""
        alone = self._patterns_alone(changes)
        for at, change in enumerate(changes):
            if len(change.stops) > 1:
                yield self._inseparable(change.stops, change.before, change.after)
            else:
                yield from self._single(change, alone.get(at))

    def failure(self, culprit: Stop | None, before: Container) -> Rewrite:
        """`culprit` is a stop at which the tool crashes, though it did not at the one before."""
        trace = self.trace
        after = trace.end.root or before
        if trace.crash and culprit and culprit.pattern is not None:
            label = f"(crashed at {short_name(culprit.pattern)})"
            note = f"{trace.crash} in this pattern, or in what the pass did with its result"
            return _rewrite(culprit, label, RewriteKind.FAILURE, note, before, after)
        label, note = "(the pass failed)", "whatever it did, and did not undo, before it failed"
        if trace.crash:
            label, note = "(the pass crashed)", f"{trace.crash}, which no pattern is known to cause"
        return _unmatched(trace.stops[-1], label, RewriteKind.FAILURE, note, before, after)

    def _single(self, change: Change, alone: Container | None) -> Iterator[Rewrite]:
        [stop], before, after = change.stops, change.before, change.after
        if stop.pattern is None:
            yield self._outside_patterns(stop, before, after)
            return
        name = short_name(stop.pattern)
        if alone:
            yield _rewrite(stop, name, RewriteKind.PATTERN, "", before, alone)
            if not equivalent(alone, after):
                note = f"the driver's cleanup after {name}"
                yield _unmatched(stop, FOLDING, RewriteKind.FOLDING, note, alone, after)
            return
        notes = ["the conversion is half finished, so this IR may not verify"] * change.failed_after
        doubts = self._doubts(stop, before, after)
        if change.failed_before and not change.failed_after:
            doubts.append("includes whatever the pass did once its conversion was complete")
        if doubts:
            label, note = f"{name} (with other work)", "; ".join([*doubts, *notes])
            yield _rewrite(stop, label, RewriteKind.MIXED, note, before, after)
            return
        if _casts(before) != _casts(after) and stop.driver != GREEDY:
            notes.append("the casts are the conversion driver's")
        yield _rewrite(stop, name, RewriteKind.PATTERN, "; ".join(notes), before, after)

    def _inseparable(self, stops: Sequence[Stop], before: Container, after: Container) -> Rewrite:
        tried = Counter(
            short_name(name)
            for stop in stops
            for name in (stop.pattern, *stop.nested)
            if name is not None
        )
        note = "the pass fails if it is stopped part way, so these cannot be told apart"
        note += f"; it tried {_listed(tried)}" if tried else ""
        # Before LLVM 22 a conversion is no action of its own, so it cannot be recognised.
        converts = any(stop.driver == CONVERSION for stop in stops)
        label = "(dialect conversion)" if converts else "(inseparable rewrites)"
        return _unmatched(stops[-1], label, RewriteKind.CONVERSION, note, before, after)

    def _outside_patterns(self, stop: Stop, before: Container, after: Container) -> Rewrite:
        if stop.driver == GREEDY and not stop.is_hosted and self._is_drivers_work(stop, before):
            note = "what the driver does with every pattern switched off"
            return _unmatched(stop, FOLDING, RewriteKind.FOLDING, note, before, after)
        note = "the pass's own code, not a pattern"
        if stop.driver:
            note = "the pass's own code, folding or dead-code removal, not a pattern"
        return _unmatched(stop, "(outside patterns)", RewriteKind.PASS, note, before, after)

    def _is_drivers_work(self, stop: Stop, before: Container) -> bool:
        """Whether the pass does nothing once the greedy driver is switched off as well."""
        if self.step.name == _CANONICALIZE:
            return True
        counts = {PASS: stop.passes, PATTERN: stop.attempts, GREEDY: stop.iterations}
        without = self.replayer.result(PassInput(self.trace.source, self.trace.pipeline, counts))
        return without.root is not None and not without.failed and equivalent(before, without.root)

    def _patterns_alone(self, changes: Sequence[Change]) -> dict[int, Container]:
        """The IR between each pattern and its cleanup. Only canonicalize can be stopped there.

        `before` has nothing left to fold, so one rewrite of it is the pattern's work alone. It was
        the right rewrite if cleaning up after it gives `after`.
        """
        if self.step.name != _CANONICALIZE:
            return {}
        once = {at: given for at, change in enumerate(changes) if (given := self._once(change))}
        alone = {
            at: result.root
            for at, result in self.replayer.results(once).items()
            if result.root and not equivalent(result.root, changes[at].before)
        }
        found = {at: changes[at].after for at in alone if equivalent(alone[at], changes[at].after)}
        cleanups = {at: self._cleanup(changes[at], alone[at]) for at in alone if at not in found}
        for at, cleaned in self.replayer.results(cleanups).items():
            if cleaned.root and equivalent(cleaned.root, changes[at].after):
                found[at] = alone[at]
        return found

    def _once(self, change: Change) -> PassInput | None:
        """A canonicalize that has only this change's pattern, and stops after one rewrite."""
        stop, order = change.stops[-1], _TOP_DOWN.search(self.step.options or "")
        if len(change.stops) > 1 or not stop.pattern or '"' in stop.pattern:
            return None
        options = f'{_ONE_REWRITE} enable-patterns="{stop.pattern}" {order[0] if order else ""}'
        pipeline = pipeline_of(self.step, options.strip())
        return PassInput(self.replayer.spool(change.before), pipeline, {PASS: stop.passes})

    def _cleanup(self, change: Change, alone: Container) -> PassInput:
        counts = {PASS: change.stops[-1].passes, PATTERN: 0}
        return PassInput(self.replayer.spool(alone), self.trace.pipeline, counts)

    def _doubts(self, stop: Stop, before: Container, after: Container) -> list[str]:
        doubts = []
        others = bystanders(before, after, stop.op)
        if stop.driver != GREEDY:
            del others[_CAST]
        if others:
            doubts.append(f"{_listed(others)} also changed, by the pattern or by cleanup after it")
        if stop.nested:
            nested = _listed(Counter(map(short_name, stop.nested)))
            doubts.append(f"includes what {nested} did to the ops that it made")
        if stop.is_hosted:
            doubts.append(f"includes what {self.step.name} itself did as a result")
        return doubts


def _casts(root: Container) -> int:
    return sum(piece.text.read().count(_CAST.encode()) for piece, _ in pieces(root))


def _listed(names: Counter[str]) -> str:
    shown = [f"{name} ×{n}" if n > 1 else name for name, n in names.most_common(_MOST_NAMED)]
    rest = len(names) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")


def _rewrite(
    stop: Stop, label: str, kind: RewriteKind, note: str, before: Container, after: Container
) -> Rewrite:
    return Rewrite(0, label, stop.op, kind, note, before, after, stop.attempts, stop.op_text)


def _unmatched(
    stop: Stop, label: str, kind: RewriteKind, note: str, before: Container, after: Container
) -> Rewrite:
    return Rewrite(0, label, "", kind, note, before, after, stop.attempts)
