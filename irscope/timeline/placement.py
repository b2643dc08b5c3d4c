"""Finds the scope of each dump. Logs do not record it, and nameless ops share a folder."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from irscope.ir.node import Container, Node, Piece, Scope, find, key_name, name_of, nth_key
from irscope.ir.similarity import explained, signature, similarity
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint, paced
from irscope.readers.banners import Moment
from irscope.readers.dump import Dump
from irscope.timeline.lookahead import Event, Lookahead
from irscope.timeline.trees import is_nameless

# Added to a candidate's similarity, which runs from 0 to 1.
_AWAITS_THIS_DUMP = 2.0  # its Before dump for this pass is open
_IS_THIS_INPUT = 3.0  # results are dumped too, and this Before dump repeats its last one
_SAME_SIGNATURE = 1.0  # a pass on a function seldom changes its first line
_CONTINUES = 0.6  # siblings with the same passes so far ran this one next
_BEGINS = 0.1  # it has run nothing yet, and siblings began with this pass
_OUT_OF_TURN = -0.3
_RAN_ALREADY = -1.5  # times the dissimilarity: it fell silent, and none ran this pass so often
_HAD_ITS_SHARE = -1.5  # every namesake runs this pass equally often, and it is done
_SEEN_AGAIN = 0.5  # its parent's next dump shows it like this, or (negated) as it already is
_STILL_RUNNING = 0.15  # the dump before is its own
_NEAR_THE_LAST = 0.05  # its parent holds the dump before, or is the first that could run
_TOO_CLOSE = 0.03
_TOO_CLOSE_OUT_OF_TURN = 0.3
# With threads on, other dumps come between those of a scope that is still running.
_SILENCE_DUMPS = 8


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


def place(
    dumps: Sequence[Dump], numbers: list[int], roots: set[Dump], checkpoint: Checkpoint
) -> list[Placed]:
    by_compile: dict[int, list[Dump]] = {}
    for dump, number in zip(dumps, numbers, strict=True):
        by_compile.setdefault(number, []).append(dump)
    placers = {number: _Placer(own, roots) for number, own in by_compile.items()}
    return [
        placers[number].place(Placed(dump, (), number, order, dump in roots))
        for order, (dump, number) in enumerate(
            zip(paced(dumps, checkpoint, "placing dump"), numbers, strict=True)
        )
    ]


def _same(old: Node | None, new: Node | None) -> bool:
    return equivalent(old, new) if old and new else old is new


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

    following: dict[Event, "_Passes"] = field(default_factory=dict)
    last: Event | None = None
    times: Counter[Event] = field(default_factory=Counter)  # of each, on the way here


class _Placer:
    def __init__(self, dumps: Sequence[Dump], roots: set[Dump]) -> None:
        self._dumps = dumps
        self._roots = roots
        self._ahead = Lookahead(dumps, roots)
        self._nodes: dict[Scope, Node] = {}
        self._by_name: dict[str, dict[Scope, None]] = {}
        # Nothing is read until some dump has to be placed by content.
        self._unread: list[Placed] = []
        self._root_seen = self._seeded = False
        self._pipelines: dict[str, _Passes] = {}
        self._history: dict[Scope, _Passes] = {}
        self._most_times = Counter[Event]()
        self._last_scope: Scope = ()
        self._position = -1
        self._last_dumped: dict[Scope, int] = {}
        self._has_results = any(d.banner.moment is Moment.AFTER for d in dumps)
        self._settled: dict[Scope, bool] = {}
        self._by_symbols: dict[tuple[str, frozenset[str]], Scope] = {}

    def place(self, placed: Placed) -> Placed:
        folders, banner = placed.dump.folders, placed.dump.banner
        self._position += 1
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
            self._most_times.clear()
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
        if len(candidates) == 1:
            return candidates[0], False
        if placed.is_root:
            return self._choose_at_module_scope(dump, candidates), False
        return self._choose(dump, node, candidates)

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

    def _choose_at_module_scope(self, dump: Dump, candidates: list[Scope]) -> Scope:
        """Threads are off, so siblings run in the order of the text, each to its end."""
        last = self._last_scope
        is_after = dump.banner.moment is Moment.AFTER
        if is_after and last in candidates and self._fit(dump, last) >= _AWAITS_THIS_DUMP:
            return last
        changes = self._changes_ahead(candidates)
        if changed := next(changes, None):
            return changed
        if last in candidates and self._fit(dump, last) > 0:
            return last
        if last not in candidates and (changed := next(filter(None, changes), None)):
            return changed
        later = [scope for scope in candidates if self._comes_after(scope, last)] or candidates
        return next((scope for scope in later if not self._would_repeat(dump, scope)), later[0])

    def _would_repeat(self, dump: Dump, scope: Scope) -> bool:
        """Whether the scope would have run this pass more often than any sibling has."""
        event, history = (dump.banner.name, dump.banner.moment), self._history.get(scope)
        return history is not None and history.times[event] >= max(1, self._most_times[event])

    def _changes_ahead(self, candidates: list[Scope]) -> Iterator[Scope | None]:
        """The candidate that each pass changed, for as long as banners name this op."""
        first = self._dumps[self._position].banner
        for at in range(self._position, len(self._dumps)):
            banner = self._dumps[at].banner
            if (banner.op, banner.symbol) != (first.op, first.symbol):
                return
            start = at - (banner.moment is Moment.AFTER)
            roots = [dump.node for dump in self._dumps[max(0, start) : start + 2]]
            changed = (s for s in candidates if not _same(find(roots[0], s), find(roots[-1], s)))
            yield next(changed, None)

    def _comes_after(self, scope: Scope, last: Scope) -> bool:
        """In the text. An op's own dump may come before or after those of the ops inside it."""
        for depth, (key, other) in enumerate(zip(scope, last, strict=False)):
            parent = self._nodes.get(scope[:depth])
            if key != other and isinstance(parent, Container):
                return next((k for k in parent.children if k in (key, other)), key) == other
        return scope != last

    def _choose(self, dump: Dump, node: Node, candidates: list[Scope]) -> tuple[Scope, bool]:
        symbols = node.symbols if isinstance(node, Container) else None
        if symbols and (scope := self._by_symbols.get((node.name, symbols))) in candidates:
            return scope or (), False
        likeness = {scope: similarity(node, self._nodes[scope]) for scope in candidates}
        if symbols and list(likeness.values()).count(1.0) == 1:
            self._by_symbols[node.name, symbols] = scope = max(likeness, key=likeness.__getitem__)
            return scope, False
        fits = {scope: self._fit(dump, scope, likeness[scope]) for scope in candidates}
        scores = {s: likeness[s] + self._identity(dump, s) + fits[s] for s in candidates}
        if isinstance(node, Piece):
            self._look_ahead(dump, node, scores)
        best, second = sorted(candidates, key=scores.__getitem__, reverse=True)[:2]
        twins = similarity(self._nodes[best], self._nodes[second]) == 1
        close = _TOO_CLOSE if fits[best] >= 0 else _TOO_CLOSE_OUT_OF_TURN
        if twins or scores[best] - scores[second] >= close:
            return best, False
        # Threads take up siblings in the order of the text.
        is_fresh = best not in self._history and second not in self._history
        return second if is_fresh and self._comes_after(best, second) else best, True

    def _look_ahead(self, dump: Dump, node: Piece, scores: dict[Scope, float]) -> None:
        event = (dump.banner.name, dump.banner.moment)
        share = self._ahead.share(self._position, node.name, len(scores))
        due = {}
        for scope in scores:
            due[scope], later = self._ahead.next_sighting(self._position, scope)
            if later:
                scores[scope] += _SEEN_AGAIN * (
                    _same(node, later) - _same(self._nodes[scope], later)
                )
            history = self._history.get(scope)
            if share and history and history.times[event] >= share[event]:
                scores[scope] += _HAD_ITS_SHARE
        fresh = [scope for scope in scores if scope not in self._history]
        # Among those that have run nothing, size misleads: a first pass may delete most of one.
        for scope in fresh if max(scores, key=scores.__getitem__) in fresh else ():
            scores[scope] += explained(node, self._nodes[scope])
        # Of identical twins at one point, the one whose parent is dumped next must have run first.
        best = max(scores, key=scores.__getitem__)
        twins = [
            scope
            for scope in scores
            if self._history.get(scope) is self._history.get(best)
            and _same(self._nodes[scope], self._nodes[best])
        ]
        if due[first := min(twins, key=due.__getitem__)] < due[best]:
            scores[first], scores[best] = scores[best] + _TOO_CLOSE, scores[first]

    def _identity(self, dump: Dump, scope: Scope) -> float:
        """Two functions that one pass has lowered look more alike than either does its input."""
        node, known = dump.node, self._nodes[scope]
        if not (isinstance(node, Piece) and isinstance(known, Piece)):
            return 0
        if self._has_results and dump.banner.moment is Moment.BEFORE and _same(node, known):
            return _IS_THIS_INPUT
        return _SAME_SIGNATURE if signature(node) == signature(known) else 0

    def _fit(self, dump: Dump, scope: Scope, likeness: float = 1.0) -> float:
        event = (dump.banner.name, dump.banner.moment)
        history = self._history.get(scope)
        is_near = len(scope) > 1 and scope[:-1] == self._last_scope[: len(scope) - 1]
        near = _NEAR_THE_LAST if is_near else 0
        if history is None:
            start = self._pipelines.get(self._nodes[scope].op)
            return near + (_BEGINS if start is None or event in start.following else _OUT_OF_TURN)
        if event[1] is Moment.AFTER and history.last == (event[0], Moment.BEFORE):
            return near + _AWAITS_THIS_DUMP
        if event in history.following:
            return near + _CONTINUES
        if scope == self._last_scope and not history.following:
            return _STILL_RUNNING
        is_silent = self._position - self._last_dumped[scope] > _SILENCE_DUMPS
        if is_silent and self._would_repeat(dump, scope):
            near += _RAN_ALREADY * (1 - likeness)
        return near + (_OUT_OF_TURN if history.following else 0)

    def _record(self, placed: Placed) -> None:
        event, scope = (placed.dump.banner.name, placed.dump.banner.moment), placed.scope
        node = placed.node
        history = self._history.get(scope)
        if history is None:
            history = self._pipelines.setdefault(node.op if node else "", _Passes())
        if event not in history.following:
            times = history.times.copy()
            times[event] += 1
            history.following[event] = _Passes(last=event, times=times)
            self._most_times[event] = max(self._most_times[event], times[event])
        self._history[scope] = history.following[event]
        self._last_scope, self._last_dumped[scope] = scope, self._position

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
