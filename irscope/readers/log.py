"""Reads a log in one pass, and can go on reading as it grows."""

import os
import weakref
import zlib
from functools import partial
from io import BufferedIOBase
from lzma import LZMAError

from xxhash import xxh3_64

from irscope.errors import IrscopeError
from irscope.ir.constants import Constants, Opener
from irscope.ir.library import Library
from irscope.progress import Checkpoint, unattended
from irscope.readers import ahead, compression
from irscope.readers.bodies import Bodies
from irscope.readers.dump import Reading
from irscope.readers.lines import BLOCK_BYTES, LineFeed, read_block
from irscope.readers.log_parser import Banners, LogParser, PrefixedError
from irscope.readers.streams import Streams

_SIP_BYTES = 1 << 16


def _unpacked(opener: Opener) -> BufferedIOBase:
    return compression.decompressed(opener())


class _Skimmer(LogParser):
    """A part begins in the middle of a dump. Taking that for messages is a quarter more work."""

    def _say(self, text: bytes) -> None:
        pass


def _outline_part(opener: Opener, banners: Banners, part: int, bodies: Bodies) -> None:
    """The dumps that begin in one part. The reader keeps track of constants and messages."""
    feed, parser = LineFeed(Constants(), opener), _Skimmer("", bodies, banners)
    with opener() as file:
        file.seek(part * ahead.PART_BYTES)
        while file.tell() < (part + 1) * ahead.PART_BYTES and (
            block := read_block(file, BLOCK_BYTES)
        ):
            parser.feed(feed.feed(block))
        last = parser.open_dump
        while last is not None and last == parser.open_dump and (block := file.read(_SIP_BYTES)):
            parser.feed(feed.feed(block))


class LogReader:
    """A log, plain or compressed."""

    def __init__(
        self,
        opener: Opener,
        name: str,
        banners: Banners,
        library: Library | None = None,
        *,
        is_followed: bool = False,
    ) -> None:
        """One that `is_followed` is hashed as it is read, for `is_as_read`."""
        self.name = name
        self._is_followed = is_followed
        self._banners = banners
        self._ratio_limit = compression.ratio_limit(opener)
        self._zipped = bool(self._ratio_limit)
        self._open = partial(_unpacked, opener) if self._zipped else opener
        self._packed = opener()
        self._file = compression.decompressed(self._packed) if self._zipped else self._packed
        weakref.finalize(self, self._file.close)
        self.library = library or Library()
        self._bodies = Bodies(self.library)
        self._ahead: ahead.ReadAhead | None = None
        self._begin(LogParser(name, self._bodies, banners))

    def _begin(self, parser: LogParser | Streams) -> None:
        self._parser = parser
        self._feed = LineFeed(self.library.constants, self._open)
        self._text_size = 0
        self._digest = xxh3_64()
        self._ends = (b"", b"")  # the first and the last bytes read
        self.offset = self._file.seek(0)

    def advance(self, checkpoint: Checkpoint = unattended) -> bool:
        """Read one more block. False at the end of what has been written so far."""
        self.keep_helper_ahead(checkpoint)
        try:
            file = self._file
            block = file.read(BLOCK_BYTES) if self._zipped else read_block(file, BLOCK_BYTES)
            lines = self._feed.feed(block)
            self.offset += len(block)
            if self._is_followed:
                self._digest.update(block)
            first, last = self._ends
            self._ends = (first or block[:_SIP_BYTES], (last + block[-_SIP_BYTES:])[-_SIP_BYTES:])
            self._text_size += len(lines)
            if self._zipped:
                compression.refuse_bomb(self._text_size, self._packed.tell(), self._ratio_limit)
            self._parser.feed(lines)
        except PrefixedError:
            self._begin(Streams(self.name, self._bodies, self._banners))
        except (IrscopeError, EOFError, zlib.error, LZMAError, OSError) as error:
            raise IrscopeError(f"{self.name}: {error}") from error
        return bool(block)

    @property
    def is_far_from_end(self) -> bool:
        return self._zipped or self._size - self.offset > BLOCK_BYTES

    @property
    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def so_far(self) -> Reading:
        """The whole dumps read so far. One that is still being written is left out."""
        self._parser.settle()
        return self._parser.reading(finished=False)

    def whole(self) -> Reading:
        """The log, taken to end where it ends now."""
        return self._parser.ending_with(self._feed.rest()).reading(finished=True)

    def seems_appended_to(self) -> bool:
        """Whether it is the same file, and begins and ends with what was read."""
        with self._open() as file:
            if self._zipped or not os.path.sameopenfile(file.fileno(), self._file.fileno()):
                return False
            places = (0, self.offset - len(self._ends[1]))
            found = (
                os.pread(file.fileno(), len(end), at)
                for end, at in zip(self._ends, places, strict=True)
            )
            return tuple(found) == self._ends

    def is_as_read(self, checkpoint: Checkpoint = unattended) -> bool:
        digest, left = xxh3_64(), self.offset
        with self._open() as file:
            while left and (block := file.read(min(left, BLOCK_BYTES))):
                checkpoint("")
                digest.update(block)
                left -= len(block)
        return digest.digest() == self._digest.digest()

    def keep_helper_ahead(self, checkpoint: Checkpoint = unattended) -> None:
        if self._zipped or not isinstance(self._parser, LogParser):
            return
        part = self.offset // ahead.PART_BYTES
        if self._ahead is None or part >= self._ahead.parts.stop:
            if self._ahead:
                self._ahead.reach(part, checkpoint)
            parts = range(part, self._size // ahead.PART_BYTES + 1)
            outline = partial(_outline_part, self._open, self._banners)
            self._ahead = ahead.ReadAhead(self._bodies, parts, outline)
        self._ahead.reach(part, checkpoint)
