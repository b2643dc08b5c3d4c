"""irscope compare"""

from irscope.analysis.compare import Compared, compare
from irscope.cli.invocation import Invocation, row_json
from irscope.cli.output import header
from irscope.cli.printing import print_document
from irscope.errors import IrscopeError
from irscope.render.layout import Layout, lay_out
from irscope.render.summary import comparison_story
from irscope.render.text import Line, visible
from irscope.workspace.opening import source_for

DIFFERENT = 1
_VERDICTS = {
    True: ("different", "removed"),
    False: ("the same", "muted"),
    None: ("unknown", "warning"),
}


def run(invocation: Invocation) -> int:
    paths, output = invocation.options.source, invocation.output
    if len(paths) + bool(invocation.command) != 2:
        raise IrscopeError("compare takes two paths, or a path and -- COMMAND")
    left = invocation.load(source_for(invocation.request((paths[0],), ())))
    invocation.options.source = paths[1:]
    if invocation.options.browse:
        from irscope.cli.browse import browse

        return browse(invocation, against=left)
    comparison = compare(left, invocation.timeline, invocation.focus, invocation.checkpoint)
    first = comparison.first_divergence
    if invocation.options.json:
        divergence = first and row_json(first.step) | {"scopes": first.scopes}
        output.json({"first_divergence": divergence, "rows": list(map(_json, comparison.rows))})
        return DIFFERENT if first else 0
    if first:
        rows = comparison.rows
        turns = [
            row
            for row, last in zip(rows, [None, *rows], strict=False)
            if not last or row.differs != last.differs
        ]
        output.table(
            [header("first", "second", "pass", "from here on"), *map(_cells, turns)], right=[0, 1]
        )
        output.lines([[]])
    output.lines([[(visible(comparison_story(comparison)), "strong")]])
    if first and first.diff:
        print_document(output, lay_out(first.diff, Layout(), invocation.checkpoint))
    return DIFFERENT if first else 0


def _json(row: Compared) -> dict[str, object]:
    return {
        "index": row.left and row.left.index,
        "other_index": row.right and row.right.index,
        "pass": row.step.name,
        "differs": row.differs,
    }


def _cells(row: Compared) -> list[Line]:
    return [
        *([(str(step.index) if step else "", "muted")] for step in (row.left, row.right)),
        [(visible(row.step.name), "")],
        [_VERDICTS[row.differs]],
    ]
