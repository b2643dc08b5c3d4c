"""From dumps to a timeline."""

from dataclasses import replace
from itertools import zip_longest

from irscope.ir.node import Node, find
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint, unattended
from irscope.readers.banners import Banner, Moment
from irscope.readers.dump import Reading
from irscope.timeline.compiles import compile_numbers, root_dumps
from irscope.timeline.endings import mark_ending, with_culprit
from irscope.timeline.inference import infer_results
from irscope.timeline.placement import Placed, place
from irscope.timeline.replay import Replay
from irscope.timeline.reports import annotate
from irscope.timeline.rows import Row, arrange, stages
from irscope.timeline.runs import Run, pair
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline
from irscope.timeline.trees import put
from irscope.timeline.units import scoped

INPUT = "(input)"


def build(reading: Reading, checkpoint: Checkpoint = unattended) -> Timeline:
    dumps = scoped(reading.dumps, reading.library, checkpoint)
    roots = root_dumps(dumps)
    placed = place(dumps, compile_numbers(dumps, roots), roots, checkpoint)
    runs = with_culprit(pair(placed, reading.trailing), reading)
    checkpoint("")
    rows = [row for stage in stages(runs) for row in arrange(stage)]
    infer_results(rows)
    checkpoint("")
    rows = _with_input(rows)
    selective = not reading.captured and _is_selective(runs, rows)
    if any(run.inside for run in runs):
        rows = _with_wrapper_edits(
            rows, Replay(rows, reading.library.constants, selective=selective)
        )
    replay = Replay(rows, reading.library.constants, selective=selective)
    first = 0 if rows and rows[0][0].banner.moment is Moment.INPUT else 1
    steps = [Step(first + at, row, replay, at) for at, row in enumerate(rows)]
    annotate(steps, reading)
    mark_ending(steps, runs, reading)
    _mark_compiles(steps)
    notices = reading.notices
    if selective:
        notices += (
            "only some passes were dumped, so changes between dumps are not blamed on any pass; "
            f"{runs[0].banner.language.after_all_flag} dumps them all",
        )
    return Timeline(tuple(steps), reading.library, notices, reading.finished, reading.unread)


def _with_input(rows: list[Row]) -> list[Row]:
    """Before dumps of the first pass are the input."""
    if not rows or rows[0][0].banner.moment is Moment.INPUT:
        return rows
    banner = Banner(rows[0][0].banner.language, Moment.INPUT, INPUT)
    inputs = []
    for run in rows[0]:
        if seen := next(iter(run.entered), run.before):
            whole = replace(seen, scope=()) if seen.is_root else seen
            inputs.append(Run(banner, whole.scope, run.compile, after=whole))
    whole_program = [run for run in inputs if not run.scope]
    if whole_program:
        # At module scope, only the earliest dump shows every sibling untouched.
        inputs = [min(whole_program, key=lambda run: run.dumps[0].order)]
    return [inputs, *rows] if inputs else rows


def _is_selective(runs: list[Run], rows: list[Row]) -> bool:
    """Whether the dumps look like those of --mlir-print-ir-after=PASS, not of every pass."""
    moments = (Moment.BEFORE, Moment.AFTER)
    passes = [run for run in runs if (run.after or run.before) and run.banner.moment in moments]
    dumped = (row for row in rows if row[0].dumps and row[0].banner.moment is not Moment.INPUT)
    if len({run.banner.name for run in passes}) == 1 and len(list(dumped)) > 1:
        return True
    if all(run.after for run in passes):
        return False
    # A call-graph pass may split its component, which then has fewer functions after it.
    passes = [run for run in passes if run.component is None]
    languages = {run.banner.language for run in passes if run.after and not run.before}
    return any(
        not run.after and run.banner.language in languages and run.inferred is not None
        for run in passes
    ) and not all(run.banner.failed for run in passes if not run.before)


def _with_wrapper_edits(rows: list[Row], replay: Replay) -> list[Row]:
    """What a wrapper changes between the passes that it runs gets a row under its own name."""
    result = []
    for at, row in enumerate(rows):
        # A wrapper's own Before dump was handed over at the first pass that it ran.
        leaves = (run for run in row if run.inside and not (run.is_blurred or run.is_wrapper))
        chains = [_handovers(run) for run in leaves]
        program = replay.previous(at).trusted if chains else None
        for handovers in zip_longest(*chains):
            assert program
            shown = [(wrapper, seen) for wrapper, seen in filter(None, handovers) if seen.node]
            edited = put(program, [(seen.scope, node) for _, seen in shown if (node := seen.node)])
            edits = [
                Run(
                    wrapper.banner,
                    seen.scope,
                    wrapper.compile,
                    after=seen,
                    is_wrapper=True,
                    is_interlude=True,
                )
                for wrapper, seen in shown
                if _was_edited(find(program, seen.scope), find(edited, seen.scope))
            ]
            result += [edits] if edits else []
            program = edited
        result.append(row)
    return result


def _was_edited(old: Node | None, new: Node | None) -> bool:
    return bool(old and new and not old.partial and not equivalent(old, new))


def _handovers(run: Run) -> list[tuple[Run, Placed]]:
    """Each Before dump at which a wrapper hands over on the way to this run, outermost first."""
    handovers, entered = [], run.entered
    while run.inside and run.before:
        handovers.append((run.inside, run.before))
        run = run.inside
        if not any(seen is run.before for seen in entered):
            break
    return handovers[::-1]


def _mark_compiles(steps: list[Step]) -> None:
    seen = {0}
    for step in steps:
        if (number := step.runs[0].compile) not in seen:
            seen.add(number)
            step.remarks += (f"compile {number + 1} begins here, on another program",)
