"""Merges the runs of sibling scopes into rows, one for each position in the pipeline."""

from irscope.ir.node import Scope
from irscope.ir.sequences import common_pairs
from irscope.timeline.runs import Run

RunGroup = list[Run]
_Key = tuple[str, int]


def named_scopes(row: RunGroup) -> set[Scope]:
    """Those that are known only by the names on their paths."""
    return {run.scope for run in row if (seen := run.after or run.before) and seen.by_name}


def stages(runs: list[Run]) -> list[list[Run]]:
    """With one pass dumped, nothing but its op tells a lowered function from a sibling."""
    if len({run.banner.name for run in runs}) > 1:
        return [runs]
    found: list[list[Run]] = [[]]
    ops: dict[tuple[Scope, str], str] = {}
    for run in runs:
        node = next((seen.node for seen in run.dumps), None)
        if (
            node
            and node.symbol
            and ops.setdefault((run.scope[:-1], node.symbol), node.op) != node.op
        ):
            found.append([])
            ops = {}
        found[-1].append(run)
    return found


def arrange(runs: list[Run], depth: int = 0) -> list[RunGroup]:
    """The result does not depend on how threads interleaved the siblings."""
    if depth and len({run.scope for run in runs}) == 1:
        return [[run] for run in runs]
    rows: list[RunGroup] = []
    siblings: dict[str, list[Run]] = {}

    def flush() -> None:
        merged = _merge([arrange(siblings[key], depth + 1) for key in sorted(siblings)])
        merged = _by_rank(merged, depth) if len(siblings) > 1 else merged
        if merged:
            # A wrapper's input belongs to its first row, whichever sibling it began with.
            began, leader = next(iter(siblings.values()))[0], merged[0][0]
            outer = tuple([seen for seen in began.entered if len(seen.scope) <= depth])
            began.entered = began.entered[len(outer) :]
            leader.entered = (*outer, *leader.entered)
        rows.extend(merged)
        siblings.clear()

    compile_number = runs[0].compile if runs else 0
    for run in runs:
        group = None if depth else run.group
        own = len(run.scope) == depth or group is not None
        if siblings and (
            own
            or run.compile != compile_number
            or (run.entered and len(run.entered[0].scope) <= depth)
        ):
            flush()
        compile_number = run.compile
        if group is not None and rows and rows[-1][0].group is group:
            rows[-1].append(run)
        elif own:
            rows.append([run])
        else:
            siblings.setdefault(run.scope[depth], []).append(run)
    if siblings:
        flush()
    return rows


def _by_rank(rows: list[RunGroup], depth: int) -> list[RunGroup]:
    """A row moves ahead of those of a higher rank that ran on other siblings."""
    if not any(row[0].rank for row in rows):
        return rows
    ordered: list[tuple[int, set[str], RunGroup]] = []
    for row in rows:
        rank, keys, at = (
            max(run.rank for run in row),
            {run.scope[depth] for run in row},
            len(ordered),
        )
        while at and ordered[at - 1][0] > rank and keys.isdisjoint(ordered[at - 1][1]):
            at -= 1
        ordered.insert(at, (rank, keys, row))
    return [row for *_, row in ordered]


def _merge(sequences: list[list[RunGroup]]) -> list[RunGroup]:
    """A short common supersequence, in which each sibling keeps its own order."""
    if len(sequences) == 1:
        return sequences[0]
    alike: dict[tuple[_Key, ...], list[RunGroup]] = {}
    for rows in sequences:
        keys = tuple([(row[0].name, len(row[0].scope)) for row in rows])
        if keys in alike:
            for shared, row in zip(alike[keys], rows, strict=True):
                shared += row
        else:
            alike[keys] = rows
    merged: list[tuple[_Key, RunGroup]] = []
    for keys in sorted(alike, key=len, reverse=True):
        merged = _interleave(merged, list(zip(keys, alike[keys], strict=True)))
    return [row for _, row in merged]


def _interleave(
    first: list[tuple[_Key, RunGroup]], second: list[tuple[_Key, RunGroup]]
) -> list[tuple[_Key, RunGroup]]:
    result: list[tuple[_Key, RunGroup]] = []
    first_at = second_at = 0
    for in_first, in_second in common_pairs([key for key, _ in first], [key for key, _ in second]):
        key, row = first[in_first]
        result += [*first[first_at:in_first], *second[second_at:in_second]]
        result.append((key, row + second[in_second][1]))
        first_at, second_at = in_first + 1, in_second + 1
    return result + first[first_at:] + second[second_at:]
