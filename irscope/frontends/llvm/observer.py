"""Turns dumps of modules, call-graph components, functions and loops into observations.

A pass may change more than its dump shows. Following the compiler in its own order is the only way
to know what a later dump cannot be blamed for, so each observation says that itself.
"""

import re
from collections.abc import Sequence

from irscope.frontends.llvm import caveats
from irscope.frontends.llvm.banners import INPUT_BANNER, LlvmBanner, Printed, Unit
from irscope.frontends.llvm.knowledge import Knowledge, functions_of
from irscope.frontends.llvm.loops import LoopRun
from irscope.ir.library import Library
from irscope.ir.llvm.blocks import natural_loops, split_function
from irscope.ir.llvm.language import LLVM
from irscope.ir.llvm.module import NO_CODE, REGION, program_of
from irscope.ir.llvm.splicing import LoopSplicer
from irscope.ir.node import FUNCTION, Container, Node, Piece, Scope, name_of
from irscope.ir.wiring import equivalent, fingerprint
from irscope.progress import Checkpoint, paced
from irscope.readers.dump import NO_BODY, Body, Dump, Moment, Reading
from irscope.timeline.observation import GAP, Caveat, Observation

# Call-graph passes that change a function's parameters, and so every call to it.
_REWRITE_CALLERS = ("ArgumentPromotionPass", "AttributorCGSCCPass")
_BEFORE_LOOP_PASSES = "loop-simplify"
_NO_IR = "no IR follows its banner; of -print-changed, only the plain and quiet forms can be read"
_IDS = re.compile(rb"[#!]\d+")
_DIGITS = b"0123456789"
_UNSEEN = LLVM.unseen("")
_UNCHANGED = Body()
_THE_MODULE = (None,)  # in place of the symbols of functions


def observe(
    dumps: Sequence[Dump], reading: Reading, number: int, checkpoint: Checkpoint
) -> list[Observation]:
    """`number` is that of the first compile."""
    # Only the quiet form of -print-changed has no banners for the passes that it does not dump.
    is_quiet = all(dump.banner.has_body for dump in dumps)
    last_module = max((at for at, dump in enumerate(dumps) if dump.top_level), default=-1)
    result: list[Observation] = []
    tracker = _Tracker(reading.library, result, number, is_quiet=is_quiet)
    for at, dump in enumerate(paced(dumps, checkpoint, "following dump")):
        banner = INPUT_BANNER if dump.banner.moment is Moment.INPUT else dump.banner
        start = len(result)
        if not isinstance(banner, LlvmBanner):  # a plain file
            result.append(Observation(dump.banner, dump.body, (), number))
            continue
        if at and tracker.ends_before(banner, dump.body.node):
            number += 1
            tracker = _Tracker(reading.library, result, number, is_quiet=is_quiet)
        tracker.has_module_ahead = at < last_module
        tracker.take(banner, dump)
        if dump.messages:
            result[start] = result[start]._replace(messages=dump.messages)
    return result


