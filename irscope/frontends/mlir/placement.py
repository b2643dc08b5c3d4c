"""Finds the scope of each dump. A log does not record it, and nameless ops share a folder."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from irscope import lazy_re
from irscope.frontends.mlir.banners import ScopedBanner
from irscope.frontends.mlir.compiles import event_of
from irscope.frontends.mlir.guesses import unplaced
from irscope.frontends.mlir.index import Index
from irscope.frontends.mlir.namesakes import Namesakes
from irscope.frontends.mlir.opening import seed
from irscope.frontends.mlir.stretch import Stretch, name_in
from irscope.frontends.mlir.wrappers import wrapper_of
from irscope.ir.mlir.language import MLIR
from irscope.ir.node import LOOSE, Container, Node, Scope, find, inside, key_name, name_of
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint, paced
from irscope.readers.dump import Body, Dump, Moment
from irscope.timeline.observation import Observation, Planned, Wrapper
from irscope.timeline.trees import is_nameless, put

_UNSEEN = MLIR.unseen("")
_FUNCTION = lazy_re.compile(r"[a-z]+_func_")
_LOOSE_KEY = name_of(LOOSE, None)


@lru_cache(maxsize=8192)  # about a tenth of `show` on a large tree
def _folders_settle_it(folders: Scope) -> bool:
    """A nameless module is the only body of the executable or the variant around it."""
    return not any(
        is_nameless(folder) and not ("builtin_module" in folder and "_executable_" in above)
        for above, folder in zip(("", *folders), folders, strict=False)
    )


class Placer:
    """One compile. A stretch is the dumps from one pass on the root to the next."""

    def __init__(
        self,
        dumps: Sequence[Dump],
        roots: Sequence[bool | None],
        planned: Sequence[Planned],
        *,
        captured: bool,
    ) -> None:
        self._dumps, self._roots, self._captured = dumps, roots, captured
        self._at_root = [at for at, is_root in enumerate(roots) if is_root]
        self._plan: list[list[Planned]] = [[]]  # the nested passes of each stretch still to come
        for entry in planned:
            if entry.anchors:
                self._plan[-1].append(entry)
            else:
                self._plan.append([])
        self._has_results = any(dump.banner.moment is Moment.AFTER for dump in dumps)
        self._index = Index()
        self._is_indexed = False
        self._seen: list[Observation] = []
        self._start = 0  # of this stretch
        self._dumped = Counter[Scope]()  # in this stretch
        self._unplaced: dict[int, list[Scope]] = {}
        self._namesakes: Namesakes | None = None
        self._running: dict[Scope, list[str]] = {}  # the passes that have had only Before dumps

    def observations(self, number: int, checkpoint: Checkpoint) -> list[Observation]:
        for at, dump in enumerate(paced(self._dumps, checkpoint, "placing dump")):
            banner, body, folders = dump.banner, dump.body, dump.folders
            is_scoped, is_gap = isinstance(banner, ScopedBanner), dump.after_gap
            if folders is not None and _folders_settle_it(folders):
                scope = folders
            elif isinstance(banner, ScopedBanner):
                scope = self._named_by(at, banner.op, banner.symbol)
            elif self._roots[at] or (node := body.node) is None:
                scope = folders or ()
            elif candidates := self._candidates(dump, node.op, node.symbol, node.name):
                scope = self._choose(at, node, candidates)
            else:  # made by a pass that is still running
                host = max(self._running, key=len, default=()) if self._captured else ()
                scope, is_gap = folders or (*host, node.name), True
            if self._roots[at] is None:
                self._unplaced[at] = [()]
            around = result = None
            if is_scoped and scope:
                around, body = Body(load=partial(_rest, body, self._dumped)), _part(body, scope)
                for later in self._dumps[at + 1 : at + 2] if folders is None else ():
                    result = _part(later.body, scope)
            if wrapper := wrapper_of(banner.name, banner.options):
                wrapper = self._as_run(wrapper, at)
            self._seen.append(
                Observation(
                    banner, body, scope, number, dump.messages,
                    wrapper, bool(folders),
                    _UNSEEN if is_gap else None, (), None, around, False, False, False,
                    self._rank(banner.name, scope) if self._plan[0] else 0, result,
                )
            )  # fmt: skip
            self._note(at, () if is_scoped else scope, scope)
        self._end_stretch(len(self._dumps))
        return self._seen

    def _as_run(self, wrapper: Wrapper, at: int) -> Wrapper:
        """Tools give `inline` pipelines that its options do not show, but it always runs one."""
        banner = self._dumps[at].banner
        if banner.name != "inline" or self._plan != [[]]:
            return wrapper
        beside = at + (1 if banner.moment is Moment.BEFORE else -1)
        for other in self._dumps[max(0, beside) : beside + 1]:
            if other.banner.moment is banner.moment and _FUNCTION.match(name_in(other)):
                return wrapper._replace(edits_before=wrapper.edits_before | {other.banner.name})
        return wrapper

    def _rank(self, name: str, scope: Scope) -> int:
        places = [(entry.name, len(entry.anchors)) for entry in self._plan[0]]
        place = (name, len(scope) - scope.count(_LOOSE_KEY))
        return places.index(place) if place in places else 0

    def _note(self, at: int, shown: Scope, scope: Scope) -> None:
        dump, running = self._dumps[at], self._running
        name, moment = dump.banner.name, dump.banner.moment
        self._index.note(shown, dump.body)
        self._dumped[scope] += 1
        if self._namesakes:
            self._namesakes.guesses.review(at, shown, dump.body)
        if moment is Moment.BEFORE:
            running.setdefault(scope, []).append(name)
        elif running and name in (stack := running.get(scope, [])):
            del stack[len(stack) - 1 - stack[::-1].index(name) :]
            if not stack:
                del running[scope]
        if self._roots[at] and not scope:
            # Without its result, it is the next root dump that shows what a pass left.
            is_last = at == self._at_root[-1]
            self._is_indexed = self._has_results or is_last or self._seen[at].wrapper is not None
            self._end_stretch(at + 1)
            if moment is Moment.AFTER and () not in running:
                self._plan = self._plan[1:] or [[]]

    def _end_stretch(self, end: int) -> None:
        if self._namesakes:
            self._namesakes.guesses.flag(self._seen)
        for at, candidates in self._unplaced.items():
            self._seen[at] = unplaced(self._seen[at], tuple(candidates))
        self._start, self._namesakes, self._dumped, self._unplaced = end, None, Counter(), {}

    def _end_of_stretch(self) -> int:
        nth = bisect_left(self._at_root, self._start)
        return self._at_root[nth] if nth < len(self._at_root) else len(self._dumps)

    def _candidates(self, dump: Dump, op: str, symbol: str | None, name: str) -> list[Scope]:
        if not self._is_indexed:
            self._is_indexed, end = True, self._end_of_stretch()
            seed(self._index, self._dumps[self._start : end], self._dumps[end : end + 1])
        found = self._index.candidates(op, name)
        if dump.folders is None and symbol and len(found) > 1:  # `a/b` and `a_b` have one name
            return [s for s in found if self._index.nodes[s].symbol == symbol] or found
        if dump.folders is None:
            return found
        above = list(dump.folders[:-1])
        return [s for s in found if [n for n in map(key_name, s[:-1]) if n != _LOOSE_KEY] == above]

    def _choose(self, at: int, node: Node | None, candidates: list[Scope]) -> Scope:
        rivalry = self._namesakes and (node is None or self._namesakes.has_met(node.name))
        if len(candidates) == 1 and not rivalry:
            return candidates[0]
        if self._namesakes is None:
            self._namesakes = Namesakes(
                Stretch(
                    self._dumps, self._start, self._end_of_stretch() if node else len(self._dumps)
                ),
                self._index,
                self._running,
                self._dumped,
                [] if () in self._running else self._plan[0],  # a wrapper's passes are not in it
                in_order=(self._captured and self._dumps[at].folders is None) or node is None,
                has_results=self._has_results,
            )
        return self._namesakes.choose(at, self._dumps[at], node, candidates)

    def _named_by(self, at: int, op: str, symbol: str | None) -> Scope:
        """At module scope threads are off, and the dumps around a pass show which op it changed."""
        dump = self._dumps[at]
        if (root := dump.body.node) is None:
            return dump.folders or ()
        self._index.note((), dump.body)
        self._is_indexed = True
        name = name_of(op, symbol)
        may_be_root = (op, symbol) == (root.op, root.symbol) and dump.folders is None
        is_plainly_root = may_be_root and not any(
            isinstance(c, Container) for c in inside(root).values()
        )
        candidates = [] if is_plainly_root else self._candidates(dump, op, symbol, name)
        if dump.folders and len(candidates) > 1:  # files were overwritten, so no two are neighbours
            self._unplaced[at] = candidates
            self._dumped.update(candidates)
            return candidates[0]
        is_after = dump.banner.moment is Moment.AFTER
        for scope in reversed(self._running if is_after else {}):
            fits = scope in candidates or (may_be_root and not scope)
            if fits and self._running[scope][-1] == dump.banner.name:
                return scope
        if not candidates:
            return ()
        pair = self._dumps[max(0, at - is_after) : at - is_after + 2]
        old, new = pair[0].body.node, pair[-1].body.node
        changed = [s for s in candidates if not _same(find(old, s), find(new, s))]
        is_confined = may_be_root and _same(
            *(_rest(d.body, changed[:1]) for d in (pair[0], pair[-1]))
        )
        if may_be_root and not (is_confined and self._goes_on(at, candidates)):
            return ()
        return self._choose(at, None, changed[:1] or candidates)

    def _goes_on(self, at: int, inner: list[Scope]) -> bool:
        """A banner cannot tell the root from a nameless module, but siblings share passes."""
        own, ran = self._dumps[at], self._seen[self._start :]
        passes = zip(self._dumps[self._start : at], ran, strict=True)
        if alike := [seen.scope for dump, seen in passes if event_of(dump) == event_of(own)]:
            return any(s not in alike and len(s) == len(alike[-1]) for s in inner)
        if wrapper_of(own.banner.name, own.banner.options):
            return False
        following = [
            d for d in self._dumps[at + 1 : at + 3] if d.banner.moment is own.banner.moment
        ]
        begun = {seen.scope[: len(scope)] for seen in ran for scope in inner} & set(inner)
        for dump in following[:1]:
            if event_of(dump) == event_of(own) and name_in(dump) != name_in(own):
                return True
            if 0 < len(begun) < len(inner) and event_of(dump) == event_of(self._dumps[self._start]):
                return True
        return False


def _part(whole: Body, scope: Scope) -> Body:
    return Body(load=lambda: find(whole.node, scope))


def _rest(whole: Body, ran: Iterable[Scope]) -> Node | None:
    """The program less the ops that may be at any point in their passes."""
    root = whole.node
    return (
        put(root, [(scope, _UNSEEN) for scope in ran if scope])
        if isinstance(root, Container)
        else None
    )


def _same(old: Node | None, new: Node | None) -> bool:
    return equivalent(old, new) if old and new else old is new
