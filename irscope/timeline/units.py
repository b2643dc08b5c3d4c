"""Turns dumps of modules, call-graph components, functions and loops into dumps of scopes.

A pass may change more than its dump shows. Following the compiler in its own order is the only way
to know what a later dump cannot be blamed for, so each dump leaves here saying that itself.
"""

from collections.abc import Sequence

from irscope.ir.language import Language, Splicer
from irscope.ir.library import Library
from irscope.ir.node import FUNCTION, Container, Node, Piece, name_of
from irscope.ir.wiring import equivalent
from irscope.readers.banner import Banner, Moment, Printed, Unit
from irscope.readers.dump import Caveat, Dump
from irscope.readers.messages import Message
from irscope.timeline.trees import without_tables

_THE_MODULE = (None,)  # in place of the symbols of functions
_NO_IR = "no IR follows its banner; of -print-changed, only the plain and quiet forms can be read"


def scoped(dumps: Sequence[Dump], library: Library) -> Sequence[Dump]:
    if not any(dump.banner.unit for dump in dumps):
        return dumps
    # Only the quiet form of -print-changed has no banners for the passes that it does not dump.
    is_quiet = all(dump.banner.printed is Printed.IR for dump in dumps)
    result: list[Dump] = []
    tracker: _Tracker | None = None
    said: tuple[Message, ...] = ()
    for dump in dumps:
        banner = dump.banner
        if banner.unit is None:
            tracker = None
            result.append(dump)
            continue
        said += dump.messages
        if banner.printed is Printed.NO_PASS:
            continue
        start = len(result)
        is_another = tracker is not None and tracker.ends_before(dump)
        if tracker is None or is_another:
            tracker = _Tracker(banner.language, library, result, is_quiet=is_quiet)
        tracker.take(dump)
        if len(result) > start:
            result[start].messages, result[start].begins_compile, said = said, is_another, ()
    return result


