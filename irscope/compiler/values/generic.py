"""The program in MLIR's generic form, which spells out the type of every operand and result."""

import re
from dataclasses import dataclass, field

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
_SYMBOL = re.compile(r'\bsym_name = "((?:[^"\\]|\\.)*)"')
_ENTRY_BLOCK = re.compile(r" *\^\w+\((.*)\):")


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

    def descendants(self) -> list["Op"]:
        found, waiting = [], self.children[::-1]
        while waiting:
            found.append(waiting.pop())
            waiting += found[-1].children[::-1]
        return found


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
        return cls(decode(result.stdout.read()))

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
        block = _ENTRY_BLOCK.match(self.lines[function.first + 1])
        declared = (entry.partition(": ") for entry in split_list(block[1] if block else ""))
        return [Value(name, rest.partition(" loc(")[0]) for name, _, rest in declared]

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
        top = Op("", 0, 0, None)
        inside = top
        for at, line in enumerate(self.lines):
            if found := _OP.match(line):
                inside.children.append(op := Op(found[3], at, at, inside))
                inside = op
            elif inside is top or not line.lstrip().startswith("})"):
                continue
            if not line.endswith("({"):
                inside.last = at
                self._read_types(inside)
                inside = inside.parent or top
        if len(top.children) != 1 or top.children[0].name != "builtin.module":
            raise IrscopeError("only a program that is one module can be run")
        return top.children[0]

    def _read_types(self, op: Op) -> None:
        head = _OP.match(self.lines[op.first])
        assert head
        text, _, location = self.lines[op.last].rpartition(" loc(")
        if found := _LOCATION.match(location):
            number = found[2] or self._aliases.get(found[1])
            op.line = int(number) - 1 if number else None
        operand_types, result_types = split_signature("(" + text.rpartition(" : (")[2])
        op.operands = list(map(Value, split_list(head[4]), operand_types))
        name = (head[2] or "").partition(":")[0]
        op.results = [Value(f"{name}#{at}", type_) for at, type_ in enumerate(result_types)]


def split_list(text: str, separator: str = ",") -> list[str]:
    """Split wherever the separator is outside brackets and strings."""
    parts, depth, start = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        if mark[0] == separator and not depth:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
        depth += (mark[0] in ("<", "(", "[", "{")) - (mark[0] in (">", ")", "]", "}"))
    return [*parts, text[start:].strip()] if text.strip() else []


def split_signature(text: str) -> tuple[list[str], list[str]]:
    """`(a, b) -> c` as its two lists of types."""
    inputs, results, *_ = [*split_list(text, "->"), "", ""]
    return split_list(inputs[1:-1]), split_list(results[1:-1] if results[:1] == "(" else results)
