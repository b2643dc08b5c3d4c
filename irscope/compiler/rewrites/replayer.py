"""Runs one pass under MLIR's debug counters, and outlines the IR that it leaves."""

import os
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

from irscope.compiler.process import Finished, signal_name
from irscope.compiler.rewrites.actions import Stop, read_stops
from irscope.compiler.rewrites.parallel import in_parallel
from irscope.compiler.scratch import Scratch
from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool, complaint
from irscope.errors import IrscopeError
from irscope.ir.constants import ConstantFolder
from irscope.ir.library import Library
from irscope.ir.mlir.language import MLIR
from irscope.ir.node import Container, pieces
from irscope.limits import MIB
from irscope.progress import Checkpoint
from irscope.timeline.program import Program

_Key = TypeVar("_Key", bound=Hashable)
# Half-finished IR may not verify, and the printer would then switch to the generic form.
_UNVERIFIED = ("--verify-each=0", "--mlir-print-assume-verified")
_ON_FAILURE = ("--mlir-print-ir-after-failure", "--mlir-print-ir-module-scope")
_GREETING = "ExecutionContext registered on the context"
_FAILURE_BANNER = re.compile(rb"^// -----// IR Dump After .* Failed.*\n", re.MULTILINE)
_SPLIT_MARKER = b"\n// -----\n"
_STARTUP_BYTES = 75_000  # canonicalizing this much takes as long as starting mlir-opt
_BATCH_BYTES = 8 * _STARTUP_BYTES  # a larger batch saves little, and leaves a core idle
_REPLAYS_PER_LOOKAHEAD = 16
_MOST_LOOKAHEAD = 32


@dataclass(frozen=True, slots=True)
class PassInput:
    source: Spool
    pipeline: str
    counts: Mapping[str, int]  # only the first so many actions of each kind run

    @property
    def flag(self) -> str:
        counters = (f"{tag}-skip=0,{tag}-count={count}" for tag, count in self.counts.items())
        return f"--mlir-debug-counter={','.join(counters)}"

    def batches_with(self, other: "PassInput") -> bool:
        """Whether it would add little to the process that runs `other`."""
        is_alike = (self.pipeline, self.counts) == (other.pipeline, other.counts)
        return is_alike and self.source.size < _STARTUP_BYTES


@dataclass(frozen=True, slots=True)
class PassResult:
    root: Container | None  # None if the tool crashed or printed nothing
    failed: bool


@dataclass(frozen=True, slots=True)
class Trace:
    source: Spool
    pipeline: str
    stops: list[Stop]
    end: PassResult
    crash: str  # the signal that ended the run, if one did


