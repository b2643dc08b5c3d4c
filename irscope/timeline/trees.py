"""Edits of the immutable program tree."""

from collections.abc import Iterable

from irscope.ir.node import (
    NAMELESS,
    Container,
    Doubted,
    Node,
    Piece,
    Scope,
    find,
    inside,
    key_name,
    second_key,
)
from irscope.ir.revised import as_dict

Replacement = tuple[Scope, Node]


def put(root: Container, updates: Iterable[Replacement]) -> Container:
    """The tree with these nodes in place, sharing all else. Later updates win."""
    below: dict[str, list[Replacement]] = {}
    for scope, node in updates:
        if scope:
            below.setdefault(scope[0], []).append((scope[1:], node))
        else:
            root = node if isinstance(node, Container) else root.holding({node.name: node})
            below.clear()
    children = root.children
    changes: dict[str, Node] = {}
    has_new_keys = False
    for key, inner in below.items():
        old = children.get(key)
        node = _updated(old, inner) if old else _updated(root.language.unseen(key), inner)
        if node is not old:
            changes[key] = node
            has_new_keys |= old is None
    if has_new_keys:
        return root.holding(_with_new_keys(as_dict(children), changes))
    return root.replacing(changes) if changes else root


def _updated(old: Node, updates: list[Replacement]) -> Node:
    for at, (scope, node) in enumerate(updates):
        if not scope:
            old = _fitted(node, old)
        elif isinstance(old, Container):
            if len(rest := updates[at:]) == 1 or all(inner for inner, _ in rest):
                return put(old, rest)
            old = put(old, [(scope, node)])
        elif not node.partial and (inner := old.language.inner(old).get(scope[0])):
            inner = _updated(inner, [(scope[1:], node)])
            old = old.language.with_inner(old, scope[0], inner)
        else:
            old = Doubted(old.language, old.op, old.symbol, old.text, old.located)
    return old


def _fitted(new: Node, old: Node) -> Node:
    if isinstance(new, Piece):
        return new.language.fitted(new, old) if isinstance(old, Piece) and new is not old else new
    if new is old or not isinstance(old, Container):
        return new
    was = old.children.get
    changes = {
        key: fitted
        for key, child in new.children.items()
        if (known := was(key))
        and known is not child
        and (fitted := _fitted(child, known)) is not child
    }
    return new.replacing(changes) if changes else new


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
    if not known.partial:
        return known
    if isinstance(known, Piece):
        return other or known
    if not isinstance(other, Container):
        if other and not known.seen:
            return other
        held = known.children.items()
        return known.holding({key: completed(c, None) for key, c in held if anything_known(c)})
    if known.seen:
        children = {
            key: completed(child, other.children.get(key)) if child.partial else child
            for key, child in known.children.items()
            if key in other.children or anything_known(child)
        }
        return known.holding(children)
    lowered = {key: child for key, child in known.children.items() if key not in other.children}
    by_symbol = {child.symbol: key for key, child in lowered.items() if child.symbol}
    left = {
        key: child
        for key, child in known.children.items()
        if anything_known(child) and not is_another(child, other.children.get(key))
    }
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


def is_another(first: Node | None, second: Node | None) -> bool:
    """Whether two ops under one key have symbols that are only spelled alike there."""
    if not (first and second and first.symbol and second.symbol):
        return False
    return first.symbol != second.symbol and was_printed(first) and was_printed(second)


def was_printed(node: Node) -> bool:
    return not isinstance(node, Container) or node.seen


def anything_known(node: Node | None) -> bool:
    if isinstance(node, Container) and not node.seen:
        return any(map(anything_known, node.children.values()))
    return node is not None


def is_nameless(key: str) -> bool:
    return key_name(key).endswith(NAMELESS)


def overwritten(root: Container, dumped: set[Scope]) -> set[Scope]:
    """The ops whose dumps have the same names as these, and are not known to be among them."""
    lost: set[Scope] = set()
    for scope in dumped:
        siblings = root.children
        for depth, key in enumerate(scope):
            if second_key(key) in siblings:
                name = key_name(key)
                keys = (other for other in siblings if key_name(other) == name)
                paths = {(*scope[:depth], other, *scope[depth + 1 :]) for other in keys}
                # Nameless ops were told apart by their content, and others only by their names.
                paths -= dumped if is_nameless(name) else set()
                lost.update(path for path in paths - lost if find(root, path))
            if depth + 1 == len(scope) or (node := siblings.get(key)) is None:
                break
            siblings = inside(node)
    return lost
