"""The cuts that are worth trying. They go by shapes that most dialects share."""

import re
from collections.abc import Iterable, Iterator

from irscope.compiler.reduce.mlir.edits import Cut, CutKind, Edit
from irscope.compiler.reduce.mlir.graph import FUNCTION_TYPE, SEGMENTS, Definition, OpGraph
from irscope.compiler.values.generic import Op, OpBlock

_STRUCTURAL = (FUNCTION_TYPE, SEGMENTS)
_LARGE_CONSTANT = re.compile(r'dense(?:_resource<|<[\["])')


def ops(graph: OpGraph, level: Iterable[Op]) -> Iterator[Cut]:
    """Last first, so that users go before what they use."""
    for op in reversed(list(level)):
        if graph.terminator(graph.place[op][0]) is not op:
            yield (Edit(CutKind.DROP, op),)


def producers(graph: OpGraph) -> Iterator[Cut]:
    return ops(graph, (op for op in graph.ops if op.results))


def joins(graph: OpGraph) -> Iterator[Cut]:
    for block, entry in graph.entry.items():
        if block is not entry:
            yield (Edit(CutKind.JOIN, block),)


def blocks(graph: OpGraph) -> Iterator[Cut]:
    for block, entry in reversed(graph.entry.items()):
        if block is not entry:
            yield (Edit(CutKind.DROP, block),)


def unwrappings(graph: OpGraph) -> Iterator[Cut]:
    for op in graph.ops:
        for region in op.regions if not graph.signature(op) else ():
            if len(region) == 1:
                yield (Edit(CutKind.UNWRAP, region[0]),)


def regions(graph: OpGraph) -> Iterator[Cut]:
    """This also turns a function into a declaration."""
    for op in graph.ops:
        for at, region in enumerate(op.regions):
            if region:
                yield (Edit(CutKind.EMPTY_REGION, op, at),)


def results(graph: OpGraph) -> Iterator[Cut]:
    """Each with the operands that yield it, and with whatever carries it around a loop."""
    for op in graph.ops:
        if signature := graph.signature(op):
            count = len(signature.results)
            returns = [end for end in _exits(graph, op) if len(end.operands) == count]
            calls = [call for call in _calls(graph, op) if len(call.results) == count]
            for at in range(count):
                yield (
                    Edit(CutKind.DROP_RETURNED, op, at),
                    *(Edit(CutKind.DROP_OPERAND, end, at) for end in returns),
                    *(Edit(CutKind.DROP, graph.values[call][at]) for call in calls),
                )
        elif op.regions or len(op.results) > 1:
            yield from (_without_result(graph, op, result) for result in graph.values[op])


def arguments(graph: OpGraph) -> Iterator[Cut]:
    """Each with the operands that calls and branches pass to it."""
    for op in graph.ops:
        if signature := graph.signature(op):
            count = len(signature.inputs)
            calls = [call for call in _calls(graph, op) if len(call.operands) >= count]
            declared = graph.values[op.regions[0][0]] if op.regions[0] else []
            for at in range(count):
                yield (
                    Edit(CutKind.DROP_INPUT, op, at),
                    *(Edit(CutKind.DROP, value) for value in declared[at : at + 1]),
                    *(Edit(CutKind.DROP_OPERAND, c, len(c.operands) - count + at) for c in calls),
                )
    for block, entry in graph.entry.items():
        if not block.arguments or (block is entry and graph.signature(block.parent)):
            continue
        passing = list(_passing(graph, block, entry))
        for value in graph.values[block]:
            passed = (Edit(CutKind.DROP_OPERAND, op, start + value.index) for op, start in passing)
            yield Edit(CutKind.DROP, value), *passed


def operands(graph: OpGraph) -> Iterator[Cut]:
    """Also a block's last op, in case it is no terminator."""
    for op in graph.ops:
        for at in range(len(op.operands)):
            yield (Edit(CutKind.DROP_OPERAND, op, at),)
        if graph.terminator(graph.place[op][0]) is op and not graph.signature(op.parent or op):
            yield (Edit(CutKind.DROP, op),)


def attributes(graph: OpGraph) -> Iterator[Cut]:
    for op in (graph.root, *graph.ops):
        for key in graph.attributes(op):
            if key not in _STRUCTURAL and not (key == "sym_name" and graph.signature(op)):
                yield (Edit(CutKind.DROP_ATTRIBUTE, op, key),)


def constants(graph: OpGraph) -> Iterator[Cut]:
    for op in graph.ops:
        for key, value in graph.attributes(op).items():
            if _LARGE_CONSTANT.match(value):
                yield (Edit(CutKind.ZERO_ATTRIBUTE, op, key),)


def _exits(graph: OpGraph, op: Op) -> list[Op]:
    ends = (graph.terminator(block) for region in op.regions for block in region)
    return [end for end in ends if end and not graph.spelling(end).successors]


def _calls(graph: OpGraph, function: Op) -> list[Op]:
    return graph.users.get(graph.symbol(function) or "", [])


def _without_result(graph: OpGraph, op: Op, result: Definition) -> Cut:
    """Such lists line up at their ends, after any bounds, conditions and induction variables."""
    back = len(op.results) - result.index

    def matching(values: list[Definition]) -> bool:
        return len(values) >= len(op.results) and values[-back].type == result.type

    entries = [graph.values[region[0]] for region in op.regions if region]
    carried = [values[-back] for values in entries if matching(values)]
    givers = _exits(graph, op) + [op] * bool(carried)
    return (
        *(Edit(CutKind.DROP, value) for value in (result, *carried)),
        *(
            Edit(CutKind.DROP_OPERAND, giver, len(giver.operands) - back)
            for giver in givers
            if matching(graph.operands[giver])
        ),
    )


def _passing(graph: OpGraph, block: OpBlock, entry: OpBlock) -> Iterator[tuple[Op, int]]:
    """The ops that give the block its arguments, and where those begin among their operands."""
    count = len(block.arguments)
    if block is entry:
        yield block.parent, len(block.parent.operands) - count
        return
    [region] = [region for region in block.parent.regions if region and region[0] is entry]
    for branch in (other.ops[-1] for other in region if other.ops):
        successors, segments = graph.spelling(branch).successors, graph.segments(branch)
        for at, label in enumerate(successors):
            if label == block.label:
                later = sum(segments[len(segments) - len(successors) + at + 1 :])
                yield branch, len(branch.operands) - later - count
