"""Routes keys, pasted text and the mouse."""

from irscope.analysis.focus import Location
from irscope.errors import IrscopeError
from irscope.render.document import Fold
from irscope.tui.actions import moving, searching
from irscope.tui.actions.locating import narrow_to
from irscope.tui.browser import Browser
from irscope.tui.frame import Frame
from irscope.tui.keys import ACTIONS, IN_SEARCH_BAR, OVER_OVERLAY

_ROWS_PER_NOTCH = 3


def press(browser: Browser, key: str, character: str | None) -> None:
    browser.lanes.await_frame()
    browser.pager.forget_put_off()
    state = browser.state
    state.toast = None
    typed = character if character and character.isprintable() else None
    name = typed if typed and typed != " " else key
    try:
        if key == "ctrl+c":
            browser.terminal.leave()
        elif state.prompt and not (state.prompt.is_search and key in IN_SEARCH_BAR):
            _type(browser, key, typed)
        elif name in ACTIONS and (not state.overlay or name in OVER_OVERLAY):
            ACTIONS[name](browser)
    except IrscopeError as error:
        browser.say(str(error), "error")


def _type(browser: Browser, key: str, typed: str | None) -> None:
    state, prompt = browser.state, browser.state.prompt
    assert prompt
    if key == "enter":
        state.prompt = None
        prompt.accept(prompt.text)
    elif key == "escape":
        state.prompt = None
        if prompt.cancel:
            prompt.cancel()
    elif typed:
        prompt.insert(typed)
    elif key in ("up", "down"):
        rows = 1 if key == "down" else -1
        state.overlay.move(rows) if state.overlay else moving.step(browser, rows)
    else:
        prompt.edit(key)


def paste(browser: Browser, text: str) -> None:
    """Pasting anywhere searches. An error message stands for its location at once."""
    state = browser.state
    if state.prompt is None:
        state.overlay = None
        searching.start(browser)
    assert state.prompt
    location = Location.in_message(text) if state.prompt.is_search and not state.messages else None
    lines = [line for line in text.splitlines() if line.strip()]
    if location:
        state.prompt = None
        searching.set_query(browser, "")
        narrow_to(browser, location)
    elif lines:
        state.prompt.insert(lines[0].strip() if len(lines) > 1 else lines[0])


def click(browser: Browser, frame: Frame, x: int, y: int, *, double: bool) -> None:
    state, row = browser.state, y - frame.body.start
    state.toast = None
    if y == 0 and not state.prompt:
        state.overlay = None
        searching.start(browser)
    if y not in frame.body:
        return
    state.prompt = None
    if state.overlay:
        state.overlay.point_at(x, row)
        double = True
    elif x in frame.list_columns and state.passes.top + row < len(state.passes.entries):
        state.in_code = False
        moving.step(browser, state.passes.top + row - state.passes.selected)
    elif (
        x in frame.code_columns
        and row < len(frame.code_rows)
        and (at := frame.code_rows[row]) is not None
    ):
        state.in_code = True
        state.view.move(at - state.view.cursor)
        double = double or isinstance(state.view.current, Fold)
    else:
        return
    if double:
        moving.enter(browser)


def wheel(browser: Browser, frame: Frame, x: int, direction: int) -> None:
    state = browser.state
    if state.overlay:
        state.overlay.move(direction * _ROWS_PER_NOTCH)
    elif x in frame.list_columns:
        moving.step(browser, direction)
    else:
        state.view.move(direction * _ROWS_PER_NOTCH, scroll=True)
