"""irscope who"""

from irscope.analysis.ledger import Ledger
from irscope.analysis.search import search
from irscope.cli.invocation import Invocation, row_json
from irscope.cli.output import header
from irscope.errors import IrscopeError
from irscope.render.summary import delta_part, heat, pass_name
from irscope.render.text import visible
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
    table, previous = [header("row", "pass", "lines", "change")], 0
    for row in found.counts:
        moved = row.count != previous or bool(row.delta)
        if moved or not (options.changes or _is_idle(row.step)):
            unexplained = row.count - previous != (row.delta or 0) and row.step.index > 0
            table.append(
                [
                    [(str(row.step.index), "muted")],
                    [(pass_name(row.step), "strong" if row.delta else "")],
                    [(str(row.count), heat(row.count, found.peak))],
                    [
                        delta_part(row),
                        *([(" ?" if row.delta else "?", "warning")] if unexplained else []),
                    ],
                ]
            )
        previous = row.count
    output.table(table, right=[0, 2, 3])
    mode = " (as a regex)" if found.matcher.is_regex else ""
    story = f"{mode}: {'; '.join(found.story)}."
    output.lines([[], [(visible(options.query), "strong"), (visible(story), "")]])
    return status


def _is_idle(step: Step) -> bool:
    return step.is_wrapper and step.status is Status.UNCHANGED
