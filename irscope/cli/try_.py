"""irscope try"""

from irscope.analysis.compare import compare
from irscope.analysis.ledger import Ledger
from irscope.analysis.search import search
from irscope.cli.compare import DIFFERENT, comparison_json, print_comparison
from irscope.cli.invocation import Invocation
from irscope.compiler import pipeline_edits
from irscope.compiler.pipeline_edits import Slots
from irscope.errors import IrscopeError
from irscope.render.summary import trial_story
from irscope.render.text import plural, visible
from irscope.timeline.step import Status
from irscope.workspace.trial import Trial

_LONGEST_PIPELINE = 3000  # a screenful
_SIDES = ("as it was", "edited")


def run(invocation: Invocation) -> int:
    options, output, checkpoint = invocation.options, invocation.output, invocation.checkpoint
    if not (options.skip or options.set or options.insert):
        raise IrscopeError("give an edit to try: --skip, --set or --insert")
    query = invocation.query(options.grep) if options.grep else None
    tool = invocation.source.tool("trying an edit")
    run = Trial.of(invocation.timeline.single("try"))
    trial = run.edited(_edited(run, invocation), "", tool, checkpoint)
    for caveat in trial.caveats:
        output.note(caveat)
    invocation.report_problems(trial.timeline)
    sides = (trial.original, trial.timeline)
    comparison = compare(*sides, invocation.focus, checkpoint)
    found = [
        search(Ledger(side, invocation.focus, checkpoint), query, checkpoint)
        for side in sides
        if query
    ]
    if options.json:
        output.json(comparison_json(comparison, found) | {"pipeline": trial.pipeline})
    else:
        story = trial_story(comparison)
        print_comparison(invocation, comparison, story, trial.timeline, with_diff=not found)
        output.lines([[]])
        for name, own in zip(_SIDES, found, strict=False):
            story = f"{'; '.join(own.story)}; {plural(own.totals.counts[-1], 'line')} at the end"
            output.lines([[(visible(f"{options.grep}, {name}: "), "strong"), (visible(story), "")]])
        is_short = len(trial.pipeline) <= _LONGEST_PIPELINE
        pipeline = (
            trial.pipeline if is_short else f"{len(trial.slots)} passes; --json spells it out"
        )
        output.lines([[("pipeline: ", "muted"), (visible(pipeline), "")]])
    return DIFFERENT if comparison.first_divergence else 0


def _edited(run: Trial, invocation: Invocation) -> Slots:
    """Every PASS means a pass of the run as it was, so the edits are made from the last back."""
    options, slots = invocation.options, run.slots
    skipped = [at for spec in options.skip for at in _positions(run, spec)]
    for spec, option in options.set:
        if (positions := _positions(run, spec))[0] in skipped:
            raise IrscopeError(f"{spec} is skipped, so its options would do nothing")
        slots = pipeline_edits.setting(slots, positions, option)
    inserted = [(max(_positions(run, spec, or_input=True)), text) for spec, text in options.insert]
    for at in range(len(slots) - 1, -2, -1):
        for text in reversed([text for after, text in inserted if after == at]):
            slots = pipeline_edits.inserting(slots, at + 1, text, run.root_op)
        slots = pipeline_edits.skipping(slots, [at] * (at in skipped))
    return slots


def _positions(run: Trial, spec: str, *, or_input: bool = False) -> list[int]:
    """A pass after a failure has no row, and is found by its name."""
    named = [at for at, slot in enumerate(run.slots) if slot.planned.name == spec]
    if len(named) == 1:
        return named
    step = run.timeline.find(spec)
    if or_input and step.verdict is Status.INPUT:
        return [-1]
    return pipeline_edits.positions_of(run.slots, step)
