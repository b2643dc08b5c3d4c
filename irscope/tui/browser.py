"""Keeps the state in step with the source and the selection. It knows nothing of Textual."""

import gc
import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

from irscope.analysis.compare import Comparison, compare, counterpart_compile
from irscope.analysis.focus import Focus
from irscope.analysis.status import status_in
from irscope.errors import IrscopeError, describe
from irscope.render.code import Shortener
from irscope.render.summary import comparison_story
from irscope.render.text import plural
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline
from irscope.tui.entries import Entry
from irscope.tui.lanes import Lanes, reraise
from irscope.tui.pager import Pager
from irscope.tui.searcher import Searcher
from irscope.tui.state import State
from irscope.tui.upkeep import Upkeep
from irscope.workspace.follower import Follower, Update
from irscope.workspace.source import Source

if TYPE_CHECKING:
    from irscope.workspace.trial import Trial

_ROWS_SCANNED_AT_START = 80


class Terminal(Protocol):
    """What only the app can do."""

    def copy(self, text: str) -> None: ...
    def hand_over(self, command: list[str]) -> None: ...
    def pause(self) -> None: ...
    def leave(self) -> None: ...


class _Bookmark(NamedTuple):
    step: Step
    timeline: Timeline
    cursor: int
    top: int
    stand_in: Step | None = None  # what is selected meanwhile


