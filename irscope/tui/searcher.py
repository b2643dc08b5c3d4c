"""Keeps the search result in step with the query and the timeline."""

from collections.abc import Callable

from irscope.analysis.focus import Focus
from irscope.analysis.ledger import Ledger
from irscope.analysis.messages import message_ledger
from irscope.analysis.query import Mode, Query
from irscope.analysis.search import Search, search
from irscope.progress import Checkpoint
from irscope.timeline.timeline import Timeline
from irscope.tui.lanes import Lanes
from irscope.tui.state import State


class Searcher:
    def __init__(self, state: State, lanes: Lanes) -> None:
        self._state = state
        self._lane = lanes.search
        self._asked: object = None
        self._answered = False
        self._ledger: Ledger | None = None
        self._said: tuple[Focus, Ledger] | None = None
        self.when_done: Callable[[], None] | None = None

    def ledger(self, timeline: Timeline, focus: Focus, checkpoint: Checkpoint) -> Ledger:
        ledger = self._ledger
        if ledger is None or ledger.timeline is not timeline or ledger.focus != focus:
            ledger = self._ledger = Ledger(timeline, focus, checkpoint)
        return ledger

    def _message_ledger(self, timeline: Timeline, focus: Focus, checkpoint: Checkpoint) -> Ledger:
        if self._said is None or self._said[0] != focus or self._said[1].timeline is not timeline:
            self._said = focus, message_ledger(timeline, focus, checkpoint)
        return self._said[1]

    def sync(self) -> None:
        state, searching = self._state, self._state.search
        timeline, focus, messages = state.timeline, state.focus, state.display.messages
        query = searching.query
        if focus.location and not query.text and not messages:
            query = Query(".", Mode.REGEX)  # every line from that location
        asked = (timeline, focus, messages, query)
        if asked == self._asked:
            if self.when_done and self._answered:
                self._follow_up()
            return
        self._asked, self._answered = asked, False
        if timeline is None or not query.text:
            self._lane.cancel()
            searching.result, searching.problem, self.when_done = None, "", None
            return
        last = searching.result

        def work(checkpoint: Checkpoint) -> Search:
            if messages:
                ledger = self._message_ledger(timeline, focus, checkpoint)
            else:
                ledger = self.ledger(timeline, focus, checkpoint)
            found = search(
                ledger, query, lambda text: checkpoint(text or "searching; Esc stops"), last
            )
            _ = found.peak, found.story
            return found

        self._lane.run(work, self._found, self._failed)

    def _found(self, found: Search) -> None:
        searching, self._answered = self._state.search, True
        searching.result, searching.problem, searching.piece_counts = found, "", {}
        self._follow_up()

    def _failed(self, problem: str) -> None:
        self._state.search.problem, self.when_done = problem, None

    def _follow_up(self) -> None:
        action, self.when_done = self.when_done, None
        if action:
            action()
