"""irscope who"""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from irscope.analysis.ledger import Ledger, StepCount
from irscope.analysis.query import Query
from irscope.analysis.search import search
from irscope.cli.invocation import Invocation, row_json
from irscope.cli.messages import matching
from irscope.cli.output import header, heading
from irscope.errors import IrscopeError
from irscope.render.summary import delta_part, heat, pass_name
from irscope.render.text import Line, visible
from irscope.timeline.step import Status, Step

NOTHING_FOUND = 1


def run(invocation: Invocation) -> int:
    options, output = invocation.options, invocation.output
    if not options.query:
        raise IrscopeError("the query is empty")
    query = invocation.query(options.query)
    ledger = Ledger(invocation.timeline, invocation.focus, invocation.checkpoint)
    found = search(ledger, query, invocation.checkpoint)
    invocation.report_problems(ledger.timeline)
    invocation.report_doubts(row.step for row in found.counts if row.delta)
    status = 0 if found.peak else NOTHING_FOUND
    rows = [row for row in found.counts if not options.changes or _changes_the_count(row)]
    hint = "" if found.peak or options.loc else _in_messages(invocation, query)
    if options.json:
        output.json(list(map(_json, rows)))
        if hint:
            output.note(hint)
        return status
    mode = " (as a regex)" if found.matcher.is_regex else ""
    table, compiles = [header("row", "pass", "lines", "change")], ledger.timeline.compiles
    by_compile = {number: list(own) for number, own in groupby(rows, attrgetter("step.compile"))}
    for own in [own for own in compiles if found.peak_in(own)] or compiles[:1]:
        table += heading(own.label) if compiles[1:] and found.peak else []
        table += (
            _table(by_compile.get(own.number, []), found.peak)
            if found.peak or not compiles[1:]
            else []
        )
        story = f"{mode}: {'; '.join(found.story_of(own))}."
        table += [[[]], [[(visible(options.query), "strong"), (visible(story), "")]]]
    table += [[[(visible(hint), "warning")]]] if hint else []
    output.table(table, right=[0, 2, 3])
    return status


def _in_messages(invocation: Invocation, query: Query) -> str:
    if not any(step.messages for step in invocation.timeline):
        return ""
    found = matching(invocation, invocation.timeline, query)
    if not found:
        return ""
    rows = list({step.label: None for step, said in found if said.is_placed})
    more = f" and {len(rows) - 1:,} more" if rows[1:] else ""
    whose = f" (row {rows[0]}{more})" if rows else ""
    return (
        f"It occurs only in the compiler's messages{whose}; `irscope messages --grep` shows them."
    )


def _changes_the_count(row: StepCount) -> bool:
    return bool(
        row.delta or not row.is_explained or (row.count and row.step.verdict is Status.INPUT)
    )


def _json(row: StepCount) -> dict[str, object]:
    counted = {"count": row.count, "delta": row.delta, "complete": row.step.complete}
    return row_json(row.step) | counted | {"certainty": row.certainty, "compile": row.step.compile}


def _table(rows: list[StepCount], peak: int) -> Iterator[list[Line]]:
    for row in rows:
        step, count, delta = row.step, row.count, row.delta
        if _changes_the_count(row) or not _is_idle(step):
            change = [delta_part(row)]
            if not row.is_explained:
                change.append((" ?" if delta else "?", "warning"))
            yield [
                [(str(step.index), "muted")],
                [(pass_name(step), "strong" if delta else "")],
                [(str(count), heat(count, peak))],
                change,
            ]


def _is_idle(step: Step) -> bool:
    return step.is_wrapper and not step.shares_its_edits and step.status is Status.UNCHANGED
