"""Finds the scope of each dump. Logs do not record it, and nameless ops share a folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from irscope.ir.node import Container, Node, Piece, Scope, find, key_name, name_of, nth_key
from irscope.ir.similarity import signature, similarity
from irscope.readers.banners import Moment
from irscope.readers.dump import Dump
from irscope.timeline.trees import is_nameless

# Added to a candidate's similarity, which runs from 0 to 1.
_AWAITS_THIS_DUMP = 2.0  # its Before dump for this pass is open
_CONTINUES = 0.6  # siblings with the same passes so far ran this one next
_BEGINS = 0.1  # it has run nothing yet, and siblings began with this pass
_OUT_OF_TURN = -0.3
_NEAR_THE_LAST = 0.05  # its parent holds the dump before, or is the first that could run
_TOO_CLOSE = 0.03


@dataclass(slots=True)
class Placed:
    dump: Dump
    scope: Scope
    compile: int
    order: int  # its position among all the dumps
    is_root: bool  # the dump is the whole program
    ambiguous: bool = False

    @property
    def node(self) -> Node | None:
        """The op that the pass ran on."""
        return find(self.dump.node, self.scope) if self.is_root else self.dump.node


def place(dumps: Sequence[Dump], numbers: list[int], roots: set[Dump]) -> list[Placed]:
    by_compile: dict[int, list[Dump]] = {}
    for dump, number in zip(dumps, numbers, strict=True):
        by_compile.setdefault(number, []).append(dump)
    placers = {number: _Placer(own, roots) for number, own in by_compile.items()}
    return [
        placers[number].place(Placed(dump, (), number, order, dump in roots))
        for order, (dump, number) in enumerate(zip(dumps, numbers, strict=True))
    ]


def _folders_settle_it(folders: Scope) -> bool:
    """A nameless module inside some other op is that op's only body."""
    return not any(
        is_nameless(folder)
        and (at == 0 or "builtin_module" in folders[at - 1] or "builtin_module" not in folder)
        for at, folder in enumerate(folders)
    )


@dataclass(slots=True)
class _Passes:
    """A trie of the passes that scopes have run since their parent was last dumped."""

    following: dict[tuple[str, Moment], "_Passes"] = field(default_factory=dict)
    last: tuple[str, Moment] | None = None


