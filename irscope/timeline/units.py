"""Turns dumps of modules, call-graph components, functions and loops into dumps of scopes.

A pass may change more than its dump shows. Following the compiler in its own order is the only way
to know what a later dump cannot be blamed for, so each dump leaves here saying that itself.
"""

from collections.abc import Sequence
from functools import lru_cache

from irscope.ir.language import Language
from irscope.ir.library import Library
from irscope.ir.node import FUNCTION, Container, Node, Piece, Scope, name_of
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint, paced
from irscope.readers.banner import Banner, Moment, Printed, Unit
from irscope.readers.dump import Caveat, Dump
from irscope.timeline.knowledge import Knowledge, functions_of
from irscope.timeline.loops import LoopRun

# Call-graph passes that change a function's parameters, and so every call to it.
_REWRITE_CALLERS = ("ArgumentPromotionPass", "AttributorCGSCCPass")
_THE_MODULE = (None,)  # in place of the symbols of functions
_NO_IR = "no IR follows its banner; of -print-changed, only the plain and quiet forms can be read"


def scoped(dumps: Sequence[Dump], library: Library, checkpoint: Checkpoint) -> Sequence[Dump]:
    if not any(dump.banner.unit for dump in dumps):
        return dumps
    # Only the quiet form of -print-changed has no banners for the passes that it does not dump.
    is_quiet = all(dump.banner.printed is Printed.IR for dump in dumps)
    result: list[Dump] = []
    tracker: _Tracker | None = None
    for dump in paced(dumps, checkpoint, "following dump"):
        banner = dump.banner
        if banner.unit is None:
            tracker = None
            result.append(dump)
            continue
        start = len(result)
        is_another = tracker is not None and tracker.ends_before(dump)
        if tracker is None or is_another:
            tracker = _Tracker(banner.language, library, result, is_quiet=is_quiet)
        tracker.take(dump)
        result[start].messages, result[start].begins_compile = dump.messages, is_another
    return result


