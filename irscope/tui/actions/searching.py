"""The search bar, and stepping through its matches."""

from functools import partial

from irscope.analysis.focus import Location
from irscope.analysis.query import Mode
from irscope.progress import Checkpoint
from irscope.render.document import Document
from irscope.render.matches import MatchFinder
from irscope.tui import completion
from irscope.tui.actions.locating import narrow_to
from irscope.tui.browser import Browser
from irscope.tui.prompt import Prompt


def set_query(browser: Browser, text: str) -> None:
    searching = browser.state.search
    searching.query = searching.query._replace(text=text)


def start(browser: Browser) -> None:
    was = browser.state.search.query.text
    change = partial(set_query, browser)
    accept, ops = partial(_accept, browser, was), completion.ops(browser.state.timeline)
    browser.state.dialog.prompt = Prompt("/", "", accept, change, partial(change, ""), True, ops)


def _accept(browser: Browser, was: str, text: str) -> None:
    if not browser.state.display.messages and (location := Location.in_message(text)):
        set_query(browser, "")
        narrow_to(browser, location)
    elif text or was:
        set_query(browser, text or was)
        browser.searcher.when_done = partial(_show_answer, browser)


def _show_answer(browser: Browser) -> None:
    """Go to the pass that introduced the text, unless this one changes the count too."""
    found, entry = browser.state.search.result, browser.state.passes.current
    if found is None or found.origin is None or entry is None:
        return
    here = found.at(entry.step)
    if not here.delta and not (browser.state.display.messages and here.count):
        changers = (row for row in found.counts if row.delta)
        browser.select((found.origin if found.origin.delta else next(changers, found.origin)).step)
    browser.pager.when_shown = partial(_seek, browser, 1, entering=True)


def cycle_mode(browser: Browser) -> None:
    searching, modes = browser.state.search, list(Mode)
    mode = modes[(modes.index(searching.query.mode) + 1) % len(modes)]
    searching.query = searching.query._replace(mode=mode)
    browser.say(f"search mode: {mode.value}")


def toggle_any_names(browser: Browser) -> None:
    searching = browser.state.search
    searching.query = searching.query._replace(any_names=not searching.query.any_names)
    browser.say(
        f"value names in the query match {'any value' if searching.query.any_names else 'exactly'}"
    )


def next_match(browser: Browser, direction: int) -> None:
    if browser.state.search.result is None:
        browser.say("press / to search first", "muted")
    else:
        browser.pager.when_shown = partial(_seek, browser, direction, entering=False)


def _seek(browser: Browser, direction: int, *, entering: bool) -> None:
    """On entering a pass, the matches that it made come before those that it merely kept."""
    found, view = browser.state.search.result, browser.state.view
    if found is None:
        return
    document = view.document
    row = view.cursor if not entering else -1 if direction > 0 else len(document)

    def find(checkpoint: Checkpoint) -> tuple[Document, int] | None:
        for changed_only in (True, False) if entering else (False,):
            finder = MatchFinder(found.matcher, checkpoint, changed_only=changed_only)
            if place := finder.after(document, row, direction):
                return document.revealing(place)
        return None

    def show(result: tuple[Document, int] | None) -> None:
        if view.document is not document:
            return
        if result:
            view.document, view.pinned, view.column = result[0], True, 0
            view.go(result[1])
        elif not entering:
            _next_pass(browser, direction)

    browser.lanes.task.run(find, show)


def _next_pass(browser: Browser, direction: int) -> None:
    found, entry = browser.state.search.result, browser.state.passes.current
    if found is None or entry is None:
        return
    rows = [
        row
        for row in found.counts
        if row.delta or row == found.origin or (browser.state.display.messages and row.count)
    ]
    beyond = [
        row for row in rows[::direction] if (row.step.index - entry.step.index) * direction > 0
    ]
    if beyond:
        browser.select(beyond[0].step)
        browser.pager.when_shown = partial(_seek, browser, direction, entering=True)
    else:
        browser.say(f"no {'later' if direction > 0 else 'earlier'} pass changes the count", "muted")


def list_count_changers(browser: Browser) -> None:
    state = browser.state
    if state.search.result is None:
        browser.say("press / to search first", "muted")
    state.search.only_count_changers = not state.search.only_count_changers
