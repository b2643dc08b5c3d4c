"""A program's observable behaviour: what can be compared between rows whose ops differ."""

import re
import struct
from dataclasses import dataclass

from irscope.compiler.values.elements import width
from irscope.compiler.values.execute import execute
from irscope.compiler.values.generic import Module, Op
from irscope.compiler.values.instrument import Instrumented, RuntimeCall, When, is_variable
from irscope.compiler.values.options import COMPARED_ELEMENTS
from irscope.compiler.values.records import Contents
from irscope.compiler.values.toolchain import Toolchain
from irscope.ir.node import text_blocks
from irscope.ir.store import decode
from irscope.progress import Checkpoint
from irscope.timeline.program import Program

# After inlining, the first place in a call-site location is still the op's own.
_SOURCE = re.compile(r' loc\(.*?"((?:[^"\\]|\\.)*)":(\d+:\d+)')
# printMemref's heading describes the layout, which passes are free to change.
_ADDRESS = re.compile(r"\b0x[0-9a-f]+|offset = \d+|strides = \[[^]]*\]")
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan\b|inf\b)")
_AT_START = "at the start, "
PRINTED = "the printed output"


@dataclass(frozen=True, slots=True)
class BufferKey:
    """Two rows' buffers are the same buffer only if all of this is equal."""

    name: str
    element: str
    # None for results, whose shape is part of their value. A buffer may be laid out anew.
    shape: tuple[int, ...] | None
    # Only the last allocation at a place is read, so a different number means a different buffer.
    allocations: int | None


@dataclass(frozen=True, slots=True)
class Observables:
    buffers: dict[BufferKey, Contents]
    inputs: set[str]  # globals that the program left unchanged, so they are no evidence
    problem: str | None
    timed_out: bool
    lacks_locations: bool


def observables_of(program: Program, toolchain: Toolchain, checkpoint: Checkpoint) -> Observables:
    module = Module.of(program, toolchain.opt, checkpoint)
    copy = Instrumented[str](module, toolchain.options.entry)
    results = {f"result {at}": result for at, result in enumerate(copy.results)}
    for name, result in results.items():
        copy.add(RuntimeCall.SHOW, name, result, When.END)
    _add_globals(copy)
    lacks_locations, on_stack = _add_allocations(copy, program)
    elements = toolchain.options.elements or COMPARED_ELEMENTS
    execution = execute(copy, toolchain, elements, checkpoint)
    buffers, initial, inputs = {}, dict[str, Contents](), set[str]()
    for seen in execution.samples:
        if seen.label.startswith(_AT_START):
            initial[seen.label.removeprefix(_AT_START)] = seen.contents
            continue
        if initial.get(seen.label) == seen.contents:
            inputs.add(seen.label)
        if seen.label in on_stack and seen.visits != 1:
            continue  # with several buffers from this place, there is no telling which was last
        shape = None if seen.label in results else seen.contents.shape
        element = seen.contents.element.replace("index", "i64")
        buffers[BufferKey(seen.label, element, shape, seen.visits)] = seen.contents
    printed = [_printed_numbers(output) for output in execution.outputs]
    shape = (len(printed[0]) // width("f64"),)
    buffers[BufferKey(PRINTED, "f64", None, None)] = Contents("f64", shape, printed[0], printed[-1])
    return Observables(buffers, inputs, execution.problem, execution.timed_out, lacks_locations)


def _add_globals(copy: Instrumented[str]) -> None:
    for op in copy.module.root.children:
        if is_variable(copy.module, op):
            name, value = f"@{copy.module.symbol(op)}", copy.global_buffer(op)
            copy.add(RuntimeCall.SHOW, _AT_START + name, value, When.START)
            copy.add(RuntimeCall.SHOW, name, value, When.END)


def _add_allocations(copy: Instrumented[str], program: Program) -> tuple[bool, set[str]]:
    """Returns whether any lack a source location, and the names of those on the stack."""
    module, lacks_locations, on_stack = copy.module, False, set[str]()
    lines = decode(b"".join(text_blocks(program.root, locations=True))).split("\n")
    stack = _outlasting_allocas(module, copy.entry)
    for op in (op for function in module.functions for op in function.descendants()):
        if op.line is None or not (op.name == "memref.alloc" or op in stack):
            continue
        source = _SOURCE.search(lines[op.line])
        if source is None:
            lacks_locations = True
            continue
        name = f"the buffer from {source[1]}:{source[2]}"
        if op not in stack:
            copy.add(RuntimeCall.KEEP, name, op.results[0], op.last + 1)
            continue
        on_stack.add(name)
        for leaving in (last for last in copy.entry.children if last.name == "func.return"):
            copy.add(RuntimeCall.SHOW, name, op.results[0], leaving.first)
    return lacks_locations, on_stack


def _outlasting_allocas(module: Module, entry: Op) -> list[Op]:
    """Those in the entry's first block, which last until the program ends."""
    end = next(at for at, op in enumerate(entry.children) if module.ends_block(op))
    return [op for op in entry.children[:end] if op.name == "memref.alloca"]


def _printed_numbers(output: str) -> bytes:
    found = _NUMBER.findall(_ADDRESS.sub("", output))
    return struct.pack(f"={len(found)}d", *map(float, found))
