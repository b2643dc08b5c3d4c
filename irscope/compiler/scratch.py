"""A temporary folder that mirrors the user's, so that a tool can run without touching that."""

import atexit
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from contextlib import suppress

from irscope import limits
from irscope.compiler.process import stop_all

PREFIX = ".irscope-"
_ABSOLUTE = re.compile(r"(?<![\w.~+@%/)\]-])(?=/)|(?<=^-[a-zA-Z])(?=/)|(?<=^-M[FJ])(?=/)")
_DEVICE = re.compile(r"(?:^|=)/dev/(?:null|std\w+)$")
_DELIMITER = re.compile(r"""[\s=,{}()"']+""")
_live = weakref.WeakSet["Scratch"]()


class Scratch:
    """It is removed with its last reference, or when irscope ends."""

    def __init__(self, inside: str | None = None) -> None:
        self.path = os.path.abspath(tempfile.mkdtemp(prefix=PREFIX, dir=inside))
        self.remove = weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
        self.remove.atexit = False  # a compiler may still be writing there
        _live.add(self)

    @property
    def environment(self) -> dict[str, str]:
        """For a tool's own temporary files."""
        return {"TMPDIR": self.path, "JITDUMPDIR": self.path}


class Mirror(Scratch):
    """In `cwd`, no path in `words` leads outside once it has been `confined`."""

    def __init__(self, words: Iterable[str]) -> None:
        super().__init__()
        climbs = sum(word.count("..") for word in words)
        self._root = os.path.join(self.path, *["_"] * climbs, "root")
        self.cwd = self._root + os.getcwd()
        os.makedirs(self.cwd)

    def confined(self, word: str, *, copy: bool = True) -> str:
        """Any part of it may be a path, to read or to write, so each file it names is copied."""
        if _DEVICE.search(word):
            return word
        paths = {word, word.partition("=")[2], word[2:], word[3:], *_DELIMITER.split(word)}
        for path in paths if copy else ():
            with suppress(OSError, ValueError):  # it was no path after all
                self._copy(path)
        return _ABSOLUTE.sub(os.path.relpath(self._root, self.cwd), word)

    def _copy(self, path: str) -> None:
        copy = self._root + os.path.join(os.getcwd(), path)
        if os.path.isdir(path):
            os.makedirs(copy, exist_ok=True)
        elif os.path.isdir(os.path.dirname(path) or "."):
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            if os.path.isfile(path) and 0 < os.path.getsize(path) < limits.COPIED_BYTES:
                shutil.copy(path, copy)


@atexit.register
def clean_up() -> None:
    stop_all()
    for scratch in list(_live):
        scratch.remove()
