"""Keeps a source's timeline current, on a thread of its own."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from irscope.errors import Cancelled, IrscopeError
from irscope.forked import start_thread
from irscope.progress import Checkpoint
from irscope.timeline.timeline import Timeline
from irscope.workspace.opening import timelines
from irscope.workspace.source import Source
from irscope.workspace.watching import Snapshot, Watcher

_STALE_CHECK_SECONDS = 0.1
_OUTDATED_RUNS = 4


class Update(NamedTuple):
    timeline: Timeline | None  # the last good one
    earlier: Timeline | None  # the run before it
    error: str = ""


class Follower:
    def __init__(self, source: Source) -> None:
        self.source, source.is_followed = source, True
        self._wake = threading.Event()
        self._stopped = False
        self._latest = Update(None, None)
        self._latest_run = -1
        self._thread: threading.Thread | None = None

    def start(
        self,
        publish: Callable[[Update], None],
        checkpoint: Checkpoint,
        on_bug: Callable[[Exception], None],
    ) -> None:
        def follow() -> None:
            try:
                self._follow(publish, checkpoint)
            except Exception as error:  # noqa: BLE001 - it must not die with the thread
                on_bug(error)

        self._thread = start_thread(follow)

    def rerun(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        """Also ends a compiler that is running."""
        self._stopped = True
        self._wake.set()
        if self._thread:
            self._thread.join(timeout=1)
        self.source.close()

    def _follow(self, publish: Callable[[Update], None], checkpoint: Checkpoint) -> None:
        outdated = 0  # runs in a row
        change: Snapshot | None = None
        watcher = Watcher(self._wake)
        list_dumps = partial(self.source.list_dumps, checkpoint) if self.source.list_dumps else None
        is_command = bool(self.source.request.command)
        while not self._stopped:
            self._wake.clear()
            watched = self.source.watched
            # A command whose every run is outdated before it ends is writing what we watch.
            is_own = outdated >= _OUTDATED_RUNS
            cancelling = self._cancelling(Snapshot(self.source.urgent), checkpoint)
            snapshot, change = None if is_command else change, None
            snapshot = snapshot or Snapshot([] if is_own else watched, list_dumps)
            try:
                self._read(publish, cancelling)
            except Cancelled:
                continue
            except IrscopeError as error:
                publish(Update(self._latest.timeline, self._latest.earlier, str(error)))
            if is_command:
                outdated = outdated + 1 if snapshot.changed() else 0
                snapshot.include(self.source.watched_between_runs + watched * is_own)
            change = watcher.next_change(snapshot)

    def _read(self, publish: Callable[[Update], None], checkpoint: Checkpoint) -> None:
        # On a rerun, a timeline that shrinks and grows again would lose the user's place.
        previews = self._latest.timeline is None or bool(self.source.request.command)
        for timeline in timelines(self.source, checkpoint, previews=previews):
            last, earlier = self._latest.timeline, self._latest.earlier
            if self.source.run != self._latest_run and last and last.finished:
                earlier = last
            self._latest, self._latest_run = Update(timeline, earlier), self.source.run
            publish(self._latest)

    def _cancelling(self, inputs: Snapshot, checkpoint: Checkpoint) -> Checkpoint:
        """A compiler run is abandoned as soon as its inputs change."""
        due = time.monotonic() + _STALE_CHECK_SECONDS

        def check(progress: str) -> None:
            nonlocal due
            if self._wake.is_set():
                raise Cancelled
            if time.monotonic() > due:
                due = time.monotonic() + _STALE_CHECK_SECONDS
                if inputs.changed():
                    raise Cancelled
            checkpoint(progress)

        return check