class _Tracker:
    """One compile."""

    def __init__(
        self, language: Language, library: Library, result: list[Dump], *, is_quiet: bool
    ) -> None:
        self._language = language
        self._library = library
        self._result = result
        self._is_quiet = is_quiet
        self._known = Knowledge(language)
        self._first: Dump | None = None
        self._last: Dump | None = None  # the last one made, of those that are not `unchanged`
        self._symbol = ""  # of the function that the last pass ran on
        self._loops: LoopRun | None = None

    def ends_before(self, dump: Dump) -> bool:
        first, known, module = self._first, self._known.module, dump.node
        if dump.banner.moment is Moment.INPUT:
            return True
        if not (isinstance(module, Container) and module.seen and first and known):
            return False
        if self._language.source_name(module) != self._language.source_name(known):
            return True
        return dump.banner == first.banner and module is first.node and module is not known

    def take(self, dump: Dump) -> None:
        banner, node = dump.banner, dump.node
        if banner.printed is Printed.UNCHANGED:
            self._take_unchanged(dump)
            return
        if isinstance(node, Piece):
            if node.symbol is None:
                self._take_fragment(dump, node)
            else:
                self._take_function(dump, node)
        elif node is None or not node.children:
            self._take_nothing(dump)
        elif not node.seen:
            for function in functions_of(node).values():
                self._take_function(dump, function)
        elif banner.unit in (Unit.MODULE, Unit.UNSTATED):
            self._take_module(dump, node)
        else:
            self._take_from_module(dump, node)
        self._first, self._last = self._first or dump, self._result[-1]

    def _emit(self, dump: Dump, symbol: str | None, node: Node | None) -> Dump:
        scope = () if symbol is None else _scope_of(symbol)
        made = Dump(dump.banner, dump.origin, node, dump.problem, scope, symbol is None)
        if dump.banner.unit is Unit.CALL_GRAPH:
            made.component = dump
        self._result.append(made)
        return made

    def _symbols(self, banner: Banner) -> Sequence[str]:
        """A banner that names no function continues with the one before."""
        named = [symbol for symbol in banner.symbols if symbol != "..."]
        return named or ([self._symbol] if self._symbol and banner.unit is not Unit.MODULE else [])

    def _take_unchanged(self, dump: Dump) -> None:
        symbols = self._symbols(dump.banner)
        if symbols and dump.banner.unit is Unit.LOOP:
            self._loops_of(symbols[0]).note(dump.banner)
        else:
            self._symbol, self._loops = symbols[-1] if symbols else "", None
        for symbol in symbols or _THE_MODULE:
            self._emit(dump, symbol, None).unchanged = True

    def _take_nothing(self, dump: Dump) -> None:
        """The pass ran, and what it did is not known."""
        known, symbols = self._known, self._symbols(dump.banner)
        is_lost = dump.banner.printed is Printed.LOST
        for symbol in symbols or _THE_MODULE:
            made = self._emit(dump, symbol, None)
            made.problem = dump.problem or ("" if is_lost else f"{dump.origin}: {_NO_IR}")
            made.caveat = Caveat.LOOP_DELETED if is_lost else None
        known.ran.add(Unit.FUNCTION if symbols else Unit.CALL_GRAPH)
        for symbol in symbols or known.functions:
            known.doubts[symbol] = Caveat.AFTER_LOOPS if is_lost else Caveat.AFTER_GAP
        if self._loops:
            self._loops.doubt()

    def _take_module(self, dump: Dump, module: Container) -> None:
        known = self._known
        made = self._emit(dump, None, known.with_machine_code(module))
        if self._last and self._last.module and not known.doubts:
            made.prior = known.with_machine_code(self._last.module)
        elif known.ran or known.doubts:
            made.prior = known.before(module)
        if Caveat.AFTER_LOOPS in known.doubts.values():
            made.caveat = _after_loops(dump.banner)
        elif made.prior:
            made.caveat = Caveat.SIDE_EFFECTS
        known.learn(module)
        self._symbol, self._loops = "", None

    def _take_from_module(self, dump: Dump, module: Container) -> None:
        """With -print-module-scope, or once a loop is deleted, a dump shows the whole module."""
        banner, last, functions = dump.banner, self._last, functions_of(module)
        symbols = [symbol for symbol in self._symbols(banner) if symbol in functions]
        if last is None:
            self._take_input(dump, module, [functions[symbol] for symbol in symbols])
        elif last.top_level and last.banner.moment is banner.moment is Moment.BEFORE:
            after = last.banner._replace(moment=Moment.AFTER)
            self._take_module(Dump(after, dump.origin, module), module)
        elif banner.unit is Unit.CALL_GRAPH and banner.moment is Moment.AFTER and last.module:
            was = functions_of(last.module)
            edited = (s for s, f in functions.items() if s not in was or not equivalent(was[s], f))
            symbols = list(dict.fromkeys([*symbols, *edited]))
        for symbol in symbols:
            self._take_function(dump, functions[symbol], module)
        if not symbols:
            self._take_module(dump, module)

    def _take_input(self, dump: Dump, module: Container, ran_on: list[Piece]) -> None:
        """The first pass has left all the other functions as they were."""
        if dump.banner.moment is Moment.AFTER:
            unseen = self._language.unseen("")
            module = module.replacing({function.name: unseen for function in ran_on})
        banner = Banner(self._language, Moment.INPUT, "(input)", unit=Unit.MODULE)
        self._take_module(Dump(banner, dump.origin, module), module)

    def _take_function(self, dump: Dump, function: Piece, module: Container | None = None) -> None:
        banner, known, symbol = dump.banner, self._known, function.symbol or ""
        made = self._emit(dump, symbol, function)
        made.module, self._symbol, self._loops = module, symbol, None
        old, doubt = known.functions.get(symbol), known.doubts.pop(symbol, None)
        known.functions[symbol] = function
        known.ran.add(banner.unit)
        is_before = banner.moment is Moment.BEFORE
        if banner.name in _REWRITE_CALLERS and not module and (is_before or old is not function):
            made.outdates = tuple(map(_scope_of, known.doubt_callers(symbol)))
        if old is function:
            return
        if old is None or old.language is not function.language:
            made.after_gap = True
            if old and is_before and not function.language.op_names(function.text.read()):
                # Instruction selection reads the IR, and not this empty shell of its result.
                made.content = old
        elif doubt is Caveat.AFTER_LOOPS and banner.unit is Unit.LOOP and not is_before:
            made.caveat = Caveat.LOOP_RUN
        elif doubt:
            made.after_gap = True
            made.caveat = _after_loops(banner) if doubt is Caveat.AFTER_LOOPS else doubt
        elif self._is_quiet and banner.on_change and _lost_a_loop(banner, old, function):
            made.after_gap, made.caveat = True, Caveat.AFTER_SILENCE

    def _loops_of(self, symbol: str) -> LoopRun:
        if self._loops is None or symbol != self._symbol:
            function, doubted = self._known.functions.get(symbol), symbol in self._known.doubts
            self._symbol, self._loops = symbol, LoopRun(function, self._library, doubted=doubted)
        return self._loops

    def _take_fragment(self, dump: Dump, fragment: Piece) -> None:
        banner, known = dump.banner, self._known
        symbol = next(iter(self._symbols(banner)), "")
        known.ran.add(Unit.LOOP)
        is_before = banner.moment is Moment.BEFORE
        # Without After dumps, the first fragment of a loop says little about the pass before.
        follows_before = self._last is not None and self._last.banner.moment is Moment.BEFORE
        is_blind = (
            is_before and follows_before and (not self._loops or self._loops.begins_a_loop(banner))
        )
        if is_blind:
            known.doubts[symbol] = Caveat.AFTER_LOOPS
        sees_every_pass = not (self._is_quiet and banner.on_change)
        splice = self._loops_of(symbol).splice(banner, fragment, sees_every_pass=sees_every_pass)
        made = self._emit(dump, symbol, splice.function if splice else None)
        made.after_gap = is_blind
        if splice is None:
            made.caveat, known.doubts[symbol] = Caveat.STRAY_FRAGMENT, Caveat.AFTER_LOOPS
        elif splice.function is not known.functions[symbol]:
            known.functions[symbol], known.doubts[symbol] = splice.function, Caveat.AFTER_LOOPS
            made.after_gap |= not splice.is_own_work
            is_own = splice.is_own_work and not is_before
            made.caveat = Caveat.FRAGMENT if is_own else _after_loops(banner)


@lru_cache(maxsize=4096)
def _scope_of(symbol: str) -> Scope:
    return (name_of(FUNCTION, symbol),)


def _after_loops(banner: Banner) -> Caveat:
    return Caveat.BY_LOOPS if banner.moment is Moment.BEFORE else Caveat.AFTER_LOOPS


def _lost_a_loop(banner: Banner, old: Piece, new: Piece) -> bool:
    count = new.language.loop_count
    return "Loop" not in banner.name and count(new) < count(old)
