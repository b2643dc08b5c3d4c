"""irscope blame"""

from irscope.analysis.blame import Credit, blame
from irscope.analysis.history import history
from irscope.analysis.pairing import pair_pieces
from irscope.cli.invocation import Invocation, row_json
from irscope.cli.legend import PrintedLegend
from irscope.errors import IrscopeError
from irscope.ir.store import decode
from irscope.render.code import highlighted
from irscope.render.provenance import history_lines
from irscope.render.text import visible
from irscope.timeline.step import Step


def run(invocation: Invocation) -> int:
    timeline, focus, output = invocation.timeline, invocation.focus, invocation.output
    step = timeline.find(invocation.options.step)
    if invocation.options.line is not None:
        return _history(invocation, step, invocation.options.line - 1)
    credits = blame(timeline, step, focus, invocation.checkpoint)
    lines = []
    for side in (pair.side for pair in pair_pieces(None, focus.narrow(step.after.root))):
        texts, chosen = decode(side.piece.text.read()).split("\n"), focus.lines(side.piece)
        for at in range(len(texts)) if chosen is None else chosen:
            lines.append((side.line + at, " " * side.indent + texts[at], side.piece.language))
    invocation.report_problems(timeline, step)
    credited = {credits[at].step for at, *_ in lines if not credits[at].first_seen}
    invocation.report_doubts(credited)
    if invocation.options.json:
        output.json([{"line": at + 1, "text": text, **_json(credits[at])} for at, text, _ in lines])
        return 0
    labels = {credit: visible(credit.story) for credit in set(credits)}
    size, digits = max(map(len, labels.values()), default=0), len(str(len(credits)))
    legend = PrintedLegend(timeline.library.aliases)
    if legend.has_aliases:
        lines = [(at, legend.shortened(text), language) for at, text, language in lines]
    margins = {c: (f"{labels[c]:<{size}} ", "accent" if c.step is step else "") for c in labels}
    output.lines(
        [
            margins[credits[at]],
            (str(at + 1).rjust(digits) + "  ", "muted"),
            *(highlighted(text, language) if output.is_coloured else [(visible(text), "")]),
        ]
        for at, text, language in lines
    )
    legend.print(output)
    return 0


def _json(credit: Credit) -> dict[str, object]:
    return {
        "index": credit.step.index,
        "pass": None if credit.first_seen else credit.step.name,
        "first_seen": credit.first_seen,
        "certainty": credit.certainty,
        "origin": {
            "index": credit.origin.step.index,
            "pass": None if credit.origin.first_seen else credit.origin.step.name,
        },
    }


def _history(invocation: Invocation, step: Step, line: int) -> int:
    root = invocation.focus.narrow(step.after.root)
    if not 0 <= line < root.line_count:
        raise IrscopeError(f"the program after row {step.index} has lines 1 to {root.line_count}")
    side = [pair.side for pair in pair_pieces(None, root) if pair.side.line <= line][-1]
    events = history(
        invocation.timeline,
        step,
        side.path,
        line - side.line,
        invocation.focus,
        invocation.checkpoint,
    )
    if invocation.options.json:
        invocation.output.json(
            [
                row_json(e.step) | {"event": e.what, "lines": e.lines, "where": e.where}
                for e in events
            ]
        )
    else:
        legend = PrintedLegend(invocation.timeline.library.aliases)
        invocation.output.lines(line for e in events for line in history_lines(e, legend))
        legend.print(invocation.output)
    return 0
