"""Copies a pipe into a spool, so that its writer never waits for irscope.

LLVM writes its stderr unbuffered, a few bytes at a time. That takes half as long into a pipe as
into a file, but only if the reader lets the bytes gather and is not woken for each write.
"""

import fcntl
import os
import select
import threading
import time
from contextlib import suppress

from irscope.compiler.spool import Spool

_PIPE_BYTES = 1 << 20
# Half of the smallest pipe. With more in it, the writer may be waiting.
_BACKLOG_BYTES = 8192
_GATHER_SECONDS = 0.001
_POLL_SECONDS = 0.05


class Siphon:
    """It takes over the descriptor. A named pipe is opened on its thread, because that waits."""

    def __init__(self, pipe: int | str, spool: Spool) -> None:
        self.failure: OSError | None = None
        self._spool = spool
        self._is_ending = False
        self._thread = threading.Thread(target=self._run, args=[pipe], daemon=True)
        self._thread.start()

    def is_open(self, patience: float | None = 0.0) -> bool:
        self._thread.join(patience)
        return self._thread.is_alive()

    def finish(self) -> None:
        """Take what has been written, without waiting for whoever else may hold the pipe open."""
        self._is_ending = True
        self._thread.join()

    def _run(self, pipe: int | str) -> None:
        try:
            with open(pipe, "rb", buffering=0) as file:
                self._copy(file.fileno())
        except OSError as error:
            self.failure = error

    def _copy(self, pipe: int) -> None:
        if resize := getattr(fcntl, "F_SETPIPE_SZ", None):
            with suppress(OSError):  # it may be a file, or the user's pipes may be at their limit
                fcntl.fcntl(pipe, resize, _PIPE_BYTES)
        while True:
            was_ending = self._is_ending
            if select.select([pipe], [], [], 0 if was_ending else _POLL_SECONDS)[0]:
                if not (block := os.read(pipe, _PIPE_BYTES)):
                    return
                self._spool.write(block)
                if len(block) < _BACKLOG_BYTES:
                    time.sleep(_GATHER_SECONDS)
            if was_ending:
                return
