"""From observations to a timeline."""

from collections.abc import Callable
from itertools import groupby, zip_longest

from irscope.ir.node import Node, find
from irscope.ir.sequences import common_pairs
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint
from irscope.readers.dump import Banner, Moment, Reading
from irscope.timeline.endings import mark_ending, with_culprit
from irscope.timeline.inference import infer_results
from irscope.timeline.observation import INPUT, Evidence, Observation
from irscope.timeline.replay import Replay
from irscope.timeline.rows import RunGroup, arrange, stages
from irscope.timeline.runs import Run, pair
from irscope.timeline.step import Step
from irscope.timeline.timeline import Origin, Timeline
from irscope.timeline.trees import put


def build(
    reading: Reading, observe: Callable[[Reading, Checkpoint], Evidence], checkpoint: Checkpoint
) -> Timeline:
    steps: list[Step] = []
    notices, origins = dict.fromkeys(reading.notices), list[Origin]()
    for part in reading.parts or [reading]:
        evidence = observe(part, checkpoint)
        own, notice = _steps(part, evidence, steps[-1:], checkpoint)
        steps += own
        notices |= dict.fromkeys(filter(None, [notice]))
        for nth in range(own[-1].compile - len(origins) if own else 0):
            origins.append(Origin(part.name, part.unread, evidence.pipelines.get(nth, ())))
    return Timeline(tuple(steps), reading.library, tuple(notices), reading.finished, origins)


def _steps(
    reading: Reading, evidence: Evidence, earlier: list[Step], checkpoint: Checkpoint
) -> tuple[list[Step], str]:
    """With a notice. Their numbers follow on from the `earlier` step's, if there is one."""
    reading = reading._replace(trailing=evidence.trailing)
    runs = with_culprit(pair(evidence.observations, reading.trailing), reading)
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
    first, compiles = (earlier[0].index + 1, earlier[0].compile) if earlier else (first, 0)
    steps = [Step(first + at, row, replay, at) for at, row in enumerate(rows)]
    _annotate(steps, evidence)
    for step in steps if compiles else ():
        step.compile += compiles
    _link(steps)
    mark_ending(steps, runs, reading)
    if not selective:
        return steps, ""
    return steps, (
        "only some passes were dumped, so changes between dumps are not blamed on any pass; "
        f"{runs[0].banner.language.after_all_flag} dumps them all"
    )


def _with_input(rows: list[RunGroup]) -> list[RunGroup]:
    """Before dumps of the first pass are the input."""
    if not rows or rows[0][0].banner.moment is Moment.INPUT:
        return rows
    banner = Banner(rows[0][0].banner.language, Moment.INPUT, INPUT)
    inputs = []
    for run in rows[0]:
        if seen := next(iter(run.entered), run.before):
            inputs.append(Run(banner, seen.scope, run.compile, after=seen))
    inputs = [run for run in inputs if not run.scope][:1] or inputs
    return [inputs, *rows] if inputs else rows


def _is_selective(runs: list[Run], rows: list[RunGroup]) -> bool:
    """Whether the dumps look like those of chosen passes, not of every pass."""
    moments = (Moment.BEFORE, Moment.AFTER)
    passes = [run for run in runs if (run.after or run.before) and run.banner.moment in moments]
    is_one_pass = len({run.banner.name for run in passes}) == 1
    firsts = (row[0] for row in rows if is_one_pass and row[0].dumps and row[0].group is None)
    dumped = [run.compile for run in firsts if run.banner.moment in moments]
    if len(dumped) > len(set(dumped)):
        return True
    if all(run.after for run in passes):
        return False
    # A pass may split the group that it runs on, which then has fewer scopes after it.
    passes = [run for run in passes if run.group is None and not run.shares_its_files]
    languages = {run.banner.language for run in passes if run.after and not run.before}
    return any(
        not run.after and run.banner.language in languages and run.inferred is not None
        for run in passes
    ) and not all(run.banner.failed for run in passes if not run.before)


def _with_wrapper_edits(rows: list[RunGroup], replay: Replay) -> list[RunGroup]:
    """What a wrapper changes between the passes that it runs gets a row under its own name."""
    result = []
    for at, row in enumerate(rows):
        # A wrapper's own Before dump was handed over at the first pass that it ran.
        leaves = (run for run in row if run.inside and not (run.overlaps_wrapper or run.is_wrapper))
        chains = [_handovers(run) for run in leaves]
        program = replay.previous(at).trusted if chains else None
        for handovers in zip_longest(*chains):
            assert program
            shown = [(wrapper, seen) for wrapper, seen in filter(None, handovers) if seen.node]
            edited = put(program, [(seen.scope, node) for _, seen in shown if (node := seen.node)])
            edits = [
                _wrapper_edit(wrapper, seen)
                for wrapper, seen in shown
                if _was_edited(find(program, seen.scope), find(edited, seen.scope))
            ]
            result += [edits] if edits else []
            program = edited
        result.append(row)
    return result


def _wrapper_edit(wrapper: Run, seen: Observation) -> Run:
    after = seen._replace(prior=None, is_next=True)
    edit = Run(wrapper.banner, seen.scope, wrapper.compile, after=after)
    edit.is_wrapper = edit.is_wrapper_edit = True
    return edit


def _was_edited(old: Node | None, new: Node | None) -> bool:
    return bool(new and not (old and (old.partial or equivalent(old, new))))


def _handovers(run: Run) -> list[tuple[Run, Observation]]:
    """Each Before dump at which a wrapper hands over on the way to this run, outermost first."""
    handovers, entered = [], run.entered
    while run.inside and run.before:
        handovers.append((run.inside, run.before))
        run = run.inside
        if not any(seen is run.before for seen in entered):
            break
    return handovers[::-1]


def _link(steps: list[Step]) -> None:
    """Tell each step the wrapper that it shares its diff with, and where a compile begins."""
    hosts = {run: step for step in steps for run in step.runs if step.is_wrapper or run.is_wrapper}
    compiles = {1}
    for step in steps:
        if hosts and (host := next((r.inside for r in step.runs if r.overlaps_wrapper), None)):
            step.wrapper = hosts[host]
            step.wrapper.shares_its_edits = True
        if step.compile not in compiles:
            compiles.add(step.compile)
            step.remarks += (f"compile {step.compile} begins here, on another program",)


def _annotate(steps: list[Step], evidence: Evidence) -> None:
    whole = [step for step in steps if not step.runs[0].is_wrapper_edit]
    for number, group in groupby(whole if evidence.pipelines else (), lambda step: step.compile):
        planned = evidence.pipelines.get(number - 1, ())
        outer = [step for step in group if not step.runs[0].inside and step.name != INPUT]
        names = [step.runs[0].banner.name for step in outer]
        pairs = dict(common_pairs(names, [entry.name for entry in planned]))
        for at, position in pairs.items():
            outer[at].options, outer[at].planned_at = planned[position].options, position
            outer[at].is_next |= pairs.get(at - 1, None if at else -1) == position - 1
    if evidence.times:
        titles = [step.runs[0].banner.title for step in whole]
        for at, position in common_pairs(titles, [title for title, _ in evidence.times]):
            whole[at].seconds = evidence.times[position][1]
