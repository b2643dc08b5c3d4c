"""The whole pipeline as one row of bars, each a link to its pass."""

from collections.abc import Container, Mapping, Sequence
from html import escape
from itertools import pairwise
from math import log1p

from irscope.render.text import plural, signed
from irscope.report.subject import Subject
from irscope.report.wording import code
from irscope.timeline.step import Step

_MOST_BARS = 400
_MOST_NAMED_BARS = 12
_LOWEST_PERCENT = 10


def strip(subject: Subject, sizes: Mapping[Step, int | None], linked: Container[Step]) -> str:
    """`sizes` has the rows that changed, with their changed lines if those were counted."""
    steps, search = subject.timeline.steps, subject.search
    count = min(len(steps), _MOST_BARS)
    largest = max(filter(None, sizes.values()), default=1)

    def bar(step: Step) -> tuple[float, float, str, str]:
        """How notable it is, its height, its class and its words."""
        if step.has_stopped:
            return 3, 1.0, "stopped", str(step.verdict)
        if search:
            row = search.at(step)
            idle = "tick" if step in sizes else "flat"
            look = "unsure" if not row.is_explained else "heat" if row.count else idle
            look = ("up" if row.delta > 0 else "down") if row.delta else look
            words = plural(row.count, "line") + (f", {signed(row.delta)}" if row.delta else "")
            rank = 2 if row.delta else 1 if not row.is_explained else 0.5 * (step in sizes)
            return rank, row.count / max(1, search.peak), look, words
        if step not in sizes:
            return 0, 0.0, "flat", "no change is shown"
        if (size := sizes[step]) is None:
            return 1, 1.0, "uncounted", "changed"
        return 2, log1p(size) / log1p(largest), "change", f"{plural(size, 'line')} changed"

    def cell(own: Sequence[Step]) -> str:
        (_, height, look, words), step = max(((bar(s), s) for s in own), key=lambda b: b[0][:2])
        percent = 0 if look == "flat" else max(_LOWEST_PERCENT, round(100 * height))
        link = f' href="#r{step.index}"' * (step in linked)
        hint = escape(f"{code(step.label, 120)[0][0]}: {words}")
        return f'<a{link} title="{hint}"><b class={look} style="height:{percent}%"></b></a>'

    edges = pairwise(at * len(steps) // count for at in range(count + 1))
    bars = "".join(cell(steps[start:end]) for start, end in edges)
    meaning = "lines changed at each row, on a log scale"
    if search:
        meaning = f"matching lines after each row, at most {search.peak:,}"
        meaning += "; grey marks other changes"
    elif None in sizes.values():
        meaning += "; faint where they were not counted"
    axis = f"<span>{steps[0].index}</span><span>{meaning}</span><span>{steps[-1].index}</span>"
    names = ""
    if count <= _MOST_NAMED_BARS:
        labels = "".join(f"<span>{escape(code(step.label, 120)[0][0])}</span>" for step in steps)
        names, axis = f"<div class=names>{labels}</div>", f"<span></span>{meaning}<span></span>"
    return (
        f'<nav aria-label="The pipeline"><div class="bars{" few" * (count < 100)}">{bars}</div>'
        f"{names}<div class=axis>{axis}</div></nav>\n"
    )
