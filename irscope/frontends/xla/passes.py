"""The HLO passes of one module. A file's name says which pass it follows, and which comes next."""

import filecmp
import os
import re
from typing import Final, NamedTuple

from irscope.errors import IrscopeError
from irscope.ir.hlo.language import HLO
from irscope.readers.bodies import Bodies
from irscope.readers.dump import Banner, Body, Dump, Moment, Reading
from irscope.readers.dump_files import DumpFile, DumpFiles
from irscope.readers.listing import ListedFile
from irscope.timeline.observation import INPUT, Caveat, Observation, Wrapper

_NUMBERED = re.compile(r"(\d{4,})\.([^.]+)\.after_(.+?)(?:\.before_(.+))?\.txt")
_FINAL = re.compile(r"(?:[\w.]+_)?after_optimizations\.txt")
_START, _END = "pipeline-start", "pipeline-end"
_OUTSIDE = Caveat(
    "XLA changed the module between its passes, as scheduling does, so none is blamed",
    cause="outside any pass",
    voids_diff=True,
)
_LEFT_OUT = Caveat(
    f"the passes before it were not dumped, so none is blamed; {HLO.after_all_flag} dumps them all",
    voids_diff=True,
)


class HloBanner(Banner):
    def __init__(
        self, own: Banner, caveat: Caveat | None, is_next: bool = False, is_pipeline: bool = False
    ) -> None:
        super().__init__(HLO, own.moment, own.name, own.title, own.options)
        self.caveat: Final = caveat
        self.is_next: Final = is_next  # the file before is this pass's input
        self.is_pipeline: Final = is_pipeline  # its passes have rows of their own


class _File(NamedTuple):
    number: int
    pipeline: str
    after: str
    before: str | None  # None for one of the steps that a pass dumps itself
    name: str


def observed(dump: Dump, number: int) -> Observation:
    seen, banner = Observation(dump.banner, dump.body, (), number), dump.banner
    if not isinstance(banner, HloBanner):
        return seen
    wrapper = Wrapper() if banner.is_pipeline else None
    return seen._replace(is_next=banner.is_next, wrapper=wrapper, caveat=banner.caveat)


def read_passes(root: str, module: str, names: list[str], bodies: Bodies) -> Reading:
    ends = {name[len(module) + 1 :]: name for name in names if name.startswith(f"{module}.")}
    found = ((_NUMBERED.fullmatch(end), name) for end, name in ends.items())
    files = sorted(_File(int(f[1]), f[2], f[3], f[4], name) for f, name in found if f)
    first = ends.get("before_optimizations.txt")
    files, notices = _of_the_last_run(root, files, first)
    stages = [(Banner(HLO, Moment.INPUT, INPUT), first)] if first else []
    # `.*` and `.+` both dump the start of every pipeline.
    begun = {file.pipeline for file in files if file.after == _START}
    is_whole = bool(begun) and begun >= {file.pipeline for file in files if file.before}
    notices += (f"XLA dumped no passes; {HLO.after_all_flag} dumps them all",) * (not files)
    stages += [
        (_banner(*pair, is_whole=is_whole), pair[1].name)
        for pair in zip([None, *files], files, strict=False)
    ]
    final = Banner(HLO, Moment.MILESTONE, "after_optimizations")
    stages += [(final, name) for end, name in ends.items() if _FINAL.fullmatch(end)]
    dumps: list[Dump] = []
    for banner, name in stages:
        path = os.path.join(root, name)
        is_mark = banner.moment is Moment.MILESTONE and bool(files)
        if is_mark and not dumps and files[0].number == 0:
            dumps.append(_dump(Banner(HLO, Moment.INPUT, INPUT), path, bodies))
        elif not (is_mark and dumps and filecmp.cmp(path, dumps[-1].origin, shallow=False)):
            dumps.append(_dump(banner, path, bodies))
    unread = DumpFiles((dump.body for dump in dumps), bodies)
    return Reading(
        tuple(dumps),
        bodies.library,
        notices=notices,
        unread=unread,
        name=module.lstrip("0123456789."),
    )


def _banner(last: _File | None, file: _File, *, is_whole: bool) -> Banner:
    """`is_whole` means that only passes that reported no change can have been left out."""
    if file.after == _START:
        start = Banner(HLO, Moment.MILESTONE, f"(start of {file.pipeline})")
        return HloBanner(start, _OUTSIDE if last is None or is_whole else _LEFT_OUT)
    name, step = (file.after, None) if file.before else (file.pipeline, file.after)
    own = Banner(HLO, Moment.AFTER, name, name, step)
    if last is None:
        return HloBanner(own, None if is_whole else _LEFT_OUT)
    is_pipeline = last.pipeline == name != file.pipeline and last.before is not None
    follows = last.before == name or (last.pipeline == name and last.before in (None, _END))
    is_next = follows and last.number + 1 == file.number
    caveat = None if is_next or is_whole else _LEFT_OUT
    return HloBanner(own, caveat, is_next, is_pipeline)


def _dump(banner: Banner, path: str, bodies: Bodies) -> Dump:
    status = os.stat(path)
    entry = ListedFile((), os.path.basename(path), (), status.st_size, status.st_mtime_ns, b"", "")
    return Dump(banner, path, Body(load=DumpFile(path, entry, HLO, bodies)), True, (), ())


def _of_the_last_run(
    root: str, files: list[_File], first: str | None
) -> tuple[list[_File], tuple[str, ...]]:
    """A run writes the module's input first, so an earlier run's files are older than that."""
    if len({file.number for file in files}) == len(files):
        return files, ()
    began = os.stat(os.path.join(root, first)).st_mtime_ns if first else 0
    kept = [f for f in files if os.stat(os.path.join(root, f.name)).st_mtime_ns >= began]
    if len({file.number for file in kept}) < len(kept):
        raise IrscopeError(
            f"two passes claim one number in {root}, so it mixes several runs; "
            "empty it and run the program again"
        )
    return kept, (
        f"set aside {len(files) - len(kept)} files left by an earlier run, or by another process",
    )
