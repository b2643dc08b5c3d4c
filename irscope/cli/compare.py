"""irscope compare"""

from collections.abc import Sequence

from irscope.analysis.compare import Compared, Comparison, compare
from irscope.analysis.search import Search
from irscope.cli.browse import browse
from irscope.cli.invocation import Invocation, row_json
from irscope.cli.legend import PrintedLegend
from irscope.cli.output import header
from irscope.cli.printing import print_document
from irscope.errors import IrscopeError
from irscope.render.layout import Layout, lay_out
from irscope.render.summary import comparison_story, options_story
from irscope.render.text import Line, visible
from irscope.timeline.timeline import Timeline
from irscope.workspace.opening import source_for
from irscope.workspace.request import Request

DIFFERENT = 1
_VERDICTS = {
    True: ("different", "removed"),
    False: ("the same", "muted"),
    None: ("unknown", "warning"),
}


def run(invocation: Invocation) -> int:
    left = invocation.load(source_for(_first_source(invocation)))
    if invocation.options.browse:
        return browse(invocation, against=left)
    comparison = compare(left, invocation.timeline, invocation.focus, invocation.checkpoint)
    if invocation.options.json:
        invocation.output.json(comparison_json(comparison))
    else:
        print_comparison(invocation, comparison, comparison_story(comparison))
    return DIFFERENT if comparison.first_divergence else 0


def _first_source(invocation: Invocation) -> Request:
    """The invocation is left with the second."""
    paths, words = invocation.options.source, invocation.command
    if not paths and "--" in words[1:-1]:
        at = words.index("--")
        invocation.command = words[at + 1 :]
        return invocation.request((), words[:at])._replace(keep=None)
    if len(paths) + bool(words) != 2:
        raise IrscopeError("compare takes two sources; each is a path or -- COMMAND, paths first")
    invocation.options.source = paths[1:]
    return invocation.request((paths[0],), ())


def print_comparison(
    invocation: Invocation,
    comparison: Comparison,
    story: str,
    aliases_of: Timeline | None = None,
    *,
    with_diff: bool = True,
) -> None:
    """The two runs' aliases can be used only if they share them."""
    output, rows, first = invocation.output, comparison.rows, comparison.first_divergence
    if first:
        turns = [
            row
            for row, last in zip(rows, [None, *rows], strict=False)
            if not last or row.differs != last.differs
        ]
        titles = header("first", "second", "pass", "from here on")
        output.table([titles, *map(_cells, turns)], right=[0, 1])
        output.lines([[]])
    output.lines([(visible(options_story(row)), "")] for row in rows if row.options)
    output.lines([[(visible(story), "strong")]])
    if first and first.diff and with_diff and any(first.diff.stats()):
        legend = PrintedLegend(aliases_of.library.aliases) if aliases_of else None
        print_document(output, lay_out(first.diff, Layout(), invocation.checkpoint), legend)


def comparison_json(comparison: Comparison, found: Sequence[Search] = ()) -> dict[str, object]:
    """`found` is a search of each run."""
    first = comparison.first_divergence
    return {
        "first_divergence": first and row_json(first.step) | {"scopes": first.scopes},
        "rows": [_json(row, found) for row in comparison.rows],
    }


def _json(row: Compared, found: Sequence[Search]) -> dict[str, object]:
    counted = zip(("count", "other_count"), found, (row.left, row.right), strict=False)
    return {
        "index": row.left and row.left.index,
        "other_index": row.right and row.right.index,
        "pass": row.step.name,
        "differs": row.differs,
        **({"options": options} if (options := row.options) else {}),
        **{key: step and own.at(step).count for key, own, step in counted},
    }


def _cells(row: Compared) -> list[Line]:
    return [
        *([(str(step.index) if step else "", "muted")] for step in (row.left, row.right)),
        [(visible(row.step.name), "")],
        [_VERDICTS[row.differs]],
    ]
