"""Chooses the diffs that a report of a whole timeline has time for."""

from collections.abc import Container, Sequence

from irscope.analysis.diff import Diff
from irscope.analysis.focus import Focus
from irscope.timeline.step import Step

# Counted in lines and not in seconds, so that the same dumps always give the same report.
_LINES_COMPARED = 600_000
_LINES_PER_PIECE = 20  # what a piece costs, however short
_MOST_DIFFS = 600


def affordable(
    steps: Sequence[Step], focus: Focus, favoured: Container[Step] = ()
) -> dict[Step, Diff]:
    """The favoured ones first, and then the smallest, of which there can be the most."""
    candidates = sorted(steps, key=lambda step: step not in favoured)[:_MOST_DIFFS]
    diffs = {step: Diff.of_step(step, focus) for step in candidates}
    costs = {step: _cost(diff) for step, diff in diffs.items()}
    chosen, left = {}, _LINES_COMPARED
    for step in sorted(diffs, key=lambda step: (step not in favoured, costs[step])):
        if costs[step] <= left:
            chosen[step] = diffs[step]
            left -= costs[step]
    return chosen


def _cost(diff: Diff) -> int:
    sides = (side for pair in diff.pairs for side in (pair.old, pair.new) if side)
    return sum(side.piece.line_count + _LINES_PER_PIECE for side in sides)
