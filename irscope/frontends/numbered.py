"""A folder of numbered files, such as IREE's phases, or Catalyst's stages and their passes."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from operator import eq

from irscope.frontends.files import Stage, dumps_of
from irscope.ir.library import Library
from irscope.readers.dump import Moment, Reading
from irscope.readers.listing import ListedFile, Listing

_NUMBER = re.compile(r"(\d+)")
_STAGE = re.compile(r"(?:^|[._-])\d+[._-](.+)$")
_MOMENT = re.compile(r"^(?P<first>before|after)[._-]|[._-](?P<last>before|after)$", re.IGNORECASE)
_BEFORE = re.compile(r"(?<![a-z])before(?![a-z])", re.IGNORECASE)
# A pass on a function has the function's name after that of its class.
_PASS_FILE = re.compile(r"\d+_(?:([A-Z][A-Za-z0-9]*)_(.+)|(.+))\.\w+")
_ADAPTOR = "OpToOpPassAdaptor"  # it ends a run of nested passes, and is no pass


def read_numbered(root: str, listing: Listing) -> Reading | None:
    usable = [entry for entry in listing.entries if not entry.problem]
    names = sorted((e.name for e in usable if not e.folders and _NUMBER.search(e.name)), key=_order)
    if not names:
        return None
    inner = [e for e in usable if len(e.folders) == 1 and e.counters and e.folders[0][0].isdigit()]
    placed = [(_order(name)[:2], 1, _order(""), stage) for name, stage in _stages(root, names)]
    placed += [(_order(e.folders[0])[:2], 0, _order(e.name), _pass(root, e)) for e in inner]
    stages = [stage for *_, stage in (sorted(placed) if inner else placed)]
    taken = {stage.path for stage in stages}
    notices = listing.notices + [
        f"skipped {path}: {entry.problem or 'it is not numbered'}"
        for entry in listing.entries
        if (path := os.path.join(root, *entry.folders, entry.name)) not in taken
    ]
    dumps = dumps_of([s for s in stages if not s.name.endswith(_ADAPTOR)], library := Library())
    return Reading(dumps, library, notices=tuple(notices))


def _stages(root: str, names: list[str]) -> Iterator[tuple[str, Stage]]:
    """Files from before and after one pass are that pass. Any other is a milestone."""
    same = sum(1 for _ in takewhile(bool, map(eq, min(names), max(names))))
    shared = len(names[0][:same].rstrip("0123456789")) if len(names) > 1 else 0
    stems = [os.path.splitext(name)[0] for name in names]
    labels = [found[1] if (found := _STAGE.search(stem[shared:])) else stem for stem in stems]
    moments = [(found := _MOMENT.search(label)) and found[found.lastgroup or 0] for label in labels]
    passes = [_MOMENT.sub("", label, count=1) for label in labels]
    seen = {(name, moment.lower()) for name, moment in zip(passes, moments, strict=True) if moment}
    for name, label, moment, own in zip(names, labels, moments, passes, strict=True):
        path = os.path.join(root, name)
        if moment and {(own, "before"), (own, "after")} <= seen:
            yield name, Stage(path, own, Moment(moment.lower()))
        else:
            yield name, Stage(path, own if label.startswith("after") else label)


def _pass(root: str, entry: ListedFile) -> Stage:
    found = _PASS_FILE.fullmatch(entry.name)
    name, function = (found[1] or found[3], found[2]) if found else (entry.name, None)
    path = os.path.join(root, *entry.folders, entry.name)
    return Stage(path, name, Moment.AFTER, function and f"on @{function}")


def _order(name: str) -> list[str | int]:
    """By number. Of two files that share one, the pass's input comes first."""
    parts = _NUMBER.split(_BEFORE.sub("\0", name))
    return [int(part) if part.isdecimal() else part for part in parts]
