"""Changing what the panes show."""

from irscope.analysis.focus import Focus
from irscope.errors import IrscopeError
from irscope.render.theme import load_theme, theme_files
from irscope.tui.actions.locating import ensure_locations, narrow_to
from irscope.tui.actions.searching import set_query
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item, ListOverlay
from irscope.tui.panes import details as details_pane

_CONTEXTS = (0, 1, 3, 6, 12, 25, 50, 100, 1000)
_MOST_DETAILS = 500


def toggle(browser: Browser, flag: str) -> None:
    setattr(browser.state.display, flag, not getattr(browser.state.display, flag))


def toggle_layout(browser: Browser, flag: str) -> None:
    layout = browser.state.display.layout
    browser.state.display.layout = layout._replace(**{flag: not getattr(layout, flag)})


def context(browser: Browser, direction: int) -> None:
    layout = browser.state.display.layout
    at = max(0, min(_CONTEXTS.index(layout.context) + direction, len(_CONTEXTS) - 1))
    browser.state.display.layout = layout._replace(context=_CONTEXTS[at])
    browser.say(f"context: {_CONTEXTS[at]} lines")


def hide_unchanged(browser: Browser) -> None:
    browser.state.passes.hide_unchanged = not browser.state.passes.hide_unchanged
    browser.relist()


def locations(browser: Browser) -> None:
    state = browser.state
    state.display.locations = not state.display.locations
    row = state.view.row_near
    side = row.side if row else None
    if (
        state.display.locations
        and not ensure_locations(browser)
        and side
        and not side.piece.located
    ):
        flag = side.piece.language.locations_flag
        browser.say(f"this IR has no locations; rerun the compiler with {flag}", "warning")


def mark(browser: Browser) -> None:
    state, entry = browser.state, browser.state.passes.current
    state.mark = entry.step if entry and entry.step is not state.mark else None
    if state.mark:
        browser.say(
            f"diffs now start after {state.mark.index} {state.mark.name}; Esc clears the mark"
        )


def other_run(browser: Browser) -> None:
    if browser.state.other.timeline is None:
        browser.say(
            "there is no other run yet; rerun the compiler, or press C to name one", "muted"
        )
    else:
        browser.state.other.is_shown = not browser.state.other.is_shown


def details(browser: Browser) -> None:
    lines = details_pane.draw(browser.state, min(100, browser.state.width - 1), _MOST_DETAILS)
    browser.state.dialog.overlay = ListOverlay("details", list(map(Item, lines)))


def toggle_details_pane(browser: Browser) -> None:
    browser.state.display.details = not browser.state.display.shows_details


def next_theme(browser: Browser) -> None:
    """A broken theme is reported and passed over."""
    state, names = browser.state, list(theme_files())
    at = names.index(state.theme.name) if state.theme.name in names else 0
    problem = ""
    for name in names[at + 1 :] + names[: at + 1]:
        try:
            state.theme = load_theme(name, state.theme.depth)
        except IrscopeError as error:
            problem = f"; {error}"
        else:
            browser.say(f"theme: {name}{problem}", "warning" if problem else "accent")
            return


def clear(browser: Browser) -> None:
    """Undo one thing, the most recent kind first."""
    state, lanes = browser.state, browser.lanes
    if state.dialog.overlay:
        state.dialog.overlay = None
    elif not (lanes.tool.idle.is_set() and lanes.task.idle.is_set()):
        lanes.tool.cancel()
        lanes.task.cancel()
        browser.say("stopped")
    elif state.search.query.text:
        set_query(browser, "")
    elif state.focus.location:
        narrow_to(browser, None)
    elif state.focus.label:
        browser.refocus(Focus())
    elif state.passes.filter:
        state.passes.filter = ""
        browser.relist()
    else:
        state.mark = None
        state.display.messages = state.other.is_shown = state.in_code = state.view.pinned = False
