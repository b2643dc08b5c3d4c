"""Finds the dumps of whole programs in a log, where inner modules print just like outer ones."""

from collections.abc import Iterator, Sequence
from functools import cache

from irscope.frontends.mlir.banners import ScopedBanner
from irscope.frontends.mlir.index import holds_module
from irscope.ir.mlir.ops import MODULE
from irscope.ir.node import Container, Node, inside
from irscope.ir.similarity import overlap
from irscope.readers.dump import Dump, Moment


def root_dumps(dumps: Sequence[Dump]) -> list[bool | None]:
    """One more blank line marks them, unless it was lost or --mlir-print-local-scope is on.

    None stands for a module that was emptied, which leaves nothing to know it by.
    """
    roots: list[bool | None] = [
        bool(dump.top_level) or isinstance(dump.banner, ScopedBanner) for dump in dumps
    ]
    containers = {
        at: node
        for at, dump in enumerate(dumps)
        if (dump.folders is None or dump.banner.moment is Moment.INPUT)
        and isinstance(node := dump.body.node, Container)
    }
    has_marks = any(roots[at] for at in containers if dumps[at].folders is None)
    # The blank lines at the very end of a log are often trimmed.
    unmarked = {
        at: node
        for at, node in containers.items()
        if node.op == MODULE
        and not roots[at]
        and not (has_marks and dumps[at].top_level is False and at < len(dumps) - 1)
    }
    if not unmarked:
        return roots
    paths = cache(_paths)
    marked = (node for at, node in containers.items() if roots[at])
    root = next(marked, None) or max(unmarked.values(), key=lambda node: len(list(_inner(node))))
    if not has_marks and _is_inner(root, set(containers.values())):
        return roots
    has_begun = False
    since: set[Container] = set()  # the ops inside the root that have been dumped since it was
    for at, node in containers.items():
        if at in unmarked and node.name == root.name:
            rivals = [m for held in (root, *since) for m in _inner(held) if m.name == node.name]
            own, *others = (
                (_skeleton(node) == _skeleton(other), overlap(paths(node), paths(other)))
                for other in (root, *rivals)
            )
            best = max(others, default=own)
            if has_marks:  # which only a message can have hidden or imitated
                roots[at] = not rivals or (
                    dumps[at].top_level is None and not own < best >= (True, 1)
                )
            elif rivals and not node.children and all(m.children for m in (root, *rivals)):
                roots[at] = None
            else:
                # Before the first root dump, it may be a module that is gone by then.
                roots[at] = own >= best and (
                    has_begun or len(paths(node) & paths(root)) > 1 or node is root
                )
        has_begun |= bool(roots[at])
        root, since = (node, set()) if roots[at] else (root, since | {node})
    return roots


def _is_inner(module: Container, dumped: set[Container]) -> bool:
    """No root was dumped if the outermost module lies in another op, or has siblings."""
    others = (other for other in dumped if other.name != module.name)
    held = {inner.name for node in dumped if node.name == module.name for inner in _inner(node)}
    around = (
        o for o in others if any(i.symbols & module.symbols for i in _inner(o) if i.op == MODULE)
    )
    siblings = (
        o for o in dumped if o.op == MODULE and o.name != module.name and o.name not in held
    )
    return any(o.name not in held for o in around) or any(siblings)


def _inner(node: Node) -> Iterator[Container]:
    for child in inside(node).values() if isinstance(node, Container) or holds_module(node) else ():
        if isinstance(child, Container):
            yield child
        yield from _inner(child)


def _skeleton(module: Container) -> list[object]:
    """The nameless modules inside, which passes seldom add or remove."""
    inner = (c for c in module.children.values() if isinstance(c, Container) and c.op == MODULE)
    return [_skeleton(child) for child in inner if child.symbol is None]


def _paths(node: Container) -> frozenset[object]:
    """Where each op stands, by its symbol, which a lowering leaves as it is."""
    found: set[object] = {()}
    for key, child in node.children.items():
        below = _paths(child) if isinstance(child, Container) else [()]
        found.update((child.symbol or key, path) for path in below)
    return frozenset(found)
