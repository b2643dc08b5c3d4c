"""Finds mlir-runner and its libraries, and lowers a program for them."""

import glob
import os
import re
import shutil
from dataclasses import dataclass

from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool, complaint
from irscope.compiler.values.generic import COMPILE_SECONDS
from irscope.compiler.values.options import ValueOptions
from irscope.errors import IrscopeError
from irscope.ir.store import decode
from irscope.progress import Checkpoint

_RUNNERS = ("mlir-runner", "mlir-cpu-runner")  # renamed in LLVM 20
_LIBRARIES = ("libmlir_c_runner_utils", "libmlir_runner_utils")
_PRINTING_FLAG = re.compile(r"-+mlir-(?:print|elide)-")
_VERSION = re.compile(r"-[\d.]+$")
# Nothing here optimises or approximates, so that the lowering changes no result of its own.
_BUFFERIZE = (
    "convert-elementwise-to-linalg",
    "convert-tensor-to-linalg",
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops}",
)
_LOWER = (
    "convert-bufferization-to-memref",
    "convert-linalg-to-loops",
    "func.func(lower-vector-mask)",
    "func.func(lower-vector-multi-reduction)",
    "convert-vector-to-scf",
    "expand-realloc",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-vector-to-llvm",
    "convert-complex-to-standard",
    "convert-math-to-llvm",
    "convert-math-to-libm",
    "arith-expand",
    "convert-vector-to-llvm",
    "convert-complex-to-llvm",
    "finalize-memref-to-llvm",
    "convert-func-to-llvm",
    "convert-arith-to-llvm",
    "convert-index-to-llvm",
    "convert-cf-to-llvm",
    "convert-ub-to-llvm",
    "reconcile-unrealized-casts",
)
_PASS_NAME = re.compile(r"(?:func\.func\()?([\w-]+)")


@dataclass(frozen=True, slots=True)
class Toolchain:
    opt: Tool
    runner: str
    libraries: tuple[str, ...]
    options: ValueOptions

    @classmethod
    def find(cls, opt: Tool, options: ValueOptions) -> "Toolchain":
        runner = _find_runner(opt, options.runner)
        for library in options.libraries:
            if not os.path.isfile(library):
                raise IrscopeError(f"cannot load {library}: there is no such file")
        libraries = tuple(map(os.path.abspath, options.libraries)) or _find_libraries(runner)
        # What the tool prints is run here, so it must be whole and in the expected form.
        flags = tuple(flag for flag in opt.flags if not _PRINTING_FLAG.match(flag))
        return cls(Tool(opt.path, flags), runner, libraries, options)

    def lower(self, program: Spool, *, has_tensors: bool, checkpoint: Checkpoint) -> str:
        pipeline = self.options.lower or self._default_pipeline(has_tensors)
        if not pipeline.startswith("builtin.module("):
            pipeline = f"builtin.module({pipeline})"
        flags = ["--mlir-print-op-on-diagnostic=false"]
        result = self.opt.replay(pipeline, program, flags, COMPILE_SECONDS, checkpoint)
        if result.status:
            raise not_lowered(complaint(result.stderr) or f"{self.opt.path} crashed")
        return decode(result.stdout.read())

    def _default_pipeline(self, has_tensors: bool) -> str:
        """Without the passes that this tool lacks: it has none of the ops that they lower."""
        known = self.opt.pass_help()
        passes = (*_BUFFERIZE, *_LOWER) if has_tensors else _LOWER
        names = (_PASS_NAME.findall(text)[0] for text in passes)
        kept = [
            text for text, name in zip(passes, names, strict=True) if not known or name in known
        ]
        return ",".join(kept)


def not_lowered(said: str) -> IrscopeError:
    """The tool's line numbers are those of the instrumented copy, so they are left out."""
    lines = [line for line in said.splitlines() if line.strip()]
    first = next((line for line in lines if "error: " in line), lines[0] if lines else "")
    cause = first.partition("error: ")[2] or first
    return IrscopeError(f"the program cannot be lowered ({cause[:300]}); --lower names a pipeline")


def _find_runner(opt: Tool, named: str | None) -> str:
    if named:
        if path := shutil.which(named):
            return path
        raise IrscopeError(f"cannot run {named}: there is no such command")
    opt_path = shutil.which(opt.path) or opt.path
    version = _VERSION.search(opt_path)
    beside = os.path.dirname(os.path.realpath(opt_path))
    names = [os.path.join(beside, name) for name in _RUNNERS]
    names += [name + (version[0] if version else "") for name in _RUNNERS]
    names += [*_RUNNERS, *(f"{_RUNNERS[0]}-{number}" for number in range(30, 19, -1))]
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    raise IrscopeError(
        "running the program needs mlir-runner; install it (on Debian, mlir-22-tools) "
        "or name yours with --mlir-runner"
    )


def _find_libraries(runner: str) -> tuple[str, ...]:
    prefix = glob.escape(os.path.dirname(os.path.dirname(os.path.realpath(runner))))
    found = [sorted(glob.glob(f"{prefix}/lib*/{name}.[sd][oy]*")) for name in _LIBRARIES]
    if not found[0]:
        raise IrscopeError(
            f"running the program needs {_LIBRARIES[0]}, which is not beside {runner}; "
            "install it (on Debian, libmlir-22 for LLVM 22) or name yours with --runner-utils"
        )
    return tuple(paths[0] for paths in found if paths)
