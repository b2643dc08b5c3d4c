"""Background work that nobody is waiting for, in the order in which it will be missed."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from irscope.analysis.compare import Comparison, compare, counterpart_compile
from irscope.analysis.focus import Focus
from irscope.analysis.piece_diff import Stats
from irscope.analysis.status import status_in
from irscope.progress import Checkpoint
from irscope.timeline.step import Status
from irscope.tui.entries import Entry
from irscope.tui.lanes import Lanes
from irscope.tui.pager import Pager
from irscope.tui.searcher import Searcher
from irscope.tui.state import State
from irscope.workspace.source import Source

T = TypeVar("T")
# Painting each result as it comes would flood a slow connection.
_BATCH_SECONDS = 0.15


class Upkeep:
    def __init__(
        self,
        state: State,
        lanes: Lanes,
        pager: Pager,
        searcher: Searcher,
        on_compared: Callable[[Comparison], None],
    ) -> None:
        self._state, self._lanes, self._pager, self._searcher = state, lanes, pager, searcher
        self._on_compared = on_compared
        self._asked: object = None

    def sync(self, source: Source, list_height: int) -> None:
        state, passes, timeline = self._state, self._state.passes, self._state.timeline
        rows = passes.entries[passes.top : passes.top + list_height]
        in_sight = [e._replace(folded=0) for e in rows]
        nearby = [spec for offset in (1, -1) if (spec := state.page_spec(offset))]
        focus, other = (
            state.focus,
            None if state.other.rows or state.other.trial else state.other.timeline,
        )
        is_pinned = state.view.pinned
        # Work on a preview is thrown away, and holds up the reader.
        needs_every_row = timeline is not None and (timeline.finished or passes.hide_unchanged)
        asked = (focus, in_sight, nearby, other, is_pinned, needs_every_row)
        if timeline is None or asked == self._asked:
            return
        self._asked, lane = asked, self._lanes.background
        first = passes.top - passes.selected
        offsets = sorted(range(first, first + len(in_sight)), key=abs)
        specs = {spec.entry: spec for offset in offsets if (spec := state.page_spec(offset))}
        children = [entry for entries in passes.children.values() for entry in entries]

        learn = partial(passes.learn_statuses, timeline)
        statuses, counted, count = passes.statuses.copy(), passes.stats.copy(), passes.stats.update
        needs_help, learn_help = (
            not state.source.pass_help,
            partial(setattr, state.source, "pass_help"),
        )

        def work(checkpoint: Checkpoint) -> None:
            def quietly(_progress: str) -> None:
                checkpoint("")

            def status(entry: Entry) -> Status:
                checkpoint(f"reading pass {entry.step.index} of {len(timeline)}")
                return _status(entry, focus)

            def stats(entry: Entry) -> Stats:
                found = self._pager.prefetch(timeline, specs[entry], quietly)
                return entry.diff(focus).stats(quietly) if found is None else found

            quietly("")
            self._fill(statuses, in_sight, status, learn)
            neighbours = [self._pager.prepare(timeline, spec, quietly) for spec in nearby]
            for first_screen in neighbours:
                next(first_screen, None)
            if needs_every_row:
                timeline.read_all(checkpoint)
                self._fill(statuses, [*map(Entry, timeline), *children], status, learn)
                self._searcher.ledger(timeline, focus, checkpoint)
            if other and timeline.finished:
                comparison = compare(
                    counterpart_compile(timeline, other), timeline, focus, checkpoint
                )
                lane.deliver(partial(self._on_compared, comparison))
            self._fill(counted, specs, stats, count)
            for spec in specs.values():
                quietly("")
                self._pager.prefetch(timeline, spec, quietly)
            for spec, rest in zip(nearby, neighbours, strict=True):
                if is_pinned or not spec.is_plain:  # or else its excerpt will do
                    next(rest, None)
            if timeline.finished and needs_help:
                lane.deliver(partial(learn_help, source.pass_help()))

        lane.stream(work)

    def _fill(
        self,
        known: dict[Entry, T],
        entries: Iterable[Entry],
        find: Callable[[Entry], T],
        learn: Callable[[dict[Entry, T]], None],
    ) -> None:
        """What was found is kept even if the job is cancelled."""
        batch: dict[Entry, T] = {}
        due = time.monotonic() + _BATCH_SECONDS
        try:
            for entry in entries:
                if entry not in known:
                    batch[entry] = known[entry] = find(entry)
                if batch and time.monotonic() > due:
                    self._lanes.post(partial(learn, batch))
                    batch, due = {}, time.monotonic() + _BATCH_SECONDS
        finally:
            if batch:
                self._lanes.post(partial(learn, batch))


def _status(entry: Entry, focus: Focus) -> Status:
    if entry.rewrite:
        return Status.CHANGED
    if entry.scope is None:
        return status_in(entry.step, focus)
    failed = any(run.banner.failed and run.scope == entry.scope for run in entry.step.runs)
    return Status.FAILED if failed else entry.step.status_of(entry.scope)
