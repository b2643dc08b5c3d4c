"""Dumps that each have a file: loaded one at a time on demand, or all at once on two cores."""

import os
from collections.abc import Iterable
from contextlib import suppress

from irscope.errors import IrscopeError
from irscope.ir.constants import FileOpener
from irscope.ir.language import Language, Outline
from irscope.ir.node import Node
from irscope.limits import MIB
from irscope.progress import Checkpoint, unattended
from irscope.readers import ahead
from irscope.readers.bodies import Bodies
from irscope.readers.dump import Body
from irscope.readers.lines import read_text
from irscope.readers.listing import ListedFile

# Opening a file takes about as long as outlining this much of it.
_BYTES_PER_FILE = 8192
# A larger file may be mostly constants, which must not be in memory all at once.
_READ_AT_ONCE = 16 * MIB


class DumpFile:
    """Called, it gives the dump's node."""

    __slots__ = ("bodies", "entry", "language", "path")

    def __init__(self, path: str, entry: ListedFile, language: Language, bodies: Bodies) -> None:
        self.path, self.entry, self.language, self.bodies = path, entry, language, bodies

    def __call__(self) -> Node:
        try:
            return self.load(self.bodies)
        except IrscopeError as error:
            raise IrscopeError(f"{self.path}: {error}") from error

    def load(self, bodies: Bodies) -> Node:
        key = (self.path, self.entry.size, self.entry.written)
        digest = bodies.files.get(key)
        outline = bodies.get(digest) if digest else None
        if outline is None:
            try:
                bodies.files[key], outline = self._read(bodies)
            except OSError as error:
                raise IrscopeError(error.strerror) from error
        if outline is None:
            raise IrscopeError("it is cut off before the end of its IR")
        return outline.node

    def _read(self, bodies: Bodies) -> tuple[int, Outline | None]:
        start = len(self.entry.first_line)
        size = self.entry.size - start
        small = outline = None
        file = os.open(self.path, os.O_RDONLY)
        try:
            if size <= _READ_AT_ONCE:
                digest, outline = bodies.known(small := os.pread(file, size, start))
            if outline is None:
                text = read_text(FileOpener(self.path), bodies.library.constants, start, small)
            if os.fstat(file).st_mtime_ns != self.entry.written:
                raise IrscopeError("it was rewritten while irscope was reading the dumps")
        finally:
            os.close(file)
        if small is None:
            digest, outline = bodies.known(text)
        return digest, outline or bodies.parse(text, self.language, digest)


class DumpFiles:
    def __init__(self, unread: Iterable[Body], bodies: Bodies) -> None:
        parts: list[list[Body]] = []
        room = 0
        for body in unread:
            if isinstance(file := body.load, DumpFile):
                if room <= 0:
                    parts.append([])
                    room = ahead.PART_BYTES
                parts[-1].append(body)
                room -= file.entry.size + _BYTES_PER_FILE

        def outline_part(part: int, into: Bodies) -> None:
            for body in parts[part]:
                if isinstance(file := body.load, DumpFile):
                    with suppress(IrscopeError):
                        file.load(into)

        self._parts, self._done, self._bodies = parts, 0, bodies
        self._ahead = ahead.ReadAhead(bodies, range(len(parts)), outline_part)

    def only(self, wanted: Iterable[Body]) -> "DumpFiles":
        return DumpFiles(wanted, self._bodies)

    def start(self) -> None:
        self._ahead.reach(0, unattended)

    def finish(self, checkpoint: Checkpoint) -> None:
        while (part := self._done) < len(self._parts):
            self._ahead.reach(part, checkpoint)
            progress = f"read {100 * part // len(self._parts)}% of the dumps"
            for body in self._parts[part]:
                checkpoint(progress)
                _ = body.node
            self._done = max(self._done, part + 1)