class _Tracker:
    """One compile."""

    def __init__(
        self, language: Language, library: Library, result: list[Dump], *, is_quiet: bool
    ) -> None:
        self._language = language
        self._unseen = language.unseen("")
        self._library = library
        self._result = result
        self._is_quiet = is_quiet
        self._first: Dump | None = None
        self._module: Container | None = None  # as last dumped
        self._around_last: Container | None = None  # the module, if the last scope came in one
        self._functions: dict[str, Piece] = {}
        self._doubts: dict[str, Caveat] = {}  # why a function may have changed since its dump
        self._ran: set[Unit | None] = set()  # the kinds of pass since the module was dumped
        self._symbol = ""  # of the function in the last dump
        self._splicer: Splicer | None = None
        self._first_loop_pass: tuple[str, Moment] | None = None
        self._next_loop = False

    def ends_before(self, dump: Dump) -> bool:
        first, module = self._first, dump.node
        if dump.banner.moment is Moment.INPUT:
            return True
        if not (first and self._module and isinstance(module, Container) and module.seen):
            return False
        if self._language.source_name(module) != self._language.source_name(self._module):
            return True
        is_rerun = dump.banner == first.banner and module is first.node
        return is_rerun and module is not self._module

    def take(self, dump: Dump) -> None:
        banner, node = dump.banner, dump.node
        if banner.printed is Printed.UNCHANGED:
            self._take_unchanged(dump)
        elif isinstance(node, Piece):
            if node.symbol is None:
                self._take_fragment(dump, node)
            else:
                self._take_functions(dump, [node])
        elif node is None or not node.children:
            self._take_nothing(dump)
        elif not node.seen:
            self._take_functions(dump, [f for f in node.children.values() if isinstance(f, Piece)])
        elif banner.unit in (Unit.MODULE, Unit.UNSTATED):
            self._take_module(dump, node)
        else:
            self._take_from_module(dump, node)
        self._first = self._first or dump
        if banner.printed is not Printed.UNCHANGED:
            self._around_last = self._result[-1].module

    def _emit(self, dump: Dump, symbol: str | None, node: Node | None) -> Dump:
        scope = () if symbol is None else (name_of(FUNCTION, symbol),)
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
        if dump.banner.unit is Unit.LOOP:
            self._note_loop_pass(dump.banner)
        elif not dump.banner.symbols or self._splicer:
            self._splicer = self._first_loop_pass = None
        for symbol in self._symbols(dump.banner) or _THE_MODULE:
            self._emit(dump, symbol, None).unchanged = True
            self._symbol = symbol or ""

    def _take_nothing(self, dump: Dump) -> None:
        """The pass ran, and what it did is not known."""
        is_lost = dump.banner.printed is Printed.LOST
        symbols = self._symbols(dump.banner)
        self._ran.add(Unit.FUNCTION if symbols else Unit.CALL_GRAPH)
        for symbol in symbols or _THE_MODULE:
            made = self._emit(dump, symbol, None)
            made.problem = dump.problem or ("" if is_lost else f"{dump.origin}: {_NO_IR}")
            made.caveat = Caveat.LOOP_DELETED if is_lost else None
        for symbol in symbols or self._functions:
            self._doubts[symbol] = Caveat.AFTER_LOOPS if is_lost else Caveat.AFTER_GAP
        if symbols and (splicer := self._splicer_of(symbols[0])):
            splicer.doubt()

    def _take_module(self, dump: Dump, module: Container) -> None:
        made = self._emit(dump, None, self._keeping_machine_code(module))
        if self._around_last and not self._doubts:
            made.prior = self._keeping_machine_code(self._around_last)
            made.caveat = Caveat.SIDE_EFFECTS
        elif self._ran or self._doubts:
            made.prior, made.caveat = self._prior(module), Caveat.SIDE_EFFECTS
            if Caveat.AFTER_LOOPS in self._doubts.values():
                made.caveat = Caveat.AFTER_LOOPS
        assert isinstance(made.content, Container)
        self._module, self._functions = module, _functions_of(made.content)
        # A module pass may also edit machine code, and prints none of it.
        self._doubts = dict.fromkeys(self._translated(), Caveat.AFTER_GAP)
        self._ran, self._symbol, self._splicer, self._first_loop_pass = set(), "", None, None

    def _translated(self) -> dict[str, Piece]:
        return {s: f for s, f in self._functions.items() if f.language is not self._language}

    def _keeping_machine_code(self, module: Container) -> Container:
        """A module's dump goes on showing the IR of functions that are machine code by now."""
        kept = {f.name: f for f in self._translated().values() if f.name in module.children}
        return module.holding(module.children | kept) if kept else module

    def _prior(self, module: Container) -> Container:
        """The module before this pass, less what the passes since its last dump may have done."""
        known: dict[str, Node] = {
            function.name: self._unseen if symbol in self._doubts else function
            for symbol, function in self._functions.items()
        }
        if self._module is None:
            return self._unseen.holding(known)
        old = {**without_tables(self._module, self._unseen).children, **known}
        may_add_functions = Unit.CALL_GRAPH in self._ran
        children = {
            key: old.get(key, self._unseen)
            for key, child in module.children.items()
            if key in old or child.symbol is None or may_add_functions
        }
        for key in old.keys() - children.keys():
            children[key] = self._unseen if may_add_functions else old[key]
        return self._module.holding(children)

    def _take_from_module(self, dump: Dump, module: Container) -> None:
        """With -print-module-scope, or once a loop is deleted, a dump shows the whole module."""
        functions = _functions_of(module)
        symbols = [symbol for symbol in self._symbols(dump.banner) if symbol in functions]
        if dump.banner.unit is Unit.CALL_GRAPH and self._module:
            symbols += [
                symbol
                for symbol, function in functions.items()
                if symbol not in symbols and self._was_edited(symbol, function)
            ]
        if self._first is None:
            self._take_input(dump, module, [functions[symbol] for symbol in symbols])
        if not symbols:
            self._take_module(dump, module)
            return
        for made in self._take_functions(dump, [functions[symbol] for symbol in symbols]):
            made.module = module

    def _was_edited(self, symbol: str, function: Piece) -> bool:
        known = self._functions.get(symbol)
        return known is None or not equivalent(known, function)

    def _take_input(self, dump: Dump, module: Container, ran_on: list[Piece]) -> None:
        """The first pass has left all the other functions as they were."""
        known = module
        if dump.banner.moment is Moment.AFTER:
            known = module.holding(module.children | {f.name: self._unseen for f in ran_on})
        banner = Banner(self._language, Moment.INPUT, "(input)", unit=Unit.MODULE)
        self._result.append(Dump(banner, dump.origin, known, folders=(), top_level=True))
        self._module, self._functions = module, _functions_of(known)

    def _take_functions(self, dump: Dump, functions: list[Piece]) -> list[Dump]:
        banner, result = dump.banner, []
        self._splicer = self._first_loop_pass = None
        self._ran.add(banner.unit)
        for function in functions:
            self._symbol = symbol = function.symbol or ""
            made = self._emit(dump, symbol, function)
            result.append(made)
            old, doubt = self._functions.get(symbol), self._doubts.pop(symbol, None)
            self._functions[symbol] = function
            if old is function:
                continue
            if old is None or old.language is not function.language:
                made.after_gap = True
            elif doubt is Caveat.AFTER_LOOPS and banner.unit is Unit.LOOP:
                made.caveat = Caveat.LOOP_RUN
            elif doubt:
                made.after_gap, made.caveat = True, doubt
            elif banner.on_change and self._is_quiet and self._lost_a_loop(banner, old, function):
                made.after_gap, made.caveat = True, Caveat.AFTER_SILENCE
            if old and banner.unit is Unit.CALL_GRAPH and dump.banner.name in _REWRITE_CALLERS:
                self._doubt_callers(symbol)
        return result

    def _lost_a_loop(self, banner: Banner, old: Piece, new: Piece) -> bool:
        count = new.language.loop_count
        return "Loop" not in banner.name and count(new) < count(old)

    def _doubt_callers(self, callee: str) -> None:
        name = callee.encode(errors="surrogateescape")
        for symbol, function in self._functions.items():
            if symbol != callee and name in function.text.read():
                self._doubts[symbol] = Caveat.AFTER_CALLEE

    def _note_loop_pass(self, banner: Banner) -> None:
        """The loop passes run on one loop after another, so the first of them marks the next."""
        this_pass = (banner.name, banner.moment)
        self._first_loop_pass = self._first_loop_pass or this_pass
        self._next_loop |= this_pass == self._first_loop_pass

    def _splicer_of(self, symbol: str) -> Splicer | None:
        if symbol != self._symbol:
            self._symbol, self._splicer = symbol, None
        if self._splicer is None and (function := self._functions.get(symbol)):
            self._splicer = function.language.splicer(function, self._library)
            if self._splicer and symbol in self._doubts:
                self._splicer.doubt()
        return self._splicer

    def _take_fragment(self, dump: Dump, fragment: Piece) -> None:
        symbol = next(iter(self._symbols(dump.banner)), "")
        self._ran.add(Unit.LOOP)
        self._note_loop_pass(dump.banner)
        splicer = self._splicer_of(symbol)
        next_loop = None if self._is_quiet and dump.banner.on_change else self._next_loop
        splice = splicer.splice(fragment, next_loop=next_loop) if splicer else None
        self._next_loop = False
        made = self._emit(dump, symbol, splice.function if splice else None)
        if splice is None:
            made.caveat, self._doubts[symbol] = Caveat.STRAY_FRAGMENT, Caveat.AFTER_LOOPS
        elif splice.function is not self._functions[symbol]:
            self._functions[symbol], self._doubts[symbol] = splice.function, Caveat.AFTER_LOOPS
            made.after_gap = not splice.is_own_work
            made.caveat = Caveat.FRAGMENT if splice.is_own_work else Caveat.AFTER_LOOPS


# Call-graph passes that change a function's parameters, and so every call to it.
_REWRITE_CALLERS = ("ArgumentPromotionPass", "AttributorCGSCCPass")


def _functions_of(module: Container) -> dict[str, Piece]:
    children = module.children.values()
    return {child.symbol: child for child in children if child.symbol and isinstance(child, Piece)}
