"""Pinning one op or function, so that every view follows it through the compile."""

from collections.abc import Callable
from functools import partial

from irscope.analysis.focus import Focus
from irscope.progress import Checkpoint
from irscope.render.text import visible
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item
from irscope.tui.picker import pick


def pin_line(browser: Browser) -> None:
    """A function's first line stands for the function."""
    from irscope.analysis.following import following_line

    state = browser.state
    timeline, page, row = state.timeline, state.page, state.view.row_near
    if not (timeline and page and row and page.spec.is_own_diff) or page.spec.entry.rewrite:
        browser.say("put the cursor on a line of a pass's own diff first", "muted")
        return
    step, side = page.spec.entry.step, row.side
    if side.piece.symbol and (row.line == 0 or side.scope != side.path or not state.in_code):
        pin_symbol(browser, side.piece.symbol)
        return
    side = side._replace(path=page.spec.entry.narrowed(state.focus).whole_path(side.path))
    _pin(
        browser,
        lambda check: following_line(timeline, step, side, row.line, check, before=row.is_old),
    )


def pin_symbol(browser: Browser, symbol: str) -> None:
    from irscope.analysis.following import following_symbol

    if timeline := browser.state.timeline:
        _pin(browser, lambda check: following_symbol(Focus(symbol), timeline, check))


def _pin(browser: Browser, follow: Callable[[Checkpoint], Focus]) -> None:
    def apply(focus: Focus) -> None:
        browser.refocus(focus)
        browser.say(f"following {focus.label}: u hides the passes that left it alone; Esc lets go")

    browser.lanes.task.run(follow, apply)


def pick_symbol(browser: Browser) -> None:
    from irscope.analysis.following import symbols_in

    state, timeline = browser.state, browser.state.timeline

    def offer(symbols: list[str]) -> None:
        items = {
            symbol: Item([(f"@{visible(symbol)}", "")], partial(pin_symbol, browser, symbol))
            for symbol in symbols
        }
        pick(state, "functions and modules", "follow:", items)

    if timeline:
        browser.lanes.task.run(lambda check: symbols_in(timeline, check), offer)
