"""Runs a function in a forked child, which shares our memory but not our GIL, and can be killed."""

import gc
import mmap
import os
import pickle
import select
import signal
import threading
import warnings
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import IO, Any, Generic, TypeVar

from irscope.errors import IrscopeError
from irscope.progress import Checkpoint, unattended

T = TypeVar("T")
Item = TypeVar("Item")
POLL_SECONDS = 0.01
# A regex or a split takes a few milliseconds over this much IR.
_STALLING_BYTES = 1 << 20
_ENDINGS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


class Forked(Generic[T]):
    """Starts `work` at once. It must take no lock, since no other thread exists in the child."""

    def __init__(
        self,
        work: Callable[[], T],
        send: Callable[[Any, IO[bytes]], None] = pickle.dump,
        receive: Callable[[IO[bytes]], Any] = pickle.load,
    ) -> None:
        self._receive = receive
        self._reader, writer = os.pipe()
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pid = os.fork()
        except OSError:
            os.close(self._reader)
            os.close(writer)
            raise
        if pid:
            os.close(writer)
            self.abandon = weakref.finalize(self, _end, pid, self._reader)
            return
        try:
            gc.freeze()  # collecting the parent's garbage would run its finalizers
            for number in _ENDINGS:
                signal.signal(number, signal.SIG_DFL)
            os.close(self._reader)
            outcome: T | Exception
            try:
                outcome = work()
            except Exception as error:  # noqa: BLE001 - raised again in the parent
                outcome = error
            with open(writer, "wb") as pipe:
                send(outcome, pipe)
        finally:
            os._exit(0)

    def is_done(self, patience: float = 0.0) -> bool:
        return bool(select.select([self._reader], [], [], patience)[0])

    def result(self, checkpoint: Checkpoint = unattended) -> T:
        """Wait for the child. If the checkpoint raises, the child is killed."""
        try:
            while not self.is_done(POLL_SECONDS):
                checkpoint("")
            with open(self._reader, "rb", closefd=False) as pipe:
                outcome: T | Exception = self._receive(pipe)
        except (EOFError, pickle.UnpicklingError):
            raise IrscopeError("a helper process was killed, perhaps for lack of memory") from None
        finally:
            self.abandon()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def _end(pid: int, reader: int) -> None:
    os.close(reader)
    with suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def if_possible(work: Callable[[], T]) -> Forked[T] | None:
    """A shared machine may limit a user's processes, and then the caller does the work."""
    try:
        return Forked(work)
    except OSError:
        return None


def without_stalling(work: Callable[[], T], size: int, checkpoint: Checkpoint = unattended) -> T:
    """For work on `size` bytes in a few long C calls, which would keep the GIL from the UI."""
    stalls = size >= _STALLING_BYTES and threading.current_thread() is not threading.main_thread()
    child = if_possible(work) if stalls else None
    return child.result(checkpoint) if child else work()


def may_use_both_cores() -> bool:
    """For work that takes locks, which another thread could be holding at the fork."""
    return threading.active_count() == 1


def from_both_ends(
    work: Callable[[Item, Checkpoint], T],
    items: Sequence[Item],
    checkpoint: Checkpoint = unattended,
) -> list[T]:
    """The result for each item. A child works back from the last, so both cores finish together."""
    taken = mmap.mmap(-1, len(items) + 1)  # shared; at worst, both do the item where they meet

    def take(order: range, checkpoint: Checkpoint) -> dict[int, T]:
        results = {}
        for at in takewhile(lambda at: not taken[at], order):
            taken[at] = 1
            results[at] = work(items[at], checkpoint)
        return results

    order = range(len(items))
    child = if_possible(lambda: take(order[::-1], unattended)) if may_use_both_cores() else None
    try:
        results = take(order, checkpoint) | (child.result(checkpoint) if child else {})
    finally:
        if child:
            child.abandon()
    return [results[at] for at in order]


def on_both_cores(
    work: Callable[[Sequence[Item], Checkpoint], T],
    items: Sequence[Item],
    checkpoint: Checkpoint = unattended,
) -> tuple[T, T]:
    """The results for the first half of the items and for the second."""
    half = len(items) // 2
    second = if_possible(lambda: work(items[half:], unattended))
    if second is None:
        return work(items[:half], checkpoint), work(items[half:], checkpoint)
    try:
        first = work(items[:half], checkpoint)
    except BaseException:
        second.abandon()
        raise
    return first, second.result(checkpoint)
