"""Decides when work runs in a forked child, and what happens if the system refuses one.

A child shares our memory but not our GIL, and can be killed. Its work may take a `Lock`, read a
`cached_property` and import, whatever the parent's other threads were doing at the fork.
"""

import functools
import gc
import importlib
import mmap
import os
import pickle
import select
import signal
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from itertools import takewhile
from typing import IO, Any, Generic, NoReturn, TypeVar

from irscope.errors import IrscopeError
from irscope.progress import Checkpoint, unattended

T = TypeVar("T")
Item = TypeVar("Item")
_Send = Callable[[Any, IO[bytes]], None]
_Receive = Callable[[IO[bytes]], Any]

POLL_SECONDS = 0.01
# A regex or a split takes a few milliseconds over this much IR.
_STALLING_BYTES = 1 << 20
_PREFETCH_NICENESS = 5  # keys and the terminal come first
_ENDINGS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
_locks: "weakref.WeakSet[Lock]" = weakref.WeakSet()
_is_child = False


class Lock:
    """A lock that is free in a new child, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        _locks.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


class Child(Generic[T]):
    """Work under way in another process, which is killed when this object is dropped."""

    def __init__(self, pid: int, reader: int, receive: _Receive) -> None:
        self._reader, self._receive = reader, receive
        self.kill = weakref.finalize(self, _kill, pid, reader)

    def is_done(self, patience: float = 0.0) -> bool:
        return is_readable(self._reader, patience)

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
            self.kill()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def on_other_core(work: Callable[[], T]) -> Child[T] | None:
    """None where the caller has to do the work: in the browser, that core is for the keys."""
    is_free = _has_two_cores() and threading.active_count() == 1 and not _is_child
    return _fork(work) if is_free else None


def map_on_both_cores(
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
    child = on_other_core(lambda: take(order[::-1], unattended)) if len(items) > 1 else None
    try:
        results = take(order, checkpoint) | (child.result(checkpoint) if child else {})
    finally:
        if child:
            child.kill()
    return [results[at] for at in order]


def prefetch(work: Callable[[], T], send: _Send, receive: _Receive) -> Child[T] | None:
    """For work that only fills a cache. It runs at low priority, or (None) not at all."""

    def politely() -> T:
        os.nice(_PREFETCH_NICENESS)
        return work()

    return _fork(politely, send, receive) if _has_two_cores() else None


def without_stalling(
    work: Callable[[Checkpoint], T], size: int, checkpoint: Checkpoint = unattended
) -> T:
    """For work on `size` bytes in a few long C calls, which would keep the GIL from the UI."""
    stalls = size >= _STALLING_BYTES and threading.current_thread() is not threading.main_thread()
    child = _fork(lambda: work(unattended)) if stalls else None
    return child.result(checkpoint) if child else work(checkpoint)


def killable(work: Callable[[], T], stepwise: Callable[[], T], checkpoint: Checkpoint) -> T:
    """For work that may never return. `stepwise` is a slower way to do it that can be stopped."""
    child = _fork(work)
    return child.result(checkpoint) if child else stepwise()


def start_thread(work: Callable[[], object]) -> threading.Thread:
    """A limit on a user's processes counts threads too."""
    thread = threading.Thread(target=work, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        raise IrscopeError("the system refuses another thread; see `ulimit -u`") from None
    return thread


def is_readable(pipe: int, patience: float) -> bool:
    poller = select.poll()  # `select.select` refuses descriptors from 1,024 on
    poller.register(pipe, select.POLLIN)
    return bool(poller.poll(1000 * patience))


def _has_two_cores() -> bool:
    return (os.cpu_count() or 1) > 1


def _fork(
    work: Callable[[], T], send: _Send = pickle.dump, receive: _Receive = pickle.load
) -> Child[T] | None:
    """None at a limit on processes, memory or open files."""
    ends: tuple[int, ...] = ()
    try:
        reader, writer = ends = os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
    except OSError:
        for end in ends:
            os.close(end)
        return None
    if not pid:
        _be_child(work, send, reader, writer)
    os.close(writer)
    return Child(pid, reader, receive)


def _be_child(work: Callable[[], object], send: _Send, reader: int, writer: int) -> NoReturn:
    global _is_child
    _is_child = True
    try:
        gc.freeze()  # collecting the parent's garbage would run its finalizers
        for number in _ENDINGS:
            signal.signal(number, signal.SIG_DFL)
        os.close(reader)
        _free_locks()
        try:
            outcome = work()
        except Exception as error:  # noqa: BLE001 - raised again in the parent
            outcome = error
        with open(writer, "wb") as pipe:
            send(outcome, pipe)
    finally:
        os._exit(0)


def _free_locks() -> None:
    """Only the forking thread exists in a child, so what the others held would never be freed."""
    for lock in _locks:
        lock._lock = threading.Lock()
    # Python 3.11 has a lock for each `cached_property`. This hides them all.
    functools.cached_property.lock = property(  # type: ignore[attr-defined]
        lambda _: nullcontext(), lambda *_: None
    )
    # A module that another thread was importing is locked and half made, so it is begun again.
    importing = importlib._bootstrap._module_locks  # type: ignore[attr-defined]
    for name, reference in list(importing.items()):
        if getattr(reference(), "owner", None) != threading.get_ident():
            del importing[name]
            if getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False):
                del sys.modules[name]


def _kill(pid: int, reader: int) -> None:
    os.close(reader)
    with suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
