"""Background work that nobody is waiting for, in the order in which it will be missed."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from irscope.analysis.focus import Focus
from irscope.analysis.status import status_in
from irscope.progress import Checkpoint
from irscope.timeline.step import Status
from irscope.tui.entries import Entry, PassList

_BATCH_SECONDS = 0.15

Result = Callable[[], None]


def entry_status(entry: Entry, focus: Focus) -> Status:
    if entry.rewrite:
        return Status.CHANGED
    if entry.scope is None:
        return status_in(entry.step, focus)
    failed = any(run.banner.failed and run.scope == entry.scope for run in entry.step.runs)
    return Status.FAILED if failed else entry.step.status_of(entry.scope)


def statuses(
    passes: PassList, entries: list[Entry], focus: Focus, checkpoint: Checkpoint
) -> Iterator[Result]:
    for done, entry in enumerate(entries):
        if entry not in passes.statuses:
            checkpoint(f"reading pass {done + 1} of {len(entries)}")
            yield partial(passes.statuses.__setitem__, entry, entry_status(entry, focus))


def line_counts(
    passes: PassList, entries: list[Entry], focus: Focus, checkpoint: Checkpoint
) -> Iterator[Result]:
    for entry in entries:
        if entry not in passes.stats:
            stats = entry.diff(focus).stats(checkpoint)
            yield partial(passes.stats.__setitem__, entry, stats)


def without_progress(checkpoint: Checkpoint) -> Checkpoint:
    return lambda _progress: checkpoint("")


def in_batches(results: Iterator[Result], deliver: Callable[[list[Result]], None]) -> None:
    """Painting each result as it comes would flood a slow connection."""
    batch: list[Result] = []
    due = time.monotonic() + _BATCH_SECONDS
    try:
        for result in results:
            batch.append(result)
            if time.monotonic() > due:
                deliver(batch)
                batch, due = [], time.monotonic() + _BATCH_SECONDS
    finally:
        if batch:
            deliver(batch)
