"""The browser without a terminal: keys in, a screen of text out, once its workers are idle."""

import sys
import time
import traceback

from irscope.analysis.focus import Focus
from irscope.render.text import line_width, plain
from irscope.render.theme import Depth, load_theme
from irscope.tui import inputs
from irscope.tui.browser import Browser
from irscope.tui.frame import compose
from irscope.tui.state import State
from irscope.workspace.opening import source_for
from irscope.workspace.request import Request


def _stacks():
    frames = sys._current_frames().values()
    return "".join("\n" + "".join(traceback.format_stack(frame, 8)) for frame in frames)


class Headless:
    def __init__(self, *paths, size=(160, 40), **request):
        self.size = size
        self.copied, self.commands, self.left = [], [], False
        self.state = State(load_theme("dark", Depth.TRUE), Focus(), offers_labs=True)
        self.browser = Browser(self.state, source_for(Request(tuple(map(str, paths)), **request)))
        self.browser.terminal = self
        if not request.get("watch"):
            self.wait(lambda _: self.state.timeline and self.state.timeline.finished)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.browser.close()

    def copy(self, text):
        self.copied.append(text)

    def hand_over(self, command):
        self.commands.append(command)

    def pause(self):
        self.commands.append("suspend")

    def leave(self):
        self.left = True

    def draw(self):
        self.browser.refresh()
        self.frame = compose(self.browser, *self.size)
        assert not self.browser.bugs, "".join(self.browser.bugs.values())
        assert len(self.frame.lines) == self.size[1]
        assert {line_width(line) for line in self.frame.lines} == {self.size[0]}
        return "\n".join(map(plain, self.frame.lines))

    def wait(self, wanted=lambda _: True, seconds=60):
        is_there = wanted if callable(wanted) else lambda text: wanted in text
        deadline = time.monotonic() + seconds
        while True:
            self.browser.lanes.frame_painted()
            was_idle = self.browser.lanes.is_idle
            self.text = self.draw()
            if was_idle and self.browser.lanes.is_idle and is_there(self.text):
                self.text = self.draw()
                if self.browser.lanes.is_idle:
                    return self.text
            assert time.monotonic() < deadline, (
                f"{wanted!r} never appeared:\n{self.text}{_stacks()}"
            )
            time.sleep(0.002)

    def hit(self, key):
        name, character = {" ": "space"}.get(key, key), key if len(key) == 1 else None
        self.browser.take_input(lambda: inputs.press(self.browser, name, character))

    def press(self, *keys):
        """Each argument is one character, or Textual's name for a key."""
        for key in keys:
            self.hit(key)
            self.wait()
        return self.text

    def type(self, text):
        for character in text:
            self.hit(character)
        return self.wait()

    def submit(self, key, text):
        self.press(key, "ctrl+u")
        self.type(text)
        return self.press("enter")

    def styled(self, role):
        """The pieces of text on screen that are drawn in a role."""
        return [text for line in self.frame.lines for text, roles in line if role in roles.split()]

    @property
    def selected(self):
        return self.state.passes.current.step.index

    @property
    def listed(self):
        return [entry.label or entry.step.name for entry in self.state.passes.entries]

    @property
    def cursor_line(self):
        frame, columns = self.frame, self.frame.code_columns
        own = [y for y in frame.body if frame.code_row(y) == self.state.view.cursor]
        return "\n".join(plain(frame.lines[y])[columns.start : columns.stop] for y in own)

    def find(self, text):
        """The column and the row at which it is on the screen."""
        y, line = next(row for row in enumerate(self.text.split("\n")) if text in row[1])
        return line.index(text), y

    def mouse(self, action, *arguments, **options):
        self.browser.take_input(lambda: action(self.browser, self.frame, *arguments, **options))
        return self.wait()

    def go_to_line(self, text):
        self.state.in_code = True
        self.press("g")
        for _ in range(len(self.state.view.document)):
            if text in self.cursor_line:
                return
            self.press("j")
        raise AssertionError(f"no line has {text!r}:\n{self.text}")
