"""Prints a program in the generic form, with some edits made."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate, pairwise

from irscope.compiler.reduce.mlir.edits import CutKind, Edit, StandIn
from irscope.compiler.reduce.mlir.graph import (
    FUNCTION_TYPE,
    SEGMENTS,
    Definition,
    OpGraph,
    Signature,
    entries,
)
from irscope.compiler.reduce.mlir.rewiring import HopelessError, Rewiring, fresh_name
from irscope.compiler.values.generic import Op, OpBlock, Value, split_list

_Parts = Mapping[CutKind, Collection[int | str]]
_FLOATS = re.compile(r"[<x](?:b?f|tf)\d")


def printed(graph: OpGraph, edits: Mapping[Edit, StandIn]) -> str | None:
    """None if it could not be valid."""
    printer = _Printer(graph, Rewiring(graph, edits))
    try:
        printer.op(graph.root)
    except HopelessError:
        return None
    return "\n".join([*graph.aliases, *printer.lines(), graph.blobs])


def weight(text: str) -> tuple[int, int]:
    """Every cut must lower it. A cast in place of an op saves no line, but it saves operands."""
    return text.count("\n") + text.count("%"), len(text)


class _Printer:
    def __init__(self, graph: OpGraph, rewiring: Rewiring) -> None:
        self._graph, self._rewiring = graph, rewiring
        # A block stands for the values that must be made at its start, which are known last.
        self._lines: list[str | OpBlock] = []

    def lines(self) -> Iterable[str]:
        for line in self._lines:
            if isinstance(line, str):
                yield line
            else:
                yield from map(self._source, self._rewiring.sources.get(line, ()))

    def op(self, op: Op) -> None:
        graph, rewiring = self._graph, self._rewiring
        parts: _Parts = rewiring.parts.get(op, {})
        dropped = parts.get(CutKind.DROP_OPERAND, ())
        operands = [value for at, value in enumerate(graph.operands[op]) if at not in dropped]
        start = len(self._lines)
        self._lines.append("")
        labels = [self._region(op, at, parts) for at in range(len(op.regions))]
        spelling, results = graph.spelling(op), rewiring.remaining(op)
        properties, attributes = spelling.properties, spelling.attributes
        if op in rewiring.parts or op in rewiring.arguments:
            properties, attributes = self._edited(op, parts)
        if op in rewiring.arguments and labels[0] is not None:
            self._lines[labels[0]] = self._label(op.regions[0][0], rewiring.arguments[op])
        head = f"{spelling.results.partition(':')[0]}:{len(results)} = " * bool(results)
        head += f'"{op.name}"({", ".join(map(rewiring.name, operands))})'
        head += f"[{', '.join(spelling.successors)}]" * bool(spelling.successors)
        head += f" <{properties}>" * bool(properties)
        types = Signature([value.type for value in operands], [value.type for value in results])
        if op.regions:
            self._lines[start] = f"{head} ({{"
            self._lines.append(f"}}) {attributes} : {types}")
        else:
            self._lines[start] = f"{head} {attributes} : {types}"

    def _region(self, op: Op, at: int, parts: _Parts) -> int | None:
        """Gives the line of its entry block's label."""
        rewiring, region = self._rewiring, op.regions[at]
        self._lines += ["}, {"] * bool(at)
        if not region or at in parts.get(CutKind.EMPTY_REGION, ()):
            return None
        start, lost = len(self._lines), {block.label for block in region if block in rewiring.gone}
        kept = [block for block in region if block in rewiring.joined or block not in rewiring.gone]
        for block, following in zip(kept, [*kept[1:], None], strict=True):
            if block not in rewiring.joined:
                self._lines.append(self._label(block))
            goes_on = following in rewiring.joined
            if lost and not goes_on and lost & set(self._graph.spelling(block.ops[-1]).successors):
                raise HopelessError
            self._body(block, without=block.ops[-1] if goes_on and block.ops else None)
        return start

    def _body(self, block: OpBlock, without: Op | None) -> None:
        self._lines.append(block)
        for op in block.ops:
            if inner := self._rewiring.unwrapped.get(op):
                self._body(inner, without=self._graph.terminator(inner))
            elif op is not without and op not in self._rewiring.gone:
                self.op(op)

    def _label(self, block: OpBlock, more: Iterable[Value] = ()) -> str:
        values: list[Definition | Value] = [*self._rewiring.remaining(block), *more]
        declared = ", ".join(f"{value.name}: {value.type}" for value in values)
        return f"{block.label or '^entry'}({declared}):"

    def _source(self, value: Definition) -> str:
        """A constant is as small as a cast, and says more."""
        op, name = value.op, '"builtin.unrealized_conversion_cast"()'
        is_leaf = op and len(op.results) == 1 and not op.operands and not op.regions
        if op and is_leaf and not self._graph.says(op, "@"):
            _, _, properties, attributes = self._graph.spelling(op)
            name = f'"{op.name}"()' + f" <{properties}>" * bool(properties) + f" {attributes}"
        return f"{fresh_name(value)} = {name} : () -> ({value.type})"

    def _edited(self, op: Op, parts: _Parts) -> tuple[str, str]:
        """Its properties and its attributes."""
        graph = self._graph
        changes: dict[str, str | None] = {}
        if sizes := graph.segments(op):
            dropped = parts.get(CutKind.DROP_OPERAND, ())
            groups = (range(*ends) for ends in pairwise(accumulate(sizes, initial=0)))
            counts = (str(sum(at not in dropped for at in group)) for group in groups)
            changes[SEGMENTS] = f"array<i32: {', '.join(counts)}>"
        if signature := graph.signature(op):
            changes |= self._of_function(op, signature, parts)
        for key in map(str, parts.get(CutKind.ZERO_ATTRIBUTE, ())):
            type_ = split_list(graph.attributes(op)[key].replace("> : ", ">, ", 1))[-1]
            changes[key] = f"dense<{'0.0' if _FLOATS.search(type_) else '0'}> : {type_}"
        changes |= dict.fromkeys(map(str, parts.get(CutKind.DROP_ATTRIBUTE, ())))
        _, _, properties, attributes = graph.spelling(op)
        if signature and 0 in parts.get(CutKind.EMPTY_REGION, ()) and not signature.opening:
            added = {"sym_visibility": '"private"'}  # a declaration cannot be public
            if properties:
                return _dictionary(entries(properties) | added, changes), attributes
            return properties, _dictionary(entries(attributes) | added, changes)
        if properties.startswith("{"):
            properties = _dictionary(entries(properties), changes)
        return properties, _dictionary(entries(attributes), changes)

    def _of_function(self, op: Op, signature: Signature, parts: _Parts) -> dict[str, str]:
        graph, rewiring = self._graph, self._rewiring
        lost, unreturned = parts.get(CutKind.DROP_INPUT, ()), parts.get(CutKind.DROP_RETURNED, ())
        added = [value.type for value in rewiring.arguments.get(op, ())]
        inputs, results = _less(signature.inputs, lost), _less(signature.results, unreturned)
        old = graph.attributes(op)
        of_inputs, of_results = (
            split_list(old.get(k, "")[1:-1]) for k in ("arg_attrs", "res_attrs")
        )
        return {
            FUNCTION_TYPE: str(Signature(inputs + added, results, signature.opening)),
            "arg_attrs": f"[{', '.join(_less(of_inputs, lost) + ['{}'] * len(added))}]",
            "res_attrs": f"[{', '.join(_less(of_results, unreturned))}]",
        }


def _less(items: list[str], positions: Collection[int | str]) -> list[str]:
    return [item for at, item in enumerate(items) if at not in positions]


def _dictionary(old: Mapping[str, str], changes: Mapping[str, str | None]) -> str:
    """A change to None drops the entry, and a change to an entry that it lacks does nothing."""
    values = ((key, changes.get(key, value)) for key, value in old.items())
    text = ", ".join(
        f"{key} = {value}" if value else key for key, value in values if value is not None
    )
    return f"{{{text}}}" * bool(text)
