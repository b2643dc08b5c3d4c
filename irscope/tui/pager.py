"""Keeps the page in step with the selected row, and the same code in view."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

from irscope.analysis.piece_diff import Stats
from irscope.bounded import BoundedCache
from irscope.progress import Checkpoint
from irscope.render.document import Place
from irscope.render.layout import CHANGES
from irscope.timeline.timeline import Timeline
from irscope.tui.lanes import Lanes
from irscope.tui.pages import Page, PageSpec, is_slow, pages
from irscope.tui.state import State

# By blocks, so that the selected row and both of its neighbours fit at any size seen so far.
_CACHED_BLOCKS = 150_000
_CACHED_EXCERPTS = 300
# Whoever steps on within this time needs only the excerpt, and the rest would slow their keys.
_SKIMMING_SECONDS = 0.3
_SMALLEST_WEIGHT = _CACHED_BLOCKS // 12


class Pager:
    def __init__(self, state: State, lanes: Lanes) -> None:
        self._state = state
        self._lanes, self._lane = lanes, lanes.page
        self._asked: PageSpec | None = None
        self._timeline: Timeline | None = None
        self._cache = BoundedCache[PageSpec, Page](_CACHED_BLOCKS)
        self._excerpts = BoundedCache[PageSpec, Page | bool](_CACHED_EXCERPTS)
        self._is_awaited = threading.Event()  # the user needs more than the first screen
        self._put_off: Callable[[], None] | None = None
        self.when_shown: Callable[[], object] | None = None

    def sync(self) -> None:
        state = self._state
        timeline, spec = state.timeline, state.page_spec()
        is_awaited = state.in_code or state.view.pinned or self.when_shown or self._put_off
        self._is_awaited.set() if is_awaited else self._is_awaited.clear()
        if timeline is not self._timeline:
            self._timeline, self._cache = timeline, BoundedCache(_CACHED_BLOCKS)
            self._excerpts = BoundedCache(_CACHED_EXCERPTS)
        if spec == self._asked:
            self._follow_up()
            return
        self._asked, self._put_off = spec, None
        self._lane.cancel()
        if timeline is None or spec is None:
            state.page = None
            return
        page = self._best(spec)
        if page is None or not page.is_whole:
            self._lane.stream(partial(self._finish, timeline, spec, page), is_answered=bool(page))
        if page:
            self._show(page)

    def _finish(
        self, timeline: Timeline, spec: PageSpec, shown: Page | None, checkpoint: Checkpoint
    ) -> None:
        checkpoint("")  # lets what is already shown be painted first
        if shown and shown.stats is not None:
            due = time.monotonic() + _SKIMMING_SECONDS
            while time.monotonic() < due and not self._is_awaited.wait(0.005):
                checkpoint("")
        for page in self.prepare(timeline, spec, checkpoint):
            if page is not shown:
                self._lane.deliver(partial(self._show, page))

    def prepare(self, timeline: Timeline, spec: PageSpec, checkpoint: Checkpoint) -> Iterator[Page]:
        """The page as far as it is known, and then further. Each stage is kept."""
        cache, excerpts, known = self._cache, self._excerpts, self._best(spec)
        if known:
            yield known
        if known is None or not known.is_whole:
            for page in pages(timeline, spec, checkpoint, first_screen=known is None):
                cache.put(spec, page, max(_SMALLEST_WEIGHT, len(page.document.blocks)))
                if page.is_whole:
                    excerpts.put(spec, page.excerpt() or False, 1)
                yield page

    def prefetch(self, timeline: Timeline, spec: PageSpec, checkpoint: Checkpoint) -> Stats | None:
        """Work out a slow page only to keep its excerpt, so that it will open in one paint."""
        excerpts, page = self._excerpts, None
        if spec.is_plain and excerpts.get(spec) is None:
            if is_slow(spec.entry.diff(spec.focus)):
                *_, page = pages(timeline, spec, checkpoint, first_screen=False)
            excerpts.put(spec, (page and page.excerpt()) or False, 1)
        return page.stats if page else None

    def _best(self, spec: PageSpec) -> Page | None:
        page, excerpt = self._cache.get(spec), self._excerpts.get(spec)
        return excerpt if isinstance(excerpt, Page) and not (page and page.is_whole) else page

    def _show(self, page: Page) -> None:
        state, view, old = self._state, self._state.view, self._state.page
        if page is old:
            return
        same_pass = (
            old is not None and old.title == page.title and old.spec.messages == page.spec.messages
        )
        rerun = same_pass and old is not None and old.spec.entry.step is not page.spec.entry.step
        places = self._places(old, page) if old and (view.pinned or page.spec.layout.whole) else []
        if not page.is_whole and places and not page.document.revealing(places[0]):
            return  # showing the start of the page would lose the user's place
        cursor, top = view.cursor, view.top
        state.page, view.document = page, page.document
        if page.stats is not None and page.spec.is_own_diff:
            state.passes.stats[page.spec.entry] = page.stats
        completes_excerpt = old is not None and old.spec == page.spec and old.stats is not None
        if rerun or completes_excerpt:
            view.go(cursor, top)
        elif (page.failing and not (same_pass and view.pinned)) or not any(
            view.reveal(place, cursor - top) for place in places
        ):
            self._go_to_start(page)
        self._follow_up()

    def _go_to_start(self, page: Page) -> None:
        view = self._state.view
        view.column = 0
        view.go(0, 0)
        if page.start:
            view.reveal(page.start, view.height // 3 if page.failing else 0)
        elif page.is_listing and (change := view.document.hunk_start(-1, 1, CHANGES)):
            view.go(change)

    def _places(self, old: Page, new: Page) -> list[Place]:
        """Where the line under the cursor, or failing that its function, is on the new page."""
        view = self._state.view
        code = list(view.document.code_from(view.cursor, 30))
        if not code or old.spec.messages or new.spec.messages:
            return []
        order = [(page.spec.entry.step.index, page.spec.entry.position) for page in (old, new)]
        if order[0] == order[1]:
            return [row.place for row in code]
        # The next pass starts from this one's new side, and the last ended at this one's old side.
        forwards = order[1] > order[0]
        for row in code:
            pair = row.section.diff.pair
            side, line = (pair.new, row.new) if forwards else (pair.old, row.old)
            if side and line >= 0:
                return [
                    Place(side.path, line, forwards),
                    Place(side.path, line, False),
                    Place(side.path, 0, forwards),
                ]
        return []

    def puts_off(self, action: Callable[[], None]) -> bool:
        """If only the start of the page is there, the action waits for the rest."""
        page = self._state.page
        self._put_off = action if page and not page.is_whole else None
        return self._put_off is not None

    def forget_put_off(self) -> None:
        self._put_off = None

    def _follow_up(self) -> None:
        page = self._state.page
        if self._put_off and page and page.is_whole:
            self._lanes.post(self._put_off)
            self._put_off = None
        if self.when_shown and page and page.spec == self._asked and page.is_whole:
            action, self.when_shown = self.when_shown, None
            action()
