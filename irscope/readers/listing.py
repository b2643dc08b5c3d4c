"""Lists the files of a dump folder with their first lines, as plain data."""

import os
import stat
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, groupby
from operator import add, itemgetter
from typing import NamedTuple

from irscope import lazy_re, limits
from irscope.errors import IrscopeError
from irscope.forked import map_on_both_cores
from irscope.ir.languages import SUFFIXES
from irscope.progress import Checkpoint, unattended
from irscope.readers.lines import check_dump_count

_COUNTERS = lazy_re.compile(r"(?:\d+_)+")
_HEAD_BYTES = 512
NOT_A_DUMP = "not a dump file"
# With the small memos of reading, the second core saves a seventh of `who` on a large tree.
_FILES_WORTH_A_FORK = 2000

_File = tuple[tuple[str, ...], str]  # the first two fields of an entry
_Facts = tuple[tuple[int, ...], int, int, bytes, str]  # the rest


class ListedFile(NamedTuple):
    folders: tuple[str, ...]
    name: str
    counters: tuple[int, ...]  # each ancestor's and its own; empty outside a dump tree
    size: int
    written: int  # nanoseconds
    first_line: bytes
    problem: str


class Listing(NamedTuple):
    entries: list[ListedFile]
    folder_times: dict[tuple[str, ...], int]
    notices: list[str]
    others: list[_File]  # the files whose suffix is not that of IR


def list_folder(root: str, checkpoint: Checkpoint = unattended, *, alone: bool = False) -> Listing:
    """`alone` leaves the other core to the caller."""
    listing = Listing([], {}, [], [])
    files = list(_walk(root, listing, checkpoint))
    half = len(files) // 2
    halves = [files] if alone or len(files) < _FILES_WORTH_A_FORK else [files[:half], files[half:]]
    facts = map_on_both_cores(partial(_examine, root), halves, checkpoint)
    listing.entries.extend(map(ListedFile._make, map(add, files, chain(*facts))))
    return listing


def _walk(root: str, listing: Listing, checkpoint: Checkpoint) -> Iterator[_File]:
    pending: list[tuple[str, ...]] = [()]
    count = 0
    while pending:
        folders = pending.pop()
        path = os.sep.join((root, *folders)) if folders else root
        if len(folders) > limits.SCOPE_DEPTH:
            raise IrscopeError(f"{root}: folders nest more than {limits.SCOPE_DEPTH} deep")
        try:
            written, items = os.stat(path).st_mtime_ns, list(os.scandir(path))
        except OSError as error:
            if not folders:
                raise
            listing.notices.append(f"skipped {os.path.join(root, *folders)}: {error.strerror}")
            continue
        listing.folder_times[folders] = written
        for item in items:
            name = item.name
            if name.startswith("."):
                continue
            if item.is_dir(follow_symlinks=False):
                pending.append((*folders, name))
            elif name.endswith(SUFFIXES):
                count += 1
                yield folders, name
            else:
                is_linked_folder = item.is_symlink() and not item.is_file()
                listing.others.extend([(folders, name)] * (not is_linked_folder))
                kind = "a symbolic link" if is_linked_folder else NOT_A_DUMP
                shown = os.path.join(root, *folders, name)
                listing.notices.append(f"skipped {shown}: it is {kind}")
        check_dump_count(count)
        checkpoint("")


def _examine(root: str, files: Sequence[_File], checkpoint: Checkpoint) -> list[_Facts]:
    found: list[_Facts] = []
    lines: dict[bytes, bytes] = {}
    for folders, group in groupby(files, itemgetter(0)):
        checkpoint("")
        names = [name for _, name in group]
        try:
            folder = os.open(os.sep.join((root, *folders)), os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            found += [(_counters(name), 0, 0, b"", error.strerror or str(error)) for name in names]
            continue
        try:
            found += [_facts(folder, name, lines) for name in names]
        finally:
            os.close(folder)
    return found


@lru_cache(maxsize=4096)
def _counters(name: str) -> tuple[int, ...]:
    prefix = _COUNTERS.match(name)
    return tuple(map(int, prefix[0][:-1].split("_"))) if prefix else ()


def _facts(folder: int, name: str, lines: dict[bytes, bytes]) -> _Facts:
    counters = _counters(name)
    try:
        # Without O_NONBLOCK, opening a FIFO would wait for a writer.
        file = os.open(name, os.O_RDONLY | os.O_NONBLOCK, dir_fd=folder)
        try:
            status = os.fstat(file)
            if not stat.S_ISREG(status.st_mode):
                return (counters, 0, 0, b"", "it is not a regular file")
            head = os.read(file, _HEAD_BYTES)
            if b"\n" not in head:
                head += os.read(file, 256 * _HEAD_BYTES)
        finally:
            os.close(file)
    except OSError as error:
        return (counters, 0, 0, b"", error.strerror or str(error))
    line = head[: head.find(b"\n") + 1 or _HEAD_BYTES]
    line = lines.setdefault(line, line)
    return (counters, status.st_size, status.st_mtime_ns, line, "")
