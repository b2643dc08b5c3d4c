"""Unpacks an archive, within the limits."""

import lzma
import os
import shutil
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from irscope import limits
from irscope.errors import IrscopeError
from irscope.ir.constants import human_size
from irscope.progress import Checkpoint
from irscope.readers.compression import ZIP, refuse_bomb
from irscope.readers.lines import check_dump_count

_Member = tuple[str, int, float, IO[bytes] | None]  # its name, size and time; None for a link


def unpack(path: str, folder: str, checkpoint: Checkpoint) -> list[str]:
    """Only plain files are made, so nothing can lead out of the folder. Gives back notices."""
    notices, total, packed = [], 0, os.path.getsize(path)
    try:
        for count, (name, size, written, source) in enumerate(_members(path)):
            parts = PurePosixPath(name.lstrip("/")).parts
            if ".." in parts or len(parts) > limits.SCOPE_DEPTH:
                raise IrscopeError(f"{name} lies outside the archive, or too deep in it")
            total += size
            check_dump_count(count)
            refuse_bomb(total, packed, limits.XZ_RATIO)
            if total > limits.UNPACKED_BYTES:
                raise IrscopeError(
                    f"it holds over the limit of {human_size(limits.UNPACKED_BYTES)}"
                )
            checkpoint(f"unpacked {human_size(total)}")
            if source is None:
                notices.append(f"skipped {name}: it is a link, or no plain file")
            elif "__MACOSX" not in parts:
                os.makedirs(os.path.dirname(target := os.path.join(folder, *parts)), exist_ok=True)
                with source, open(target, "wb") as file:
                    shutil.copyfileobj(source, file, limits.MIB)
                os.utime(target, (written, written))
    except (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError) as error:
        raise IrscopeError(f"{path} is damaged: {error}") from error
    except (IrscopeError, RuntimeError, OverflowError, KeyError) as error:  # as for a password
        raise IrscopeError(f"{path}: {error}") from error
    return notices


def _members(path: str) -> Iterator[_Member]:
    with open(path, "rb") as file:
        is_zip = file.read(len(ZIP)) == ZIP
    if is_zip:
        with zipfile.ZipFile(path) as zipped:
            for item in (item for item in zipped.infolist() if not item.is_dir()):
                source = None if stat.S_ISLNK(item.external_attr >> 16) else zipped.open(item)
                yield (
                    item.filename,
                    item.file_size,
                    time.mktime((*item.date_time, 0, 0, -1)),
                    source,
                )
        return
    with tarfile.open(path) as tar:
        for member in (member for member in tar if not member.isdir()):
            real = tar.getmember(member.linkname) if member.islnk() else member
            source = tar.extractfile(real) if real.isfile() else None
            yield member.name, real.size, member.mtime, source