class Browser:
    terminal: Terminal

    def __init__(self, state: State, source: Source) -> None:
        self.state = state
        self.lanes = Lanes(self.guarded)
        self.pager = Pager(state, self.lanes)
        self.searcher = Searcher(state, self.lanes)
        self.list_height = 20
        self._bookmark: _Bookmark | None = None
        self.after_rerun: Callable[[], None] | None = None
        self.bugs: dict[str, str] = {}  # the traceback of each, by where it was raised
        self.cleanups: list[Callable[[], None]] = []
        self._has_fixed_other_run = state.other_run is not None
        self._upkeep = Upkeep(state, self.lanes, self.pager, self.searcher, self._compared)
        self._published = threading.Event()
        self._open(source)

    def _open(self, source: Source) -> None:
        self.follower = follower = Follower(source)
        self.state.source_title = source.request.title
        report = self.lanes.reporter("source")

        def checkpoint(progress: str) -> None:
            self.lanes.stand_aside()
            report(progress)

        def publish(update: Update) -> None:
            try:
                shown = update.timeline and self._chosen(update.timeline)
            except IrscopeError as error:
                shown, update = None, update._replace(error=str(error))
                if update.timeline and not update.timeline.finished:
                    return  # it may be yet to come
            opening = shown and not self.state.has_moved and self._opening(shown)
            self.lanes.await_frame()
            self.lanes.post(partial(self._update, follower, update, shown, opening or None))
            self.lanes.finish_progress("source")
            self._published.set()

        follower.start(publish, checkpoint, lambda error: self.lanes.post(partial(reraise, error)))

    def wait_for_source(self, seconds: float) -> None:
        self._published.wait(seconds)

    def switch_source(self, source: Source) -> None:
        self.follower.stop()
        self.state.has_moved, self.state.mark = False, None
        self._open(source)

    def close(self) -> None:
        self.follower.stop()
        self.lanes.stop()
        for cleanup in self.cleanups:
            cleanup()

    def say(self, text: str, role: str = "accent") -> None:
        self.state.toast = (text, role)

    def guarded(self, action: Callable[[], object]) -> None:
        """Whatever goes wrong is shown, and the browser stays open."""
        try:
            action()
        except IrscopeError as error:
            self.say(str(error), "error")
        except OSError as error:
            self.say(describe(error), "error")
        except Exception as error:  # noqa: BLE001
            self.say(self.record_bug(error), "error")

    def record_bug(self, error: Exception) -> str:
        import traceback

        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(place.filename)}:{place.lineno}"
        self.bugs.setdefault(where, "".join(traceback.format_exception(error)))
        return f"a bug in irscope: {error!r} at {where}; its traceback is printed when you quit"

    def select(self, step: Step) -> None:
        """Even one that is hidden."""
        if self.state.timeline:
            self.state.has_moved = True
            self.state.passes.rebuild(self.state.timeline, Entry(step), show_kept=True)

    def relist(self, keep: Entry | None = None) -> None:
        if self.state.timeline:
            self.state.passes.rebuild(self.state.timeline, keep or self.state.passes.current)

    def compare_with(self, other: Timeline) -> None:
        state, self._has_fixed_other_run = self.state, True
        state.other_run, state.compared = other, {}
        state.against_other_run, state.has_moved = True, False

    def show_trial(self, trial: "Trial", selected: Step) -> None:
        """Against the run as it was. With every edit undone, it is that run again."""
        state, is_edited = self.state, bool(trial.edits)
        self._show(trial.timeline, selected)
        state.trial, state.other_run = (trial, trial.original) if is_edited else (None, None)
        state.against_other_run, state.has_moved, state.mark = is_edited, True, None
        self._has_fixed_other_run = False
        if is_edited:
            work = partial(compare, trial.original, trial.timeline, state.focus)
            self.lanes.task.run(work, self._compared)

    def _chosen(self, whole: Timeline) -> Timeline:
        """The compile that was asked for, or is shown, or else the one most worth seeing."""
        state, compiles = self.state, whole.compiles
        if state.timeline and (state.has_moved or state.timeline.finished):
            return counterpart_compile(state.timeline, whole)
        if state.wanted_compile:
            return whole.only(state.wanted_compile)
        if failure := whole.failure:
            return whole.only(failure.compile)
        # A framework also compiles a few tiny programs of its own.
        first = [own for own in compiles if own.steps[0].language is whole.steps[0].language]
        is_named = whole.origins[0].name and len(first) > 1
        return (
            max(first, key=lambda own: own.steps[0].after.root.line_count) if is_named else first[0]
        )

    def show_compile(self, own: Timeline) -> None:
        self.state.has_moved, self.state.mark = True, None
        self._show(own, own.failure)

    def _opening(self, timeline: Timeline) -> Step | None:
        """The row most worth seeing first."""
        scanned = timeline.steps[:_ROWS_SCANNED_AT_START]
        changed = (step for step in scanned if status_in(step, self.state.focus) is Status.CHANGED)
        return timeline.failure or next(changed, None) or next(iter(scanned), None)

    def _update(
        self, follower: Follower, update: Update, new: Timeline | None, opening: Step | None
    ) -> None:
        state, old = self.state, self.state.timeline
        if follower is not self.follower:
            return
        state.source_error = update.error
        if new is None and not follower.source.request.watch:
            self.terminal.leave()  # with nothing to show or wait for, the error belongs on stderr
        elif new is None:
            state.source_error += "\nWatching: this screen will update by itself."
        if new is None or new is old or update.timeline is None:
            return
        was = state.passes.current
        # A rerun that is still under way must not pull the selection back.
        if old and was and old.finished and not new.finished and len(new) <= was.step.index:
            return
        if state.trial:
            self.say("the edits were dropped, because there is a new run", "warning")
            self.show_trial(state.trial.unedited, state.trial.unedited.timeline.steps[0])
        state.compiles = update.timeline.compiles
        state.mark = _counterpart(state.mark, old, new) if state.mark and old else None
        if not self._has_fixed_other_run:
            state.other_run = update.earlier
        keep = self._same_place(was.step, old, new) if was and old else None
        if opening and not state.has_moved and (new.failure or not update.earlier):
            keep = opening
        self._show(new, keep)
        if new.finished and self.after_rerun:
            self.lanes.post(self.after_rerun)
            self.after_rerun = None
        if new.notices and new.finished and (not old or new.notices != old.notices):
            more = f" (and {len(new.notices) - 1} more; see i)" if len(new.notices) > 1 else ""
            self.say(new.notices[0] + more, "warning")

    def _same_place(self, selected: Step, old: Timeline, new: Timeline) -> Step | None:
        """A tree that is being written again lacks the pass for a while, so it is waited for."""
        view, bookmark = self.state.view, self._bookmark
        if bookmark is None or bookmark.stand_in is not selected:
            bookmark = _Bookmark(selected, old, view.cursor, view.top)
        found = _counterpart(bookmark.step, bookmark.timeline, new)
        is_back = found is not None and _position(found, new) == _position(*bookmark[:2])
        if is_back and bookmark.stand_in:
            self.pager.when_shown = partial(view.go, bookmark.cursor, bookmark.top)
        self._bookmark = None if is_back else bookmark._replace(stand_in=found)
        return found

    def _show(self, timeline: Timeline, selected: Step | None) -> None:
        state = self.state
        if state.trial:
            state.trial, state.other_run, state.against_other_run = None, None, False
        self._follow_again(timeline)
        state.timeline, state.shortener = timeline, Shortener(timeline.library.aliases)
        state.passes, state.compared, state.values = state.passes.for_another_timeline(), {}, {}
        state.passes.rebuild(timeline, Entry(selected) if selected else None, show_kept=True)
        state.reduced = {}
        self.lanes.tool.cancel()

    def _follow_again(self, timeline: Timeline) -> None:
        """A trail is made of one run's pieces. A symbol can be found in the next."""
        focus = self.state.focus = replace(self.state.focus, trail=None)
        if focus.symbol and timeline.finished:
            from irscope.analysis.following import following_symbol

            self.lanes.task.run(partial(following_symbol, focus, timeline), self.refocus)

    def refocus(self, focus: Focus) -> None:
        state, was = self.state, self.state.passes.current
        state.focus, state.messages, state.passes = (
            focus,
            False,
            state.passes.for_another_timeline(),
        )
        if state.timeline:
            state.passes.rebuild(state.timeline, Entry(was.step) if was else None)

    def refresh(self, patience: float = 0.0) -> None:
        """Start whatever work the state calls for, and take in what is ready."""
        deadline = time.monotonic() + patience
        # One result can call for more work, as a search does for a page.
        for wait_until in (0.0, deadline, deadline, deadline):
            self.lanes.drain(wait_until)
            for sync in (self.searcher.sync, self._list_count_changers, self.pager.sync):
                self.guarded(sync)
        self.state.passes.scroll_to_selection(self.list_height)
        self.guarded(partial(self._upkeep.sync, self.follower.source, self.list_height))

    def _list_count_changers(self) -> None:
        state = self.state
        found = state.search.found_in(state.timeline) if state.only_count_changers else None
        state.only_count_changers &= bool(state.search.query.text or state.focus.location)
        changers = found.count_changers if found else None
        if changers is not state.passes.count_changers:
            state.passes.count_changers = changers
            self.relist()

    def _compared(self, comparison: Comparison) -> None:
        state = self.state
        state.compared = {row.right: row for row in comparison.rows if row.right}
        if state.timeline and comparison.rows and comparison.rows[-1].right is None:
            last = state.timeline.steps[-1]  # it stands for the passes that only the other has
            state.compared[last] = comparison.rows[-1]._replace(right=last)
        if state.trial:
            caveat = "; ".join(state.trial.caveats)
            self.say(caveat or comparison_story(comparison), "warning" if caveat else "accent")
            return
        gc.collect()  # the run before the run before is garbage now, and its steps form cycles
        if self._has_fixed_other_run:
            self.say(comparison_story(comparison))
            parted = next((row.right for row in comparison.rows if row.differs and row.right), None)
            if parted and not state.has_moved:
                self.select(parted)
        elif differing := sum(bool(row.differs) for row in state.compared.values()):
            self.say(f"≠ marks {plural(differing, 'row')} unlike the run before; R shows how")


def _position(step: Step, timeline: Timeline) -> tuple[str, int]:
    return step.name, sum(other.name == step.name for other in timeline if other.index < step.index)


def _counterpart(step: Step, old: Timeline, new: Timeline) -> Step | None:
    """The same pass in another run: by name and occurrence, or failing that by position."""
    nth = _position(step, old)[1]
    namesakes = [other for other in new if other.name == step.name]
    if namesakes:
        return namesakes[min(nth, len(namesakes) - 1)]
    return new.at(step.index) or (new.steps[-1] if new.steps else None)
