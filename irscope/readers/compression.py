"""Tells a compressed log, or an archive, from a plain one."""

import gzip
import lzma
import weakref
from collections.abc import Callable
from io import BufferedIOBase

from irscope import limits
from irscope.errors import IrscopeError
from irscope.ir.constants import Opener

GZIP, XZ, ZIP = b"\x1f\x8b", b"\xfd7zXZ\0", b"PK\3\4"
_RATIOS = {GZIP: limits.GZIP_RATIO, XZ: limits.XZ_RATIO}
_TAR_MARK = slice(257, 262)


def ratio_limit(opener: Opener) -> int:
    """0 if it is not compressed."""
    with opener() as file:
        start = file.read(len(XZ))
    return next((ratio for magic, ratio in _RATIOS.items() if start.startswith(magic)), 0)


def decompressed(packed: BufferedIOBase) -> BufferedIOBase:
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
    return start.startswith(ZIP) or start[_TAR_MARK] == b"ustar"
