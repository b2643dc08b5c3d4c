"""Finds a replay that shows the goal, and cuts it down until nothing more can go."""

import time
from collections.abc import Callable, Sequence

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.compiler.reduce.driver import Start, Starts
from irscope.compiler.reduce.goals import Failure, Goal, Kept
from irscope.compiler.reduce.llvm.starts import llvm_starts
from irscope.compiler.reduce.mlir.starts import mlir_starts
from irscope.compiler.reduce.passes import drop_options, drop_passes
from irscope.compiler.reduce.search import OutOfTimeError, Reduced, Shrinker
from irscope.compiler.tool import Tool
from irscope.errors import IrscopeError
from irscope.frontends.llvm.banners import LlvmBanner
from irscope.ir.mlir.language import MLIR
from irscope.progress import Checkpoint, unattended
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline

DEFAULT_SECONDS = 300.0


def reduce(
    timeline: Timeline,
    first: Step | None,
    last: Step,
    find_tool: Callable[[str], Tool],
    goal: Goal,
    checkpoint: Checkpoint = unattended,
    on_better: Callable[[Reduced], None] = lambda _: None,
    seconds: float = DEFAULT_SECONDS,
    *,
    command: Sequence[str] = (),
    focus: Focus = EVERYTHING,
) -> Reduced:
    """`first` and `last` are as `Timeline.span` gives them, and `find_tool` is `Source.tool`.

    `command` wrote the dumps, if that is known. `on_better` gets the whole reproducer once it is
    seen to work, and then smaller ones, about twice a second at most. It and the checkpoint are
    called only on this thread.
    """
    deadline = time.monotonic() + seconds

    def in_time(_progress: str) -> None:
        checkpoint("replaying the whole program")
        if time.monotonic() > deadline:
            raise IrscopeError(f"the whole program was not replayed within {seconds:g} seconds")

    if last.runs[0].is_wrapper_edit:  # `who` may name it, and only all of its pass can be run
        later = (s for s in timeline if s.index > last.index and not s.runs[0].is_wrapper_edit)
        last = next((step for step in later if step.name == last.name), last)
    rows = [last] if first is None else [s for s in timeline if first.index < s.index <= last.index]
    if not rows:
        raise IrscopeError(
            f"no pass runs after row {first and first.index} and up to row {last.index}"
        )
    goal.check(rows)
    keeps_failure = isinstance(goal, Failure)
    if last.language is MLIR:
        starts = mlir_starts(timeline, first, last, find_tool, focus, keeps_failure=keeps_failure)
    elif any(isinstance(step.runs[0].banner, LlvmBanner) for step in timeline):
        if focus.symbol:
            raise IrscopeError("llvm-reduce gets the whole module, so LLVM IR takes no --scope")
        starts = llvm_starts(timeline, rows, command, in_time, keeps_failure=keeps_failure)
    else:
        raise IrscopeError(
            f"only MLIR and LLVM IR can be reduced, and this is {last.language.name}"
        )

    start, kept, test_seconds = _working(starts, lambda s: goal.kept(s, timeline, rows, in_time))
    with Shrinker(start, kept, test_seconds, deadline, checkpoint, on_better) as search:
        try:
            _shrink(search, start)
        except OutOfTimeError:
            return search.result(f"stopped after {seconds:g} seconds, so this is the best so far")
        except IrscopeError as error:
            return search.result(f"stopped early, because {error}")
        except KeyboardInterrupt:
            search.report()
            raise
        return search.result()


def _working(starts: Starts, check: Callable[[Start], Kept]) -> tuple[Start, Kept, float]:
    """If none works, the first says why, since it is what was asked for."""
    causes = []
    for make in starts:
        try:
            start = make()
            began = time.monotonic()
            return start, check(start), time.monotonic() - began
        except IrscopeError as error:
            causes.append(str(error))
    raise IrscopeError(causes[0])


def _shrink(search: Shrinker, start: Start) -> None:
    """A smaller program may need fewer passes, and fewer passes a smaller program."""
    drop_passes(search)
    while True:
        start.driver.shrink(search)
        passes = search.best.passes
        drop_passes(search)
        drop_options(search)
        if len(search.best.passes) == len(passes):
            return
