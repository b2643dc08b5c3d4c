"""Finds the files that an earlier run left in a dump tree, where their write times prove it.

Write times never decide order, because copying a tree destroys them. A copy also never rewrites
a file in place or gives one counter to two passes, so without one of those every file is kept.
"""

from collections import Counter
from collections.abc import Callable
from itertools import groupby, pairwise
from operator import attrgetter

from irscope.ir.node import NAMELESS
from irscope.readers.listing import ListedFile

_Times = dict[tuple[str, ...], int]
# No compiler starts faster than this, and a file's own creation and last write are seldom so far
# apart.
_RESTART_NS = 10_000_000
_MOST_EARLIER_RUNS = 50
_written = attrgetter("written")
_place = attrgetter("folders", "counters")


def leftovers(
    entries: list[ListedFile],
    folder_times: _Times,
    root_children: Callable[[ListedFile], set[str] | None],
    time_was_set: Callable[[ListedFile], bool],
) -> list[ListedFile]:
    """`root_children` gives the folder names of the ops in a root dump."""
    entries = sorted((entry for entry in entries if entry.written), key=_written)
    start = _newest_run_start(entries)
    if start is None:
        return []
    older, newest = entries[:start], entries[start:]
    if not _is_one_run(newest):
        return []
    rewritten = _rewritten(newest, folder_times)
    if older and claim_one_counter(entries):
        if not _are_whole_runs(older):
            return []
    elif older:
        # Any write times at all can be read as many short runs, so times that were set must show
        # exactly one longer run, all of whose first files were rewritten.
        is_plain = (
            len(rewritten) == len(newest)
            and max(folder_times[entry.folders] for entry in entries) <= older[-1].written
            and _are_whole_runs(older, 1)
        )
        fits = is_plain or (not time_was_set(newest[0]) and _are_whole_runs(older))
        if not (fits and _proves_rerun(rewritten, older, folder_times)):
            return []
    return older + _vanished_scopes(newest, rewritten, root_children)


def pass_managers(older: list[ListedFile], newest: list[ListedFile]) -> list[list[ListedFile]]:
    """The older files as whole runs, if they led straight on to the newest, in one process."""
    runs: list[list[ListedFile]] = []
    times = sorted(map(_written, newest))
    while older and len(runs) < _MOST_EARLIER_RUNS:
        start = _newest_run_start(older)
        run = older[start:] if start is not None else []
        steps = [b - a for own in (times, list(map(_written, run))) for a, b in pairwise(own)]
        if not (
            run and _is_one_run(run) and times[0] - run[-1].written <= max(_RESTART_NS, *steps, 0)
        ):
            return []
        older, times = older[:start], list(map(_written, run))
        runs.insert(0, run)
    return [] if older else runs


def claim_one_counter(entries: list[ListedFile]) -> bool:
    claims = Counter(map(_place, entries))
    return any(count > 1 and not _is_shared(folders) for (folders, _), count in claims.items())


def _is_shared(folders: tuple[str, ...]) -> bool:
    """Nameless siblings write to one folder, each with its own counter."""
    return any(folder.endswith(NAMELESS) for folder in folders[1:])


def _agreeing_suffix(entries: list[ListedFile]) -> int:
    """The first index from which write times agree with counters."""
    start = len(entries)
    earliest_at_root = (1 << 62, True)
    earliest_in_folder: dict[tuple[str, ...], tuple[int, ...]] = {}
    for _, same_time in groupby(reversed(entries), key=_written):
        group = list(map(_place, same_time))
        for folders, counters in group:
            if (counters[0], len(counters) > 1) > earliest_at_root:
                return start
            later = earliest_in_folder.get(folders)
            if later is not None and counters >= later and not _is_shared(folders):
                return start
        for folders, counters in group:
            if (at_root := (counters[0], len(counters) > 1)) < earliest_at_root:
                earliest_at_root = at_root
            if counters <= earliest_in_folder.get(folders, counters):
                earliest_in_folder[folders] = counters
        start -= len(group)
    return start


def _newest_run_start(entries: list[ListedFile]) -> int | None:
    """A run's first dump has only zeros for counters."""
    agreeing = range(_agreeing_suffix(entries), len(entries))
    first = next((entries[at] for at in agreeing if not any(entries[at].counters)), None)
    return first and next(at for at in agreeing if entries[at].written == first.written)


def _is_one_run(entries: list[ListedFile]) -> bool:
    """A run writes every root dump up to the last that its other files refer to."""
    at_root = {entry.counters[0] for entry in entries if len(entry.counters) == 1}
    return at_root >= set(range(1, min(max(e.counters[0] for e in entries), len(entries)) + 1))


def _rewritten(entries: list[ListedFile], folder_times: _Times) -> list[ListedFile]:
    """Creating a file touches its folder, so only the last one created can be a little newer."""
    newer = [entry for entry in entries if entry.written > folder_times[entry.folders]]
    in_folder = Counter(entry.folders for entry in newer)
    return [
        entry
        for entry in newer
        if entry.written > folder_times[entry.folders] + _RESTART_NS
        or (in_folder[entry.folders] > 1 and not _is_shared(entry.folders))
    ]


def _are_whole_runs(entries: list[ListedFile], most: int = _MOST_EARLIER_RUNS) -> bool:
    for _ in range(most):
        entries = entries[: _agreeing_suffix(entries)]
    return not entries


def _proves_rerun(
    rewritten: list[ListedFile], older: list[ListedFile], folder_times: _Times
) -> bool:
    """One file that is newer than its folder may just have been copied slowly, like the rest."""
    if not rewritten:
        return False
    folders = Counter(entry.folders for entry in rewritten)
    if max(folders.values()) > 1:
        return True
    # Files are written one at a time, so no two are both unfinished at one moment.
    last_created = max(folder_times[folder] for folder in folders)
    if sum(entry.written > last_created for entry in rewritten) > 1:
        return True
    pace = (older[-1].written - older[0].written) / max(1, len(older) - 1)
    return any(
        folder_times[entry.folders] <= older[-1].written
        and entry.written - folder_times[entry.folders] > 3 * pace
        for entry in rewritten
    )


def _vanished_scopes(
    newest: list[ListedFile],
    rewritten: list[ListedFile],
    root_children: Callable[[ListedFile], set[str] | None],
) -> list[ListedFile]:
    """The first dumps of a function since deleted or renamed break no order, but are too old."""
    first_root = next((entry for entry in newest if len(entry.counters) == 1), None)
    if not rewritten or first_root is None:
        return []
    folders = Counter(entry.folders for entry in rewritten)
    all_of_root = folders[first_root.folders] == sum(len(e.counters) == 1 for e in newest)
    if max(folders.values()) < 2 and not (all_of_root and len(folders) > 1):
        return []
    early = [
        entry
        for entry in newest
        if len(entry.folders) > 1 and entry.written < rewritten[0].written - _RESTART_NS
    ]
    present = root_children(first_root) if early else None
    return [entry for entry in early if present is not None and entry.folders[1] not in present]
