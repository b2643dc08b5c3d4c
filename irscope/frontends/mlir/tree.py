"""Reads what --mlir-print-ir-tree-dir wrote. Order comes from the counters in the file names."""

import os
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, filterfalse

from irscope.errors import IrscopeError
from irscope.frontends.mlir.banners import parse_banner
from irscope.frontends.mlir.leftovers import claim_one_counter, leftovers, pass_managers
from irscope.ir.library import Library
from irscope.ir.mlir.language import MLIR
from irscope.ir.node import NAMELESS, Container
from irscope.readers.bodies import Bodies
from irscope.readers.dump import Banner, Body, Dump, Moment, Reading, together
from irscope.readers.dump_files import DumpFile, DumpFiles
from irscope.readers.lines import clean, refuse_binary
from irscope.readers.listing import ListedFile, Listing

_MIXED = (
    "two passes claim one counter, so this tree mixes several runs, in an order that is not known; "
    "dump into an empty folder, one for each PassManager, or into a log"
)


def is_tree(listing: Listing) -> bool:
    return any(_is_counted(entry) and _banner(entry) for entry in listing.entries)


def _is_counted(entry: ListedFile) -> bool:
    return len(entry.counters) >= max(1, len(entry.folders))


def _banner(entry: ListedFile) -> Banner | None:
    return parse_banner(entry.first_line) or parse_banner(clean(entry.first_line))


def _execution_order(entry: ListedFile) -> tuple[object, ...]:
    """An ancestor's counter is that of its previous dump, so a prefix sorts before the rest."""
    return (*_order_of_parent(entry.folders, entry.counters[:-1]), entry.counters[-1])


@lru_cache(maxsize=4096)
def _order_of_parent(folders: tuple[str, ...], counters: tuple[int, ...]) -> tuple[object, ...]:
    padded = ("",) * len(counters) + folders
    return tuple(chain(*zip(counters, padded[len(folders) :], strict=True)))


