"""An archive as a source: it is unpacked into a scratch folder, and read from there."""

import os
import re
import weakref
from collections.abc import Callable, Iterator

from irscope.compiler.pass_help import PassHelp
from irscope.compiler.scratch import Scratch, clean_up
from irscope.errors import IrscopeError
from irscope.frontends import registry
from irscope.progress import Checkpoint
from irscope.readers.archives import unpack
from irscope.readers.compression import GZIP, XZ
from irscope.readers.dump import Reading
from irscope.readers.listing import list_folder
from irscope.workspace.request import MANIFEST, Request
from irscope.workspace.source import Source

_ROOT_FOLDER = "builtin_module_"
_XLA_FILE = re.compile(r"(?:\d+\.)?module_\d")
_BLOCK_BYTES = 1 << 20


class ArchiveSource(Source):
    def __init__(self, request: Request, source_for: Callable[[Request], Source]) -> None:
        super().__init__(request)
        self._source_for = source_for
        self._inner: Source | None = None
        self._depth = 0

    def read(self, checkpoint: Checkpoint, *, previews: bool) -> Iterator[Reading]:
        self.run += 1
        path, scratch = self.request.paths[0], Scratch()
        notices = unpack(path, scratch.path, checkpoint)
        try:
            inner = _dumps_in(scratch.path, checkpoint)
            self._inner = self._source_for(self.request._replace(paths=(inner,)))
            if isinstance(self._inner, ArchiveSource) and self._depth:
                raise IrscopeError(
                    f"{inner} is a third archive inside two others; unpack them first"
                )
            if isinstance(self._inner, ArchiveSource):
                self._inner._depth = 1  # CI services zip whatever they are given
            for reading in self._inner.read(checkpoint, previews=previews):
                weakref.finalize(reading.library, lambda _kept: None, scratch)
                said = (text.replace(scratch.path, path) for text in reading.notices)
                yield reading._replace(notices=(*notices, *said))
        except IrscopeError as error:
            cause = "; ".join([str(error).replace(scratch.path, path), *notices[:1]])
            raise IrscopeError(cause) from error

    def pass_help(self) -> dict[str, PassHelp]:
        return self._inner.pass_help() if self._inner else {}

    @property
    def recorded_command(self) -> tuple[str, ...]:
        return self._inner.recorded_command if self._inner else ()

    def close(self) -> None:
        clean_up()


def _dumps_in(folder: str, checkpoint: Checkpoint) -> str:
    """People pack the folder around their dumps, and often the input and notes beside them."""
    names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    paths = [os.path.join(folder, name) for name in names]
    if MANIFEST in names or any(n.startswith(_ROOT_FOLDER) or _XLA_FILE.match(n) for n in names):
        return folder
    if len(paths) == 1:
        return _dumps_in(paths[0], checkpoint) if os.path.isdir(paths[0]) else paths[0]
    if any(name[0].isdigit() and name.endswith((".mlir", ".ll")) for name in names):
        return folder
    found = [path for path in paths if _holds_dumps(path, checkpoint)]
    if len(found) > 1:
        listed = ", ".join(map(os.path.basename, found[:5])) + ", …" * (len(found) > 5)
        raise IrscopeError(f"{folder} holds several runs ({listed}); unpack it and open one")
    if not found:
        return folder
    return _dumps_in(found[0], checkpoint) if os.path.isdir(found[0]) else found[0]


def _holds_dumps(path: str, checkpoint: Checkpoint) -> bool:
    if os.path.isdir(path):
        listing = list_folder(path, checkpoint)
        has_banners = any(registry.HINT.search(entry.first_line) for entry in listing.entries)
        return has_banners or any(_XLA_FILE.match(name) for _, name in listing.others)
    with open(path, "rb") as file:
        if file.read(len(XZ)).startswith((GZIP, XZ)):
            return True
        file.seek(0)
        while lines := b"".join(file.readlines(_BLOCK_BYTES)):
            checkpoint("")
            if registry.HINT.search(lines):
                return True
    return False
