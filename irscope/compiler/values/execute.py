"""Lowers an instrumented program, joins the runtime to it, and runs it."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Generic, TypeVar

from irscope.compiler.process import TimedOutError, run, signal_name
from irscope.compiler.scratch import Scratch
from irscope.compiler.spool import Spool
from irscope.compiler.tool import QUICK_CRASH, complaint
from irscope.compiler.values.instrument import MAIN, Instrumented
from irscope.compiler.values.records import FILLS, FINISHED, STARTED, Contents, Recording
from irscope.compiler.values.toolchain import Toolchain, not_lowered
from irscope.errors import IrscopeError
from irscope.ir.store import decode, encode
from irscope.limits import MIB
from irscope.progress import Checkpoint

_Label = TypeVar("_Label", bound=Hashable)
# A program that prints in an endless loop would otherwise write a gigabyte before its time is up.
_MOST_OUTPUT = 32 * MIB
_MOST_ELEMENTS = 1 << 26
_RUNTIME_DECLARATIONS = re.compile(r"^ *llvm\.func @irscope_\w+\(.*(?<!\{)\n", re.MULTILINE)
_HEAP = {"malloc": "(i64) -> !llvm.ptr", "free": "(!llvm.ptr)"}
_HEAP_CALL = re.compile(r"llvm\.call @(malloc|free)\(")
_MODULE_START = re.compile(r"^module\b.*\{\n", re.MULTILINE)
_SLOT_WORDS = 7  # besides two for each axis; see runtime.mlir


@dataclass(frozen=True, slots=True)
class Sample(Generic[_Label]):
    """A buffer's contents on one visit to one instrumented site."""

    label: _Label
    visit: int
    visits: int | None  # in the whole run, if it ended normally
    contents: Contents


@dataclass(frozen=True, slots=True)
class Execution(Generic[_Label]):
    samples: list[Sample[_Label]]
    outputs: list[str]  # what the program itself printed, in each run
    problem: str | None  # why it did not end normally
    timed_out: bool


@dataclass(frozen=True, slots=True)
class _Execution:
    """One of the two runs of a program."""

    recording: Recording
    output: str = ""
    problem: str | None = None
    timed_out: bool = False


def execute(
    program: Instrumented[_Label], toolchain: Toolchain, elements: int, checkpoint: Checkpoint
) -> Execution[_Label]:
    """Runs it twice, with different bytes in fresh memory, to learn what was never written."""
    if elements > _MOST_ELEMENTS:
        raise IrscopeError(f"at most {_MOST_ELEMENTS:,} elements of a buffer can be read")
    has_tensors = any("tensor<" in line for line in program.module.lines)
    lowered = toolchain.lower(program.finished(), has_tensors=has_tensors, checkpoint=checkpoint)
    sites = max(1, len(program.sites))
    settings = {
        "sites": sites,
        "slot_words": _SLOT_WORDS + 2 * program.highest_rank,
        "elements": elements,
        "visits": min(toolchain.options.visits, 1 << 62),
    }
    trials = [_trial(lowered, settings | {"fill": FILLS[0]}, toolchain, checkpoint)]
    if not trials[0].problem:
        trials.append(_trial(lowered, settings | {"fill": FILLS[1]}, toolchain, checkpoint))
    first, last = trials[0].recording, trials[-1]
    again = {(record.site, record.visit): record.data for record in last.recording.records}
    samples = []
    for record in first.records:
        label, element = program.sites[record.site]
        second = again.get((record.site, record.visit), b"")
        is_repeated = len(trials) > 1 and not last.problem
        contents = Contents(element, record.shape, record.data, second if is_repeated else None)
        visits = first.visits[record.site] if first.visits else None
        samples.append(Sample(label, record.visit, visits, contents))
    problem = last.problem
    if problem and len(trials) > 1:
        problem += ", but only on a second run with other bytes in its fresh memory"
    return Execution(samples, [trial.output for trial in trials], problem, last.timed_out)


def _linked(lowered: str, settings: dict[str, int]) -> Spool:
    runtime = Template(files(__package__).joinpath("runtime.mlir").read_text(encoding="utf-8"))
    added = runtime.safe_substitute(settings, started=STARTED, finished=FINISHED)
    for name, signature in _HEAP.items():
        if f"llvm.func @{name}(" not in lowered:
            added += f"llvm.func @{name}{signature}\n"
    text = _HEAP_CALL.sub(r"llvm.call @irscope_\1(", _RUNTIME_DECLARATIONS.sub("", lowered))
    start = _MODULE_START.search(text)
    if not start:
        raise not_lowered("the result is not a module in MLIR's custom form")
    return Spool(map(encode, (text[: start.end()], added, text[start.end() :])))


def _trial(
    lowered: str, settings: dict[str, int], toolchain: Toolchain, checkpoint: Checkpoint
) -> _Execution:
    channel, scratch, seconds = Spool(), Scratch(), toolchain.options.seconds
    command = [toolchain.runner, "-e", MAIN, "--entry-point-result=void"]
    command += [f"--shared-libs={library}" for library in toolchain.libraries]
    try:
        result = run(
            command,
            _linked(lowered, settings | {"descriptor": channel.file.fileno()}),
            seconds=seconds,
            checkpoint=checkpoint,
            most_bytes=_MOST_OUTPUT,
            inherited=[channel],
            environment=QUICK_CRASH | scratch.environment,  # the JIT leaves files for perf
        )
    except TimedOutError as error:
        recording = Recording.parse(channel.read(), settings["sites"])
        what = "end" if recording.has_started else "start in time"
        return _Execution(recording, "", f"the program did not {what}: {error}", timed_out=True)
    recording = Recording.parse(channel.read(), settings["sites"])
    if not recording.has_started:
        raise not_lowered(complaint(result.stderr) or f"{toolchain.runner} did not start it")
    problem = None
    if recording.visits is None:
        cause = signal_name(result.status)
        problem = f"the program crashed with {cause}" if cause else None
        problem = problem or f"the program exited early, with status {result.status}"
    return _Execution(recording, decode(result.stdout.read()), problem)
