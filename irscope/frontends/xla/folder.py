"""One folder holds every module that a process compiled, and every kernel of each."""

import os
import re
from collections.abc import Iterator

from irscope.errors import IrscopeError
from irscope.frontends import registry
from irscope.frontends.files import Stage, as_input, whole_dump
from irscope.frontends.xla.passes import read_passes
from irscope.ir.constants import FileOpener
from irscope.ir.library import Library
from irscope.ir.llvm.language import LLVM
from irscope.ir.mlir.language import MLIR
from irscope.progress import Checkpoint
from irscope.readers.bodies import Bodies
from irscope.readers.dump import Banner, Dump, Moment, Reading, together
from irscope.readers.log import LogReader

_MODULE = re.compile(r"(?:\d+\.)?(module_\d{4,}\.)")
_OPENING = re.compile(r"(.+?)\.(?:before_optimizations|\d{4,}\.[^.]+\.after_.+)\.txt")
_KERNEL = re.compile(
    r"(.+)(?:-((?:pre|post)-optimization|post-lowering)\.mlir|\.(mlir-passes)\.log"
    r"|\.(ir-(?:no|with)-opt)\.ll)"
)
_LATER_STAGES = ("post-optimization", "post-lowering", "ir-no-opt", "ir-with-opt")
_MIXED = "it is cut off, or XLA's threads wrote the passes of other kernels into it"
_WRITES_POST_OPTIMIZATION = "ModuleCallbackPass"


def read_xla(root: str, names: list[str], checkpoint: Checkpoint) -> Reading | None:
    files: dict[str, list[str]] = {}
    for name in sorted(names):
        if found := _MODULE.match(name):
            files.setdefault(found[1], []).append(name)
    bodies, parts = Bodies(Library()), []
    for own in files.values():
        for module in dict.fromkeys(found[1] for found in map(_OPENING.fullmatch, own) if found):
            parts.append(read_passes(root, module, own, bodies))
        parts += _kernels(root, own, bodies.library, checkpoint)
    if parts and not any(part.dumps for part in parts):
        raise IrscopeError(parts[0].notices[0])
    return together(parts) if parts else None


def _kernels(
    root: str, names: list[str], library: Library, checkpoint: Checkpoint
) -> Iterator[Reading]:
    kernels: dict[str, dict[str, str]] = {}
    for found in filter(None, map(_KERNEL.fullmatch, names)):
        stage = found[found.lastindex or 0]
        kernels.setdefault(found[1], {})[stage] = os.path.join(root, found[0])
    for kernel, paths in kernels.items():
        dumps, notices = list[Dump](), tuple[str, ...]()
        if path := paths.get("pre-optimization"):
            dumps.append(whole_dump(as_input(path), MLIR, library))
        if path := paths.get("mlir-passes"):
            dumps += (logged := _logged(path, library, checkpoint))
            notices = () if logged else (f"skipped {path}: {_MIXED}",)
        for stage in filter(paths.__contains__, _LATER_STAGES):
            language = LLVM if stage.startswith("ir-") else MLIR
            dump = whole_dump(Stage(paths[stage], stage), language, library)
            writers = [
                at for at, d in enumerate(dumps) if _WRITES_POST_OPTIMIZATION in d.banner.name
            ]
            if writers and stage == _LATER_STAGES[0]:
                banner = Banner(MLIR, Moment.MILESTONE, stage, dumps[writers[0]].banner.name)
                dumps.insert(writers[0] + 1, dump._replace(banner=banner))
            else:
                dumps.append(dump)
        yield Reading(
            tuple(dumps), library, (), notices, name=kernel.removesuffix("_kernel_module")
        )


def _logged(path: str, library: Library, checkpoint: Checkpoint) -> list[Dump]:
    """Nothing, if another kernel's thread wrote into it."""
    reader = LogReader(FileOpener(path), path, registry, library)
    while reader.advance(checkpoint):
        checkpoint(f"reading {os.path.basename(path)}")
    dumps = list(reader.whole().dumps)
    modules = {dump.body.node and dump.body.node.name for dump in dumps}
    if None in modules or len(modules) != 1:
        return []
    return [dumps[0]._replace(messages=()), *dumps[1:]]  # its first line is the pipeline
