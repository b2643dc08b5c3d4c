"""Arranges the panes into one screenful, and says what lies under the mouse."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from irscope.render.text import Line, crop, fit, line_width, over, under, visible, wrapped
from irscope.tui.browser import Browser
from irscope.tui.keys import footer_hints
from irscope.tui.panes import bars, code, details, passes, strip
from irscope.tui.state import State

_DETAILS_FROM_WIDTH = 150
_DETAILS_UNASKED_FROM_WIDTH = 190  # which leaves the code 100 columns
_DETAILS_WIDTH = 36
_BOTH_PANES_FROM_WIDTH = 60
_LIST_STAYS_FROM_WIDTH = 100  # below this, the diff takes the whole width when it has the keys
_NARROW_LIST = 35
_STRIP_FROM_HEIGHT = 10


@dataclass(eq=False, repr=False)
class Frame:
    lines: list[Line] = field(default_factory=list)
    body: range = range(0)  # the rows between the titles and the footer
    strip_row: int = -1
    list_columns: range = range(0)
    code_columns: range = range(0)
    code_text_start: int = 0  # the column after the gutter
    code_rows: list[int | None] = field(default_factory=list)
    caret: tuple[int, int] | None = None

    def code_row(self, y: int) -> int | None:
        """The row of the document on a line of the screen."""
        at = y - self.body.start
        return self.code_rows[at] if 0 <= at < len(self.code_rows) else None


class _Pane(NamedTuple):
    width: int
    lines: list[Line]  # its title, and then its body
    is_active: bool = False
    aside: tuple[Line, ...] = ()  # for the far end of the title, as many as fit


def compose(browser: Browser, width: int, height: int) -> Frame:
    """A part that raises shows the error in its place, and the rest carry on."""

    def guarded(size: int, draw: Callable[[], list[Line]]) -> list[Line]:
        try:
            return draw()
        except Exception as error:  # noqa: BLE001 - a bug must not close the browser
            return [fit(line, size) for line in wrapped(browser.record_bug(error), size, "error")]

    state, browser.state.width = browser.state, width
    progress = next(filter(None, browser.lanes.progress.values()), "")
    above = (bars.search_bar, bars.trial_bar, bars.lab_bar)
    top = guarded(width, lambda: [line for bar in above for line in bar(state, width)])
    top = top[: max(1, height // 3)]
    bottom = guarded(width, lambda: bars.footer(state, width, footer_hints(state), progress))
    most = max(1, height // 6)
    bottom = bottom[-most:] if state.dialog.prompt else bottom[:most]
    frame = Frame()
    if height >= _STRIP_FROM_HEIGHT:
        frame.strip_row = len(top)
        top += guarded(width, lambda: [crop(strip.draw(state, width), 0, width, "")])[:1]
    room = max(1, height - len(top) - len(bottom) - 1)
    frame.body = range(len(top) + 1, len(top) + 1 + room)
    if overlay := state.dialog.overlay:
        title = [(visible(overlay.title), "")]
        panes = [_Pane(width, guarded(width, lambda: [title, *overlay.draw(width, room)]), True)]
    else:
        browser.list_height = room
        panes = _panes(state, frame, room, guarded)
    rule: Line = []
    rows: list[Line] = [[] for _ in range(room)]
    for nth, pane in enumerate(panes):
        rule += [("┬", "border")] * bool(nth) + _rule(pane)
        for row, line in zip(rows, pane.lines[1:] + [[]] * room, strict=False):
            row += [("│", "border")] * bool(nth) + crop(line, 0, pane.width, "")
    frame.lines = [*top, rule, *rows, *bottom][:height]
    _show_drag(state, frame, width)
    if state.dialog.prompt:
        frame.caret = bars.caret(
            frame.lines, 0 if state.dialog.prompt.is_search else len(frame.lines) - 1
        )
    return frame


def _panes(
    state: State, frame: Frame, room: int, guarded: Callable[..., list[Line]]
) -> list[_Pane]:
    width = state.width
    left = min(passes.wanted_width(state), max(_NARROW_LIST, width * 27 // 100))
    if width < _BOTH_PANES_FROM_WIDTH:
        left = width
    if state.in_code and width < _LIST_STAYS_FROM_WIDTH:
        left = 0
    is_wanted = state.display.details
    if is_wanted is None:
        is_wanted = width >= _DETAILS_UNASKED_FROM_WIDTH and details.has_much_to_say(state)
    state.display.shows_details = (
        is_wanted and width >= _DETAILS_FROM_WIDTH and not state.display.layout.split
    )
    right = _DETAILS_WIDTH * state.display.shows_details
    start = left + bool(left)
    centre = width - start - right - bool(right)

    def code_lines() -> list[Line]:
        lines, frame.code_rows, gutter = code.draw(state, centre, room)
        frame.code_columns, frame.code_text_start = range(start, start + centre), start + gutter
        return [code.title(state, centre), *lines]

    panes = []
    if left:
        state.passes.scroll_to_selection(room)
        frame.list_columns = range(left)
        lines = guarded(left, lambda: [passes.title(state), *passes.draw(state, left, room)])
        panes.append(_Pane(left, lines, not state.in_code))
    if centre > 0:
        aside = () if right else details.op_changes(state)
        panes.append(_Pane(centre, guarded(centre, code_lines), state.in_code, aside))
    if right:
        most = max(3, room // 4)
        lines = guarded(right, lambda: [[("details", "")], *details.draw(state, right, most)])
        panes.append(_Pane(right, lines))
    return panes


def _rule(pane: _Pane) -> Line:
    line, role = ("━", "accent") if pane.is_active else ("─", "border")
    title = pane.lines[0] if pane.lines else []
    words = under(fit([(" ", ""), *title], max(0, pane.width - 3), None), "strong") if title else []
    words += [(" ", "")] * bool(title)
    spare, aside = pane.width - 1 - line_width(words), Line()
    for item in pane.aside:
        if line_width(aside + item) + 6 > spare:
            break
        aside += [(" ", ""), *item, (" ", "")]
    aside += [(line, role)] * bool(aside)
    middle = (line * max(0, spare - line_width(aside)), role)
    return crop([(line, role), *words, middle, *aside], 0, pane.width)


def _show_drag(state: State, frame: Frame, width: int) -> None:
    drag = state.view.drag
    if drag and drag.end not in (None, drag.start) and drag.y < len(frame.lines):
        line, columns = frame.lines[drag.y], drag.columns
        picked = over(crop(line, columns.start, len(columns)), "selected")
        rest = crop(line, columns.stop, width - columns.stop)
        frame.lines[drag.y] = crop(line, 0, columns.start) + picked + rest
