"""irscope reduce"""

from irscope.cli.invocation import Invocation, row_json
from irscope.compiler.reduce import (
    DEFAULT_SECONDS,
    Failure,
    Goal,
    Introduces,
    Reduced,
    ShellTest,
    reduce,
)
from irscope.errors import IrscopeError
from irscope.ir.store import encode
from irscope.render.text import plural
from irscope.timeline.step import Step

_SHOWN_CHARACTERS = 200


def run(invocation: Invocation) -> int:
    options = invocation.options
    if options.loc:
        raise IrscopeError("a reproducer needs whole functions, so it takes no --loc")
    goal: Goal = Failure()
    if invocation.grep:
        goal = Introduces(invocation.grep)
    elif options.test is not None:
        goal = ShellTest(options.test)
    first, last = invocation.timeline.span(options.step)
    best: list[Reduced] = []

    def keep(better: Reduced) -> None:
        best[:] = [better]

    try:
        reduced = reduce(
            invocation.timeline,
            first,
            last,
            invocation.source.tool,
            goal,
            invocation.checkpoint,
            keep,
            options.timeout or DEFAULT_SECONDS,
            command=invocation.command,
            focus=invocation.focus,
        )
    except KeyboardInterrupt:
        for so_far in best:
            _print(invocation, last, so_far)
            invocation.output.note("interrupted, so this is the best so far")
        raise
    _print(invocation, last, reduced)
    return 0


def _print(invocation: Invocation, last: Step, reduced: Reduced) -> None:
    output = invocation.output
    if invocation.options.json:
        keys = ("text", "pipeline", "tests_run", "finished")
        output.json(row_json(last) | {key: getattr(reduced, key) for key in keys})
    else:
        output.write([encode(reduced.text)])
    for warning in reduced.warnings:
        output.note(warning)
    output.note(
        f"from {plural(reduced.original_lines, 'line')} to {reduced.lines:,} in "
        f"{plural(reduced.tests_run, 'test')}; it still {reduced.keeps[:_SHOWN_CHARACTERS]}"
    )
