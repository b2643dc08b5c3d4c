"""One run of a compiler, read while it runs."""

import os
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from irscope.compiler.feed import Feed
from irscope.compiler.process import Process, signal_name
from irscope.compiler.scratch import Scratch
from irscope.compiler.siphon import Siphon
from irscope.compiler.spool import Spool
from irscope.frontends import registry
from irscope.frontends.mlir.tree import TreeReader, is_tree
from irscope.progress import Checkpoint
from irscope.readers.dump import Reading
from irscope.readers.listing import Entry, list_folder
from irscope.readers.log import LogReader
from irscope.workspace.source import follow_log

_POLL_SECONDS = 0.004
_LISTING_SECONDS = 0.15


@dataclass(frozen=True, slots=True)
class Launch:
    arguments: Sequence[str]
    stdin: Feed
    environment: Mapping[str, str] | None = None
    cwd: str | None = None
    merges_stdout: bool = False
    must_finish: bool = False  # it overwrites its input, and would delete that if it were stopped


class Capture:
    """Its stderr goes to `log`. `status` and `reading` are there once `follow` has ended."""

    status = 0
    reading: Reading

    def __init__(self, name: str, log: Spool, stdout: Spool) -> None:
        self.log, self.stdout = log, stdout
        self.is_out_of_space = False
        self._title = f"the output of {name}"

    def follow(
        self,
        launch: Launch,
        checkpoint: Checkpoint,
        tree: Scratch | None = None,
        *,
        previews: bool = False,
    ) -> Iterator[Reading]:
        """`tree` is where the compiler dumps, if not to its stderr."""
        stderr, writer = os.pipe()
        siphon = Siphon(stderr, self.log)
        with open(writer, "wb") as end, launch.stdin.opened() as stdin:
            stdout: IO[bytes] = end if launch.merges_stdout else self.stdout.file
            process = Process(
                launch.arguments,
                stdin,
                stdout,
                end,
                environment=launch.environment,
                cwd=launch.cwd,
                must_finish=launch.must_finish,
            )

        def is_running() -> bool:
            if process.poll() is None and not siphon.failure:
                return True
            siphon.finish()
            return False

        with process:
            if tree:
                yield from self._follow_tree(tree, is_running, checkpoint, previews)
            else:
                yield from self._follow_log(is_running, checkpoint, previews)
            self.status = process.poll() or 0
        self.reading = self.reading._replace(killed_by=signal_name(self.status))
        self.is_out_of_space = (
            bool(siphon.failure) or self.log.disk_is_full or self.reading.killed_by == "SIGXFSZ"
        )

    def rewrite(self, log: bytes, checkpoint: Checkpoint) -> None:
        """Read this in place of what it printed."""
        self.log.file.truncate(self.log.file.seek(0))
        self.log.write(log)
        list(self._follow_log(bool, checkpoint, previews=False))

    def _follow_log(
        self, is_running: Callable[[], bool], checkpoint: Checkpoint, previews: bool
    ) -> Iterator[Reading]:
        reader = LogReader(self.log.open, self._title, registry)
        yield from follow_log(reader, is_running, checkpoint, previews=previews)
        self.reading = reader.whole()

    def _follow_tree(
        self, tree: Scratch, is_running: Callable[[], bool], checkpoint: Checkpoint, previews: bool
    ) -> Iterator[Reading]:
        """The compiler has one core, and files are outlined on the other as they are closed."""
        reader, earlier = TreeReader(tree.path, all_files=True), set[Entry]()
        weakref.finalize(reader.library, lambda _kept: None, tree)  # dumps are read on demand
        due = time.monotonic() + _LISTING_SECONDS
        while is_running():
            checkpoint(f"read {len(earlier):,} dumps")
            if (started := time.monotonic()) < due:
                time.sleep(_POLL_SECONDS)
                continue
            listing = list_folder(tree.path, checkpoint, alone=True)
            closed = listing._replace(entries=[e for e in listing.entries if e in earlier])
            earlier = set(listing.entries)
            due = time.monotonic() + max(_LISTING_SECONDS, 3 * (time.monotonic() - started))
            if is_tree(closed):
                reading = reader.read(closed)._replace(notices=(), finished=False)
                assert reading.unread
                reading.unread.finish(checkpoint)
                if previews:
                    yield reading
        if is_tree(listing := list_folder(tree.path, checkpoint)):
            self.reading = reader.read(listing)
        else:
            yield from self._follow_log(bool, checkpoint, previews=False)
