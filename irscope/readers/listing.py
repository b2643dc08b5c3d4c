"""Lists the files of a dump folder with their first lines, as plain data."""

import os
import re
import stat
from typing import NamedTuple

from irscope import limits
from irscope.errors import IrscopeError
from irscope.ir.languages import SUFFIXES
from irscope.progress import Checkpoint, unattended
from irscope.readers.lines import check_dump_count

IR_SUFFIXES = SUFFIXES
_COUNTERS = re.compile(r"(?:\d+_)+")
_HEAD_BYTES = 512


class Entry(NamedTuple):
    folders: tuple[str, ...]
    name: str
    counters: tuple[int, ...]  # each ancestor's and its own; empty outside a dump tree
    size: int
    written: int  # nanoseconds
    first_line: bytes
    problem: str


class Listing(NamedTuple):
    entries: list[Entry]
    folder_times: dict[tuple[str, ...], int]
    notices: list[str]


def list_folder(root: str, checkpoint: Checkpoint = unattended) -> Listing:
    listing = Listing([], {}, [])
    pending: list[tuple[str, ...]] = [()]
    lines: dict[bytes, bytes] = {}
    while pending:
        folders = pending.pop()
        path = os.path.join(root, *folders)
        if len(folders) > limits.SCOPE_DEPTH:
            raise IrscopeError(f"{root}: folders nest more than {limits.SCOPE_DEPTH} deep")
        try:
            folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            if not folders:
                raise
            listing.notices.append(f"skipped {path}: {error.strerror}")
            continue
        try:
            listing.folder_times[folders] = os.fstat(folder).st_mtime_ns
            for item in list(os.scandir(folder)):
                name = item.name
                if name.startswith("."):
                    continue
                if item.is_dir(follow_symlinks=False):
                    pending.append((*folders, name))
                elif name.endswith(IR_SUFFIXES):
                    listing.entries.append(_entry(folder, folders, name, lines))
                else:
                    kind = "a symbolic link" if item.is_symlink() else "not a dump file"
                    listing.notices.append(f"skipped {os.path.join(path, name)}: it is {kind}")
        finally:
            os.close(folder)
        check_dump_count(len(listing.entries))
        checkpoint("")
    return listing


def _entry(folder: int, folders: tuple[str, ...], name: str, lines: dict[bytes, bytes]) -> Entry:
    prefix = _COUNTERS.match(name)
    counters = tuple(map(int, prefix[0][:-1].split("_"))) if prefix else ()
    try:
        # Without O_NONBLOCK, opening a FIFO would wait for a writer.
        file = os.open(name, os.O_RDONLY | os.O_NONBLOCK, dir_fd=folder)
        try:
            status = os.fstat(file)
            if not stat.S_ISREG(status.st_mode):
                return Entry(folders, name, counters, 0, 0, b"", "it is not a regular file")
            head = os.read(file, _HEAD_BYTES)
            if b"\n" not in head:
                head += os.read(file, 256 * _HEAD_BYTES)
        finally:
            os.close(file)
    except OSError as error:
        return Entry(folders, name, counters, 0, 0, b"", error.strerror or str(error))
    line = head[: head.find(b"\n") + 1 or _HEAD_BYTES]
    line = lines.setdefault(line, line)
    return Entry(folders, name, counters, status.st_size, status.st_mtime_ns, line, "")
