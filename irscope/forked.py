"""Runs a function in a forked child, which shares our memory but not our GIL, and can be killed."""

import os
import pickle
import select
import signal
import warnings
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from irscope.errors import IrscopeError
from irscope.progress import Checkpoint, unattended

T = TypeVar("T")
Item = TypeVar("Item")
_POLL_SECONDS = 0.01


class Forked(Generic[T]):
    """Starts `work` at once. It must take no lock, since no other thread exists in the child."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._reader, writer = os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pid = os.fork()
        if self._pid:
            os.close(writer)
            return
        try:
            os.close(self._reader)
            outcome: T | Exception
            try:
                outcome = work()
            except Exception as error:  # noqa: BLE001 - raised again in the parent
                outcome = error
            with open(writer, "wb") as pipe:
                pickle.dump(outcome, pipe)
        finally:
            os._exit(0)

    def result(self, checkpoint: Checkpoint = unattended) -> T:
        """Wait for the child. If the checkpoint raises, the child is killed."""
        try:
            while not select.select([self._reader], [], [], _POLL_SECONDS)[0]:
                checkpoint("")
            with open(self._reader, "rb", closefd=False) as pipe:
                outcome: T | Exception = pickle.load(pipe)
        except EOFError:
            raise IrscopeError("a helper process was killed, perhaps for lack of memory") from None
        finally:
            self.abandon()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def abandon(self) -> None:
        os.close(self._reader)
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)


def on_both_cores(work: Callable[[Sequence[Item]], T], items: Sequence[Item]) -> tuple[T, T]:
    """The results for the first half of the items and for the second."""
    half = len(items) // 2
    second = Forked(lambda: work(items[half:]))
    try:
        first = work(items[:half])
    except BaseException:
        second.abandon()
        raise
    return first, second.result()
