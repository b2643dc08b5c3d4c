"""Waits for files to change."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from typing import Any

from irscope.errors import IrscopeError
from irscope.readers.listing import Listing

_MOST_FOLDERS_WATCHED = 2000
# File systems that send no events, such as NFS, are polled at least this far apart.
_POLL_SECONDS = 1.0
_POLL_TIME_SHARE = 40
_DELETING_SECONDS = 0.1
_FILES_WORTH_WAITING_FOR = 300


class Snapshot:
    """The sizes and write times below some paths. Events only say when to take another.

    With `list_dumps`, a folder is walked by that, so that its reader need not walk it again.
    """

    def __init__(
        self, paths: list[str], list_dumps: Callable[[str], Listing] | None = None
    ) -> None:
        started = time.monotonic()
        self._paths: list[str] = []
        self._list_dumps = list_dumps
        self.folders: set[str] = set()
        self._state = 0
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
            with suppress(OSError, IrscopeError):  # reading it will report that
                self._note(path, os.stat(path))
                if self._list_dumps and os.path.isdir(path):
                    self._add_listing(path, self._list_dumps(path))
                else:
                    self._walk(path)

    def _add_listing(self, top: str, listing: Listing) -> None:
        watched = islice(listing.folder_times, _MOST_FOLDERS_WATCHED)
        self.folders.update(os.path.join(os.path.abspath(top), *own) for own in watched)
        self.files += len(listing.entries)
        self._state ^= hash(frozenset(listing.entries))
        for folders, name in listing.others:
            with suppress(OSError):
                self._note(path := os.path.join(top, *folders, name), os.lstat(path))

    def _walk(self, top: str) -> None:
        pending = [top]
        while pending:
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
        return Snapshot(self._paths, self._list_dumps)

    def changed(self) -> "Snapshot | None":
        """A new one, if it is different."""
        now = self.again()
        return now if now._state != self._state else None


class Watcher:
    """It goes on listening while a change is read, so it need not look for what it missed."""

    def __init__(self, interrupt: threading.Event) -> None:
        self._interrupt = interrupt
        self._folders: set[str] = set()
        self._events: Iterator[set[tuple[Any, str]]] = iter(())

    def next_change(self, since: Snapshot) -> Snapshot | None:
        """None if it is interrupted. Half of a tree is not a run, so deleting is waited out."""
        now = self._wait(since)
        while now and now.files < since.files:
            since, now = now, None if self._interrupt.wait(_DELETING_SECONDS) else now.again()
        return now

    def _wait(self, since: Snapshot) -> Snapshot | None:
        period = max(_POLL_SECONDS, since.cost * _POLL_TIME_SHARE)
        checked = time.monotonic()
        if since.folders != self._folders:
            self._listen(since.folders)
            # One check covers the time before the watch began. Of a large tree, it can wait.
            checked -= period - _POLL_SECONDS * (since.files > _FILES_WORTH_WAITING_FOR)
        # A folder that vanishes, or the system's limit on watches, leaves polling.
        with suppress(OSError, RuntimeError):
            for events in self._events:
                if any(path in self._folders for _, path in events):
                    self._folders = set()  # it may be a new folder of the same name
                if events or time.monotonic() - checked > period:
                    if now := since.changed():
                        return now
                    checked = time.monotonic()
        self._folders = set()
        while not self._interrupt.wait(period / 4 if since.folders else None):
            if now := since.changed():
                return now
        return None

    def _listen(self, folders: set[str]) -> None:
        from watchfiles import watch

        self._folders = set(folders)
        self._events = watch(
            *folders,
            watch_filter=None,
            debounce=50,
            step=10,
            stop_event=self._interrupt,
            rust_timeout=30,
            yield_on_timeout=True,
            recursive=False,
            raise_interrupt=False,
        )
