"""Clicks, drags and the wheel."""

from irscope.render.document import Fold
from irscope.render.text import crop, plain
from irscope.tui.actions import exporting, moving, searching
from irscope.tui.browser import Browser
from irscope.tui.frame import Frame
from irscope.tui.panes import strip
from irscope.tui.viewport import Drag

_ROWS_PER_NOTCH = 3


def click(browser: Browser, frame: Frame, x: int, y: int, *, double: bool) -> None:
    state, row = browser.state, y - frame.body.start
    state.dialog.toast = state.view.drag = None
    if y == 0 and not state.dialog.prompt:
        state.dialog.overlay = None
        searching.start(browser)
    if y == frame.strip_row and state.timeline and not state.dialog.overlay:
        browser.select(strip.step_at(state, state.timeline, x, state.width))
    if y not in frame.body:
        return
    state.dialog.prompt = None
    if state.dialog.overlay:
        state.dialog.overlay.point_at(x, row)
        double = True
    elif x in frame.list_columns and state.passes.top + row < len(state.passes.entries):
        state.in_code = False
        moving.step(browser, state.passes.top + row - state.passes.selected)
        double = double or bool(state.passes.entries[state.passes.selected].folded)
    elif x in frame.code_columns and (at := frame.code_row(y)) is not None:
        state.in_code = True
        state.view.move(at - state.view.cursor)
        double = double or isinstance(state.view.current, Fold)
        state.view.drag = None if double else Drag(at, y, x, x)
    else:
        return
    if double:
        moving.enter(browser)


def drag(browser: Browser, frame: Frame, x: int, y: int) -> None:
    """Along one line it selects characters, and beyond that whole lines."""
    view = browser.state.view
    if view.drag is None or not frame.code_columns:
        return
    x = max(frame.code_columns.start, min(x, frame.code_columns.stop - 1))
    view.drag = view.drag._replace(end=x if y == view.drag.y else None)
    at = frame.code_row(y)
    view.move((1 if y > view.drag.y else -1) if at is None else at - view.cursor)


def release(browser: Browser, frame: Frame) -> None:
    view = browser.state.view
    dragged, rows = view.drag, view.selection
    view.drag = None
    if dragged is None or dragged.end == dragged.start or dragged.y >= len(frame.lines):
        return
    columns = dragged.columns
    shown = plain(crop(frame.lines[dragged.y], columns.start, len(columns)))
    if rows or set(shown) & set("…›‹↪") or columns.start < frame.code_text_start:
        exporting.copy_rows(browser, rows or range(dragged.row, dragged.row + 1))
    else:
        exporting.copy(browser, "the selection", shown)


def wheel(browser: Browser, frame: Frame, x: int, direction: int) -> None:
    state = browser.state
    if state.dialog.overlay:
        state.dialog.overlay.move(direction * _ROWS_PER_NOTCH)
    elif x in frame.list_columns:
        moving.step(browser, direction)
    else:
        state.view.move(direction * _ROWS_PER_NOTCH, scroll=True)
