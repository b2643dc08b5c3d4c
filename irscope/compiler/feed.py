"""A command's standard input. What can be read only once is kept, so every run gets all of it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from irscope.compiler.siphon import Siphon
from irscope.compiler.spool import Spool
from irscope.forked import start_thread

_PATIENCE_SECONDS = 1.0


class Feed:
    """Only the command waits for its input, so one that never reads it is not held up."""

    def __init__(self, stream: int | None) -> None:
        """`stream` is the descriptor that its program comes from. Other input is left to it."""
        self._stream = stream
        self._spool = Spool()
        is_kept = stream is not None and not os.isatty(stream)
        self._siphon = Siphon(os.dup(stream or 0), self._spool) if is_kept else None
        self._stdin = subprocess.DEVNULL
        if not os.isatty(0):
            with suppress(OSError):  # it may be closed
                self._stdin = os.dup(0)  # the browser will put the terminal in its place

    @property
    def size(self) -> int:
        """As far as it arrives soon."""
        if self._siphon:
            self._siphon.is_open(_PATIENCE_SECONDS)
        return self._spool.size

    @contextmanager
    def opened(self) -> Iterator[int]:
        """For one run, which also inherits the descriptor that `<(generator)` named."""
        if self._siphon is None:
            yield self._stdin
            return
        reader, writer = os.pipe()
        try:
            start_thread(partial(self._write, self._siphon, writer))
            if self._stream:
                os.dup2(reader, self._stream)
            yield self._stdin if self._stream else reader
        finally:
            os.close(reader)

    def _write(self, siphon: Siphon, writer: int) -> None:
        with suppress(BrokenPipeError), open(writer, "wb") as pipe:
            siphon.is_open(None)
            shutil.copyfileobj(self._spool.open(), pipe)
