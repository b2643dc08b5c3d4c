"""Files that are several programs: Triton's stages of each kernel, and JAX's modules."""

import os
import re
from collections.abc import Iterable

from irscope.frontends.files import Stage, as_input, dumps_of
from irscope.ir.library import Library
from irscope.readers.dump import Reading, together

# `.source` is the kernel before any pass, and Gluon's kernels begin at `.glir`.
_TRITON = (".source", ".ttir", ".glir", ".ttgir", ".llir", ".ptx", ".amdgcn")
_TRITON_OTHERS = (".json", ".cubin", ".hsaco", ".sass", ".so")
_HASH_SHOWN = 6
_JAX = re.compile(r"jax_ir(\d+)_(.+?)(?:_compile)?\.mlir")
_JAX_NOTICE = (
    "JAX_DUMP_IR_TO writes each program once, before any pass; "
    "for the passes, use `irscope -- python SCRIPT`, or --xla_dump_to in XLA_FLAGS"
)


def read_triton(paths: Iterable[str], *, by_hand: bool = False) -> Reading | None:
    """Each folder of a cache is one compile. A glob names the stages in the wrong order."""
    kernels: dict[str, dict[str, str]] = {}
    notices = []
    for path in paths:
        stem, suffix = os.path.splitext(path)
        if suffix in _TRITON:
            kernels.setdefault(stem, {})[suffix] = path
        elif suffix == ".sass":
            notices.append(f"skipped {path}: irscope cannot read SASS")
        elif by_hand and suffix not in _TRITON_OTHERS:
            return None
    if not any(len(files) > 1 for files in kernels.values()):
        return None
    library, parts = Library(), []
    for stem, files in sorted(kernels.items()):
        stages = [
            as_input(files[suffix]) if suffix == ".source" else Stage(files[suffix], suffix[1:])
            for suffix in _TRITON
            if suffix in files
        ]
        folder, kernel = os.path.split(os.path.abspath(stem))
        name = f"{kernel} {os.path.basename(folder)[:_HASH_SHOWN]}"
        parts.append(Reading(dumps_of(stages, library), library, name=name))
    return together(sorted(parts, key=lambda part: part.name), notices)


def read_jax(paths: Iterable[str]) -> Reading | None:
    found = ((_JAX.fullmatch(os.path.basename(path)), path) for path in paths)
    modules = sorted((int(name[1]), name[2], path) for name, path in found if name)
    library = Library()
    parts = [
        Reading(dumps_of([as_input(path)], library), library, name=name)
        for _, name, path in modules
    ]
    return together(parts, [_JAX_NOTICE]) if parts else None
