"""Takes each timeline that the source gives, and keeps the user's place in it."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from irscope.analysis.compare import counterpart_compile
from irscope.analysis.focus import Focus
from irscope.analysis.status import status_in
from irscope.errors import IrscopeError
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline
from irscope.tui.lanes import Lanes, reraise
from irscope.tui.pager import Pager
from irscope.tui.position import Position
from irscope.tui.state import State
from irscope.workspace.follower import Follower, Update
from irscope.workspace.source import Source

_ROWS_SCANNED_AT_START = 80


class _Wanted(NamedTuple):
    """What the source's thread needs to know of the state."""

    shown: Timeline | None
    compile: str
    focus: Focus
    has_moved: bool

    def compile_in(self, whole: Timeline) -> Timeline:
        """The one that was asked for, or is shown, or else the one most worth seeing."""
        if self.shown and (self.has_moved or self.shown.finished):
            return counterpart_compile(self.shown, whole)
        if self.compile:
            return whole.only(self.compile)
        if failure := whole.failure:
            return whole.only(failure.compile)
        # A framework also compiles a few tiny programs of its own.
        first = [own for own in whole.compiles if own.steps[0].language is whole.steps[0].language]
        if whole.origins[0].name and first[1:]:
            return max(first, key=lambda own: own.steps[0].after.root.line_count)
        return first[0]

    def opening(self, timeline: Timeline) -> Step | None:
        """The row most worth seeing first, unless the user has chosen one."""
        scanned = () if self.has_moved else timeline.steps[:_ROWS_SCANNED_AT_START]
        changed = (step for step in scanned if status_in(step, self.focus) is Status.CHANGED)
        return (timeline.failure or next(changed, scanned[0])) if scanned else None


class Loader:
    def __init__(
        self,
        state: State,
        lanes: Lanes,
        pager: Pager,
        show: Callable[[Timeline, Step | None], None],
        give_up: Callable[[], None],
    ) -> None:
        self._state, self._lanes, self._pager = state, lanes, pager
        self._show, self._give_up = show, give_up
        self._place: tuple[Position, int, int] | None = None  # with the cursor and the top
        self.after_rerun: Callable[[], None] | None = None
        self.has_published = threading.Event()

    def sync(self) -> None:
        state = self._state
        self._wanted = _Wanted(state.timeline, state.source.wanted, state.focus, state.has_moved)

    def open(self, source: Source) -> None:
        self.sync()
        self.forget_place()
        self.follower = follower = Follower(source)
        self._state.source.title = source.request.title
        lanes, report = self._lanes, self._lanes.reporter("source")

        def checkpoint(progress: str) -> None:
            lanes.stand_aside()
            report(progress)

        def publish(update: Update) -> None:
            wanted = self._wanted
            try:
                shown = update.timeline and wanted.compile_in(update.timeline)
            except IrscopeError as error:
                shown, update = None, update._replace(error=str(error))
                if update.timeline and not update.timeline.finished:
                    return  # it may be yet to come
            opening = wanted.opening(shown) if shown else None
            lanes.await_frame()
            lanes.post(partial(self._take, follower, update, shown, opening))
            lanes.finish_progress("source")
            self.has_published.set()

        follower.start(publish, checkpoint, lambda error: lanes.post(partial(reraise, error)))

    def _take(
        self, follower: Follower, update: Update, new: Timeline | None, opening: Step | None
    ) -> None:
        state, old, was = self._state, self._state.timeline, self._state.passes.current
        if follower is not self.follower:
            return
        state.source.error = update.error
        if new is None and not follower.source.request.watch:
            self._give_up()  # with nothing to show or wait for, the error belongs on stderr
        elif new is None:
            state.source.error += "\nWatching: this screen will update by itself."
        trial = state.other.trial
        if (
            new is None
            or update.timeline is None
            or new in (old, trial and trial.unedited.timeline)
        ):
            return
        # A rerun that is still under way must not pull the selection back.
        if old and was and old.finished and not new.finished and len(new) <= was.step.index:
            return
        state.source.compiles = update.timeline.compiles
        if opening and not state.has_moved and (new.failure or not update.earlier):
            keep: Step | None = opening
        else:
            keep = self._same_place(was.step, old, new) if was and old and new.steps else None
        self._show(new, keep)
        if not state.other.is_named:
            state.other.timeline = update.earlier
        if new.finished and self.after_rerun:
            self._lanes.post(self.after_rerun)
            self.after_rerun = None
        if trial:
            state.say("the edits were dropped, because there is a new run", "warning")
        elif new.notices and new.finished and (not old or new.notices != old.notices):
            more = f" (and {len(new.notices) - 1} more; see i)" if len(new.notices) > 1 else ""
            state.say(new.notices[0] + more, "warning")

    def _same_place(self, selected: Step, old: Timeline, new: Timeline) -> Step:
        """A tree that is being written again lacks the place for a while, so it is remembered."""
        view, was_kept = self._state.view, self._place is not None
        self._place = self._place or (Position.of(selected, old), view.cursor, view.top)
        position, cursor, top = self._place
        found = position.nearest_in(new)
        if was_kept and found.name == position.name:
            self._pager.when_shown = partial(view.go, cursor, top)
        return found

    def forget_place(self) -> None:
        """The user is choosing another."""
        self._place = None
