"""Large constants fold to their size and a hash as they are read; their bytes stay in the file."""

from collections.abc import Callable, Iterator
from io import BufferedIOBase
from typing import NamedTuple

from xxhash import xxh3_64

from irscope import lazy_re, pcre
from irscope.errors import IrscopeError
from irscope.limits import MIB

Opener = Callable[[], BufferedIOBase]

FOLDED = lazy_re.compile("⟨[^⟩,]+, ([0-9a-f]{12})⟩")
_FOLDED_BYTES = lazy_re.compile(r"⟨[\w. ]+, ([0-9a-f]{12})⟩".encode())
# Apart, each search starts with rare bytes, which PCRE2 scans for with SIMD.
_LIST = pcre.compile(rb'<\[(?<=dense<\[)(?=[^>"\n]{1023})')
# rustc adds a library's bitcode to its module with `.ascii`.
_QUOTED = pcre.compile(rb'"(?:0x(?=[0-9A-Fa-f]{256})|\.ascii (?=[^"\n]{256}))')
_LOOKAHEAD = 1040
_BLOCK = 4 * MIB


class FileOpener:
    def __init__(self, path: str) -> None:
        self.path = path

    def __call__(self) -> BufferedIOBase:
        return open(self.path, "rb")


def human_size(size: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} GiB"


class _Place(NamedTuple):
    opener: Opener
    offset: int
    length: int


class Constants:
    """Where the bytes of each folded constant can be read again."""

    def __init__(self) -> None:
        self._places: dict[str, _Place] = {}

    def remember(self, key: str, opener: Opener, offset: int, length: int) -> None:
        self._places.setdefault(key, _Place(opener, offset, length))

    @property
    def paths(self) -> set[str]:
        """The files that must stay."""
        openers = (place.opener for place in self._places.values())
        return {opener.path for opener in openers if isinstance(opener, FileOpener)}

    def merge(self, other: "Constants") -> None:
        self._places = other._places | self._places

    def preview(self, key: str, size: int) -> bytes:
        place = self._places.get(key)
        if place is None:
            raise IrscopeError("the bytes of this constant are not in these dumps")
        return b"".join(self._blocks(place, min(size, place.length)))

    def unfold(self, text: bytes) -> Iterator[bytes]:
        """The text with its constants written out, in blocks."""
        position = 0
        for match in _FOLDED_BYTES.finditer(text):
            key = match[1].decode()
            if key not in self._places:
                continue
            yield text[position : match.start()]
            position = match.end()
            digest = xxh3_64()
            for block in self._blocks(self._places[key], self._places[key].length):
                digest.update(block)
                yield block
            if not digest.hexdigest().startswith(key):
                raise IrscopeError("the dump that held a large constant has been rewritten")
        yield text[position:]

    @staticmethod
    def _blocks(place: _Place, size: int) -> Iterator[bytes]:
        try:
            with place.opener() as file:
                file.seek(place.offset)
                while size > 0 and (block := file.read(min(size, _BLOCK))):
                    size -= len(block)
                    yield block
        except OSError as error:
            raise IrscopeError(f"cannot read a large constant again: {error}") from error


class ConstantFolder:
    """Folds the constants of one file, fed in blocks that may end anywhere."""

    def __init__(self, constants: Constants, opener: Opener, start: int = 0) -> None:
        self._constants = constants
        self._opener = opener
        self._fed = start
        self.held = b""
        self._closer = b""  # what ends the constant that is open, if one is
        self._start = 0
        self._digest = xxh3_64()

    def feed(self, block: bytes, *, last: bool = False) -> bytes:
        data = self.held + block
        base = self._fed - len(self.held)
        self._fed += len(block)
        parts: list[bytes] = []
        position = self._consume(data, 0, base, parts) if self._closer else 0
        starts = [(match.end(), b'"') for match in _QUOTED.finditer(data, position)]
        starts += [(match.end() - 1, b">") for match in _LIST.finditer(data, position)]
        for start, closer in sorted(starts):
            if start > position:
                parts.append(data[position:start])
                self._closer, self._start, self._digest = closer, base + start, xxh3_64()
                position = self._consume(data, start, base, parts)
        # A constant that begins in the last bytes of an unfinished line is not yet recognisable.
        end = len(data) if last else max(position, len(data) - _LOOKAHEAD, data.rfind(b"\n") + 1)
        self.held = data[end:]
        parts.append(data[position:end])
        return b"".join(parts)

    def _consume(self, data: bytes, start: int, base: int, parts: list[bytes]) -> int:
        ends = [at for at in (data.find(self._closer, start), data.find(b"\n", start)) if at >= 0]
        end = min(ends, default=len(data))
        self._digest.update(memoryview(data)[start:end])
        if ends:
            key, length = self._digest.hexdigest()[:12], base + end - self._start
            self._constants.remember(key, self._opener, self._start, length)
            size = length // 2 if self._closer == b'"' else length
            parts.append(f"⟨{human_size(size)}, {key}⟩".encode())
            self._closer = b""
        return end
