"""Edits of the immutable program tree."""

from collections.abc import Iterable

from irscope.ir.node import NAMELESS, Container, Node, Scope, key_name
from irscope.ir.revised import as_dict

Update = tuple[Scope, Node]


def put(root: Container, updates: Iterable[Update]) -> Container:
    """The tree with these nodes in place, sharing all else. Later updates win."""
    below: dict[str, list[Update]] = {}
    for scope, node in updates:
        if scope:
            below.setdefault(scope[0], []).append((scope[1:], node))
        else:
            root = node if isinstance(node, Container) else root.holding({node.name: node})
            below.clear()
    children, language = root.children, root.language
    changes: dict[str, Node] = {}
    has_new_keys = False
    for key, inner in below.items():
        old = children.get(key)
        scope, node = inner[-1]
        if scope:
            node = put(old if isinstance(old, Container) else language.unseen(key), inner)
        node = language.nested(node, root)
        if node is not old:
            changes[key] = node
            has_new_keys |= old is None
    if has_new_keys:
        return root.holding(_with_new_keys(as_dict(children), changes))
    return root.replacing(changes) if changes else root


def _with_new_keys(children: dict[str, Node], changes: dict[str, Node]) -> dict[str, Node]:
    """A function keeps its symbol, and so its place, when it is lowered to another op."""
    kept = reversed(children.items())
    by_symbol = {child.symbol: key for key, child in kept if child.symbol and key not in changes}
    renamed = {}
    for key, node in changes.items():
        old = by_symbol.get(node.symbol or "")
        if old and key not in children and children[old].op != node.op:
            renamed[by_symbol.pop(node.symbol or "")] = key
    if renamed:
        children = {renamed.get(key, key): child for key, child in children.items()}
    return children | changes


def completed(known: Node, other: Node | None) -> Node:
    """`known`, with whatever it has not seen taken from `other`."""
    if other is None or not isinstance(known, Container) or not known.partial:
        return known
    if not isinstance(other, Container):
        return known if known.seen else other
    if known.seen:
        children = {
            key: completed(child, other.children.get(key)) if child.partial else child
            for key, child in known.children.items()
            if key in other.children or not _is_blank(child)
        }
        return known.holding(children)
    by_symbol = {child.symbol: key for key, child in known.children.items() if child.symbol}
    left = {key: child for key, child in known.children.items() if not _is_blank(child)}
    children = {}
    for key, child in other.children.items():
        own = key if key in left or not child.symbol else by_symbol.get(child.symbol, key)
        children[own] = completed(left.pop(own), child) if own in left else child
    children.update(left)
    unchanged = children.keys() == other.children.keys() and all(
        child is other.children[key] for key, child in children.items()
    )
    return other if unchanged else other.holding(children)


def without_tables(module: Container, unseen: Container) -> Container:
    """The module less its nameless pieces, which any pass on one of its functions may add to."""
    return module.holding({k: c if c.symbol else unseen for k, c in module.children.items()})


def _is_blank(node: Node) -> bool:
    return isinstance(node, Container) and not node.seen and not node.children


def anything_known(node: Node | None) -> bool:
    if isinstance(node, Container) and not node.seen:
        return any(map(anything_known, node.children.values()))
    return node is not None


def is_nameless(key: str) -> bool:
    return key_name(key).endswith(NAMELESS)
