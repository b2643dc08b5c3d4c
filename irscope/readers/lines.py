"""A file's bytes as clean whole lines, with large constants folded."""

from io import BufferedIOBase, BytesIO

from irscope import limits, pcre
from irscope.errors import IrscopeError
from irscope.ir.constants import ConstantFolder, Constants, Opener, human_size

# Small enough to stay in the processor's cache while it is scanned several times.
BLOCK_BYTES = limits.MIB // 2
_USUAL_LINE_BYTES = 4096
_BOM = b"\xef\xbb\xbf"
_COLOUR = pcre.compile(rb"\x1b\[[0-9;:]*[mK]")
_LINE_END = pcre.compile(rb"\r+\n")
_NOT_TEXT = (
    (b"ML\xefR", "it is MLIR bytecode, not text; mlir-opt prints it as text"),
    (b"BC\xc0\xde", "it is LLVM bitcode, not text; llvm-dis prints it as text"),
    ((b"\xff\xfe", b"\xfe\xff"), "it is UTF-16; save it as UTF-8"),
    ((b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\3\4", b"BZh9"), "it is an archive; unpack it first"),
    (b"\x7fELF", "it is compiled code, not text"),
)


def refuse_binary(start: bytes) -> None:
    for magic, cause in _NOT_TEXT:
        if start.startswith(magic):
            raise IrscopeError(cause)
    if b"\0" in start[:1024]:
        raise IrscopeError("it is a binary file, not text")


def clean(lines: bytes) -> bytes:
    """Undo what terminals and editors add."""
    if b"\x1b" in lines:
        lines = _COLOUR.sub(b"", lines)
    if b"\r" in lines:
        lines = _LINE_END.sub(b"\n", lines)
    if b"\xa0" in lines:  # web pages indent with no-break spaces; compilers escape their own
        lines = lines.replace("\N{NO-BREAK SPACE}".encode(), b" ")
    if b"\0" in lines:  # NUL stands for a masked name everywhere else
        lines = lines.replace(b"\0", b"\\00")
    return lines.removeprefix(_BOM)


class LineFeed:
    """Takes a file in blocks that may end anywhere."""

    def __init__(self, constants: Constants, opener: Opener, start: int = 0) -> None:
        self._folder = ConstantFolder(constants, opener, start)
        self._started = False
        self._unfinished: list[bytes] = []
        self._unfinished_size = 0

    def feed(self, block: bytes, *, last: bool = False) -> bytes:
        if not self._started and block:
            refuse_binary(block)
            self._started = True
        data = self._folder.feed(block, last=last)
        end = len(data) if last else data.rfind(b"\n") + 1
        if not end and not last:
            self._unfinished.append(data)
            self._unfinished_size += len(data)
            if self._unfinished_size > limits.LINE_BYTES:
                limit = human_size(limits.LINE_BYTES)
                raise IrscopeError(f"a line is longer than the limit of {limit}")
            return b""
        if self._unfinished or end < len(data):
            lines = b"".join([*self._unfinished, memoryview(data)[:end]])
        else:
            lines = data
        self._unfinished = [data[end:]] if end < len(data) else []
        self._unfinished_size = len(data) - end
        if last and lines and not lines.endswith(b"\n"):
            lines += b"\n"
        return clean(lines)

    def rest(self) -> bytes:
        """The last line, if it has no line break yet."""
        line = b"".join([*self._unfinished, self._folder.held])
        return clean(line + b"\n") if line else b""


def read_block(file: BufferedIOBase, size: int) -> bytes:
    """About that much, to the end of a line if one is near: a split line costs two copies."""
    start = file.tell()
    file.seek(start + size)
    size += len(file.readline(min(size, _USUAL_LINE_BYTES)))
    file.seek(start)
    return file.read(size)


def read_text(
    opener: Opener, constants: Constants, start: int = 0, already_read: bytes | None = None
) -> bytes:
    """A file from `start` to its end."""
    feed = LineFeed(constants, opener, start)
    if already_read is not None:
        return feed.feed(already_read, last=True)
    text = BytesIO()
    with opener() as file:
        file.seek(start)
        while block := read_block(file, BLOCK_BYTES):
            text.write(feed.feed(block))
            check_dump_size(text.tell())
    text.write(feed.feed(b"", last=True))
    return text.getvalue()


def check_dump_size(size: int) -> None:
    if size > limits.DUMP_BYTES:
        raise IrscopeError(f"a dump is larger than the limit of {human_size(limits.DUMP_BYTES)}")


def check_dump_count(count: int) -> None:
    if count > limits.DUMPS:
        raise IrscopeError(f"there are more dumps than the limit of {limits.DUMPS:,}")
