"""Picks the front end for a folder that is no dump tree, or for files named in order."""

import os

from irscope.errors import IrscopeError
from irscope.frontends.files import Stage, dumps_of, opening
from irscope.frontends.llvm.directory import is_dump_directory, read_dump_directory
from irscope.frontends.numbered import read_numbered
from irscope.frontends.stages import read_jax, read_triton
from irscope.frontends.xla.folder import read_xla
from irscope.ir.library import Library
from irscope.progress import Checkpoint
from irscope.readers.dump import Reading
from irscope.readers.listing import NOT_A_DUMP, Listing

_FILES_SAMPLED = 20


def read_folder(root: str, listing: Listing, checkpoint: Checkpoint, *, all_files: bool) -> Reading:
    if is_dump_directory(listing):
        return read_dump_directory(root, listing, checkpoint, all_files=all_files)
    files = [*((entry.folders, entry.name) for entry in listing.entries), *listing.others]
    paths = [os.path.join(root, *folders, name) for folders, name in files]
    problems = tuple(notice for notice in listing.notices if not notice.endswith(NOT_A_DUMP))
    own = [name for folders, name in files if not folders]
    reading = read_xla(root, own, checkpoint) or read_triton(paths) or read_jax(paths)
    if reading:
        return reading._replace(notices=problems + reading.notices)
    if reading := read_numbered(root, listing):
        return reading
    for path in sorted(filter(os.path.isfile, paths))[:_FILES_SAMPLED]:
        opening(path, may_be_binary=not path.endswith("bc"))
    raise IrscopeError(_why_no_dumps(root, listing, problems))


def read_files(paths: list[str]) -> Reading:
    if reading := read_triton(paths, by_hand=True):
        return reading
    stems = [os.path.splitext(os.path.basename(path))[0] for path in paths]
    labels = stems if len(set(stems)) == len(stems) else paths
    library = Library()
    return Reading(dumps_of(list(map(Stage, paths, labels)), library, by_hand=True), library)


def _why_no_dumps(root: str, listing: Listing, problems: tuple[str, ...]) -> str:
    if problems:
        return f"{root} holds no pass dumps that can be read: {problems[0]}"
    nested = [e for e in listing.entries if len(e.counters) < len(e.folders)]
    if nested or any(folders and name.startswith("module_") for folders, name in listing.others):
        return f"{root} is not a dump tree, but its subfolders hold IR files; open one of those"
    if listing.entries or listing.notices:
        cause = next((f" ({e.name}: {e.problem})" for e in listing.entries if e.problem), "")
        return (
            f"{root} holds no pass dumps and no numbered IR files{cause}; "
            "to compare plain files, name them in order"
        )
    return (
        f"{root} is empty; --mlir-print-ir-tree-dir writes nothing "
        "without --mlir-print-ir-after-all, nor -ir-dump-directory without -print-after-all"
    )
