"""Merges the runs of sibling scopes into rows, one for each position in the pipeline."""

from irscope.ir.node import Scope
from irscope.ir.sequences import common_pairs
from irscope.timeline.runs import Run

Row = list[Run]
_Key = tuple[str, int]


def stages(runs: list[Run]) -> list[list[Run]]:
    """With one pass dumped, nothing but its op tells a lowered function from a sibling."""
    if len({run.banner.name for run in runs}) > 1:
        return [runs]
    found: list[list[Run]] = [[]]
    ops: dict[tuple[Scope, str], str] = {}
    for run in runs:
        node = next((placed.node for placed in run.dumps), None)
        if (
            node
            and node.symbol
            and ops.setdefault((run.scope[:-1], node.symbol), node.op) != node.op
        ):
            found.append([])
            ops = {}
        found[-1].append(run)
    return found


def arrange(runs: list[Run], depth: int = 0) -> list[Row]:
    """The result does not depend on how threads interleaved the siblings."""
    rows: list[Row] = []
    siblings: dict[str, list[Run]] = {}

    def flush() -> None:
        rows.extend(_merge([arrange(siblings[key], depth + 1) for key in sorted(siblings)]))
        siblings.clear()

    compile_number = runs[0].compile if runs else 0
    for run in runs:
        # A call-graph pass carries a callee's result into its caller, so nothing moves past it.
        component = None if depth else run.component
        own = len(run.scope) == depth or component is not None
        if siblings and (
            own
            or run.compile != compile_number
            or (run.entered and len(run.entered[0].scope) <= depth)
        ):
            flush()
        compile_number = run.compile
        if component is not None and rows and rows[-1][0].component is component:
            rows[-1].append(run)
        elif own:
            rows.append([run])
        else:
            siblings.setdefault(run.scope[depth], []).append(run)
    if siblings:
        flush()
    return rows


def _merge(sequences: list[list[Row]]) -> list[Row]:
    """A short common supersequence, in which each sibling keeps its own order."""
    if len(sequences) == 1:
        return sequences[0]
    alike: dict[tuple[_Key, ...], list[Row]] = {}
    for rows in sequences:
        keys = tuple([(row[0].name, len(row[0].scope)) for row in rows])
        if keys in alike:
            for shared, row in zip(alike[keys], rows, strict=True):
                shared += row
        else:
            alike[keys] = rows
    merged: list[tuple[_Key, Row]] = []
    for keys in sorted(alike, key=len, reverse=True):
        merged = _interleave(merged, list(zip(keys, alike[keys], strict=True)))
    return [row for _, row in merged]


def _interleave(
    first: list[tuple[_Key, Row]], second: list[tuple[_Key, Row]]
) -> list[tuple[_Key, Row]]:
    result: list[tuple[_Key, Row]] = []
    first_at = second_at = 0
    for in_first, in_second in common_pairs([key for key, _ in first], [key for key, _ in second]):
        key, row = first[in_first]
        result += [*first[first_at:in_first], *second[second_at:in_second]]
        result.append((key, row + second[in_second][1]))
        first_at, second_at = in_first + 1, in_second + 1
    return result + first[first_at:] + second[second_at:]
