"""Worker threads. Each lane runs one job at a time, and a new job cancels the one before."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from irscope.errors import Cancelled, IrscopeError
from irscope.forked import start_thread
from irscope.progress import Checkpoint

T = TypeVar("T")
_Job = Callable[[Checkpoint], None]
# Work that nobody is waiting for stands aside for a frame, but for no longer than this.
_FRAME_SECONDS = 0.15
_PROGRESS_DELAY_SECONDS = 0.25
_PROGRESS_PERIOD_SECONDS = 0.2


class Lanes:
    """Results reach the UI thread through `drain`, so the state needs no locks."""

    def __init__(self, guard: Callable[[Callable[[], None]], None]) -> None:
        self.wake: Callable[[], None] = lambda: None
        self._guard = guard
        self._frame_due = 0.0
        self.is_free = threading.Event()
        self.is_free.set()
        self.progress: dict[str, str] = {}
        self._reporting: set[str] = set()
        self._inbox: deque[Callable[[], None]] = deque()
        self.page = Lane(self, "page")
        self.search = Lane(self, "search")
        self.task = Lane(self, "task")
        self.tool = Lane(self, "tool")
        self.background = Lane(self, "background", yields=True)
        self._all = (self.page, self.search, self.task, self.tool, self.background)

    def post(self, callback: Callable[[], None]) -> None:
        self._inbox.append(callback)
        self.wake()

    @property
    def has_news(self) -> bool:
        return bool(self._inbox)

    def drain(self, deadline: float = 0.0) -> None:
        """Apply finished work, waiting a moment for quick answers so that one paint shows all."""
        while True:
            for lane in (self.search, self.task, self.page):
                lane.answered.wait(max(0.0, deadline - time.monotonic()))
            if not self._inbox:
                return
            for _ in range(len(self._inbox)):
                self._guard(self._inbox.popleft())

    @property
    def is_idle(self) -> bool:
        return all(lane.idle.is_set() for lane in self._all) and not self._inbox

    def await_frame(self) -> None:
        self._frame_due = time.monotonic() + _FRAME_SECONDS

    def frame_painted(self) -> None:
        self._frame_due = 0.0

    @contextmanager
    def holding_all(self) -> Iterator[None]:
        """For a frame that has stopped waiting. Sharing the GIL would double its time."""
        self.is_free.clear()
        try:
            yield
        finally:
            self.is_free.set()

    def stand_aside(self, is_wanted: Callable[[], bool] = lambda: True) -> None:
        """A job that is no longer wanted must not wait: its successor may be what it waits for."""
        while is_wanted() and (
            time.monotonic() < self._frame_due
            or not (self.page.answered.is_set() and self.search.answered.is_set())
        ):
            time.sleep(0.004)

    def reporter(self, name: str) -> Checkpoint:
        """A checkpoint that shows progress once the work has proved slow."""
        due = time.monotonic() + _PROGRESS_DELAY_SECONDS

        def report(progress: str) -> None:
            nonlocal due
            if progress and time.monotonic() > due:
                due = time.monotonic() + _PROGRESS_PERIOD_SECONDS
                self._reporting.add(name)
                self.post(partial(self.progress.__setitem__, name, progress))

        return report

    def finish_progress(self, name: str) -> None:
        if name in self._reporting:
            self._reporting.discard(name)
            self.post(partial(self.progress.__setitem__, name, ""))

    def stop(self) -> None:
        for lane in self._all:
            lane.cancel()
        for lane in (self.search, self.tool):  # these own processes and temporary files
            lane.idle.wait(1)


class Lane:
    def __init__(self, lanes: Lanes, name: str, *, yields: bool = False) -> None:
        self.idle = threading.Event()
        self.idle.set()
        self.answered = threading.Event()  # the newest job has delivered something, or is over
        self.answered.set()
        self._lanes = lanes
        self._name = name
        self._yields = yields
        self._generation = self._running = 0
        self._waiting: tuple[int, _Job, Callable[[str], None]] | None = None
        self._lock = threading.Lock()

    def run(
        self,
        work: Callable[[Checkpoint], T],
        done: Callable[[T], None],
        failed: Callable[[str], None] | None = None,
    ) -> None:
        """`work` runs in the lane; `done` or `failed` runs on the UI thread, unless out of date."""
        self.stream(lambda checkpoint: self.deliver(partial(done, work(checkpoint))), failed)

    def stream(
        self, job: _Job, failed: Callable[[str], None] | None = None, *, is_answered: bool = False
    ) -> None:
        """For jobs that `deliver` several results. No frame waits for one that `is_answered`."""
        with self._lock:
            self._generation += 1
            self._waiting = (self._generation, job, failed or _refuse)
            if is_answered:
                self.answered.set()
            else:
                self.answered.clear()
            if self.idle.is_set():
                start_thread(self._work)  # which waits for the lock
                self.idle.clear()

    def deliver(self, callback: Callable[[], None]) -> None:
        generation = self._running
        self._lanes.post(lambda: callback() if generation == self._generation else None)
        if generation == self._generation:
            self.answered.set()

    def cancel(self) -> None:
        with self._lock:
            self._generation += 1
            self._waiting = None
            self.answered.set()

    def _work(self) -> None:
        while True:
            with self._lock:
                waiting, self._waiting = self._waiting, None
                if waiting is None:
                    self.idle.set()
                    self.answered.set()
                    return
            self._running, job, failed = waiting
            try:
                job(partial(self._checkpoint, self._lanes.reporter(self._name)))
            except Cancelled:
                pass
            except (IrscopeError, OSError) as error:
                self.deliver(partial(failed, str(error)))
            except Exception as error:  # noqa: BLE001 - a bug, raised again on the UI thread
                self._lanes.post(partial(reraise, error))
            self._lanes.finish_progress(self._name)

    def _checkpoint(self, report: Checkpoint, progress: str) -> None:
        self._lanes.is_free.wait(_FRAME_SECONDS)
        if self._yields or self.answered.is_set():
            self._lanes.stand_aside(lambda: self._running == self._generation)
        if self._running != self._generation:
            raise Cancelled
        report(progress)


def _refuse(problem: str) -> None:
    raise IrscopeError(problem)


def reraise(error: BaseException) -> None:
    raise error
