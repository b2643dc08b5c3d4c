"""Copies a pipe into a spool, so that its writer never waits for irscope.

LLVM writes its stderr unbuffered, a few bytes at a time. That takes half as long into a pipe as
into a file, but only if the reader lets the bytes gather and is not woken for each write.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from threading import Thread

from irscope.compiler.spool import Spool
from irscope.errors import IrscopeError
from irscope.forked import Lock, is_readable, start_thread

_PIPE_BYTES = 1 << 20
# Half of the smallest pipe. With more in it, the writer may be waiting.
_BACKLOG_BYTES = 8192
_GATHER_SECONDS = 0.001
_POLL_SECONDS = 0.05


class Siphon:
    """It takes over the descriptor. A named pipe is opened on its thread, because that waits.

    If the system refuses a thread, the copying is done during calls to `is_open` and `finish`.
    """

    def __init__(self, pipe: int | str, spool: Spool) -> None:
        self.failure: OSError | None = None
        self._spool = spool
        self._is_ending = False
        self._steps = self._copy(pipe)
        self._lock = Lock()
        self._thread: Thread | None = None
        with suppress(IrscopeError):
            self._thread = start_thread(lambda: self._advance(None))

    def is_open(self, patience: float | None = 0.0) -> bool:
        if self._thread is None:
            return self._advance(patience)
        self._thread.join(patience)
        return self._thread.is_alive()

    def finish(self) -> None:
        """Take what has been written, without waiting for whoever else may hold the pipe open."""
        self._is_ending = True
        self.is_open(None)

    def _advance(self, seconds: float | None) -> bool:
        """Copy for about this long, or to the end. False once it has ended."""
        started = time.monotonic()
        with self._lock:
            for _ in self._steps:
                if seconds is not None and time.monotonic() - started >= seconds:
                    return True
        return False

    def _copy(self, pipe: int | str) -> Iterator[None]:
        try:
            with open(pipe, "rb", buffering=0) as file:
                _enlarge(file.fileno())
                while self._copy_block(file.fileno()):
                    yield
        except OSError as error:
            self.failure = error

    def _copy_block(self, pipe: int) -> bool:
        """Whether more may follow."""
        is_last = self._is_ending
        if is_readable(pipe, 0 if is_last else _POLL_SECONDS):
            if not (block := os.read(pipe, _PIPE_BYTES)):
                return False
            self._spool.write(block)
            if len(block) < _BACKLOG_BYTES:
                time.sleep(_GATHER_SECONDS)
        return not is_last


def _enlarge(pipe: int) -> None:
    if resize := getattr(fcntl, "F_SETPIPE_SZ", None):
        with suppress(OSError):  # it may be a file, or the user's pipes may be at their limit
            fcntl.fcntl(pipe, resize, _PIPE_BYTES)
