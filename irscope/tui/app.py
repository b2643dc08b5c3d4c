"""The Textual app: it passes events to the browser and frames to the canvas."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from functools import partial
from types import FrameType

from rich.control import Control
from textual import events
from textual.app import App, ComposeResult
from textual.geometry import Offset
from textual.screen import Screen

from irscope.errors import IrscopeError
from irscope.tui import inputs, mouse
from irscope.tui.browser import Browser
from irscope.tui.canvas import Canvas
from irscope.tui.frame import Frame, compose

# A key's frame waits this long for quick answers, so that most keys cause one paint. Drawing and
# painting a new page take most of the rest of a key's 50 ms.
_PATIENCE_SECONDS = 0.016
_PAINT_SECONDS = 0.1
_SIGNALLED = 128


class _BareScreen(Screen[None], inherit_css=False):
    """Parsing the default styles, which the canvas covers anyway, is a tenth of start-up."""

    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"
    SCOPED_CSS = False


class BrowserApp(App[None], inherit_bindings=False, inherit_css=False):
    DEFAULT_CSS = ""
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    ALLOW_SELECT = False

    def __init__(self, browser: Browser) -> None:
        super().__init__(ansi_color=True)
        self.browser = browser
        self.canvas = Canvas(browser.state.theme, partial(self.call_later, self._painted))
        self._frame = Frame()
        self._is_due = False
        self._deadline = 0.0  # of the key that has not had its frame yet
        self._painting: asyncio.TimerHandle | None = None
        self._clicked = (0.0, 0)  # when and on which row
        browser.terminal = self

    def get_default_screen(self) -> Screen[None]:
        return _BareScreen(id="_default")

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        loop = asyncio.get_running_loop()

        def wake() -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(self._schedule)

        self.browser.lanes.wake = wake
        self._deadline = time.monotonic() + _PATIENCE_SECONDS
        self._draw()

    def take_signals(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, self._on_signal)
        signal.signal(signal.SIGHUP, self._on_hangup)

    def _on_signal(self, number: int, _frame: FrameType | None) -> None:
        self.browser.lanes.post(lambda: self.exit(return_code=_SIGNALLED + number))

    def _on_hangup(self, number: int, _frame: FrameType | None) -> None:
        """The terminal is gone, and Textual would wait for ever to write its goodbye to it."""

        def leave(*_: object) -> None:
            signal.alarm(0)
            self.browser.close()
            os._exit(_SIGNALLED + number)

        # Not at once, because the signal may have come while this thread held a lane's lock.
        self.browser.lanes.post(leave)
        signal.signal(signal.SIGALRM, leave)  # for a thread that is already waiting to write
        signal.alarm(1)

    async def on_event(self, event: events.Event) -> None:
        """Input is handled here, in order, so a held key costs one frame and not one each."""
        browser, frame = self.browser, self._frame
        if isinstance(event, events.Key):
            browser.take_input(partial(inputs.press, browser, event.key, event.character))
        elif isinstance(event, events.Paste):
            browser.take_input(partial(inputs.paste, browser, event.text))
        elif isinstance(event, events.MouseDown):
            double = (
                event.time - self._clicked[0] < self.CLICK_CHAIN_TIME_THRESHOLD
                and event.y == self._clicked[1]
            )
            self._clicked = (0.0, 0) if double else (event.time, event.y)
            browser.take_input(
                partial(mouse.click, browser, frame, event.x, event.y, double=double)
            )
        elif isinstance(event, events.MouseMove) and event.button and browser.state.view.drag:
            browser.take_input(partial(mouse.drag, browser, frame, event.x, event.y))
        elif isinstance(event, events.MouseUp) and browser.state.view.drag:
            browser.take_input(partial(mouse.release, browser, frame))
        elif isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
            direction = 1 if isinstance(event, events.MouseScrollDown) else -1
            browser.take_input(partial(mouse.wheel, browser, frame, event.x, direction))
        elif isinstance(event, events.MouseEvent | events.AppFocus | events.AppBlur):
            return
        else:
            await super().on_event(event)
            if not isinstance(event, events.Resize):
                return
            self.canvas.forget_terminal()  # Textual also sends this on resuming
        self._deadline = self._deadline or event.time + _PATIENCE_SECONDS
        self._schedule()

    def _schedule(self) -> None:
        if not self._is_due:
            self._is_due = True
            self.call_later(self._draw)

    def _draw(self) -> None:
        deadline, self._deadline, self._is_due = self._deadline, 0.0, False
        lanes, (width, height) = self.browser.lanes, self.size
        if not deadline and (self._painting or not lanes.has_news):
            return
        lanes.await_frame()
        state, was_shown = self.browser.state, self.browser.state.timeline
        self.browser.refresh(deadline - time.monotonic())
        if not deadline and (new := state.timeline) and new is not was_shown and new.finished:
            self.browser.refresh(_PATIENCE_SECONDS)  # a new run comes in one paint, too
        with lanes.holding_all():
            caret, self._frame = self._frame.caret, compose(self.browser, width, height)
        if self._frame.caret != caret:
            self._place_cursor(self._frame.caret)
        if not self.canvas.show(self._frame.lines, state.theme, width):
            self._painted()
        elif not self._painting:  # Textual paints nothing in a terminal of no size
            self._painting = asyncio.get_running_loop().call_later(_PAINT_SECONDS, self._painted)

    def _painted(self) -> None:
        """News waits for this, or a second frame would hold up the first one's paint."""
        if self._painting:
            self._painting.cancel()
        self._painting = None
        if not self._deadline:
            self.browser.lanes.frame_painted()
        self._schedule()

    def _place_cursor(self, caret: tuple[int, int] | None) -> None:
        """Textual returns to this position after each paint, but never shows the cursor."""
        self.cursor_position = Offset(*(caret or (0, 0)))
        if self._driver:
            move = Control.move_to(*self.cursor_position)
            self._driver.write(f"{move}{Control.show_cursor(caret is not None)}")

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(text)

    def hand_over(self, command: list[str]) -> None:
        failure = None
        with self.suspend():
            # Ctrl+C in the editor is the editor's.
            interrupt = signal.signal(signal.SIGINT, lambda *_: None)
            try:
                subprocess.run(command, stdout=sys.__stdout__, stderr=sys.__stderr__, check=False)
            except OSError as error:
                failure = error
            signal.signal(signal.SIGINT, interrupt)
        if failure:
            raise IrscopeError(f"cannot run {command[0]}: {failure.strerror}")

    def pause(self) -> None:
        self.action_suspend_process()

    def leave(self) -> None:
        self.exit()
