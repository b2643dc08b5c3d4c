"""Picks the front end for a banner, a folder and a run of dumps.

Importing LLVM's takes 14 ms, which a reader of MLIR should not pay.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import groupby

import pcre2

from irscope.frontends import xdsl
from irscope.frontends.mlir import banners as mlir_banners
from irscope.frontends.mlir.observer import observe as observe_mlir
from irscope.ir.mlir.language import MLIR
from irscope.progress import Checkpoint
from irscope.readers.dump import Banner, Reading
from irscope.readers.files import read_folder
from irscope.readers.listing import Listing
from irscope.timeline.observation import Evidence

HINT = pcre2.compile(rb"IR (?:Dump|Pass|Deleted|after)")
TORN = re.compile(rb'^[^"\n]*// -----// IR Dump', re.MULTILINE)
TORN_NOTICE = (
    "threads wrote over each other's dumps, which cannot be repaired; "
    "rerun with --mlir-disable-threading"
)
_Found = tuple[Banner, int, int]


@lru_cache(maxsize=8192)
def find_banner(line: bytes) -> _Found | None:
    if line.startswith(b"IR after "):
        return xdsl.find_banner(line)
    is_llvm = b"*** IR " in line[:12] and not line.lstrip().startswith(b"//")
    return (_llvm_banners() if is_llvm else mlir_banners.find_banner)(line)


@cache
def _llvm_banners() -> Callable[[bytes], _Found | None]:
    from irscope.frontends.llvm import banners

    return banners.find_banner


def may_be_interrupted(banner: Banner) -> bool:
    """While it verifies a module for printing, a thread runs other passes."""
    return banner.language is MLIR and banner.has_body


def read_flat_folder(
    root: str, listing: Listing, checkpoint: Checkpoint, *, all_files: bool
) -> Reading:
    from irscope.frontends.llvm.directory import is_dump_directory, read_dump_directory

    if is_dump_directory(listing):
        return read_dump_directory(root, listing, checkpoint, all_files=all_files)
    return read_folder(root, listing)


def observe(reading: Reading, checkpoint: Checkpoint) -> Evidence:
    """A compiler such as Triton hands over to LLVM, whose dumps continue the same compile."""
    dumps = reading.dumps
    if dumps and isinstance(dumps[-1].banner, xdsl.XdslBanner):
        return xdsl.observe(reading)
    ours = tuple([dump for dump in dumps if dump.banner.language is MLIR])
    evidence = observe_mlir(reading._replace(dumps=ours), checkpoint)
    if len(ours) == len(dumps):
        return evidence
    from irscope.frontends.llvm.observer import observe as observe_llvm

    observations, taken = [], iter(evidence.observations)
    outer = begun = 0
    for is_mlir, group in groupby(dumps, lambda dump: dump.banner.language is MLIR):
        if is_mlir:
            for _, seen in zip(group, taken, strict=False):
                outer = seen.compile
                observations.append(seen._replace(compile=outer + begun))
        else:
            observations += observe_llvm(list(group), reading, outer + begun, checkpoint)
            begun = observations[-1].compile - outer
    return evidence._replace(observations=observations)
