"""Sources that are already on disk, or arrive through a pipe."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from irscope.errors import IrscopeError
from irscope.forked import Child, on_other_core
from irscope.frontends import registry
from irscope.frontends.mlir.tree import TreeReader, is_tree
from irscope.ir.constants import FileOpener
from irscope.progress import Checkpoint
from irscope.readers.compression import GZIP, XZ
from irscope.readers.dump import Reading
from irscope.readers.listing import Listing, list_folder
from irscope.readers.log import LogReader
from irscope.workspace.request import Request
from irscope.workspace.source import Source, follow_log, no_dumps

_FILES_WORTH_A_PREVIEW = 2000
_FILES_IN_A_PREVIEW = 200
_FEWEST_PREVIEWED = 10
_HOW_TO_DUMP = (
    "run the compiler with --mlir-print-ir-after-all (for LLVM, -print-after-all), "
    "and add 2>&1 because dumps go to stderr"
)


def _first_passes(listing: Listing) -> Listing | None:
    """The start of a large tree, up to one of its root dumps, to show while the rest is placed."""
    counted = [entry for entry in listing.entries if entry.counters]
    if len(counted) < _FILES_WORTH_A_PREVIEW:
        return None
    end = sorted(entry.counters[0] for entry in counted)[_FILES_IN_A_PREVIEW]
    start = listing._replace(entries=[entry for entry in counted if entry.counters[0] < end])
    return start if end > _FEWEST_PREVIEWED and is_tree(start) else None


class PathSource(Source):
    """A tree, a folder of numbered files, a log or plain files, whichever is there now."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._path = request.paths[0]
        self._tree: TreeReader | None = None
        self._log: LogReader | None = None
        self._written = 0
        self._early_listing: Child[Listing] | None = None
        self._listing: Listing | None = None  # one that is newer than the last reading
        self.list_dumps = self._list

    def _list(self, checkpoint: Checkpoint, path: str) -> Listing:
        early, self._early_listing, self._listing = self._early_listing, None, None
        self._listing = early.result(checkpoint) if early else list_folder(path, checkpoint)
        return self._listing

    def start_early(self) -> None:
        """Put another core to work, while the caller imports the browser.

        Listing 10,300 files would otherwise add a third to the launch.
        """
        if os.path.isdir(self._path):
            self._early_listing = on_other_core(partial(list_folder, self._path, alone=True))
        elif os.path.isfile(self._path) and len(self.request.paths) == 1:
            with suppress(OSError):  # reported when it is read
                self.is_followed = True
                self._log = self._new_reader()
                self._log.keep_helper_ahead()

    def read(self, checkpoint: Checkpoint, *, previews: bool) -> Iterator[Reading]:
        paths = self.request.paths
        if len(paths) > 1:
            for path in paths:
                if not stat.S_ISREG(os.stat(path).st_mode):
                    raise IrscopeError(f"{path} is not a file; `irscope compare` takes two runs")
            from irscope.frontends.folders import read_files

            self.run += 1
            yield read_files(list(paths))
        elif stat.S_ISDIR(os.stat(self._path).st_mode):
            yield from self._read_folder(checkpoint, previews)
        else:
            yield from self._read_log(checkpoint, previews)

    def _read_folder(self, checkpoint: Checkpoint, previews: bool) -> Iterator[Reading]:
        listing = self._listing or self._list(checkpoint, self._path)
        self._listing = self._log = None
        if not is_tree(listing):
            from irscope.frontends.folders import read_folder

            self.run, self._tree = self.run + 1, None
            yield read_folder(self._path, listing, checkpoint, all_files=self.request.all_files)
            return
        if self._tree:
            began = self._tree.began
            reading = self._tree.read(listing)
            if self._tree.began == began:
                yield reading
                return
        self.run += 1
        self._tree = TreeReader(self._path, all_files=self.request.all_files)
        if previews and (start := _first_passes(listing)):
            yield self._tree.read(start)._replace(notices=(), finished=False)
            checkpoint("")
        yield self._tree.read(listing)

    def _new_reader(self) -> LogReader:
        return LogReader(FileOpener(self._path), self._path, registry, is_followed=self.is_followed)

    def _read_log(self, checkpoint: Checkpoint, previews: bool) -> Iterator[Reading]:
        reader, self._log, self._tree = self._log, None, None
        written = os.stat(self._path)
        rewritten = (
            reader and written.st_size == reader.offset and written.st_mtime_ns != self._written
        )
        self._written = written.st_mtime_ns
        is_appended = reader and not rewritten and reader.seems_appended_to()
        if not (reader and is_appended):
            self.run += 1
            reader = self._new_reader()
        yield from follow_log(reader, bool, checkpoint, previews=previews)
        reading, self._log = reader.whole(), reader
        if not reading.dumps:
            raise no_dumps(self._path, reading, _HOW_TO_DUMP)
        yield reading
        # Once its writer has paused, make sure that it is not a rerun's, alike at both ends.
        has_paused = os.stat(self._path).st_size == reader.offset
        if is_appended and has_paused and not reader.is_as_read(checkpoint):
            self._log = None
            yield from self._read_log(checkpoint, previews)


class PipeSource(Source):
    """The standard input or a named pipe, copied to a file so that the writer never waits."""

    def __init__(self, request: Request) -> None:
        from irscope.compiler.siphon import Siphon
        from irscope.compiler.spool import Spool

        super().__init__(request)
        self._spool = Spool()
        self._reader: LogReader | None = None
        path = request.paths[0]
        if path == "-" and os.isatty(0):
            raise IrscopeError("`-` reads a pipe, as in: mlir-opt ... 2>&1 | irscope -")
        # The browser will put the terminal in the place of the standard input.
        self._siphon = Siphon(os.dup(0) if path == "-" else path, self._spool)

    @property
    def watched(self) -> list[str]:
        return []

    def read(self, checkpoint: Checkpoint, *, previews: bool) -> Iterator[Reading]:
        # Only its first bytes show whether it is compressed, and then it cannot be read half-way.
        while self._spool.read(1) in (b"", GZIP[:1], XZ[:1]) and self._siphon.is_open(0.02):
            checkpoint("waiting for input")
        reader = self._reader = self._reader or LogReader(
            self._spool.open, self.request.title, registry
        )
        yield from follow_log(reader, self._siphon.is_open, checkpoint, previews=previews)
        if failure := self._siphon.failure:
            raise IrscopeError(f"cannot keep a copy of {reader.name}: {failure.strerror}")
        reading = reader.whole()
        if not reading.dumps:
            raise no_dumps(reader.name, reading, _HOW_TO_DUMP)
        yield reading
