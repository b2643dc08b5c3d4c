"""Finds the first pass after which a shell command fails."""

import os
import shlex
import tempfile
from dataclasses import dataclass, field

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.status import status_in
from irscope.compiler.process import run
from irscope.compiler.tool import complaint
from irscope.errors import IrscopeError
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint, unattended
from irscope.timeline.certainty import Certainty, reservation
from irscope.timeline.program import Program
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_SKIP = 125
_CANNOT_RUN = (126, 127)
_MOST_NAMED = 5


@dataclass(slots=True)
class Bisection:
    culprit: Step | None = None
    fails_from_the_start: bool = False
    # Other rows that may be to blame, because the test could not be run after them.
    suspects: list[Step] = field(default_factory=list)
    tests_run: int = 0

    @property
    def verdict(self) -> str:
        others = ", ".join(f"{step.index} {step.name}" for step in self.suspects[:_MOST_NAMED])
        if len(self.suspects) > _MOST_NAMED:
            others += f" and {len(self.suspects) - _MOST_NAMED} more"
        if self.culprit is None and self.suspects:
            return f"The test passes wherever it can be run, but could not be run after {others}."
        if self.culprit is None:
            return "The test passes at the last row, so no pass breaks it."
        named = f"{self.culprit.index} {self.culprit.name}"
        if self.fails_from_the_start:
            return f"The test already fails at the first row that can be tested, {named}."
        if self.suspects:
            return f"The test first fails after {named}, but could not be run after {others}."
        if self.culprit.certainty is Certainty.SHARED:
            return f"The test first fails after {named}; {reservation(self.culprit)}."
        if self.culprit.status is Status.UNKNOWN or self.culprit.has_unexplained():
            return (
                f"The test first fails after {named}; passes that were not dumped may be to blame."
            )
        return f"The test first fails after {named}."


def bisect(
    timeline: Timeline, test: str, focus: Focus = EVERYTHING, checkpoint: Checkpoint = unattended
) -> Bisection:
    """`{}` in the test stands for a file that holds the whole program."""
    if "{}" not in test:
        raise IrscopeError(
            "the test needs {} where the program's file goes, as in 'grep -q foo {}'"
        )
    timeline.read_all(checkpoint)
    rows = _distinct_programs(timeline, focus)
    if not rows:
        raise IrscopeError(
            "no row of these dumps holds the whole program, so nothing can be tested"
        )
    result = Bisection()
    good, bad = -1, len(rows)  # neither end is assumed, so both are found by the same search
    with tempfile.TemporaryDirectory(prefix="irscope-") as folder:
        while bad - good > 1:
            middle = (good + bad) // 2
            checkpoint(f"testing after {rows[middle].index} {rows[middle].name}")
            status = _test(rows[middle].after, focus, test, folder, checkpoint)
            result.tests_run += 1
            if status == _SKIP:
                del rows[middle]
                bad -= 1
            elif status:
                bad = middle
            else:
                good = middle
    if not rows:
        raise IrscopeError(f"the test skipped every row, with exit status {_SKIP}")
    if bad < len(rows):
        result.culprit, result.fails_from_the_start = rows[bad], good < 0
    if good >= 0:
        end = rows[bad].index if bad < len(rows) else timeline.steps[-1].index + 1
        between = filter(None, map(timeline.at, range(rows[good].index + 1, end)))
        result.suspects = [s for s in between if status_in(s, focus) is not Status.UNCHANGED]
    return result


def _distinct_programs(timeline: Timeline, focus: Focus) -> list[Step]:
    rows: list[Step] = []
    for step in timeline:
        root = focus.narrow(step.after.root)
        if not step.complete or not root.line_count:
            continue
        if not rows or not equivalent(focus.narrow(rows[-1].after.root), root):
            rows.append(step)
    return rows


def _test(program: Program, focus: Focus, test: str, folder: str, checkpoint: Checkpoint) -> int:
    path = os.path.join(folder, "program" + program.root.language.suffix)
    program.showing(focus.narrow(program.root)).write(path)
    finished = run(["sh", "-c", test.replace("{}", shlex.quote(path))], checkpoint=checkpoint)
    if finished.status in _CANNOT_RUN:
        raise IrscopeError(f"the test cannot be run: {complaint(finished.stderr)}")
    return finished.status
