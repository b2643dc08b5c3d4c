"""Finds the ops that passes ran on before any dump showed the whole program."""

from collections import Counter
from collections.abc import Sequence

from irscope.frontends.mlir.compiles import Event, event_of
from irscope.frontends.mlir.index import Index
from irscope.ir.node import Container, Node, Scope, nth_key
from irscope.ir.similarity import signature
from irscope.readers.dump import Dump


def seed(index: Index, opening: Sequence[Dump], first_root: Sequence[Dump]) -> None:
    """Later dumps show where things live, but a pass may have removed or lowered some by then."""
    index.named("")  # reads the dumps that are already placed
    dumped = [(event_of(dump), node) for dump in opening if (node := dump.body.node)]
    for dump in first_root:
        index.enter((), dump.body.node or dump.banner.language.unseen(""))
    if any(dump.folders is not None for dump in opening):
        return
    firsts: dict[str, tuple[Event, list[Node]]] = {}
    for event, node in dumped:
        if firsts.setdefault(node.name, (event, []))[0] == event:
            firsts[node.name][1].append(node)
    counts = Counter((event, node.name) for event, node in dumped)
    fewest: dict[Event, int] = {}
    for (event, _), count in counts.items():
        fewest[event] = min(count, fewest.get(event, count))
    parents: dict[Event, Scope] = {}
    lost = []
    # A container first, because the ops that it holds need no place of their own.
    for event, nodes in sorted(firsts.values(), key=lambda first: -first[1][0].line_count):
        found = index.named(nodes[0].name) or index.named_inside_code(nodes[0].op, nodes[0].name)
        parents.update({event: scope[:-1] for scope in found[:1]})
        distinct = list({_identity(node): node for node in nodes}.values())
        # Every op of one kind has a pass as often as the others.
        ops = distinct if len(distinct) >= len(nodes) // fewest[event] else nodes[:: fewest[event]]
        known = {_identity(index.nodes[scope]) for scope in found}
        extra = sorted(ops, key=lambda node: _identity(node) in known)[
            : max(0, len(ops) - len(found))
        ]
        for node in extra:
            if isinstance(node, Container):
                _add(index, node, parents.get(event, ()))
            else:
                lost.append((event, node))
    lowered: dict[str | None, list[Scope]] = {}
    for scope, node in index.nodes.items():
        if scope and node.symbol and node.name not in firsts:
            lowered.setdefault(node.symbol, []).append(scope[:-1])
    for event, node in lost:
        _add(
            index,
            node,
            lowered[node.symbol].pop(0) if lowered.get(node.symbol) else parents.get(event, ()),
        )


def _identity(node: Node) -> object:
    return signature(node) if node.symbol or not isinstance(node, Container) else node.symbols


def _add(index: Index, node: Node, parent: Scope) -> None:
    ordinal = sum(scope[:-1] == parent for scope in index.named(node.name))
    index.enter((*parent, nth_key(node.name, ordinal)), node)
