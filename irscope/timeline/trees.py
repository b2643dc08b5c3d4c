"""Edits of the immutable program tree."""

from collections.abc import Iterable

from irscope.ir.node import NAMELESS, Container, Node, Scope, key_name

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
    children = root.children
    for key, inner in below.items():
        old = children.get(key)
        scope, node = inner[-1]
        if scope:
            parent = old if isinstance(old, Container) else root.language.unseen(key)
            node = put(parent, inner)
        node = root.language.nested(node, root)
        if node is old:
            continue
        if children is root.children:
            children = dict(children)
        if old is None and (renamed := _same_symbol(children, node)):
            children = {key if k == renamed else k: child for k, child in children.items()}
        children[key] = node
    return root if children is root.children else root.holding(children)


def _same_symbol(children: dict[str, Node], node: Node) -> str | None:
    """A function keeps its symbol when it is lowered to another op."""
    if node.symbol is None or len(children) > 2000:
        return None
    return next((key for key, child in children.items() if child.symbol == node.symbol), None)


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
