"""The program in MLIR's generic form, which spells out the type of every operand and result."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool, complaint
from irscope.errors import IrscopeError
from irscope.ir.store import decode, encode
from irscope.progress import Checkpoint
from irscope.timeline.program import Program

COMPILE_SECONDS = 120.0
_OP = re.compile(r'( *)(?:(%[^="]*) = )?"([^"]+)"\(([^)]*)\)')
_LOCATION_ALIAS = re.compile(r'^(#loc\d*) = loc\("<stdin>":(\d+):', re.MULTILINE)
_LOCATION = re.compile(r'(#loc\d*)|"<stdin>":(\d+):')
_PUNCTUATION = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|->|[<>]=|[][<>(){},]')
_NESTING = dict.fromkeys("<([{", 1) | dict.fromkeys(">)]}", -1)
_NOT_ONE_MODULE = "only a program that is one module can be run"
_SYMBOL = re.compile(r'\bsym_name = "((?:[^"\\]|\\.)*)"')
_BLOCK = re.compile(r" *(\^\w+)(?:\((.*)\))?:(?: +//.*)?$")


@dataclass(frozen=True, slots=True)
class Value:
    name: str
    type: str


@dataclass(slots=True, eq=False)
class Op:
    name: str
    first: int  # its lines in the generic text
    last: int
    parent: "Op | None"
    line: int | None = None  # in the program as irscope lays it out, from 0
    operands: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    children: list["Op"] = field(default_factory=list)
    regions: list[list["OpBlock"]] = field(default_factory=list)

    def descendants(self) -> list["Op"]:
        found, waiting = [], self.children[::-1]
        while waiting:
            found.append(waiting.pop())
            waiting += found[-1].children[::-1]
        return found


@dataclass(slots=True, eq=False)
class OpBlock:
    parent: Op
    label: str = ""  # an entry block without arguments has none
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)


class Spelling(NamedTuple):
    """The parts of an op's text, apart from its operands, regions and types."""

    results: str  # as in `%0:2`
    successors: list[str]
    properties: str  # as in `{value = 1}`
    attributes: str


class Module:
    """Read once, then added to. The lines that were read keep their numbers."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self._inserted: dict[int, list[str]] = {}
        self._aliases = dict(_LOCATION_ALIAS.findall(text))
        self.root = self._read()

    @classmethod
    def of(cls, program: Program, tool: Tool, checkpoint: Checkpoint) -> "Module":
        """The program goes in without locations, so each op comes back located at its own line."""
        result = tool.run(
            ["--mlir-print-op-generic", "--mlir-print-debuginfo"],
            Spool(program.blocks()),
            seconds=COMPILE_SECONDS,
            checkpoint=checkpoint,
        )
        if result.status:
            raise IrscopeError(f"{tool.path} cannot read the program:\n{complaint(result.stderr)}")
        module = cls(decode(result.stdout.read()))
        if module.root.name != "builtin.module":
            raise IrscopeError(_NOT_ONE_MODULE)
        return module

    @property
    def functions(self) -> list[Op]:
        """Those of nested modules run on other devices, or not at all."""
        return [op for op in self.root.children if op.name == "func.func" and op.children]

    def symbol(self, op: Op) -> str | None:
        found = _SYMBOL.search(self.lines[op.first])
        return found and found[1]

    def attribute(self, op: Op, name: str) -> str:
        """The text of one of the op's own attributes, or ""."""
        line = self.lines[op.first].partition("<{")[2].rpartition("}>")[0]
        entries = (entry.partition(" = ") for entry in split_list(line))
        return next((value or key for key, _, value in entries if key == name), "")

    def arguments(self, function: Op) -> list[Value]:
        return function.regions[0][0].arguments

    def spelling(self, op: Op) -> Spelling:
        head = _OP.match(self.lines[op.first])
        assert head
        rest = self.lines[op.first][head.end() :]
        end = self.lines[op.last].lstrip().removeprefix("})")
        rest = rest.removesuffix("({") + end if op.regions else rest
        rest, successors, properties = rest.rpartition(" : (")[0].strip(), "", ""
        if rest.startswith("["):
            successors, rest = _bracketed(rest)
        if rest.startswith("<"):
            properties, rest = _bracketed(rest)
        return Spelling(head[2] or "", split_list(successors), properties, rest)

    def ends_block(self, op: Op) -> bool:
        return self.lines[op.last + 1].lstrip().startswith(("}", "^"))

    def insert(self, before: int, text: str) -> None:
        self._inserted.setdefault(before, []).append(text)

    def spool(self) -> Spool:
        lines = (
            "\n".join([*self._inserted.get(at, ()), line]) for at, line in enumerate(self.lines)
        )
        return Spool([encode("\n".join(lines))])

    def _read(self) -> Op:
        top = Op("", 0, 0, None, regions=[[]])
        inside = top
        for at, line in enumerate(self.lines):
            if found := _OP.match(line):
                inside.children.append(op := Op(found[3], at, at, inside))
                if not (region := inside.regions[-1]):
                    region.append(OpBlock(inside))
                region[-1].ops.append(op)
                inside = op
            elif inside is top:
                continue
            elif not line.lstrip().startswith("})"):
                _read_boundary(inside, line)
                continue
            if line.endswith("({"):
                inside.regions.append([])
            else:
                inside.last = at
                self._read_types(inside)
                inside = inside.parent or top
        if len(top.children) != 1:
            raise IrscopeError(_NOT_ONE_MODULE)
        return top.children[0]

    def _read_types(self, op: Op) -> None:
        head = _OP.match(self.lines[op.first])
        assert head
        signature, _, location = self.lines[op.last].rpartition(" : (")[2].partition(" loc(")
        if found := _LOCATION.match(location):
            number = found[2] or self._aliases.get(found[1])
            op.line = int(number) - 1 if number else None
        operand_types, result_types = split_signature("(" + signature)
        op.operands = list(map(Value, split_list(head[4]), operand_types))
        name = (head[2] or "").partition(":")[0]
        op.results = [Value(f"{name}#{at}", type_) for at, type_ in enumerate(result_types)]


def _read_boundary(op: Op, line: str) -> None:
    """Of one of its regions or blocks, if the line is one."""
    if line.strip() == "}, {":
        op.regions.append([])
    elif found := _BLOCK.match(line):
        declared = (entry.partition(": ") for entry in split_list(found[2] or ""))
        arguments = [Value(name, rest.partition(" loc(")[0]) for name, _, rest in declared]
        op.regions[-1].append(OpBlock(op, found[1], arguments))


def _bracketed(text: str) -> tuple[str, str]:
    """What the opening bracket holds, and what follows it."""
    depth = 0
    for mark in _PUNCTUATION.finditer(text):
        depth += _NESTING.get(mark[0], 0)
        if not depth:
            return text[1 : mark.start()], text[mark.end() :].strip()
    return text[1:], ""


def split_list(text: str, separator: str = ",") -> list[str]:
    """Split wherever the separator is outside brackets and strings."""
    parts, depth, start = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        if mark[0] == separator and not depth:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
        depth += _NESTING.get(mark[0], 0)
    return [*parts, text[start:].strip()] if text.strip() else []


def split_signature(text: str) -> tuple[list[str], list[str]]:
    """`(a, b) -> c` as its two lists of types."""
    inputs, results, *_ = [*split_list(text, "->"), "", ""]
    return split_list(inputs[1:-1]), split_list(results[1:-1] if results[:1] == "(" else results)
