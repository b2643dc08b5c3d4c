"""The data at chosen ops of one row's program."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from irscope.analysis.pairing import pair_pieces
from irscope.analysis.query import Matcher, Mode
from irscope.compiler.tool import Tool
from irscope.compiler.values.elements import Number, is_shaped, shortest
from irscope.compiler.values.execute import Sample, execute
from irscope.compiler.values.generic import Module, Op, Value
from irscope.compiler.values.instrument import Instrumented, RuntimeCall
from irscope.compiler.values.options import SHOWN_ELEMENTS, ValueOptions
from irscope.compiler.values.toolchain import Toolchain
from irscope.errors import IrscopeError
from irscope.ir.node import Container, text_blocks
from irscope.ir.store import decode
from irscope.progress import Checkpoint, unattended
from irscope.timeline.program import Program
from irscope.timeline.step import Step

_DEFAULT_OPS = re.compile(
    r"linalg\..*|(?:memref|tensor)\.(?:\w+_shape|reshape|view|transpose|\w*cast|copy)"
    r"|bufferization\.(?:clone|materialize_in_destination)"
)
_DEFAULTS = ValueOptions()
# The buffer is gone after these.
_FREES = ("memref.dealloc", "bufferization.dealloc", "bufferization.dealloc_tensor")
# A call is not allowed in these ops' regions.
_NO_CALLS = ("scf.forall.in_parallel", "gpu.launch", "memref.generic_atomic_rmw")
_SEGMENTS = re.compile(r"array<i32: (\d+), (\d+)>")

Data = Number | None | list["Data"]


@dataclass(frozen=True, slots=True)
class Probe:
    """One buffer, at one time that one op ran."""

    op: str  # the op's first line
    line: int  # of that line in the program, from 0
    role: str  # such as "argument 0", "result" or "destination"
    element: str
    shape: tuple[int, ...]
    values: tuple[Number | None, ...]  # the first ones in row-major order; None if never written
    visit: int  # from 1
    visits: int | None  # how often the op ran in all; None if the program did not end normally

    @property
    def is_truncated(self) -> bool:
        return len(self.values) < prod(self.shape)

    @property
    def data(self) -> Data:
        """Nested like the shape. If it is truncated, the lists just end early."""
        rows: list[Data] = list(self.values)
        for size in reversed(self.shape[1:]):
            rows = [rows[at : at + size] for at in range(0, len(rows), size or 1)]
        return rows if self.shape else rows[0]


@dataclass(frozen=True, slots=True)
class Probing:
    probes: tuple[Probe, ...]  # in the order in which they ran
    problem: str | None  # why the program did not end normally; the probes are those until then
    notes: tuple[str, ...]
    output: str  # what the program itself printed


@dataclass(frozen=True, slots=True)
class _Site:
    op: Op
    role: str


def probe(
    step: Step, tool: Tool, options: ValueOptions = _DEFAULTS, checkpoint: Checkpoint = unattended
) -> Probing:
    """Runs the program as this step left it."""
    toolchain = Toolchain.find(tool, options)
    checkpoint(f"lowering and running row {step.index}")
    module = Module.of(runnable(step), toolchain.opt, checkpoint)
    program = Instrumented[_Site](module, options.entry)
    text = b"".join(text_blocks(step.after.root))
    in_focus, chosen = _focused_lines(step.after.root, options), _matching_lines(text, options)
    unreadable = Counter[str]()
    for site, value, before in _places(module, chosen):
        if site.op.line in in_focus and not program.add(RuntimeCall.SHOW, site, value, before):
            unreadable[value.type] += 1
    notes = [f"the data of {type_} cannot be read" for type_ in unreadable]
    if not program.sites:
        which = "no op that --at matches" if options.at else "no reshape, cast, copy or linalg op"
        notes.append(f"{which} here has a memref or tensor to show; --at REGEX chooses ops")
    execution = execute(program, toolchain, options.elements or SHOWN_ELEMENTS, checkpoint)
    lines = decode(text).split("\n")
    probes = tuple(_probe(sample, lines) for sample in execution.samples)
    return Probing(probes, execution.problem, tuple(notes), execution.outputs[0])


def runnable(step: Step) -> Program:
    if not step.complete:
        raise IrscopeError(
            f"the whole program after row {step.index} ({step.name}) is not in these dumps; "
            "add --input FILE, or let irscope run the compiler with `-- COMMAND`"
        )
    return step.after


def _probe(sample: Sample[_Site], lines: list[str]) -> Probe:
    site, contents = sample.label, sample.contents
    line = site.op.line or 0
    values = tuple(value and shortest(value, contents.element) for value in contents.values())
    return Probe(
        lines[line].strip(),
        line,
        site.role,
        contents.element,
        contents.shape,
        values,
        sample.visit,
        sample.visits,
    )


def _focused_lines(root: Container, options: ValueOptions) -> set[int]:
    focus, found = options.focus, set[int]()
    wanted = {pair.side.piece for pair in pair_pieces(None, focus.narrow(root))}
    for side in (pair.side for pair in pair_pieces(None, root) if pair.side.piece in wanted):
        own = focus.lines(side.piece)
        found.update(
            side.line + at for at in (range(side.piece.line_count) if own is None else own)
        )
    return found


def _matching_lines(text: bytes, options: ValueOptions) -> set[int] | None:
    query = options.at
    if query is None:
        return None
    lines = [] if query.mode is Mode.REGEX else Matcher(query, {}, regex=False).lines(text)
    if not lines and query.mode is not Mode.LITERAL:
        lines = Matcher(query, {}, regex=True).lines(text)
    return set(lines)


def _places(module: Module, chosen: set[int] | None) -> Iterator[tuple[_Site, Value, int]]:
    """What to show, and the line of the generic text before which it can be read."""
    for function in module.functions:
        for at, argument in enumerate(module.arguments(function)):
            if is_shaped(argument.type):
                yield _Site(function, f"argument {at}"), argument, function.children[0].first
        for op in function.descendants():
            is_chosen = _DEFAULT_OPS.fullmatch(op.name) if chosen is None else op.line in chosen
            if is_chosen and not _is_closed(op.parent):
                before = op.first if op.name in _FREES or module.ends_block(op) else op.last + 1
                yield from (
                    (_Site(op, role), value, before) for role, value in _buffers(module, op)
                )


def _is_closed(op: Op | None) -> bool:
    while op and op.name not in _NO_CALLS:
        op = op.parent
    return op is not None


def _buffers(module: Module, op: Op) -> list[tuple[str, Value]]:
    role, values = "result", op.results
    if not any(is_shaped(value.type) for value in values):
        role, values = "operand", op.operands
        if op.name.startswith("linalg.") or op.name.endswith((".copy", "_in_destination")):
            role, values = "destination", values[-_destinations(module, op) :]
    return [
        (f"{role} {at}" if len(values) > 1 else role, value)
        for at, value in enumerate(values)
        if is_shaped(value.type)
    ]


def _destinations(module: Module, op: Op) -> int:
    """How many of its last operands the op writes."""
    if op.name == "linalg.reduce":
        return len(op.operands) // 2
    segments = _SEGMENTS.fullmatch(module.attribute(op, "operandSegmentSizes"))
    return int(segments[2]) if segments and int(segments[2]) else 1
