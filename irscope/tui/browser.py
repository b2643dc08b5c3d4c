"""Keeps the state in step with the source and the selection. It knows nothing of Textual."""

import gc
import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from irscope.analysis.compare import Comparison, compare
from irscope.analysis.focus import Focus
from irscope.errors import IrscopeError, describe
from irscope.render.code import Shortener
from irscope.render.summary import comparison_story, trial_story
from irscope.render.text import plural
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline
from irscope.tui.entries import Entry
from irscope.tui.lanes import Lanes
from irscope.tui.loader import Loader
from irscope.tui.pager import Pager
from irscope.tui.position import Position
from irscope.tui.searcher import Searcher
from irscope.tui.state import OtherRun, State, ToolResults
from irscope.tui.upkeep import Upkeep
from irscope.workspace.follower import Follower
from irscope.workspace.source import Source

if TYPE_CHECKING:
    from irscope.workspace.trial import Trial


class Terminal(Protocol):
    """What only the app can do."""

    def copy(self, text: str) -> None: ...
    def hand_over(self, command: list[str]) -> None: ...
    def pause(self) -> None: ...
    def leave(self) -> None: ...


class Browser:
    terminal: Terminal

    def __init__(self, state: State, source: Source) -> None:
        self.state = state
        self.lanes = Lanes(self.guarded)
        self.pager = Pager(state, self.lanes)
        self.searcher = Searcher(state, self.lanes)
        self.list_height = 20
        self.bugs: dict[str, str] = {}  # the traceback of each, by where it was raised
        self.cleanups: list[Callable[[], None]] = []
        self.say = state.say
        self._upkeep = Upkeep(state, self.lanes, self.pager, self.searcher, self._compared)
        self.loader = Loader(
            state, self.lanes, self.pager, self._show, lambda: self.terminal.leave()
        )
        self.loader.open(source)

    @property
    def follower(self) -> Follower:
        return self.loader.follower

    def switch_source(self, source: Source) -> None:
        self.follower.stop()
        self.state.has_moved, self.state.mark = False, None
        self.loader.open(source)

    def close(self) -> None:
        self.follower.stop()
        self.lanes.stop()
        for cleanup in self.cleanups:
            cleanup()

    def take_input(self, action: Callable[[], object]) -> None:
        self.loader.forget_place()
        self.guarded(action)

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
            self.loader.forget_place()
            self.state.passes.rebuild(self.state.timeline, Entry(step), show_kept=True)

    def relist(self, keep: Entry | None = None) -> None:
        if self.state.timeline:
            self.state.passes.rebuild(self.state.timeline, keep or self.state.passes.current)

    def compare_with(self, other: Timeline) -> None:
        if self.state.other.trial:
            raise IrscopeError("this run is edited; Z undoes the edits")
        self.state.other, self.state.has_moved = OtherRun.named(other), False

    def show_trial(self, trial: "Trial", selected: Step) -> None:
        """Against the run as it was. With every edit undone, it is that run again."""
        state = self.state
        self._show(trial.timeline, selected)
        state.other, state.has_moved = OtherRun(), True
        if trial.edits:
            state.other = OtherRun(trial.original, trial, is_shown=True)
            work = partial(compare, trial.original, trial.timeline, state.focus)
            self.lanes.task.run(work, self._compared)

    def show_compile(self, own: Timeline) -> None:
        self.state.has_moved, self.state.mark = True, None
        self._show(own, own.failure)

    def _show(self, timeline: Timeline, selected: Step | None) -> None:
        state = self.state
        state.other = OtherRun() if state.other.trial else replace(state.other, rows={})
        self._follow_again(timeline)
        if state.mark and state.timeline:
            state.mark = Position.of(state.mark, state.timeline).namesake_in(timeline)
        state.timeline, state.shortener = timeline, Shortener(timeline.library.aliases)
        state.passes, state.results = state.passes.for_another_timeline(), ToolResults()
        state.passes.rebuild(timeline, Entry(selected) if selected else None, show_kept=True)
        self.lanes.tool.cancel()

    def _follow_again(self, timeline: Timeline) -> None:
        """A trail is made of one run's pieces. A symbol can be found in the next."""
        focus = self.state.focus = self.state.focus._replace(trail=None)
        if focus.symbol and timeline.finished:
            from irscope.analysis.following import following_symbol

            self.lanes.task.run(partial(following_symbol, focus, timeline), self.refocus)

    def refocus(self, focus: Focus) -> None:
        state, was = self.state, self.state.passes.current
        state.focus, state.display.messages = focus, False
        state.passes = state.passes.for_another_timeline()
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
        self.loader.sync()
        self.guarded(partial(self._upkeep.sync, self.follower.source, self.list_height))

    def _list_count_changers(self) -> None:
        state = self.state
        found = state.search.found_in(state.timeline) if state.search.only_count_changers else None
        state.search.only_count_changers &= bool(state.search.query.text or state.focus.location)
        changers = found.count_changers if found else None
        if changers is not state.passes.count_changers:
            state.passes.count_changers = changers
            self.relist()

    def _compared(self, comparison: Comparison) -> None:
        state = self.state
        state.other.rows = {row.right: row for row in comparison.rows if row.right}
        if state.timeline and comparison.rows and comparison.rows[-1].right is None:
            last = state.timeline.steps[-1]  # it stands for the passes that only the other has
            state.other.rows[last] = comparison.rows[-1]._replace(right=last)
        if state.other.trial:
            caveats = state.other.trial.caveats
            self.say(
                " ".join([trial_story(comparison), *caveats]), "warning" if caveats else "accent"
            )
            return
        gc.collect()  # the run before the run before is garbage now, and its steps form cycles
        if state.other.is_named:
            self.say(comparison_story(comparison))
            parted = next((row.right for row in comparison.rows if row.differs and row.right), None)
            if parted and not state.has_moved:
                self.select(parted)
        elif differing := sum(bool(row.differs) for row in state.other.rows.values()):
            self.say(f"≠ marks {plural(differing, 'row')} unlike the run before; R shows how")
