"""Routes keys and pasted text."""

from functools import partial

from irscope.analysis.focus import Location
from irscope.tui.actions import searching
from irscope.tui.actions.locating import narrow_to
from irscope.tui.browser import Browser
from irscope.tui.keys import ACTIONS, IN_SEARCH_BAR, OVER_OVERLAY
from irscope.tui.prompt import Prompt


def press(browser: Browser, key: str, character: str | None) -> None:
    browser.lanes.await_frame()
    browser.pager.forget_put_off()
    state = browser.state
    state.dialog.toast = state.view.drag = None
    typed = character if character and character.isprintable() and "alt+" not in key else None
    name = typed if typed and typed != " " else key
    if key == "ctrl+c":
        browser.terminal.leave()
    elif state.dialog.prompt and not (state.dialog.prompt.is_search and key in IN_SEARCH_BAR):
        _type(browser, state.dialog.prompt, key, typed)
    elif name in ACTIONS and (not state.dialog.overlay or name in OVER_OVERLAY):
        ACTIONS[name](browser)


def _type(browser: Browser, prompt: Prompt, key: str, typed: str | None) -> None:
    state, history = browser.state, browser.state.dialog.history.setdefault(prompt.label, [])
    backwards = key in ("up", "shift+tab")
    if key in ("enter", "escape"):
        state.dialog.prompt = None
        if prompt.text.strip():
            history[:] = [*(text for text in history if text != prompt.text), prompt.text]
        if key == "enter":
            prompt.accept(prompt.text)
        elif prompt.cancel:
            prompt.cancel()
    elif typed:
        prompt.insert(typed)
    elif key not in ("up", "down", "tab", "shift+tab"):
        prompt.edit(key)
    elif state.dialog.overlay:
        state.dialog.overlay.move(-1 if backwards else 1)
    elif key in ("up", "down"):
        prompt.recall(history, 1 if backwards else -1)
    else:
        _complete(browser, prompt, -1 if backwards else 1)


def _complete(browser: Browser, prompt: Prompt, step: int) -> None:
    def offer(offers: list[str]) -> None:
        if browser.state.dialog.prompt is prompt and prompt.halves == asked and offers:
            prompt.offer(offers, step)

    asked = prompt.halves
    if prompt.offers:
        offer(prompt.offers)
    elif prompt.complete:
        browser.lanes.task.run(partial(prompt.complete, asked[0]), offer)


def paste(browser: Browser, text: str) -> None:
    """Pasting anywhere searches. An error message stands for its location at once."""
    state = browser.state
    if state.dialog.prompt is None:
        state.dialog.overlay = None
        searching.start(browser)
    assert state.dialog.prompt
    location = (
        Location.in_message(text)
        if state.dialog.prompt.is_search and not state.display.messages
        else None
    )
    lines = [line for line in text.splitlines() if line.strip()]
    if location:
        state.dialog.prompt = None
        searching.set_query(browser, "")
        narrow_to(browser, location)
    elif lines:
        state.dialog.prompt.insert(lines[0].strip() if len(lines) > 1 else lines[0])
