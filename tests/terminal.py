"""Drives a command in a real pseudo-terminal, and reads its screen."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time

import pyte

from tests.support import IRSCOPE

ENTER, ESCAPE, TAB = "\r", "\x1b", "\t"
# pyte takes the keyboard-protocol requests that it does not know for text.
_UNKNOWN_TO_PYTE = (b"\x1b[>25u", b"\x1b[<u", b"\x1b[?2026$p", b"\x1b[?2048$p")


def _take_terminal():
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)


class Terminal:
    def __init__(self, *arguments, size=(120, 30), env=None, stdin=None, cwd=None, program=IRSCOPE):
        self.master, self.slave = os.openpty()
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self._fed = 0
        self.output = bytearray()
        self.resize(*size)
        self.settings = termios.tcgetattr(self.slave)
        inherited = {
            k: v
            for k, v in os.environ.items()
            if k not in ("NO_COLOR", "COLUMNS", "LINES", "VISUAL", "IRSCOPE_THEME")
        }
        self.process = subprocess.Popen(
            [program, *map(str, arguments)],
            stdin=self.slave if stdin is None else stdin,
            stdout=self.slave,
            stderr=self.slave,
            cwd=cwd,
            env=inherited
            | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "ESCDELAY": "20"}
            | (env or {}),
            start_new_session=True,
            preexec_fn=_take_terminal,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGHUP)
            try:
                self.process.wait(5)
            finally:
                self.process.kill()
        self.hang_up()
        os.close(self.slave)

    def hang_up(self):
        """What a dropped SSH connection does."""
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def send(self, keys):
        os.write(self.master, keys.encode())

    def escape(self):
        """Alone, or the next key would make it Alt."""
        self.send(ESCAPE)
        self.settle()

    def read(self, seconds):
        """Whether anything was written within that time."""
        if not select.select([self.master], [], [], seconds)[0]:
            return False
        self.output += os.read(self.master, 1 << 20)
        return True

    def settle(self, quiet=0.15):
        while self.read(quiet):
            pass
        return self.text

    @property
    def text(self):
        return self.text_at(len(self.output))

    def text_at(self, end):
        fresh, self._fed = bytes(self.output[self._fed : end]), max(end, self._fed)
        for request in _UNKNOWN_TO_PYTE:
            fresh = fresh.replace(request, b"")
        self._stream.feed(fresh)
        return "\n".join(self.screen.display)

    def wait(self, wanted, seconds=30):
        """Wait for a text on the screen, or for a test of the screen to pass."""
        is_there = wanted if callable(wanted) else lambda text: wanted in text
        deadline = time.monotonic() + seconds
        while not is_there(text := self.text):
            alive = self.read(0.05) or self.process.poll() is None
            assert alive, f"it exited with {self.process.returncode}:\n{text}"
            assert time.monotonic() < deadline, f"{wanted!r} never appeared:\n{text}"
            while self.read(0.003):
                pass
        return text

    def press(self, keys, then):
        self.send(keys)
        return self.wait(then)

    def exit_status(self):
        deadline = time.monotonic() + 20
        while self.process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02) if self.master is None else self.read(0.02)
        if self.master is not None:
            self.settle(0.02)
        return self.process.poll()
