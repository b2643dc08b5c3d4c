"""irscope messages"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from irscope.analysis.messages import Diagnostic, Level, diagnostics
from irscope.analysis.query import Matcher, Mode, Query
from irscope.cli.invocation import Invocation, row_json
from irscope.errors import IrscopeError
from irscope.ir.store import encode
from irscope.render.text import Line, visible
from irscope.timeline.step import Step

NOTHING_FOUND = 1
_ROLES = {
    Level.CRASH: "error",
    Level.ERROR: "error",
    Level.WARNING: "warning",
    Level.REMARK: "accent",
}
_Said = tuple[Step, Diagnostic]


def run(invocation: Invocation) -> int:
    options, output, query = invocation.options, invocation.output, invocation.grep
    if options.loc:
        raise IrscopeError("messages takes no --loc; use --grep FILE:LINE")
    timeline = invocation.timeline
    steps = timeline.steps if options.step is None else [timeline.find(options.step)]
    found = matching(invocation, steps, query)
    if options.step is not None:
        found = [(step, said) for step, said in found if said.is_placed]
    if options.json:
        output.json([_json(*row) for row in found])
    elif found:
        output.lines(_lines(found))
    else:
        is_silent = not any(step.messages for step in timeline)
        silence = "the source holds no messages; a tree of dumps never does"
        output.note(silence if is_silent else "no message matches")
    return 0 if found else NOTHING_FOUND


def matching(invocation: Invocation, steps: Iterable[Step], query: Query | None) -> list[_Said]:
    """As in the IR, the query is literal if that text occurs, and otherwise a regex."""
    every = [(step, said) for step in steps for said in diagnostics(step, invocation.focus)]
    if query is None:
        return every

    def found_by(matcher: Matcher) -> list[_Said]:
        return [(step, said) for step, said in every if matcher.count(encode(said.text))]

    found = found_by(Matcher(query, {}, regex=query.mode is Mode.REGEX))
    if not found and query.mode is Mode.AUTO and query.could_be_regex:
        return found_by(Matcher(query, {}, regex=True))
    return found


def _json(step: Step, said: Diagnostic) -> dict[str, object]:
    row = row_json(step) if said.is_placed else dict.fromkeys(row_json(step))
    return row | {"severity": said.severity, "text": said.text}


def _lines(found: list[_Said]) -> Iterator[Line]:
    groups = groupby(found, lambda row: row[0].label if row[1].is_placed else "pass not known")
    for at, (title, own) in enumerate(groups):
        if at:
            yield []
        yield [(visible(title), "title")]
        for _, said in own:
            first, *rest = said.text.split("\n")
            yield [(visible(first), _ROLES.get(said.severity, ""))]
            yield from ([(visible(line), "")] for line in rest)
