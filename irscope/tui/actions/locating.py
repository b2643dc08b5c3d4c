"""From a source line or an error to the ops that came from there."""

from collections.abc import Callable
from functools import partial

from irscope.analysis.focus import Location
from irscope.tui import completion
from irscope.tui.browser import Browser
from irscope.tui.prompt import Prompt


def ask_location(browser: Browser) -> None:
    def accept(text: str) -> None:
        narrow_to(browser, Location.parse(text) if text.strip() else None)

    browser.state.dialog.prompt = Prompt(
        "only the ops from FILE:LINE:", "", accept, complete=completion.paths
    )


def narrow_to(
    browser: Browser, location: Location | None, refused: Callable[[str], None] | None = None
) -> None:
    """Until the dumps have locations, nothing would match, so the view waits for them."""
    timeline, focus = browser.state.timeline, browser.state.focus._replace(location=location)
    if location is None or timeline is None:
        browser.refocus(focus)
    elif ensure_locations(browser):
        browser.loader.after_rerun = partial(narrow_to, browser, location, refused)
    else:
        browser.lanes.task.run(lambda _: focus.check(timeline), browser.refocus, refused)


def open_error(browser: Browser, location: Location) -> None:
    """Dumps without locations can still show the op that a pass failed on."""
    from irscope.analysis.failure import failing_op

    state, entry = browser.state, browser.state.passes.current
    op = entry and failing_op(entry.step)
    is_known = bool(op and op.line is not None)

    def refused(problem: str) -> None:
        browser.say(f"this is the op that failed; {problem}" if is_known else problem, "warning")

    state.display.messages &= not is_known
    narrow_to(browser, location, refused)


def ensure_locations(browser: Browser) -> bool:
    """Run the command again with locations, if it has not printed them. True if it will."""
    if not browser.follower.source.add_locations():
        return False
    browser.follower.rerun()
    browser.say("running the compiler again, with locations")
    return True
