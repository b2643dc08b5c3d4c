"""Runs one pass under MLIR's debug counters, and outlines the IR that it leaves."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from irscope.compiler.process import Finished, signal_name
from irscope.compiler.rewrites.actions import Stop, read_stops
from irscope.compiler.scratch import Scratch
from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool, complaint
from irscope.errors import IrscopeError
from irscope.ir.constants import ConstantFolder
from irscope.ir.library import Library
from irscope.ir.mlir.language import MLIR
from irscope.ir.node import Container
from irscope.progress import Checkpoint
from irscope.timeline.program import Program

# Half-finished IR may not verify, and the printer would then switch to the generic form.
_UNVERIFIED = ("--verify-each=0", "--mlir-print-assume-verified")
_ON_FAILURE = ("--mlir-print-ir-after-failure", "--mlir-print-ir-module-scope")
_GREETING = "ExecutionContext registered on the context"
_FAILURE_BANNER = re.compile(rb"^// -----// IR Dump After .* Failed.*\n", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class State:
    root: Container | None  # None if the tool crashed or printed nothing
    failed: bool


@dataclass(frozen=True, slots=True)
class Trace:
    stops: list[Stop]
    end: State
    crash: str  # the signal that ended the run, if one did


@dataclass(frozen=True, slots=True)
class Replayer:
    tool: Tool
    library: Library
    seconds: float
    checkpoint: Checkpoint

    def spool(self, root: Container) -> Spool:
        return Spool(Program(root, root, self.library.constants).blocks(locations=True))

    def trace(self, source: Spool, pipeline: str) -> Trace:
        """The whole pass. The tool cannot log actions and count them in the same run."""
        scratch = Scratch()  # pip's launchers close the descriptors that they inherit
        log = Spool(path=(path := os.path.join(scratch.path, "actions")))
        result = self._run(source, pipeline, f"--log-actions-to={path}")
        with log.open() as lines:
            stops, crash = read_stops(lines), signal_name(result.status)
        if len(stops) == 1 and not crash:
            said = complaint(result.stderr).replace(_GREETING, "").strip()
            raise IrscopeError(f"{self.tool.path} cannot replay {pipeline}:\n{said}")
        return Trace(stops, self._state(result), crash)

    def state(self, source: Spool, pipeline: str, counts: Mapping[str, int]) -> State:
        """The IR if only the first so many actions of each kind run."""
        counters = ",".join(f"{tag}-skip=0,{tag}-count={count}" for tag, count in counts.items())
        return self._state(self._run(source, pipeline, f"--mlir-debug-counter={counters}"))

    def _run(self, source: Spool, pipeline: str, flag: str) -> Finished:
        flags = (flag, *_UNVERIFIED, *_ON_FAILURE)
        return self.tool.replay(pipeline, source, flags, self.seconds, self.checkpoint)

    def _state(self, result: Finished) -> State:
        if signal_name(result.status):
            return State(None, failed=True)
        printed = result.stderr if result.status else result.stdout
        text = ConstantFolder(self.library.constants, printed.open).feed(printed.read(), last=True)
        if result.status:
            parts = _FAILURE_BANNER.split(text)
            text = parts[-1] if len(parts) > 1 else b""
        outline = self.library.outliner(MLIR).outline(text)
        root = outline.node if outline else None
        return State(root if isinstance(root, Container) else None, bool(result.status))
