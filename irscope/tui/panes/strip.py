"""The whole pipeline in one line: changes, failures, the search's heat, and where you are."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from irscope.render.text import Line, Part
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline
from irscope.tui.state import State

_BARS = "▂▃▄▅▆▇"
_FLAT = ("▁", "border")
_WIDEST = 12


@lru_cache(maxsize=4)
def _cells(rows: int, width: int) -> tuple[list[range], int]:
    """The rows that each cell stands for, and the columns that a cell takes."""
    count = max(1, min(rows, width))
    edges = pairwise(at * rows // count for at in range(count + 1))
    return [range(*edge) for edge in edges], max(1, min(_WIDEST, width // count))


def draw(state: State, width: int) -> Line:
    timeline, entry = state.timeline, state.passes.current
    if timeline is None:
        return [(" " * width, "")]
    cells, size = _cells(len(timeline), width - 2)
    found = state.search.found_in(timeline)
    if found:
        counts, deltas = found.totals
        parts = [_heat(counts, deltas, rows, found.peak) for rows in cells]
    else:
        parts = [_changes(state.passes.changed_rows, rows) for rows in cells]
    first, here = timeline.steps[0].index, entry.step.index if entry else -1
    failures = [step.index - first for step in timeline.failures]
    marked = []
    for rows, (bar, role) in zip(cells, parts, strict=True):
        if failures and any(row in rows for row in failures):
            text, role = "✗".center(size - (size > 2)), "error"
        else:
            text = bar * (size - (size > 2))
        if here - first in rows:
            text, role = (text if "✗" in text else "▼".center(len(text))), "selected strong"
        marked += [(text, role)] + [(" ", role.replace("selected", ""))] * (size > 2)
    runs = groupby(marked, key=lambda part: part[1])
    return [(" ", ""), *(("".join(text for text, _ in run), role) for role, run in runs)]


def _changes(changed: bytearray, rows: range) -> Part:
    count = changed.count(1, rows.start, rows.stop)
    return (_BARS[count * (len(_BARS) - 2) // len(rows)], "change_bar") if count else _FLAT


def _heat(counts: Sequence[int], deltas: Sequence[int], rows: range, peak: int) -> Part:
    """The height is the count, and the colour shows where a pass changed it."""
    most, own = max(counts[rows.start : rows.stop]), deltas[rows.start : rows.stop]
    change = max(max(own), min(own), key=abs)
    if not (most or change):
        return _FLAT
    bar = _BARS[(most * len(_BARS) - 1) // peak] if most else _FLAT[0]
    return bar, "added" if change > 0 else "removed" if change else "heat_bar"


def step_at(state: State, timeline: Timeline, x: int, width: int) -> Step:
    """The most notable of the passes under a column."""
    cells, size = _cells(len(timeline), width - 2)
    found, changed = state.search.found_in(timeline), state.passes.changed_rows

    def interest(row: int) -> tuple[bool, int, int]:
        delta = abs(found.totals.deltas[row]) if found else 0
        return timeline.steps[row] in timeline.failures, delta, sum(changed[row : row + 1])

    return timeline.steps[max(cells[max(0, min((x - 1) // size, len(cells) - 1))], key=interest)]
