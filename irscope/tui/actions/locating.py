"""From a source line or an error to the ops that came from there."""

from dataclasses import replace

from irscope.analysis.focus import Location
from irscope.tui import completion
from irscope.tui.browser import Browser
from irscope.tui.prompt import Prompt


def ask_location(browser: Browser) -> None:
    def accept(text: str) -> None:
        narrow_to(browser, Location.parse(text) if text.strip() else None)

    browser.state.prompt = Prompt(
        "only the ops from FILE:LINE:", "", accept, complete=completion.paths
    )


def narrow_to(browser: Browser, location: Location | None) -> None:
    timeline, focus = browser.state.timeline, replace(browser.state.focus, location=location)
    if location is None or timeline is None or ensure_locations(browser):
        browser.refocus(focus)
    else:
        browser.lanes.task.run(lambda _: focus.check(timeline), lambda _: browser.refocus(focus))


def ensure_locations(browser: Browser) -> bool:
    """Run the command again with locations, if it has not printed them. True if it will."""
    if not browser.follower.source.add_locations():
        return False
    browser.follower.rerun()
    browser.say("running the compiler again, with locations")
    return True
