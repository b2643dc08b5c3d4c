"""Picks the front end for a banner and for a run of dumps.

Importing LLVM's takes 14 ms, which a reader of MLIR should not pay.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import groupby

from irscope import lazy_re, pcre
from irscope.frontends import xdsl
from irscope.frontends.mlir import banners as mlir_banners
from irscope.frontends.mlir.observer import observe as observe_mlir
from irscope.ir.mlir.language import MLIR
from irscope.progress import Checkpoint
from irscope.readers.dump import Banner, Reading
from irscope.timeline.observation import Caveat, Evidence, Observation

HINT = pcre.compile(rb"IR (?:Dump|Pass|Deleted|after)")
TORN = lazy_re.compile(rb'^[^"\n]*// -----// IR Dump', re.MULTILINE)
TORN_NOTICE = (
    "threads wrote over each other's dumps, which cannot be repaired; "
    "rerun with --mlir-disable-threading"
)
_SHREDDED = (
    "threads wrote over each other's lines, so no pass is blamed; dump on one thread: "
    "-C codegen-units=1 for rustc, -j1 for a build, and for XLA --xla_dump_to instead"
)
_LLVM_STARTS = (b"; *** IR ", b"*** IR ", b"# *** IR ")
_START = lazy_re.compile(
    rb"(?P<mlir>// (?:-----//|\*\*\*) IR Dump)|(?P<llvm>(?:[;#] )?\*\*\* IR )"
    rb"|(?P<xdsl>IR after \S+.*:$)"
)
_Found = tuple[Banner, int, int]


@lru_cache(maxsize=8192)  # a tenth of `who` on a large log
def find_banner(line: bytes) -> _Found | None:
    """It may have any text before it."""
    if found := _llvm_banners()(line) if line.startswith(_LLVM_STARTS) else None:
        return found
    start = _START.search(line)
    if start is None or start.lastgroup == "mlir":
        return mlir_banners.find_banner(line, start.start() if start else 0)
    find = _llvm_banners() if start.lastgroup == "llvm" else xdsl.find_banner
    found = find(line[start.start() :])
    return found and (found[0], start.start(), start.start() + found[2])


@cache
def _llvm_banners() -> Callable[[bytes], _Found | None]:
    from irscope.frontends.llvm import banners

    return banners.find_banner


def may_be_interrupted(banner: Banner) -> bool:
    """While it verifies a module for printing, a thread runs other passes."""
    return banner.language is MLIR and banner.has_body


def shredding(banner: Banner, text_before: bytes) -> str:
    """LLVM's threads share no lock, and its banners always begin a line."""
    return "" if banner.language is MLIR or not text_before.strip() else _SHREDDED


def observe(reading: Reading, checkpoint: Checkpoint) -> Evidence:
    """A compiler such as Triton hands over to LLVM, whose dumps continue the same compile."""
    dumps = reading.dumps
    if dumps and isinstance(dumps[-1].banner, xdsl.XdslBanner):
        return xdsl.observe(reading)
    ours = tuple([dump for dump in dumps if dump.banner.language is MLIR])
    evidence = observe_mlir(reading._replace(dumps=ours), checkpoint)
    if len(ours) == len(dumps) and not reading.shredded:
        return evidence
    observations, taken = list[Observation](), iter(evidence.observations)
    outer = begun = 0
    for language, group in groupby(dumps, lambda dump: dump.banner.language):
        if language is MLIR:
            for _, seen in zip(group, taken, strict=False):
                outer = seen.compile
                observations.append(seen._replace(compile=outer + begun))
        elif language.suffix == ".ll":
            from irscope.frontends.llvm.observer import observe as observe_llvm

            observations += observe_llvm(list(group), reading, outer + begun, checkpoint)
            begun = observations[-1].compile - outer
        else:
            from irscope.frontends.xla.passes import observed

            observations += [observed(dump, outer + begun) for dump in group]
    if reading.shredded:
        caveat = Caveat(reading.shredded, cause="in dumps that cannot be trusted", voids_diff=True)
        observations = [
            seen._replace(caveat=caveat, prior=seen.banner.language.unseen(""))
            for seen in observations
        ]
    return evidence._replace(observations=observations)
