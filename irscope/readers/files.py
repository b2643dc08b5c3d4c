"""Reads whole programs from separate files: a folder of numbered files, or files named in order."""

import os
import re
from functools import partial
from itertools import takewhile
from operator import eq

from irscope.errors import IrscopeError
from irscope.ir.constants import FileOpener
from irscope.ir.language import Language
from irscope.ir.languages import language_of
from irscope.ir.library import Library
from irscope.ir.node import Node
from irscope.readers.dump import Banner, Body, Dump, Moment, Reading
from irscope.readers.lines import clean, read_text
from irscope.readers.listing import Listing

_NUMBER = re.compile(r"(\d+)")
_BANNER = re.compile(rb"^[-/*;# ]{4,12}IR Dump", re.MULTILINE)
_OPENING_BYTES = 1 << 16
_STAGE = re.compile(r"(?:^|[._-])\d+[._-](?:after[._-])?(.+)$")


def read_folder(root: str, listing: Listing) -> Reading:
    numbered = [e for e in listing.entries if not e.folders and _NUMBER.search(e.name)]
    names = sorted((entry.name for entry in numbered if not entry.problem), key=_natural_order)
    if not names:
        raise IrscopeError(_why_no_dumps(root, listing))
    notices = listing.notices + [
        f"skipped {os.path.join(root, *e.folders, e.name)}: {e.problem or 'it is not numbered'}"
        for e in listing.entries
        if e.folders or e.name not in names
    ]
    same = sum(1 for _ in takewhile(bool, map(eq, min(names), max(names))))
    shared = len(names[0][:same].rstrip("0123456789")) if len(names) > 1 else 0
    library = Library()
    dumps = []
    for name in names:
        stem = os.path.splitext(name)[0]
        stage = _STAGE.search(stem[shared:])
        dumps.append(file_dump(os.path.join(root, name), stage[1] if stage else stem, library))
    return Reading(tuple(dumps), library, notices=tuple(notices))


def read_files(paths: list[str]) -> Reading:
    library = Library()
    stems = [os.path.splitext(os.path.basename(path))[0] for path in paths]
    labels = stems if len(set(stems)) == len(stems) else paths
    return Reading(tuple(map(partial(file_dump, library=library), paths, labels)), library)


def file_dump(path: str, label: str, library: Library) -> Dump:
    banner = Banner(_language_in(path), Moment.MILESTONE, label)
    return Dump(banner, path, Body(load=partial(_load, path, library)), True, folders=())


def _language_in(path: str) -> Language:
    try:
        with open(path, "rb") as file:
            return language_of(clean(file.read(_OPENING_BYTES)))
    except OSError:  # reported when the dump is loaded
        return language_of(b"")


def _load(path: str, library: Library) -> Node:
    try:
        text = read_text(FileOpener(path), library.constants)
        if len(_BANNER.findall(text)) > 1:
            raise IrscopeError(
                "it is a log of several dumps; open it alone, or use `irscope compare`"
            )
        return library.outliner(language_of(text[:_OPENING_BYTES])).outline_file(text)
    except (OSError, IrscopeError) as error:
        raise IrscopeError(f"{path}: {getattr(error, 'strerror', error)}") from error


def _natural_order(name: str) -> list[str | int]:
    return [int(part) if part.isdecimal() else part for part in _NUMBER.split(name)]


def _why_no_dumps(root: str, listing: Listing) -> str:
    if any(entry.folders and len(entry.counters) < len(entry.folders) for entry in listing.entries):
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
