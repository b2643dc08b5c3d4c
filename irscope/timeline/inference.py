"""Works out the result of a pass that has no After dump, from the next Before dumps."""

from irscope.ir.node import Container, Node, find
from irscope.timeline.placement import Placed
from irscope.timeline.rows import Row
from irscope.timeline.runs import Run
from irscope.timeline.trees import Update, anything_known, put, without_tables


def infer_results(rows: list[Row]) -> None:
    """Walk backwards, keeping what later dumps show of the program at each point."""
    if all(run.after for row in rows for run in row):
        return
    later: dict[int, Container] = {}
    last_dumped: Node | None = None
    for row in reversed(rows):
        language = row[0].banner.language
        unseen, has_units = language.unseen(""), row[0].banner.unit is not None
        program = later.get(row[0].compile, unseen)
        if program.language is not language:
            program = unseen
        updates: list[Update] = []
        for run in row:
            if run.after is None:
                seen = find(program, run.scope)
                if has_units:
                    seen = _own_result(run, seen, exact=program is last_dumped)
                run.inferred = seen if anything_known(seen) else None
            if run.is_wrapper and run.before:
                # What it began with is put back at the first pass that it ran.
                if run.after:
                    updates.append(_sighting(run.after, unseen))
            elif run.before and not (has_units and run.before.dump.after_gap):
                updates.append(_sighting(run.before, unseen, whole=len(row) == 1 and not has_units))
            else:
                updates.append((run.scope, unseen))
        for run in row:
            updates += [_sighting(placed, unseen) for placed in reversed(run.entered)]
        later[row[0].compile] = put(program, updates)
        last_dumped = row[0].before.node if row[0].before else None


def _own_result(run: Run, seen: Node | None, *, exact: bool) -> Node | None:
    """What the next Before dumps show, less what the passes between them may have done."""
    start = run.before.node if run.before else None
    if start is None or seen is None or start.language is not seen.language:
        return None
    if exact or not (isinstance(start, Container) and isinstance(seen, Container) and seen.seen):
        return seen
    unseen = seen.language.unseen("")
    known = without_tables(seen, unseen).children
    # A function that is gone may have been removed later, by the inliner.
    return start.holding({key: known.get(key, unseen) for key in start.children})


def _sighting(placed: Placed, unseen: Container, *, whole: bool = False) -> Update:
    if whole and placed.is_root and placed.dump.node:
        return (), placed.dump.node
    return placed.scope, placed.node or unseen
