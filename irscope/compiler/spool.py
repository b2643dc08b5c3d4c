"""A file that a process writes while irscope reads it."""

import io
import os
import tempfile
import weakref
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Buffer


class Spool:
    """Without a path it has no name, so nothing is left behind however irscope ends."""

    def __init__(self, blocks: Iterable[bytes] = (), *, path: str | None = None) -> None:
        if path and os.path.lexists(path):
            os.unlink(path)  # the run before may still be reading it
        self.file: IO[bytes] = (
            open(path, "w+b", buffering=0) if path else tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        )
        weakref.finalize(self, self.file.close)
        for block in blocks:
            self.write(block)

    def write(self, block: bytes) -> None:
        view = memoryview(block)
        while view:
            view = view[self.file.write(view) :]

    @property
    def size(self) -> int:
        return os.fstat(self.file.fileno()).st_size

    @property
    def disk_is_full(self) -> bool:
        disk = os.fstatvfs(self.file.fileno())
        return disk.f_blocks > 0 and disk.f_bavail == 0  # some file systems report no counts

    def read(self, most: int | None = None) -> bytes:
        return os.pread(self.file.fileno(), self.size if most is None else most, 0)

    def rewound(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file

    def open(self) -> io.BufferedIOBase:
        """A reader with a position of its own."""
        return io.BufferedReader(_Reader(self))


class _Reader(io.RawIOBase):
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._spool.file.fileno()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._spool.size)[whence]
        return self._position

    def readinto(self, buffer: "Buffer") -> int:
        size = os.preadv(self.fileno(), [buffer], self._position)
        self._position += size
        return size
