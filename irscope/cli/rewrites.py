"""irscope rewrites"""

import sys
from collections.abc import Callable
from functools import cache

from irscope.analysis.diff import Diff
from irscope.analysis.ledger import Ledger
from irscope.analysis.query import Matcher, Query
from irscope.analysis.search import search
from irscope.cli.invocation import Invocation
from irscope.cli.legend import PrintedLegend
from irscope.cli.printing import print_document
from irscope.compiler.rewrites import Finder, Rewrite, RewriteKind
from irscope.compiler.rewrites.finder import RUN_SECONDS
from irscope.errors import IrscopeError
from irscope.ir.node import Container, Piece, pieces
from irscope.ir.wiring import equivalent
from irscope.render.layout import Layout, lay_out
from irscope.render.text import Line, signed, visible

# Up to here, looking at every rewrite takes about two seconds.
_MOST_STOPS_SEARCHED_IN_FULL = 64
_PATTERN_COLUMN = 42

_Count = Callable[[Container], int]


def run(invocation: Invocation) -> int:
    options, output, query = invocation.options, invocation.output, invocation.grep
    if options.loc:
        raise IrscopeError("rewrites are replayed without locations, so they take no --loc")
    timeline, narrow = invocation.timeline, invocation.focus.narrow
    step = timeline.find(options.step)
    count = _counter(invocation, query) if query else None
    tool = invocation.source.tool("replaying a pass")
    seconds = options.timeout or RUN_SECONDS
    finder = Finder(step, tool, timeline.library, invocation.checkpoint, seconds)

    def same(old: Container, new: Container) -> bool:
        return count(old) == count(new) if count else equivalent(narrow(old), narrow(new))

    in_full = options.exhaustive or len(finder.stops) <= _MOST_STOPS_SEARCHED_IN_FULL
    by_count = count is not None and not in_full
    found, legend = [], PrintedLegend(timeline.library.aliases)
    for rewrite in finder.rewrites(equivalent if count and in_full else same, sparse=by_count):
        if same(rewrite.before, rewrite.after) and rewrite.kind is not RewriteKind.FAILURE:
            continue
        found.append(_json(rewrite, count))
        if not options.json:
            _print(invocation, rewrite, count, legend)
    if options.json:
        output.json(found)
    elif not found:
        what = "that count" if count else "the IR"
        output.lines([[(visible(f"Nothing in {step.index} {step.name} changed {what}."), "")]])
    if by_count:
        output.note("bisecting misses rewrites whose changes cancel out; --exhaustive finds them")
    return 0


def _counter(invocation: Invocation, query: Query) -> _Count:
    timeline, focus = invocation.timeline, invocation.focus
    matcher: Matcher = search(
        Ledger(timeline, focus, invocation.checkpoint), query, invocation.checkpoint
    ).matcher

    @cache
    def in_piece(piece: Piece) -> int:
        return matcher.count(piece.text.read())

    return lambda root: sum(in_piece(piece) for piece, _ in pieces(focus.narrow(root)))


def _json(rewrite: Rewrite, count: _Count | None) -> dict[str, object]:
    keys = ("index", "pattern", "op", "kind", "note", "attempt", "op_text")
    row = {key: getattr(rewrite, key) for key in keys}
    if count:
        after = count(rewrite.after)
        row |= {"count": after, "delta": after - count(rewrite.before)}
    return row


def _print(
    invocation: Invocation, rewrite: Rewrite, count: _Count | None, legend: PrintedLegend
) -> None:
    """One at a time, because a long pass takes a while."""
    output = invocation.output
    line: Line = [(f"{rewrite.index:>3}  ", "muted")]
    if count:
        after = count(rewrite.after)
        line += [(f"{signed(after - count(rewrite.before)):>4}", "strong"), (f" {after:>4}  ", "")]
    margin = " " * sum(len(text) for text, _ in line)
    role = "strong" if rewrite.kind is RewriteKind.PATTERN else ""
    line += [
        (visible(rewrite.pattern).ljust(_PATTERN_COLUMN), role),
        (f" {visible(rewrite.op)}", ""),
    ]
    output.lines([line, *([[(margin + visible(rewrite.note), "muted")]] if rewrite.note else [])])
    if invocation.options.diff:
        narrow = invocation.focus.narrow
        diff = Diff(narrow(rewrite.before), narrow(rewrite.after))
        print_document(output, lay_out(diff, Layout(3), invocation.checkpoint), legend)
        output.lines([[]])
    sys.stdout.flush()
