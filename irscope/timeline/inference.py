"""Works out the result of a pass that has no After dump, from the next Before dumps."""

from irscope.ir.node import Container, find
from irscope.timeline.placement import Placed
from irscope.timeline.rows import Row
from irscope.timeline.trees import Update, anything_known, put


def infer_results(rows: list[Row]) -> None:
    """Walk backwards, keeping what later dumps show of the program at each point."""
    if all(run.after for row in rows for run in row):
        return
    later: dict[int, Container] = {}
    for row in reversed(rows):
        language = row[0].banner.language
        unseen = language.unseen("")
        program = later.get(row[0].compile, unseen)
        if program.language is not language:
            program = unseen
        updates: list[Update] = []
        for run in row:
            if run.after is None:
                seen = find(program, run.scope)
                run.inferred = seen if anything_known(seen) else None
            if run.is_wrapper and run.before:
                # What it began with is put back at the first pass that it ran.
                if run.after:
                    updates.append(_sighting(run.after, unseen))
            elif run.before:
                updates.append(_sighting(run.before, unseen, whole=len(row) == 1))
            else:
                updates.append((run.scope, unseen))
        for run in row:
            updates += [_sighting(placed, unseen) for placed in reversed(run.entered)]
        later[row[0].compile] = put(program, updates)


def _sighting(placed: Placed, unseen: Container, *, whole: bool = False) -> Update:
    if whole and placed.is_root and placed.dump.node:
        return (), placed.dump.node
    return placed.scope, placed.node or unseen