class _Placer:
    def __init__(self, dumps: Sequence[Dump], roots: set[Dump]) -> None:
        self._dumps = dumps
        self._roots = roots
        self._nodes: dict[Scope, Node] = {}
        self._by_name: dict[str, dict[Scope, None]] = {}
        # Nothing is read until some dump has to be placed by content.
        self._unread: list[Placed] = []
        self._root_seen = self._seeded = False
        self._pipelines: dict[str, _Passes] = {}
        self._history: dict[Scope, _Passes] = {}
        self._last_scope: Scope = ()
        self._settled: dict[Scope, bool] = {}
        self._by_symbols: dict[tuple[str, frozenset[str]], Scope] = {}

    def place(self, placed: Placed) -> Placed:
        folders, banner = placed.dump.folders, placed.dump.banner
        if folders is not None and folders not in self._settled:
            self._settled[folders] = _folders_settle_it(folders)
        if folders is not None and self._settled[folders]:
            placed.scope = folders
        elif placed.is_root and not banner.op:
            placed.scope = ()
        else:
            placed.scope, placed.ambiguous = self._search(placed)
            self._record(placed)
        if placed.is_root and not placed.scope:
            self._unread.clear()
            self._history.clear()
            self._pipelines.clear()
            self._root_seen = True
        self._unread.append(placed)
        return placed

    def _search(self, placed: Placed) -> tuple[Scope, bool]:
        dump = placed.dump
        node = dump.node
        if node is None:
            return dump.folders or (), False
        self._catch_up()
        name = node.name
        if placed.is_root:
            name = name_of(dump.banner.op or "", dump.banner.symbol)
            if name == node.name:
                inner = [scope for scope in self._by_name.get(name, ()) if scope]
                if not inner or not self._changed_only_within(node, inner):
                    return (), False
            if not self._nodes or name not in self._by_name:
                self._index((), node)
        candidates = [scope for scope in self._by_name.get(name, ()) if scope]
        if dump.folders is not None:
            candidates = [s for s in candidates if tuple(map(key_name, s)) == dump.folders]
        if not candidates:
            return dump.folders or (name,), False
        if not placed.is_root and self._is_a_twin(dump, node, candidates):
            return (nth_key(name, len(candidates)),), False
        return (candidates[0], False) if len(candidates) == 1 else self._choose(placed, candidates)

    def _changed_only_within(self, root: Node, inner: list[Scope]) -> bool:
        """At module scope, a banner cannot tell the root from a nameless module inside it."""
        if any(self._last_scope[: len(scope)] == scope for scope in inner):
            return any(scope not in self._history for scope in inner)
        return False

    def _is_a_twin(self, dump: Dump, node: Node, candidates: list[Scope]) -> bool:
        """With no parent dumped, only another signature reveals a second op of one name."""
        if self._roots or not isinstance(node, Piece) or len(candidates[0]) > 1:
            return False
        first = next(iter(self._pipelines.get(node.op, _Passes()).following), None)
        known = (self._nodes[scope] for scope in candidates)
        return first == (dump.banner.name, dump.banner.moment) and not any(
            isinstance(other, Piece) and signature(other) == signature(node) for other in known
        )

    def _choose(self, placed: Placed, candidates: list[Scope]) -> tuple[Scope, bool]:
        node = placed.dump.node
        symbols = node.symbols if isinstance(node, Container) and not placed.is_root else None
        if node and symbols and (scope := self._by_symbols.get((node.name, symbols))) in candidates:
            return scope or (), False
        likeness = {scope: self._likeness(placed, scope) for scope in candidates}
        if node and symbols and list(likeness.values()).count(1.0) == 1:
            self._by_symbols[node.name, symbols] = scope = max(likeness, key=likeness.__getitem__)
            return scope, False
        scores = {scope: likeness[scope] + self._fit(placed.dump, scope) for scope in candidates}
        best, second = sorted(candidates, key=scores.__getitem__, reverse=True)[:2]
        twins = similarity(self._nodes[best], self._nodes[second]) == 1
        return best, scores[best] - scores[second] < _TOO_CLOSE and not twins

    def _likeness(self, placed: Placed, scope: Scope) -> float:
        node, known = placed.dump.node, self._nodes[scope]
        if placed.is_root:
            # The op that differs from before is the one that the pass ran on.
            return (
                3.0
                if placed.dump.banner.moment is Moment.AFTER and find(node, scope) is not known
                else 0
            )
        return similarity(node, known) if node else 0.0

    def _fit(self, dump: Dump, scope: Scope) -> float:
        step = (dump.banner.name, dump.banner.moment)
        history = self._history.get(scope)
        near = (
            _NEAR_THE_LAST
            if len(scope) > 1 and scope[:-1] == self._last_scope[: len(scope) - 1]
            else 0
        )
        if history is None:
            start = self._pipelines.get(self._nodes[scope].op)
            return near + (_BEGINS if start is None or step in start.following else _OUT_OF_TURN)
        if step[1] is Moment.AFTER and history.last == (step[0], Moment.BEFORE):
            return near + _AWAITS_THIS_DUMP
        if step in history.following:
            return near + _CONTINUES
        return near + (_OUT_OF_TURN if history.following else 0)

    def _record(self, placed: Placed) -> None:
        step, scope = (placed.dump.banner.name, placed.dump.banner.moment), placed.scope
        node = placed.node
        history = self._history.get(scope)
        if history is None:
            history = self._pipelines.setdefault(node.op if node else "", _Passes())
        if step not in history.following:
            history.following[step] = _Passes(last=step)
        self._history[scope] = history.following[step]
        self._last_scope = scope

    def _catch_up(self) -> None:
        if not self._root_seen and not self._seeded:
            self._seed()
        for placed in self._unread:
            if node := placed.dump.node:
                self._index(() if placed.is_root else placed.scope, node)
        self._unread.clear()

    def _seed(self) -> None:
        """Until the first root dump, later dumps of containers show where things live."""
        self._seeded = True
        containers = []
        for dump in self._dumps:
            if dump in self._roots and dump.node:
                self._index((), dump.node)
                return
            if dump.folders is None and isinstance(dump.node, Container):
                containers.append(dump.node)
        for container in reversed(containers):
            known = self._by_name.get(container.name, {})
            alike = (scope for scope in known if similarity(self._nodes[scope], container) > 0)
            self._index(next(alike, (nth_key(container.name, len(known)),)), container)

    def _index(self, scope: Scope, node: Node) -> None:
        old = self._nodes.get(scope)
        if isinstance(old, Container):
            kept = node.children if isinstance(node, Container) else {}
            for key in old.children.keys() - kept.keys():
                self._forget((*scope, key))
        self._nodes[scope] = node
        self._by_name.setdefault(key_name(scope[-1]) if scope else node.name, {})[scope] = None
        if isinstance(node, Container):
            for key, child in node.children.items():
                if isinstance(child, Container) or self._nodes.get((*scope, key)) is not child:
                    self._index((*scope, key), child)

    def _forget(self, scope: Scope) -> None:
        node = self._nodes.pop(scope, None)
        self._by_name.get(key_name(scope[-1]), {}).pop(scope, None)
        if isinstance(node, Container):
            for key in node.children:
                self._forget((*scope, key))
