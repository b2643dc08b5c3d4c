"""Finds the ops that passes ran on before any dump showed the whole program."""

from collections import Counter
from collections.abc import Sequence

from irscope.frontends.mlir.compiles import PassMoment, event_of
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
    firsts: dict[str, tuple[PassMoment, list[Node]]] = {}
    for event, node in dumped:
        if firsts.setdefault(node.name, (event, []))[0] == event:
            firsts[node.name][1].append(node)
    passes: dict[str, Counter[PassMoment]] = {}
    for event, node in dumped:
        passes.setdefault(node.name, Counter())[event] += 1
    shares = {frozenset(counts.items()) for counts in passes.values()}
    parents: dict[PassMoment, Scope] = {}
    lost = []
    # A container first, because the ops that it holds need no place of their own.
    for event, nodes in sorted(firsts.values(), key=lambda first: -first[1][0].line_count):
        found = index.candidates(nodes[0].op, nodes[0].name)
        if found:
            parents[event] = found[0][:-1]
        distinct = list({_identity(node): node for node in nodes}.values())
        # A name that has every pass twice as often as some other is that of two ops.
        counts = passes[nodes[0].name].items()
        multiples = (
            n
            for n in range(len(nodes), 1, -1)
            if frozenset((e, c / n) for e, c in counts) in shares
        )
        ops = max(distinct, nodes[:: len(nodes) // next(multiples, 1)], key=len)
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
