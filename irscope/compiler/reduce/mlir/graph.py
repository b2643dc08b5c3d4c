"""A program in the generic form, with each operand tied to its definition."""

import re
from collections import ChainMap
from dataclasses import dataclass
from typing import NamedTuple

from irscope.compiler.values.generic import (
    Module,
    Op,
    OpBlock,
    Spelling,
    split_list,
    split_signature,
)

FUNCTION_TYPE = "function_type"
SEGMENTS = "operandSegmentSizes"
# Some attributes print on several lines.
_CONTINUATION = re.compile(r'\n(?![#!]| *(?:%|"[^"\n]+"\(|\^|\}\)|\}, \{$)) *', re.MULTILINE)
_STRING_OR_REFERENCE = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|@(?:([\w$.-]+)|"([^"]*)")')
_RESULT_FIRST = re.compile(r"(![\w.]+<)(.*) \((.*)\)>")


@dataclass(slots=True, eq=False)
class Definition:
    name: str
    type: str
    block: OpBlock
    position: int  # of its op in the block, and -1 for an argument
    op: Op | None
    index: int


class Signature(NamedTuple):
    """`(a) -> b`, or `!dialect.func<b (a)>`."""

    inputs: list[str]
    results: list[str]
    opening: str = ""

    @classmethod
    def parse(cls, text: str) -> "Signature":
        if found := _RESULT_FIRST.fullmatch(text):
            return cls(split_list(found[3]), [found[2]] * (found[2] != "void"), found[1])
        return cls(*split_signature(text))

    def __str__(self) -> str:
        inputs, results = ", ".join(self.inputs), ", ".join(self.results)
        if self.opening:
            return f"{self.opening}{results or 'void'} ({inputs})>"
        return f"({inputs}) -> ({results})"


def entries(dictionary: str) -> dict[str, str]:
    """Of `{a = 1, b}`, where `b` has the value ""."""
    parts = split_list(dictionary[1:-1]) if dictionary.startswith("{") else []
    return {key: value for key, _, value in (part.partition(" = ") for part in parts)}


class OpGraph:
    def __init__(self, text: str) -> None:
        self.text = text
        body, mark, blobs = text.partition("\n{-#")
        self.module = Module(_CONTINUATION.sub(" ", body.strip()))
        self.root = self.module.root
        self.aliases = self.module.lines[: self.root.first]
        self.blobs = mark + blobs
        self.ops = self.root.descendants()
        self.place: dict[Op, tuple[OpBlock, int]] = {}
        self.entry: dict[OpBlock, OpBlock] = {}  # of its region
        self.values: dict[Op | OpBlock, list[Definition]] = {self.root: []}  # results or arguments
        self.operands: dict[Op, list[Definition]] = {self.root: []}
        self._spellings: dict[Op, Spelling] = {}
        self._link(self.root, ChainMap())
        self.named: dict[str, list[Op]] = {}
        self.users: dict[str, list[Op]] = {}  # of each symbol
        for op in self.ops:
            self._read_symbols(op)

    def spelling(self, op: Op) -> Spelling:
        if op not in self._spellings:
            self._spellings[op] = self.module.spelling(op)
        return self._spellings[op]

    def attributes(self, op: Op) -> dict[str, str]:
        """With its properties."""
        spelling = self.spelling(op)
        return entries(spelling.properties) | entries(spelling.attributes)

    def says(self, op: Op, text: str) -> bool:
        """A quick test, before reading its attributes."""
        return text in self.module.lines[op.first] or text in self.module.lines[op.last]

    def signature(self, op: Op) -> Signature | None:
        """If it is a function."""
        has_one = op.regions and self.says(op, FUNCTION_TYPE)
        text = self.attributes(op).get(FUNCTION_TYPE) if has_one else None
        return Signature.parse(text) if text else None

    def symbol(self, op: Op) -> str | None:
        name = self.attributes(op).get("sym_name") if self.says(op, "sym_name") else None
        return name and name.strip('"')

    def segments(self, op: Op) -> list[int]:
        """How many operands each of its groups has, if it says."""
        text = self.attributes(op).get(SEGMENTS, "") if self.says(op, SEGMENTS) else ""
        return list(map(int, re.findall(r"\d+", text.partition(":")[2])))

    def terminator(self, block: OpBlock) -> Op | None:
        """Only the dialect knows, but few terminators have results, regions or a symbol."""
        if not block.ops or block.parent.name == "builtin.module":
            return None
        op = block.ops[-1]
        is_other = op.results or op.regions or self.symbol(op)
        return None if is_other and not self.spelling(op).successors else op

    def at_depth(self, depth: int) -> list[Op]:
        level = [self.root]
        for _ in range(depth):
            level = [child for op in level for child in op.children]
        return level

    def _link(self, parent: Op, outer: ChainMap[str, Definition]) -> None:
        for region in parent.regions:
            names = outer.new_child()
            for block in region:
                self.entry[block] = region[0]
                self._define(block, -1, None, names)
                for position, op in enumerate(block.ops):
                    self.place[op] = block, position
                    self._define(block, position, op, names)
            for op in (op for block in region for op in block.ops):
                self.operands[op] = [
                    names.get(name) or names[f"{name}#0"] for name in (v.name for v in op.operands)
                ]
                self._link(op, names)

    def _define(
        self, block: OpBlock, position: int, op: Op | None, names: ChainMap[str, Definition]
    ) -> None:
        self.values[op or block] = defined = [
            Definition(value.name, value.type, block, position, op, index)
            for index, value in enumerate(op.results if op else block.arguments)
        ]
        names.update((value.name, value) for value in defined)

    def _read_symbols(self, op: Op) -> None:
        if symbol := self.symbol(op):
            self.named.setdefault(symbol, []).append(op)
        if self.says(op, "@"):
            spelling = self.spelling(op)
            found = _STRING_OR_REFERENCE.findall(spelling.properties + spelling.attributes)
            for name in dict.fromkeys(filter(None, map("".join, found))):
                self.users.setdefault(name, []).append(op)
