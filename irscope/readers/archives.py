"""Compressed logs, and archives of a log or a folder."""

import os
import shutil
import weakref
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from pathlib import PurePosixPath
from typing import IO

from irscope import limits
from irscope.errors import IrscopeError
from irscope.ir.constants import Opener, human_size
from irscope.progress import Checkpoint
from irscope.readers.lines import check_dump_count

GZIP, XZ, _ZIP = b"\x1f\x8b", b"\xfd7zXZ\0", b"PK\3\4"
_RATIOS = {GZIP: limits.GZIP_RATIO, XZ: limits.XZ_RATIO}
_TAR_MARK = slice(257, 262)
_Member = tuple[str, int, float, IO[bytes] | None]  # its name, size and time; None for a link


def ratio_limit(opener: Opener) -> int:
    """0 if it is not compressed."""
    with opener() as file:
        start = file.read(len(XZ))
    return next((ratio for magic, ratio in _RATIOS.items() if start.startswith(magic)), 0)


def decompressed(packed: BufferedIOBase) -> BufferedIOBase:
    import gzip
    import lzma

    is_gzip = packed.read(len(GZIP)) == GZIP
    packed.seek(0)
    unpacker: Callable[..., BufferedIOBase] = gzip.open if is_gzip else lzma.open
    file = unpacker(packed)
    weakref.finalize(file, packed.close)
    return file


def refuse_bomb(size: int, packed: int, ratio: int) -> None:
    if size > max(64 * limits.MIB, packed * ratio):
        raise IrscopeError(
            f"it unpacks to over {ratio:,} times its size, which no compiler's dumps do; "
            "unpack it first if it really holds some"
        )


def is_archive(opener: Opener) -> bool:
    with decompressed(opener()) if ratio_limit(opener) else opener() as file:
        try:
            start = file.read(_TAR_MARK.stop)
        except Exception:  # noqa: BLE001 - each format has its own; the log's reader reports it
            return False
    return start.startswith(_ZIP) or start[_TAR_MARK] == b"ustar"


def unpack(path: str, folder: str, checkpoint: Checkpoint) -> list[str]:
    """Only plain files are made, so nothing can lead out of the folder. Gives back notices."""
    import lzma
    import tarfile
    import zipfile
    import zlib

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
    import stat
    import tarfile
    import time
    import zipfile

    with open(path, "rb") as file:
        is_zip = file.read(len(_ZIP)) == _ZIP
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