class _Tracker:
    """One compile."""

    def __init__(
        self, library: Library, result: list[Observation], number: int, *, is_quiet: bool
    ) -> None:
        self.has_module_ahead = True
        self._library = library
        self._result = result
        self._number = number
        self._is_quiet = is_quiet
        self._known = Knowledge(LLVM)
        self._first: tuple[str, Moment, Node | None] | None = None
        self._last: Observation | None = None  # of those that are not `unchanged`
        self._symbol = ""  # of the function that the last pass ran on
        self._loops: LoopRun | None = None
        self._group: object = None
        self._is_generating = self._has_emitted = False  # code

    def ends_before(self, banner: LlvmBanner, module: Node | None) -> bool:
        known = self._known.module
        if banner.moment is Moment.INPUT or (self._has_emitted and not banner.is_legacy):
            return True
        if not (isinstance(module, Container) and module.seen and self._first and known):
            return False
        is_restart = (banner.name, banner.moment, module) == self._first and module is not known
        return is_restart or program_of(module) != program_of(known)

    def take(self, banner: LlvmBanner, dump: Dump) -> None:
        node, self._group = dump.body.node, dump if banner.unit is Unit.CALL_GRAPH else None
        if banner.is_legacy and not self._is_generating:
            # A driver may add to the module between the optimiser and the code generator.
            self._is_generating = True
            self._known.ran.update([Unit.FUNCTION] * bool(self._last))
        self._has_emitted |= banner.is_legacy and banner.name.endswith("asm-printer")
        if banner.printed is Printed.UNCHANGED:
            self._take_unchanged(banner)
            return
        if banner.printed is Printed.DELETED:
            self._take_deletion(banner)
        elif isinstance(node, Piece):
            if node.op == NO_CODE:
                self._take_unchanged(banner)
            elif node.op == REGION:
                self._take_region(banner, node)
            elif node.symbol is None:
                self._take_fragment(banner, node)
            else:
                self._take_function(banner, node)
        elif banner.printed is Printed.LOST:
            self._take_nothing(banner, "", caveats.LOOP_DELETED, caveats.AFTER_LOOPS)
        elif node is None or not node.children:
            self._take_nothing(banner, dump.body.problem or f"{dump.origin}: {_NO_IR}", None, GAP)
        elif not node.seen:
            for function in functions_of(node).values():
                self._take_function(banner, function)
        elif banner.unit in (Unit.MODULE, Unit.UNSTATED):
            self._take_module(banner, node)
        else:
            self._take_from_module(banner, node)
        self._first, self._last = (
            self._first or (banner.name, banner.moment, node),
            self._result[-1],
        )

    def _emit(
        self,
        banner: LlvmBanner,
        symbol: str | None,
        body: Body,
        prior: Node | None = None,
        caveat: Caveat | None = None,
        stale: tuple[Scope, ...] = (),
        module: Container | None = None,
    ) -> None:
        scope = () if symbol is None else _scope_of(symbol)
        unchanged = body is _UNCHANGED
        is_next = banner.on_change and not self._is_quiet
        self._result.append(
            Observation(
                banner, body, scope, self._number, (), None, False, prior, stale, caveat,
                Body(module) if module else None, unchanged, is_next, True, 0, None, self._group,
            )
        )  # fmt: skip

    def _symbols(self, banner: LlvmBanner) -> Sequence[str]:
        """A banner that names no function continues with the one before."""
        named = [symbol for symbol in banner.symbols if symbol != "..."]
        return named or ([self._symbol] if self._symbol and banner.unit is not Unit.MODULE else [])

    def _take_unchanged(self, banner: LlvmBanner) -> None:
        symbols, known = self._symbols(banner), self._known
        if symbols and banner.unit is Unit.LOOP:
            self._loops_of(symbols[0]).note(banner)
        else:
            self._symbol, self._loops = symbols[-1] if symbols else "", None
        for symbol in symbols or _THE_MODULE:
            self._emit(banner, symbol, _UNCHANGED)
        if banner.name == _BEFORE_LOOP_PASSES:
            self._doubt_unprinted_loop_passes(banner, known.functions.get(self._symbol))

    def _doubt_unprinted_loop_passes(self, banner: LlvmBanner, function: Piece | None) -> None:
        """The code generator runs its loop passes after this one, and -print-changed skips them."""
        if banner.is_legacy and banner.on_change and function and _loop_count(function):
            self._known.doubts[self._symbol] = caveats.AFTER_UNPRINTED

    def _take_deletion(self, banner: LlvmBanner) -> None:
        """Under -filter-print-funcs, the functions that were being printed are gone."""
        known = self._known
        gone = {name_of(FUNCTION, symbol) for symbol in self._symbols(banner) or known.dumped}
        if known.module is None:
            self._take_nothing(banner, "", caveats.LOOP_DELETED, GAP)
            return
        functions = {f.name: f for f in known.functions.values()}
        left = {k: functions.get(k, c) for k, c in known.module.children.items() if k not in gone}
        self._emit(banner, None, Body(module := known.module.holding(left)))
        known.record_module(module)

    def _take_nothing(
        self, banner: LlvmBanner, problem: str, caveat: Caveat | None, doubt: Caveat
    ) -> None:
        """The pass ran, and what it did is not known."""
        known, symbols = self._known, self._symbols(banner)
        for symbol in symbols or _THE_MODULE:
            self._emit(banner, symbol, Body(problem=problem), caveat=caveat)
        known.ran.add(Unit.FUNCTION if symbols else Unit.CALL_GRAPH)
        known.doubts.update(dict.fromkeys(symbols or known.functions, doubt))
        if self._loops:
            self._loops.doubt()

    def _take_module(self, banner: LlvmBanner, module: Container) -> None:
        known, around, prior = self._known, self._last and self._last.around, None
        if around and isinstance(around.node, Container) and not known.doubts:
            prior = known.with_machine_code(around.node)
        elif known.ran or known.doubts:
            prior = known.before(module)
        caveat = caveats.SIDE_EFFECTS if prior else None
        if caveats.AFTER_LOOPS in known.doubts.values():
            caveat = _after_loops(banner)
        self._emit(banner, None, Body(known.with_machine_code(module)), prior, caveat)
        known.record_module(module)
        self._symbol, self._loops = "", None

    def _take_from_module(self, banner: LlvmBanner, module: Container) -> None:
        """With -print-module-scope, or once a loop is deleted, a dump shows the whole module."""
        last, functions = self._last, functions_of(module)
        symbols = [symbol for symbol in self._symbols(banner) if symbol in functions]
        around = last.around.node if last and last.around else None
        if last is None:
            self._take_input(banner, module, [functions[symbol] for symbol in symbols])
        elif not last.scope and last.banner.moment is banner.moment is Moment.BEFORE:
            name, group, self._group = last.banner.name, self._group, None
            self._take_module(LlvmBanner(Moment.AFTER, name, name, unit=Unit.MODULE), module)
            self._group = group
        elif (
            banner.unit is Unit.CALL_GRAPH
            and banner.moment is Moment.AFTER
            and isinstance(around, Container)
        ):
            was = functions_of(around)
            edited = (s for s, f in functions.items() if s not in was or not equivalent(was[s], f))
            symbols = list(dict.fromkeys([*symbols, *edited]))
        for symbol in symbols:
            self._take_function(banner, functions[symbol], module)
        if not symbols:
            self._take_module(banner, module)

    def _take_input(self, banner: LlvmBanner, module: Container, ran_on: list[Piece]) -> None:
        """The first pass has left all the other functions as they were."""
        if banner.moment is Moment.AFTER:
            module = module.replacing({function.name: _UNSEEN for function in ran_on})
        group, self._group = self._group, None
        self._take_module(INPUT_BANNER, module)
        self._group = group

    def _take_function(
        self, banner: LlvmBanner, function: Piece, module: Container | None = None
    ) -> None:
        known, symbol, last = self._known, function.symbol or "", self._last
        self._symbol, self._loops = symbol, None
        old, doubt = known.functions.get(symbol), known.doubts.pop(symbol, None)
        known.functions[symbol] = function
        known.dumped.add(symbol)
        known.ran.add(banner.unit)
        is_before = banner.moment is Moment.BEFORE
        shown, prior, caveat = function, None, None
        stale: list[str] = []
        if banner.name in _REWRITE_CALLERS and not module and (is_before or old is not function):
            stale = known.doubt_callers(symbol)
        if old is function:
            pass
        elif old is None or old.language is not function.language:
            prior = _UNSEEN
            if old and is_before and not function.language.op_names(function.text.read()):
                shown = old  # instruction selection reads the IR, and not this shell of its result
        elif doubt is caveats.AFTER_LOOPS and banner.unit is Unit.LOOP and not is_before:
            caveat = caveats.LOOP_RUN
        elif doubt:
            prior, caveat = _UNSEEN, _after_loops(banner) if doubt is caveats.AFTER_LOOPS else doubt
        elif self._is_quiet and banner.on_change and _lost_a_loop(banner, old, function):
            prior, caveat = _UNSEEN, caveats.AFTER_SILENCE
        elif is_before or module:
            pass
        elif (banner.on_change or (last and last.node is old)) and _only_ids_differ(old, function):
            caveat = caveats.OTHER_IDS
        elif banner.name == "InlinerPass" and not self.has_module_ahead:
            stale = known.unused_callees(old, function)
            caveat = caveats.UNUSED_CALLEE if stale else None
        scopes = tuple(map(_scope_of, stale)) if stale else ()
        self._emit(banner, symbol, Body(shown), prior, caveat, scopes, module)
        if banner.name == _BEFORE_LOOP_PASSES:
            self._doubt_unprinted_loop_passes(banner, function)

    def _loops_of(self, symbol: str) -> LoopRun:
        if self._loops is None or symbol != self._symbol:
            function, doubted = self._known.functions.get(symbol), symbol in self._known.doubts
            self._symbol, self._loops = symbol, LoopRun(function, self._library, doubted=doubted)
        return self._loops

    def _take_region(self, banner: LlvmBanner, blocks: Piece) -> None:
        known, symbol = self._known, self._symbol
        old = known.functions.get(symbol)
        splice = LoopSplicer(old, self._library).splice_region(blocks) if old else None
        if splice is None:
            self._take_nothing(banner, "", caveats.STRAY_REGION, caveats.AFTER_REGION)
            return
        prior = _UNSEEN if known.doubts.get(symbol) not in (None, caveats.AFTER_REGION) else None
        if splice.function is not old:
            known.functions[symbol], known.doubts[symbol] = splice.function, caveats.AFTER_REGION
        caveat = caveats.REGION if splice.function is not old else None
        self._emit(banner, symbol, Body(splice.function), prior, caveat)

    def _take_fragment(self, banner: LlvmBanner, fragment: Piece) -> None:
        known = self._known
        symbol = next(iter(self._symbols(banner)), "")
        known.ran.add(Unit.LOOP)
        is_before = banner.moment is Moment.BEFORE
        # Without After dumps, the first fragment of a loop says little about the pass before.
        follows_before = self._last is not None and self._last.banner.moment is Moment.BEFORE
        is_gap = (
            is_before and follows_before and (not self._loops or self._loops.begins_a_loop(banner))
        )
        if is_gap:
            known.doubts[symbol] = caveats.AFTER_LOOPS
        sees_every_pass = not (self._is_quiet and banner.on_change)
        splice = self._loops_of(symbol).splice(banner, fragment, sees_every_pass=sees_every_pass)
        caveat = None
        if splice is None:
            caveat, known.doubts[symbol] = caveats.STRAY_FRAGMENT, caveats.AFTER_LOOPS
        elif splice.function is not known.functions[symbol]:
            known.functions[symbol], known.doubts[symbol] = splice.function, caveats.AFTER_LOOPS
            is_gap |= not splice.is_own_work
            is_own = splice.is_own_work and not is_before
            caveat = caveats.FRAGMENT if is_own else _after_loops(banner)
        body = Body(splice.function) if splice else NO_BODY
        self._emit(banner, symbol, body, _UNSEEN if is_gap else None, caveat)


def _scope_of(symbol: str) -> Scope:
    return (name_of(FUNCTION, symbol),)


def _after_loops(banner: LlvmBanner) -> Caveat:
    return caveats.BY_LOOPS if banner.moment is Moment.BEFORE else caveats.AFTER_LOOPS


def _only_ids_differ(old: Piece, new: Piece) -> bool:
    if old.located or new.located or old.line_count != new.line_count:
        return False
    was, now = old.text.read(), new.text.read()
    is_close = was.translate(None, _DIGITS) == now.translate(None, _DIGITS)  # far quicker to find
    has_other_ids = is_close and _IDS.findall(was) != _IDS.findall(now)
    return has_other_ids and fingerprint(old) == fingerprint(new)


def _loop_count(function: Piece) -> int:
    is_ir = function.language is LLVM
    return len(natural_loops(split_function(function.text.read())[1])) if is_ir else 0


def _lost_a_loop(banner: LlvmBanner, old: Piece, new: Piece) -> bool:
    return "Loop" not in banner.name and _loop_count(new) < _loop_count(old)
