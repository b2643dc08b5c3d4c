"""One run of a compiler, read while it runs."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from irscope.compiler.feed import Feed
from irscope.compiler.process import Process, signal_name
from irscope.compiler.scratch import Scratch
from irscope.compiler.siphon import Siphon
from irscope.compiler.spool import Spool
from irscope.frontends import registry
from irscope.progress import Checkpoint
from irscope.readers.dump import Reading
from irscope.readers.log import LogReader
from irscope.workspace.growing_tree import GrowingTree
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
            siphon.is_open()  # which does the copying, if it was refused a thread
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
        """The compiler has one core, and its files are read on the other."""
        reader = GrowingTree(tree)
        due = time.monotonic() + _LISTING_SECONDS
        while is_running():
            checkpoint(f"read {reader.count:,} dumps")
            if (started := time.monotonic()) < due:
                time.sleep(_POLL_SECONDS)
                continue
            if (reading := reader.so_far(checkpoint)) and previews:
                yield reading
            due = time.monotonic() + max(_LISTING_SECONDS, 2 * (time.monotonic() - started))
        if reading := reader.whole(checkpoint):
            self.reading = reading
        else:
            yield from self._follow_log(bool, checkpoint, previews=False)
