"""Waits for files to change."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import PurePath

_MOST_FOLDERS_WATCHED = 2000
# File systems that send no events, such as NFS, are polled at least this far apart.
_POLL_SECONDS = 1.0
_POLL_TIME_SHARE = 40
_DELETING_SECONDS = 0.1


class Snapshot:
    """The sizes and write times below some paths. Events only say when to take another."""

    def __init__(self, paths: list[str], most_files: int | None = None) -> None:
        started = time.monotonic()
        self._paths: list[str] = []
        self.folders: set[str] = set()
        self._state = 0
        self._most_files = most_files or sys.maxsize
        self.files = 0
        self.last_change = 0
        self.include(paths)
        self.cost = time.monotonic() - started

    def include(self, paths: list[str]) -> None:
        """As they are now."""
        self._paths += paths
        for path in paths:
            for place in (os.path.abspath(path), os.path.realpath(path)):
                # Editors and linkers replace a file, and a watch on the old one hears nothing.
                parents = (str(parent) for parent in PurePath(place).parents)
                self.folders.add(next(filter(os.path.isdir, parents), os.sep))
            self._add(path)

    @property
    def is_whole(self) -> bool:
        return self.files < self._most_files

    def _add(self, top: str) -> None:
        pending = [top]
        with suppress(OSError):
            self._note(top, os.stat(top))
        while pending and self.is_whole:
            with suppress(OSError), os.scandir(folder := pending.pop()) as items:
                if len(self.folders) < _MOST_FOLDERS_WATCHED:
                    self.folders.add(folder)
                for item in items:
                    if item.is_dir(follow_symlinks=False):
                        pending.append(item.path)
                    else:
                        self._note(item.path, item.stat(follow_symlinks=False))

    def _note(self, path: str, status: os.stat_result) -> None:
        self.files += 1
        self._state ^= hash((path, status.st_ino, status.st_size, status.st_mtime_ns))
        self.last_change = max(self.last_change, status.st_ctime_ns)

    def again(self) -> "Snapshot":
        return Snapshot(self._paths)

    def is_outdated(self) -> bool:
        return self.again()._state != self._state


def wait_while_deleting(since: Snapshot, interrupt: threading.Event) -> None:
    """Half of a tree is not a run, and must not take the place of the last good one."""
    while (now := since.again()).files < since.files and not interrupt.wait(_DELETING_SECONDS):
        since = now


def wait_for_change(since: Snapshot, interrupt: threading.Event) -> None:
    """Return when something differs from the snapshot, or `interrupt` is set."""
    period = max(_POLL_SECONDS, since.cost * _POLL_TIME_SHARE)
    if since.folders:
        from watchfiles import watch

        checked = 0.0  # the first check covers the time before the watch began
        # A folder that vanishes, or the system's limit on watches, leaves polling.
        with suppress(OSError, RuntimeError):
            for events in watch(
                *since.folders,
                watch_filter=None,
                debounce=50,
                step=10,
                stop_event=interrupt,
                rust_timeout=30,
                yield_on_timeout=True,
                recursive=False,
                raise_interrupt=False,
            ):
                if events or time.monotonic() - checked > period:
                    if since.is_outdated():
                        return
                    checked = time.monotonic()
    while not interrupt.wait(period / 4 if since.folders else None) and not since.is_outdated():
        pass
