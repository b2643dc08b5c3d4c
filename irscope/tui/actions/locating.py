"""From a source line or an error to the ops that came from there."""

from irscope.analysis.focus import Focus, Location
from irscope.tui.browser import Browser
from irscope.tui.entries import Entry
from irscope.tui.prompt import Prompt


def ask_location(browser: Browser) -> None:
    def accept(text: str) -> None:
        narrow_to(browser, Location.parse(text) if text.strip() else None)

    browser.state.prompt = Prompt("only the ops from FILE:LINE:", "", accept)


def narrow_to(browser: Browser, location: Location | None) -> None:
    state, timeline = browser.state, browser.state.timeline
    focus = Focus(state.focus.symbol, None, location)

    def apply(_checked: None = None) -> None:
        was = state.passes.current
        state.focus, state.messages, state.passes = (
            focus,
            False,
            state.passes.for_another_timeline(),
        )
        if state.timeline:
            state.passes.rebuild(state.timeline, Entry(was.step) if was else None)

    if location is None or timeline is None or ensure_locations(browser):
        apply()
    else:
        browser.lanes.task.run(lambda _checkpoint: focus.check(timeline), apply)


def ensure_locations(browser: Browser) -> bool:
    """Run the command again with locations, if it has not printed them. True if it will."""
    if not browser.follower.source.add_locations():
        return False
    browser.follower.rerun()
    browser.say("running the compiler again, with locations")
    return True
