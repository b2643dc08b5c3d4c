"""Reads the flat folder that LLVM's -ir-dump-directory writes."""

import os
import re

from irscope.frontends.llvm.banners import LlvmBanner, llvm_banner
from irscope.ir.library import Library
from irscope.ir.llvm.language import LLVM
from irscope.ir.store import decode
from irscope.progress import Checkpoint
from irscope.readers.bodies import Bodies
from irscope.readers.dump import Body, Dump, Moment, Reading
from irscope.readers.dump_files import DumpFile, DumpFiles
from irscope.readers.lines import clean
from irscope.readers.listing import ListedFile, Listing

_FILE_NAME = re.compile(
    r"(?P<counter>\d+)-(?P<module>[0-9a-f]+)-(?:module|(?:function|scc|loop|machine-function)-\w+)"
    r"-(?P<name>.+)-(?P<moment>before|after|invalidated)\.ll"
)
_MOMENTS = ("before", "after", "invalidated")
_Named = dict[ListedFile, re.Match[str]]


def is_dump_directory(listing: Listing) -> bool:
    return any(not entry.folders and _FILE_NAME.fullmatch(entry.name) for entry in listing.entries)


def read_dump_directory(
    root: str, listing: Listing, checkpoint: Checkpoint, *, all_files: bool
) -> Reading:
    notices, named = list(listing.notices), _Named()
    for entry in listing.entries:
        if not entry.folders and (parts := _FILE_NAME.fullmatch(entry.name)):
            named[entry] = parts
        else:
            path = os.path.join(root, *entry.folders, entry.name)
            notices.append(f"skipped {path}: it is not named like a dump")
    if not all_files and (stale := _leftovers(named)):
        named = {entry: parts for entry, parts in named.items() if entry not in stale}
        notices.append(
            f"set aside {len(stale)} file{'s' * (len(stale) > 1)} left by an earlier run; "
            "--all-files keeps them"
        )
    if _rivals(named):
        notices.append(
            "two passes claim one counter, so this folder mixes several runs and its diffs may "
            "be wrong; delete the folder and run the compiler again"
        )
    bodies = Bodies(Library())
    entries = _in_order(named)
    dumps = tuple(_dump(os.path.join(root, e.name), e, named[e], bodies) for e in entries)
    # Only their text shows what the passes ran on.
    DumpFiles((dump.body for dump in dumps), bodies).finish(checkpoint)
    return Reading(dumps, bodies.library, notices=tuple(notices))


def _execution_order(parts: re.Match[str]) -> tuple[str, int, int]:
    return parts["module"], int(parts["counter"]), _MOMENTS.index(parts["moment"])


def _in_order(named: _Named) -> list[ListedFile]:
    """A pass that deletes its loop has its last dump filed under the counter of the pass before."""
    passes = {_execution_order(parts): parts["name"] for parts in named.values()}

    def position(entry: ListedFile) -> tuple[str, int, int]:
        module, counter, moment = _execution_order(parts := named[entry])
        is_late = parts["moment"] == "invalidated" and (
            passes.get((module, counter + 1, 0)) == parts["name"]
        )
        return (module, counter + 1, 1) if is_late else (module, counter, moment)

    return sorted(named, key=position)


def _rivals(named: _Named) -> bool:
    return len(set(map(_execution_order, named.values()))) < len(named)


def _leftovers(named: _Named) -> set[ListedFile]:
    """Where there is proof of a rerun, the files older than the first dump of the last run."""
    if not _rivals(named):
        return set()
    first = min(map(_execution_order, named.values()))
    began = max(e.written for e, parts in named.items() if _execution_order(parts) == first)
    stale = {entry for entry in named if entry.written < began}
    left = {entry: parts for entry, parts in named.items() if entry not in stale}
    times = [entry.written for entry in _in_order(left)]
    return stale if times == sorted(times) and not _rivals(left) else set()


def _dump(path: str, entry: ListedFile, parts: re.Match[str], bodies: Bodies) -> Dump:
    banner = llvm_banner(decode(clean(entry.first_line)).strip())
    if banner and banner.name and banner.has_body:
        return Dump(banner, path, Body(load=DumpFile(path, entry, LLVM, bodies)))
    moment = Moment.BEFORE if parts["moment"] == "before" else Moment.AFTER
    problem = entry.problem or ("it has no IR dump banner" if entry.size else "it is empty")
    banner = LlvmBanner(moment, parts["name"], parts["name"])
    return Dump(banner, path, Body(problem=f"{path}: {problem}"))
