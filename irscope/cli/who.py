"""irscope who"""

from collections.abc import Iterator

from irscope.analysis.ledger import Ledger
from irscope.analysis.search import Search, search
from irscope.cli.invocation import Invocation, row_json
from irscope.cli.output import header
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
    if options.json:
        output.json(
            [
                row_json(row.step)
                | {"count": row.count, "delta": row.delta, "complete": row.step.complete}
                for row in found.counts
            ]
        )
        return status
    output.table(_table(found, changes_only=options.changes), right=[0, 2, 3])
    mode = " (as a regex)" if found.matcher.is_regex else ""
    story = f"{mode}: {'; '.join(found.story)}."
    output.lines([[], [(visible(options.query), "strong"), (visible(story), "")]])
    return status


def _table(found: Search, *, changes_only: bool) -> Iterator[list[Line]]:
    yield header("row", "pass", "lines", "change")
    previous = 0
    for row in found.counts:
        step, count, delta = row.step, row.count, row.delta
        if count != previous or delta or not (changes_only or _is_idle(step)):
            change = [delta_part(row)]
            if count - previous != (delta or 0) and step.index > 0:
                change.append((" ?" if delta else "?", "warning"))
            yield [
                [(str(step.index), "muted")],
                [(pass_name(step), "strong" if delta else "")],
                [(str(count), heat(count, found.peak))],
                change,
            ]
        previous = count


def _is_idle(step: Step) -> bool:
    return step.is_wrapper and step.status is Status.UNCHANGED