class TreeReader:
    """Reads one tree again and again, keeping the dumps whose files have not changed."""

    def __init__(self, root: str, *, all_files: bool = False) -> None:
        self._root = root
        self._all_files = all_files
        self.library = Library()
        self._bodies = Bodies(self.library)
        self._dumps: dict[ListedFile, Dump] = {}
        self._depth = 0  # how many counters belong to the opened folder and those above it
        self.began = 0  # when the run that was last read wrote its first file
        self._opened = tuple(os.path.realpath(root).split(os.sep))
        self._place = cache(self._place_of)

    def read(self, listing: Listing) -> Reading:
        notices = list(listing.notices)
        entries, earlier = self._dump_files(listing, notices), list[list[ListedFile]]()
        if not self._all_files and self._depth == 0:
            times = listing.folder_times
            stale = leftovers(entries, times, self._root_children, self._time_was_set)
            entries = list(filterfalse(set(stale).__contains__, entries)) if stale else entries
            earlier = pass_managers(stale, entries) if stale else []
            if stale and not earlier:
                notices.append(
                    f"set aside {len(stale)} file{'s' * (len(stale) > 1)} left by an earlier run "
                    "or PassManager; --all-files keeps them"
                )
            if foreign := self._of_another_program(entries):
                entries = [entry for entry in entries if entry not in foreign]
                notices.append(
                    f"set aside {len(foreign)} file{'s' * (len(foreign) > 1)} of ops that are not "
                    "in this program, as --split-input-file leaves; --all-files keeps them"
                )
        if claim_one_counter(entries):
            # Below the root, two ops whose names differ only in a slash can do the same.
            if not self._all_files and claim_one_counter(
                [e for e in entries if not e.counters[1:]]
            ):
                raise IrscopeError(f"{self._root}: {_MIXED}; --all-files shows them as they are")
            notices.append(_MIXED)
        known, self._dumps = self._dumps, {}
        self.began = min((entry.written for entry in entries if entry.written), default=0)
        return together([self._reading(own, known) for own in (*earlier, entries)], notices)

    def _reading(self, entries: list[ListedFile], known: dict[ListedFile, Dump]) -> Reading:
        entries.sort(key=_execution_order)
        dumps = tuple([known.get(entry) or self._dump(entry) for entry in entries])
        self._dumps.update(zip(entries, dumps, strict=True))
        dumps = tuple(self._with_gaps(entries, dumps))
        unread = DumpFiles((dump.body for dump in dumps), self._bodies)
        return Reading(dumps, self.library, unread=unread)

    def _dump_files(self, listing: Listing, notices: list[str]) -> list[ListedFile]:
        """The entries whose counters fit their depth, which also shows where in a tree we are."""
        model = next(e for e in listing.entries if _is_counted(e) and _banner(e))
        self._depth = len(model.counters) - len(model.folders)
        entries = []
        for entry in listing.entries:
            if len(entry.counters) >= len(entry.folders) + self._depth > 0:
                extra = len(entry.counters) - len(entry.folders) - self._depth
                # A pass's own name may start with a number.
                entries.append(entry._replace(counters=entry.counters[:-extra]) if extra else entry)
            else:
                notices.append(f"skipped {self._path(entry)}: it is not named like a dump")
        return entries

    def _path(self, entry: ListedFile) -> str:
        return os.sep.join((self._root, *entry.folders, entry.name))

    def _place_of(self, listed: tuple[str, ...], depth: int) -> tuple[str, tuple[str, ...]]:
        """The path of a folder, and the folders below the root op's, which its dumps share."""
        return os.sep.join((self._root, *listed, "")), (self._opened + listed)[-depth:][1:]

    def _dump(self, entry: ListedFile) -> Dump:
        prefix, folders = self._place(entry.folders, len(entry.counters))
        path = prefix + entry.name
        if banner := _banner(entry):
            body = Body(load=DumpFile(path, entry, MLIR, self._bodies))
            return Dump(banner, path, body, not folders, (), folders)
        name = entry.name.split("_", len(entry.counters))[-1].removesuffix(".mlir")
        problem = entry.problem or "it has no IR dump banner"
        try:
            refuse_binary(entry.first_line)
        except IrscopeError as error:
            problem = str(error)
        if not entry.problem and not entry.first_line.endswith(b"\n") and entry.size < 512:
            problem = "it is cut off before the end of its banner" if entry.size else "it is empty"
        banner = Banner(MLIR, Moment.AFTER, name, name)
        return Dump(banner, path, Body(problem=f"{path}: {problem}"), not folders, (), folders)

    def _root_children(self, entry: ListedFile) -> set[str] | None:
        root = self._dumps.setdefault(entry, self._dump(entry)).body.node
        return set(root.children) if isinstance(root, Container) else None

    def _of_another_program(self, entries: list[ListedFile]) -> set[ListedFile]:
        """The files of ops dumped between the first two root dumps, neither of which holds them."""
        roots = {entry.counters[0]: entry for entry in entries if len(entry.counters) == 1}
        absent = {e.folders[1] for e in entries if len(e.folders) > 1 and e.counters[0] == 0}
        if 0 not in roots:
            return set()
        for root in filter(None, (roots[0], roots.get(1))):
            held = self._root_children(root) if absent else None
            absent = (
                {name for name in absent - held if not name.endswith(NAMELESS)} if held else set()
            )
        return {entry for entry in entries if len(entry.folders) > 1 and entry.folders[1] in absent}

    def _time_was_set(self, entry: ListedFile) -> bool:
        """Writing sets both of a file's times at once. `touch`, `tar` and `rsync` do not."""
        try:
            return os.stat(self._path(entry)).st_ctime_ns != entry.written
        except OSError:
            return True

    def _with_gaps(self, entries: list[ListedFile], dumps: tuple[Dump, ...]) -> Iterator[Dump]:
        """Counters show where files are missing, or lie above the folder that was opened."""
        outside = max(0, self._depth - 1)
        last: dict[tuple[str, ...], tuple[int, ...]] = {}
        for entry, dump in zip(entries, dumps, strict=True):
            counters = entry.counters
            previous, last[entry.folders] = last.get(entry.folders, counters), counters
            skipped = counters[-1] > previous[-1] + 1 and previous[:-1] == counters[:-1]
            if skipped and dump.folders and dump.folders[-1].endswith(NAMELESS):
                skipped = False
            is_gap = skipped or previous[:outside] != counters[:outside]
            yield dump._replace(after_gap=True) if is_gap else dump
