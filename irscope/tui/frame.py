"""Arranges the panes into one screenful, and says what lies under the mouse."""

from dataclasses import dataclass, field

from irscope.render.text import Line, crop, fit, line_width, under, visible
from irscope.tui.browser import Browser
from irscope.tui.keys import footer_hints
from irscope.tui.panes import bars, code, details, passes
from irscope.tui.state import State

DETAILS_FROM_WIDTH = 150
_DETAILS_WIDTH = 36
_BOTH_PANES_FROM_WIDTH = 60
_LIST_STAYS_FROM_WIDTH = 100  # below this, the diff takes the whole width when it has the keys
_NARROW_LIST = 35


@dataclass
class Frame:
    lines: list[Line] = field(default_factory=list)
    body: range = range(0)  # the rows between the titles and the footer
    list_columns: range = range(0)
    code_columns: range = range(0)
    code_rows: list[int | None] = field(default_factory=list)


def compose(browser: Browser, width: int, height: int) -> Frame:
    state, browser.state.width = browser.state, width
    progress = next(filter(None, browser.lanes.progress.values()), "")
    top = (bars.search_bar(state, width) + bars.lab_bar(state, width))[: max(1, height // 3)]
    bottom = bars.footer(state, width, footer_hints(state), progress)[: max(1, height // 6)]
    room = max(1, height - len(top) - len(bottom) - 1)
    frame = Frame(body=range(len(top) + 1, len(top) + 1 + room))
    if state.overlay:
        columns = [
            (width, [(visible(state.overlay.title), "")], True, state.overlay.draw(width, room))
        ]
    else:
        browser.list_height = room
        columns = _panes(state, frame, width, room)
    rule: Line = []
    rows: list[Line] = [[] for _ in range(room)]
    for nth, (size, title, active, lines) in enumerate(columns):
        rule += [("┬", "border")] * bool(nth) + _rule(title, size, active)
        for row, line in zip(rows, lines + [[]] * room, strict=False):
            row += [("│", "border")] * bool(nth) + crop(line, 0, size, "")
    frame.lines = [*top, rule, *rows, *bottom][:height]
    return frame


def _panes(
    state: State, frame: Frame, width: int, room: int
) -> list[tuple[int, Line, bool, list[Line]]]:
    left = min(passes.wanted_width(state), max(_NARROW_LIST, width * 27 // 100))
    if width < _BOTH_PANES_FROM_WIDTH:
        left = width
    if state.in_code and width < _LIST_STAYS_FROM_WIDTH:
        left = 0
    right = (
        _DETAILS_WIDTH
        if state.details and width >= DETAILS_FROM_WIDTH and not state.layout.split
        else 0
    )
    centre = width - left - bool(left) - right - bool(right)
    columns = []
    if left:
        state.passes.scroll_to_selection(room)
        frame.list_columns = range(left)
        columns.append(
            (left, passes.title(state), not state.in_code, passes.draw(state, left, room))
        )
    if centre > 0:
        lines, frame.code_rows = code.draw(state, centre, room)
        frame.code_columns = range(left + bool(left), left + bool(left) + centre)
        state.view.width = centre
        columns.append((centre, code.title(state), state.in_code, lines))
    if right:
        columns.append(
            (right, [("details", "")], False, details.draw(state, right, max(3, room // 4)))
        )
    return columns


def _rule(title: Line, width: int, active: bool) -> Line:
    line = "━" if active else "─"
    role = "accent" if active else "border"
    words = under(fit([(" ", ""), *title], max(0, width - 3), None), "strong") if title else []
    words += [(" ", "")] * bool(title)
    return crop(
        [(line, role), *words, (line * max(0, width - 1 - line_width(words)), role)], 0, width
    )
