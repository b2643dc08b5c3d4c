"""irscope bisect"""

from irscope.cli.invocation import Invocation
from irscope.compiler.bisect import bisect
from irscope.render.text import plural, visible


def run(invocation: Invocation) -> int:
    found = bisect(
        invocation.timeline.single("bisect"),
        invocation.options.test,
        invocation.focus,
        invocation.checkpoint,
    )
    blamed = None if found.fails_from_the_start else found.culprit
    if invocation.options.json:
        invocation.output.json(
            {
                "index": blamed and blamed.index,
                "pass": blamed and blamed.name,
                "tests_run": found.tests_run,
                "suspects": [step.index for step in found.suspects],
                "verdict": found.verdict,
            }
        )
    else:
        tests = f" ({plural(found.tests_run, 'test')})"
        invocation.output.lines([[(visible(found.verdict), "strong"), (tests, "muted")]])
    return 0
