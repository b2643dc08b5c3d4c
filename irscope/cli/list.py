"""irscope list"""

from collections.abc import Iterable, Iterator
from itertools import groupby, starmap

from irscope.analysis.diff import stats_of
from irscope.analysis.piece_diff import Stats
from irscope.analysis.status import status_in
from irscope.cli.invocation import Invocation, row_json
from irscope.cli.output import header, heading
from irscope.render.rows import stats_line
from irscope.render.summary import STATUS_SIGNS, duration, is_idle_wrapper, pass_name
from irscope.render.text import Line, plural, visible
from irscope.timeline.step import Status, Step

_Listed = tuple[Step, Status, Stats | None]


def run(invocation: Invocation) -> int:
    timeline, focus, options = invocation.timeline, invocation.focus, invocation.options
    timeline.read_all(invocation.checkpoint)
    with_stats = getattr(options, "stat", False)
    only_changes = getattr(options, "changed", False)
    steps = timeline.steps
    stats = stats_of(steps, focus, invocation.checkpoint) if with_stats else [None] * len(steps)
    rows = [(step, status_in(step, focus), own) for step, own in zip(steps, stats, strict=True)]
    invocation.report_problems(timeline)
    if options.json:
        kept = (row for row in rows if not (only_changes and _is_unchanged(row)))
        invocation.output.json(list(starmap(_json, kept)))
        return 0
    shown = [row for row in rows if getattr(options, "all", False) or not is_idle_wrapper(row[0])]
    titles = header("row", "pass", "status", "scope", "lines" * with_stats, "")
    table = [titles]
    for number, own_rows in groupby(shown, lambda row: row[0].compile):
        if timeline.compiles[1:]:
            table += heading(timeline.compiles[number - timeline.number].label)
        table += (_folded if only_changes else _unfolded)(own_rows)
    invocation.output.table(table, right=[0])
    return 0


def _is_unchanged(row: _Listed) -> bool:
    return row[1] is Status.UNCHANGED


def _unfolded(rows: Iterable[_Listed]) -> Iterator[list[Line]]:
    return starmap(_cells, rows)


def _folded(rows: Iterable[_Listed]) -> Iterator[list[Line]]:
    for is_fold, own in groupby(rows, _is_unchanged):
        if not is_fold:
            yield from _unfolded(own)
            continue
        steps = [step for step, *_ in own]
        talkative = sum(bool(step.messages) for step in steps)
        yield [
            [("⋯", "muted")],
            [(plural(len(steps), "pass"), "muted")],
            [(Status.UNCHANGED.value, "muted")],
            [],
            [],
            [(f"{talkative:,} with messages" if talkative else "", "muted")],
        ]


def _json(step: Step, status: Status, stats: Stats | None) -> dict[str, object]:
    return row_json(step) | {
        "status": status,
        "certainty": step.certainty,
        "compile": step.compile,
        "scopes": [step.scope_label(scope) for scope in step.scopes],
        "complete": step.complete,
        "options": step.options,
        "seconds": step.seconds,
        "wrapper": step.is_wrapper,
        "notes": step.notes,
        "messages": [said.headline for said in step.messages],
        **(stats._asdict() if stats is not None else {}),
    }


def _cells(step: Step, status: Status, stats: Stats | None) -> list[Line]:
    extras = [duration(step.seconds)] if step.seconds is not None else []
    extras += [step.nesting] * bool(step.nesting)
    extras += ["has messages"] * bool(step.messages) + [
        note.partition(";")[0] for note in step.notes[:1]
    ]
    return [
        [(str(step.index), "muted")],
        [(pass_name(step), "muted" if status is Status.UNCHANGED else "")],
        [(status.value, STATUS_SIGNS[status][1])],
        [(visible(step.where), "muted")],
        [
            (text.lstrip() if at == 0 else text, role)
            for at, (text, role) in enumerate(stats_line(stats or Stats()))
        ],
        [(visible(" · ".join(extras)), "muted")],
    ]