class Replayer:
    def __init__(
        self, program: Program, tool: Tool, library: Library, seconds: float, checkpoint: Checkpoint
    ) -> None:
        self.tool, self.checkpoint = tool, checkpoint
        self._library, self._seconds = library, seconds
        self._preamble = _loading_dialects_of(program.root)
        self._replays = 0

    @property
    def lookahead(self) -> int:
        """How many things to work on at once. It starts at one, so the first rows come early."""
        return min(1 + self._replays // _REPLAYS_PER_LOOKAHEAD, _MOST_LOOKAHEAD)

    def spool(self, root: Container) -> Spool:
        """A part of the program, or a later form of it, as input for the same patterns."""
        blocks = Program(root, root, self._library.constants).blocks(locations=True)
        return Spool(chain([self._preamble], blocks))

    def trace(self, source: Spool, pipeline: str) -> Trace:
        """The whole pass. The tool cannot log actions and count them in the same run."""
        scratch = Scratch()  # pip's launchers close the descriptors that they inherit
        log = Spool(path=(path := os.path.join(scratch.path, "actions")))
        flags = (f"--log-actions-to={path}", *_UNVERIFIED, *_ON_FAILURE)
        finished = self.tool.replay(pipeline, source, flags, self._seconds, self.checkpoint)
        with log.open() as lines:
            stops, crash = read_stops(lines), signal_name(finished.status)
        if len(stops) == 1 and not crash:
            said = complaint(finished.stderr).replace(_GREETING, "").strip()
            raise IrscopeError(f"{self.tool.path} cannot replay {pipeline}:\n{said}")
        return Trace(source, pipeline, stops, self._result(finished), crash)

    def result(self, given: PassInput) -> PassResult:
        return self.results({0: given})[0]

    def results(self, inputs: Mapping[_Key, PassInput]) -> dict[_Key, PassResult]:
        """Under the same keys. Inputs that differ only in their source share a process."""
        self._replays += len(inputs)
        batches = _batches(inputs)
        jobs = [partial(self._run, [inputs[key] for key in batch]) for batch in batches]
        results: dict[_Key, PassResult] = {}
        for batch, finished in zip(batches, in_parallel(jobs, self.checkpoint), strict=True):
            self.checkpoint("")
            if len(batch) == 1:
                results[batch[0]] = self._result(finished)
            elif not finished.status and len(texts := self._split(finished.stdout)) == len(batch):
                for key, text in zip(batch, texts, strict=True):
                    results[key] = PassResult(self._outlined(text), failed=False)
            else:  # there is no telling which output or failure is whose
                results |= {key: self.result(inputs[key]) for key in batch}
        return results

    def _run(self, batch: Sequence[PassInput], checkpoint: Checkpoint) -> Finished:
        """It may be on another thread, so it leaves the library alone."""
        flags = [batch[0].flag, *_UNVERIFIED, *_ON_FAILURE]
        if len(batch) > 1:
            flags.append("--split-input-file")  # each part gets counters of its own
        # Always a copy, because processes that read one file would share their position in it.
        source, seconds = Spool(_joined(batch)), self._seconds * len(batch)
        return self.tool.replay(batch[0].pipeline, source, flags, seconds, checkpoint)

    def _result(self, finished: Finished) -> PassResult:
        if signal_name(finished.status):
            return PassResult(None, failed=True)
        if not finished.status:
            return PassResult(self._outlined(self._read(finished.stdout)), failed=False)
        _, *dumps = _FAILURE_BANNER.split(self._read(finished.stderr))
        return PassResult(self._outlined(dumps[-1]) if dumps else None, failed=True)

    def _read(self, printed: Spool) -> bytes:
        return ConstantFolder(self._library.constants, printed.open).feed(printed.read(), last=True)

    def _split(self, printed: Spool) -> list[bytes]:
        return self._read(printed).split(_SPLIT_MARKER)

    def _outlined(self, text: bytes) -> Container | None:
        outline = self._library.outliner(MLIR).outline(text)
        return outline.node if outline and isinstance(outline.node, Container) else None


def _loading_dialects_of(root: Container) -> bytes:
    """An unused alias. The parser loads each dialect that prefixes a key in a dictionary.

    Canonicalize takes its patterns from the loaded dialects, whether or not their ops are left.
    """
    names = {name for piece, _ in pieces(root) for name in MLIR.op_names(piece.text.read())}
    dialects = sorted({name.partition(b".")[0] for name in names if b"." in name})
    return b"#irscope_dialects = {%s}\n" % b", ".join(b'"%s.load"' % name for name in dialects)


def _batches(inputs: Mapping[_Key, PassInput]) -> list[list[_Key]]:
    alike: dict[tuple[str, str], list[_Key]] = {}
    for key, given in inputs.items():
        alike.setdefault((given.pipeline, given.flag), []).append(key)
    batches = []
    for keys in alike.values():
        size = max(1, _BATCH_BYTES // max(inputs[key].source.size for key in keys))
        batches += [keys[at : at + size] for at in range(0, len(keys), size)]
    return batches


def _joined(batch: Sequence[PassInput]) -> Iterator[bytes]:
    for at, given in enumerate(batch):
        if at:
            yield _SPLIT_MARKER
        with given.source.open() as source:
            yield from iter(partial(source.read, MIB), b"")
