"""irscope diff"""

from collections.abc import Iterator
from itertools import groupby

from irscope.analysis.diff import Diff
from irscope.analysis.piece_diff import Kind, Stats
from irscope.analysis.status import status_in
from irscope.cli.invocation import Invocation
from irscope.cli.legend import PrintedLegend
from irscope.cli.printing import print_document
from irscope.ir.store import decode
from irscope.render.document import Document, Row
from irscope.render.layout import Layout, lay_out
from irscope.render.piece_lines import lines_of
from irscope.render.rows import stats_line
from irscope.render.text import visible
from irscope.timeline.step import Status, Step

_NOTHING = {Status.UNKNOWN: "unknown", Status.INPUT: "first seen"}
# An error's notes can hold the whole program.
_MESSAGE_LINES = 12


def run(invocation: Invocation) -> int:
    options, output = invocation.options, invocation.output
    invocation.wants_locations |= options.locations
    first, last = invocation.timeline.span(options.step)
    invocation.timeline.read_for(last, invocation.checkpoint)
    if first is None:
        diff, title = (
            Diff.of_step(last, invocation.focus, raw=options.raw),
            f"{last.index} {last.name}",
        )
    else:
        diff = Diff.between(first.after, last.after, invocation.focus, raw=options.raw)
        title = f"after {first.index} {first.name} to after {last.index} {last.name}"
        if not (first.complete and last.complete):
            output.note("only the scopes that are known at both ends are compared")
    layout = Layout(max(0, options.context), full=options.full or options.json)
    diff.align_all(invocation.checkpoint)
    document = lay_out(diff, layout, invocation.checkpoint)
    invocation.report_notes(last)
    stats = diff.stats()
    status = status_in(last, invocation.focus) if first is None else _status_of_range(last, stats)
    messages = [decode(said.text.read()) for said in last.messages]
    if options.json:
        facts = {"status": status, "messages": messages, "hunks": list(hunks(document))}
        output.json(stats._asdict() | facts)
        return 0
    nothing = "" if last.has_stopped else last.translation or _NOTHING.get(status, "no changes")
    counts = stats_line(stats, words=True) or [(f" {nothing}", "muted")]
    verdict = [(f" {status}", "error")] * last.has_stopped
    output.lines([[(visible(title), "strong"), (" ", ""), *verdict, *counts]])
    for said in messages if last.has_stopped else ():
        output.lines([(visible(line), "error")] for line in said.split("\n")[:_MESSAGE_LINES])
    if any(stats) or diff.is_picked:
        legend = PrintedLegend(invocation.timeline.library.aliases)
        print_document(output, document, legend, locations=options.locations, raw=options.raw)
    return 0


def _status_of_range(last: Step, stats: Stats) -> Status:
    if last.has_stopped:
        return last.status
    if any(stats):
        return Status.CHANGED
    return Status.UNKNOWN if last.outcome.unknown_result else Status.UNCHANGED


def hunks(document: Document) -> Iterator[dict[str, object]]:
    for is_code, found in groupby(document, key=lambda row: isinstance(row, Row)):
        rows = [row for row in found if isinstance(row, Row)]
        if is_code and any(row.kind is not Kind.SAME for row in rows):
            yield {"scope": rows[0].section.label, "lines": list(map(_line_json, rows))}


def _line_json(row: Row) -> dict[str, object]:
    pair, alignment, side = row.section.diff.pair, row.section.diff.alignment, row.side
    kind = row.kind
    if kind is Kind.EDITED:
        kind = Kind.REMOVED if row.is_old else Kind.ADDED
    line: dict[str, object] = {
        "kind": kind,
        "old": pair.old.line + row.old + 1 if pair.old and row.old >= 0 else None,
        "new": pair.new.line + row.new + 1 if pair.new and row.new >= 0 else None,
        "text": " " * side.indent + lines_of(side.piece.text).text(row.line),
    }
    if not row.is_old and (arrival := row.section.diff.transfer.arrivals.get(row.new)):
        line["old"] = arrival.side.line + arrival.line + 1
    elif not row.is_old and pair.old and row.new in alignment.copied:
        line["old"] = pair.old.line + alignment.copied[row.new] + 1
    if not row.is_old and row.new in alignment.rewired:
        line["operands"] = alignment.rewired[row.new]
    return line
