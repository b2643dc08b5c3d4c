"""The whole pipeline in one line: changes, failures, the search's heat, and where you are."""

from functools import lru_cache
from itertools import groupby, pairwise

from irscope.analysis.search import Search
from irscope.render.text import Line, Part
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline
from irscope.tui.state import State

_BARS = "▂▃▄▅▆▇"
_FLAT = ("▁", "border")
_WIDEST = 12


@lru_cache(maxsize=4)
def _cells(rows: int, width: int) -> list[tuple[range, range]]:
    """The rows that each cell stands for, and its columns."""
    count, used = max(1, min(rows, width)), max(1, min(width, rows * _WIDEST))
    spans = (pairwise([at * total // count for at in range(count + 1)]) for total in (rows, used))
    return [(range(*own), range(*columns)) for own, columns in zip(*spans, strict=True)]


def draw(state: State, width: int) -> Line:
    timeline, entry = state.timeline, state.passes.current
    if timeline is None:
        return [(" " * width, "")]
    cells, found = _cells(len(timeline), width - 2), state.search.found_in(timeline)
    first, gap = timeline.steps[0].index, len(cells[0][1]) > 2
    here = entry.step.index - first if entry else -1
    failures = [step.index - first for step in timeline.failures]
    marked = []
    for rows, columns in cells:
        bar, role = _heat(found, rows) if found else _changes(state.passes.changed_rows, rows)
        size, has_failed = len(columns) - gap, any(map(rows.__contains__, failures))
        text, role = ("✗".center(size), "error") if has_failed else (bar * size, role)
        if here in rows:
            text, role = text if has_failed else "▼".center(size), "selected strong"
        marked += [(text, role), (" ", "")] if gap else [(text, role)]
    runs = groupby(marked, key=lambda part: part[1])
    return [(" ", ""), *(("".join(text for text, _ in run), role) for role, run in runs)]


def _changes(changed: bytearray, rows: range) -> Part:
    count = changed.count(1, rows.start, rows.stop)
    return (_BARS[count * (len(_BARS) - 2) // len(rows)], "change_bar") if count else _FLAT


def _heat(found: Search, rows: range) -> Part:
    """The height is the count, and the colour shows where a pass changed it."""
    (counts, deltas), peak = found.totals, found.peak
    most, own = max(counts[rows.start : rows.stop]), deltas[rows.start : rows.stop]
    change = max(max(own), min(own), key=abs)
    if not (most or change):
        return _FLAT
    bar = _BARS[(most * len(_BARS) - 1) // peak] if most else _FLAT[0]
    return bar, "added" if change > 0 else "removed" if change else "heat_bar"


def step_at(state: State, timeline: Timeline, x: int, width: int) -> Step:
    """The most notable of the passes under a column."""
    cells = _cells(len(timeline), width - 2)
    rows = next((rows for rows, columns in cells if x - 1 < columns.stop), cells[-1][0])
    found, changed = state.search.found_in(timeline), state.passes.changed_rows

    def interest(row: int) -> tuple[bool, int, int]:
        delta = abs(found.totals.deltas[row]) if found else 0
        return timeline.steps[row].has_stopped, delta, sum(changed[row : row + 1])

    return timeline.steps[max(rows, key=interest)]
