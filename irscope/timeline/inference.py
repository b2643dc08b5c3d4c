"""Works out the result of a pass that has no After dump, from the next Before dumps."""

from irscope.ir.node import Container, Node, Scope, find
from irscope.timeline.observation import Observation
from irscope.timeline.rows import RunGroup, named_scopes
from irscope.timeline.runs import Run
from irscope.timeline.trees import (
    Replacement,
    anything_known,
    overwritten,
    put,
    without_tables,
)


def infer_results(rows: list[RunGroup]) -> None:
    """Walk backwards, keeping what later dumps show of the program at each point."""
    if all(run.after for row in rows for run in row):
        return
    later: dict[int, Container] = {}
    side_effects = False  # of some pass between this row and the next dump of the whole program
    named: list[set[Scope]] = []  # for each of the rows between, the scopes known only by name
    for row in reversed(rows):
        language = row[0].banner.language
        unseen = language.unseen("")
        program = later.get(row[0].compile, unseen)
        if program.language is not language:
            program = unseen
        updates: list[Replacement] = []
        start = row[0].before.node if row[0].before and not row[0].after else None
        if named and isinstance(start, Container):
            # The next Before dumps do not show a namesake whose own were overwritten.
            earlier = put(
                unseen,
                [(run.scope, node) for run in row if run.before and (node := run.before.node)],
            )
            lost = (overwritten(root, scopes) for scopes in named for root in (earlier, program))
            program = put(program, [(scope, unseen) for scope in set[Scope]().union(*lost)])
        named = [*named, named_scopes(row)] if row[0].scope and row[0].dumps[0].by_name else []
        for run in row:
            if run.after is None:
                shown = run.before.result if run.before and not run.is_wrapper else None
                seen = (shown.node if shown else None) or find(program, run.scope)
                run.inferred = _result(run, seen, side_effects=side_effects)
            # What a wrapper began with is put back at the first pass that it ran.
            if not (run.is_wrapper and run.before):
                updates.append(_sighting(run.before, unseen) if run.before else (run.scope, unseen))
            elif run.after:
                updates.append(_sighting(run.after, unseen))
        first = row[0].before
        for run in row:
            updates += [_sighting(seen, unseen) for seen in reversed(run.entered)]
            updates += [(scope, unseen) for scope in (run.before.stale if run.before else ())]
        later[row[0].compile] = put(program, updates)
        side_effects = bool(first and first.has_side_effects and first.scope)


def _result(run: Run, seen: Node | None, *, side_effects: bool) -> Node | None:
    """What the next Before dumps show, less what the passes between them may have done."""
    start = run.before.node if run.before else None
    if seen is None or not anything_known(seen) or (start and start.language is not seen.language):
        return None
    if side_effects and isinstance(start, Container) and isinstance(seen, Container) and seen.seen:
        unseen = seen.language.unseen("")
        known = without_tables(seen, unseen).children
        return start.holding({key: known.get(key, unseen) for key in start.children})
    return seen


def _sighting(seen: Observation, unseen: Container) -> Replacement:
    """A dump after a gap says nothing of the pass before it."""
    return seen.scope, unseen if seen.prior is unseen else seen.node or unseen
