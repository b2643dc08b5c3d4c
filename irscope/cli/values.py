"""irscope values"""

import math
from dataclasses import asdict

from irscope.analysis.query import Mode, Query
from irscope.cli.invocation import Invocation, row_json
from irscope.compiler.tool import Tool
from irscope.compiler.values import Probe, StepVerdict, ValueOptions, Verdict, find_drift, probe
from irscope.errors import IrscopeError
from irscope.render.text import Line, visible
from irscope.render.values import UNWRITTEN, difference_line, probe_lines
from irscope.timeline.step import Step

_MOST_DIFFERENCES = 5
_MOST_OUTPUT_CHARACTERS = 10_000


def run(invocation: Invocation) -> int:
    invocation.wants_locations |= ".." in invocation.options.step
    options = _options(invocation)
    first, last = invocation.timeline.span(invocation.options.step)
    tool = invocation.source.tool("running the program")
    if first is None:
        _show(invocation, last, tool, options)
        return 0
    if first.index >= last.index:
        raise IrscopeError(f"row {first.index} does not come before row {last.index}")
    if options.at or options.focus.symbol or options.focus.location:
        raise IrscopeError("a range compares whole programs, so it takes no --at, --scope or --loc")
    steps = [step for step in invocation.timeline if first.index <= step.index <= last.index]
    _compare(invocation, steps, tool, options)
    return 0


def _options(invocation: Invocation) -> ValueOptions:
    given = invocation.options
    chosen = {
        "at": given.at and Query(given.at, Mode.AUTO),
        "entry": given.entry and given.entry.removeprefix("@"),
        "lower": given.lower,
        "runner": given.mlir_runner,
        "libraries": tuple(given.runner_utils or ()),
        "seconds": given.timeout,
        "visits": given.visits,
        "elements": given.elements,
        "rtol": given.rtol,
    }
    return ValueOptions(focus=invocation.focus, **{k: v for k, v in chosen.items() if v})


def _show(invocation: Invocation, step: Step, tool: Tool, options: ValueOptions) -> None:
    output = invocation.output
    found = probe(step, tool, options, invocation.checkpoint)
    if found.problem and not found.probes:
        raise IrscopeError(f"{found.problem}, before any chosen op had run")
    if invocation.options.json:
        output.json(
            {
                "probes": list(map(_probe_json, found.probes)),
                "first_change": None,
                "problem": found.problem,
                "output": found.output[:_MOST_OUTPUT_CHARACTERS],
            }
        )
    else:
        previous = None
        for seen in found.probes:
            if seen.line != previous:
                output.lines([[(f"{seen.line + 1:>4}  ", "muted"), (visible(seen.op), "")]])
            output.lines([(" " * 8, ""), *line] for line in probe_lines(seen))
            previous = seen.line
        if any(None in seen.values for seen in found.probes):
            output.lines([[], [(f"{UNWRITTEN} depends on memory that was never written", "muted")]])
    for note in found.notes or ([] if found.probes else ["none of the chosen ops ran"]):
        output.note(note)
    if found.problem:
        output.note(f"{found.problem}; these are its values until then")


def _compare(invocation: Invocation, steps: list[Step], tool: Tool, options: ValueOptions) -> None:
    output = invocation.output
    drift = find_drift(steps, tool, options, invocation.checkpoint)
    if drift.lacks_locations:
        output.note(
            "buffers without a source location are not compared; "
            "dump with --mlir-print-debuginfo, or let irscope run the compiler with `-- COMMAND`"
        )
    if invocation.options.json:
        output.json(
            {
                "probes": [],
                "first_change": drift.first_change and row_json(drift.first_change),
                "suspects": [step.index for step in drift.suspects],
                "verdict": drift.verdict,
                "rows": list(map(_row_json, drift.rows)),
            }
        )
        return
    output.table(list(map(_row_cells, drift.rows)), right=[0])
    differences = drift.rows[-1].differences[:_MOST_DIFFERENCES]
    output.lines([[], [(visible(drift.verdict), "strong")], *map(difference_line, differences)])


def _row_cells(row: StepVerdict) -> list[Line]:
    role = {Verdict.CHANGED: "strong", Verdict.NOT_COMPARABLE: "warning"}.get(row.verdict, "")
    return [
        [(str(row.step.index), "muted")],
        [(visible(row.step.name), "")],
        [(row.verdict, role)],
        [(visible(row.note), "muted")],
    ]


def _row_json(row: StepVerdict) -> dict[str, object]:
    differences = [
        {key: _plain(value) for key, value in asdict(found).items()} for found in row.differences
    ]
    return row_json(row.step) | {
        "status": row.verdict,
        "note": row.note,
        "differences": differences,
    }


def _probe_json(seen: Probe) -> dict[str, object]:
    return {
        "op": seen.op,
        "shape": seen.shape,
        "data": _plain(seen.data),
        "line": seen.line + 1,
        "role": seen.role,
        "element": seen.element,
        "visit": seen.visit,
        "visits": seen.visits,
        "truncated": seen.is_truncated,
    }


def _plain(value: object) -> object:
    """JSON has no NaN or infinity, so they become strings."""
    if isinstance(value, list):
        return list(map(_plain, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
