"""A dump tree of our own, whose files are read and deleted while the compiler writes more."""

import os
import weakref

from irscope.compiler.scratch import Scratch
from irscope.frontends.mlir.tree import TreeReader, is_tree
from irscope.progress import Checkpoint
from irscope.readers.dump import Reading
from irscope.readers.listing import ListedFile, Listing, list_folder


class GrowingTree:
    def __init__(self, folder: Scratch) -> None:
        self._root = folder.path
        self._reader = TreeReader(folder.path, all_files=True)
        self._listed = set[ListedFile]()
        self._closed: dict[str, ListedFile] = {}  # by path, so that a namesake's file replaces it
        weakref.finalize(self._reader.library, lambda _kept: None, folder)  # it holds constants

    @property
    def count(self) -> int:
        return len(self._closed)

    def so_far(self, checkpoint: Checkpoint) -> Reading | None:
        """A file counts as closed once two listings show it alike."""
        earlier, self._listed = self._listed, set(self._list(checkpoint))
        fresh = {self._path(entry): entry for entry in earlier & self._listed}
        reading = self._read(fresh)
        if reading is None or reading.unread is None:
            return None
        reading.unread.finish(checkpoint)
        loaded = {dump.origin for dump in reading.dumps if dump.body.node}
        for path in (fresh.keys() & loaded) - reading.library.constants.paths:
            os.unlink(path)
        return reading._replace(notices=(), finished=False)

    def whole(self, checkpoint: Checkpoint) -> Reading | None:
        return self._read({self._path(entry): entry for entry in self._list(checkpoint)})

    def _list(self, checkpoint: Checkpoint) -> list[ListedFile]:
        return list_folder(self._root, checkpoint).entries

    def _path(self, entry: ListedFile) -> str:
        return os.sep.join((self._root, *entry.folders, entry.name))

    def _read(self, fresh: dict[str, ListedFile]) -> Reading | None:
        self._closed |= fresh
        listing = Listing(list(self._closed.values()), {}, [], [])
        return self._reader.read(listing) if is_tree(listing) else None
