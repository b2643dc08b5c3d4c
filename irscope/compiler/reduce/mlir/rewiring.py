"""Works out what some edits remove, and finds each value that is gone a stand-in."""

from collections import defaultdict
from collections.abc import Mapping

from irscope.compiler.reduce.mlir.edits import CutKind, Edit, StandIn
from irscope.compiler.reduce.mlir.graph import Definition, OpGraph
from irscope.compiler.values.generic import Op, OpBlock, Value

_Target = Op | OpBlock | Definition


class HopelessError(Exception):
    """The edits cannot give a valid program, so the compiler need not be asked."""


class Rewiring:
    def __init__(self, graph: OpGraph, edits: Mapping[Edit, StandIn]) -> None:
        self._graph = graph
        self.gone: dict[_Target, StandIn] = {}  # a block's ops stay if it is joined or unwrapped
        self.joined: set[OpBlock] = set()
        self.unwrapped: dict[Op, OpBlock] = {}
        self.parts: dict[_Target, dict[CutKind, set[int | str]]] = {}
        self.arguments: dict[Op, list[Value]] = defaultdict(list)  # that each function gains
        self.sources: dict[OpBlock, list[Definition]] = defaultdict(list)  # to make from nothing
        self._names: dict[Definition, str] = {}
        self._earliest: dict[OpBlock, dict[str, Definition]] = {}
        for edit, way in edits.items():
            self._record(edit, way)
        self._drop_users_of_lost_symbols()

    def name(self, value: Definition) -> str:
        """By which its users now know it."""
        if self._way(value) is None:
            return self._name_of_survivor(value)
        if value not in self._names:
            self._names[value] = self._stand_in(value)
        return self._names[value]

    def remaining(self, owner: Op | OpBlock) -> list[Definition]:
        return [value for value in self._graph.values[owner] if value not in self.gone]

    def _record(self, edit: Edit, way: StandIn) -> None:
        action, target, part = edit
        if action not in (CutKind.DROP, CutKind.JOIN, CutKind.UNWRAP):
            self.parts.setdefault(target, defaultdict(set))[action].add(part)
            return
        self.gone[target] = way
        if isinstance(target, Definition):
            self.parts.setdefault(target.op or target.block.parent, defaultdict(set))
        elif isinstance(target, OpBlock) and action is CutKind.JOIN:
            self.joined.add(target)
        elif isinstance(target, OpBlock) and action is CutKind.UNWRAP:
            self.unwrapped[target.parent], self.gone[target.parent] = target, way

    def _drop_users_of_lost_symbols(self) -> None:
        """Or no function could go before all its callers had."""
        waiting = [name for name in self._graph.named if name in self._graph.users]
        while lost := {name: way for name in waiting if (way := self._lost(name))}:
            waiting = [name for name in waiting if name not in lost]
            for name, way in lost.items():
                for user in self._graph.users[name]:
                    self.gone.setdefault(user, way)

    def _lost(self, symbol: str) -> StandIn | None:
        way = None
        for definition in self._graph.named[symbol]:
            op: Op | None = definition
            while op and (op not in self.gone or (op is not definition and op in self.unwrapped)):
                op = op.parent
            if op is None:
                return None
            way = self.gone[op]
        return way

    def _way(self, value: Definition) -> StandIn | None:
        return self.gone.get(value) or self.gone.get(value.op or value.block)

    def _name_of_survivor(self, value: Definition) -> str:
        if value.op is None or value.op not in self.parts:
            return value.name
        return f"{value.name.partition('#')[0]}#{self.remaining(value.op).index(value)}"

    def _stand_in(self, value: Definition) -> str:
        way = self._way(value)
        assert way
        if way.reuses and (other := self._forwarded(value) or self._visible(value)):
            return self._name_of_survivor(other)
        made = Value(fresh_name(value), value.type)
        if way.casts:
            self.sources[value.block].append(value)
        else:
            self.arguments[self._function_around(value.block)].append(made)
        return made.name

    def _forwarded(self, value: Definition) -> Definition | None:
        """What flowed into it, past everything else that is gone."""
        graph, seen = self._graph, set()
        while value not in seen:  # a graph region may have a cycle
            seen.add(value)
            op = value.op or value.block.parent
            inputs = (
                graph.operands[op] if value.op or value.block is graph.entry[value.block] else []
            )
            if value.op in self.unwrapped and (end := graph.terminator(self.unwrapped[op])):
                inputs = graph.operands[end][value.index :] + inputs
            source = next((other for other in inputs if other.type == value.type), None)
            if source is None or self._way(source) is None:
                return source
            value = source
        return None

    def _visible(self, value: Definition) -> Definition | None:
        """The earliest of its type that dominates it, in the nearest block that has one."""
        graph, block, limit = self._graph, value.block, value.position
        while True:
            if (own := self._earliest_in(block).get(value.type)) and own.position <= limit:
                return own
            entry = graph.entry[block]
            if entry is not block and (first := self._earliest_in(entry).get(value.type)):
                return first
            if block.parent is graph.root or graph.signature(block.parent):
                return None
            block, position = graph.place[block.parent]
            limit = position - 1

    def _earliest_in(self, block: OpBlock) -> dict[str, Definition]:
        if block not in self._earliest:
            owners: list[Op | OpBlock] = [block, *block.ops]
            values = [value for owner in owners for value in self._graph.values[owner]]
            self._earliest[block] = {v.type: v for v in reversed(values) if self._way(v) is None}
        return self._earliest[block]

    def _function_around(self, block: OpBlock) -> Op:
        op: Op | None = block.parent
        while op and op is not self._graph.root:
            if self._graph.signature(op):
                return op
            op = op.parent
        raise HopelessError


def fresh_name(value: Definition) -> str:
    return "%was_" + value.name[1:].replace("#", "_")
