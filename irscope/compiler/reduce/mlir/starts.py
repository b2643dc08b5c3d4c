"""The ways to replay some MLIR rows, the most direct first."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from irscope.analysis.focus import Focus
from irscope.compiler.pipeline import refuse_hidden_paths
from irscope.compiler.reduce.driver import Case, Start, Starts
from irscope.compiler.reduce.mlir.driver import MlirDriver
from irscope.compiler.repro import Reproducer, input_of
from irscope.compiler.tool import Tool
from irscope.errors import IrscopeError
from irscope.timeline.endings import UNKNOWN_PASS
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_LAUNCHER = re.compile(rb"\A#!.*python(?s:.*)^from (\w+)[\w.]* import main$", re.MULTILINE)
_LAUNCHER_BYTES = 1000


def mlir_starts(
    timeline: Timeline,
    first: Step | None,
    last: Step,
    find_tool: Callable[[str], Tool],
    focus: Focus,
    *,
    keeps_failure: bool,
) -> Starts:
    @cache
    def of_rows() -> Reproducer:
        if last.name == UNKNOWN_PASS:
            raise IrscopeError("; ".join(last.explanations))
        return Reproducer.between(timeline, first, last, focus)

    def start(make: Callable[[], Reproducer], tool: Tool) -> Start:
        reproducer = make()
        refuse_hidden_paths(program := reproducer.program)
        case = Case(program.text(), tuple(reproducer.passes))
        return Start(MlirDriver(tool, program.root.op), case, reproducer.warnings)

    makers = [of_rows]
    if keeps_failure and not focus.symbol and timeline.origins[last.compile - 1].pipeline:
        makers.append(cache(partial(_of_compile, timeline.only(last.compile), last)))
    else:
        of_rows()  # what the dumps lack matters more than a missing tool
    tool = find_tool("reducing a program")
    tools = dict.fromkeys([_behind_launcher(tool), tool])
    return [partial(start, make, tool) for make in makers for tool in tools]


def _of_compile(timeline: Timeline, last: Step) -> Reproducer:
    """For a crash in a pass that no dump names, or a failure that needs the passes before it."""
    first = timeline.steps[0]
    program = first.after if first.verdict is Status.INPUT else input_of(first)
    why = "names no pass" if last.name == UNKNOWN_PASS else "cannot be made to fail alone"
    warning = f"row {last.index} {why}, so this began with the input and the whole pipeline"
    return Reproducer(program, timeline.origins[last.compile - 1].pipeline, [warning])


def _behind_launcher(tool: Tool) -> Tool:
    """pip's launcher for iree-opt takes 300 ms, and the program itself 20."""
    path = Path(tool.path).resolve()
    with path.open("rb") as file:
        package = _LAUNCHER.search(file.read(_LAUNCHER_BYTES))
    pattern = package and f"lib/python*/site-packages/{package[1].decode()}/**/{path.name}"
    found = sorted(path.parent.parent.glob(pattern)) if pattern else []
    programs = [str(other) for other in found if other.is_file() and os.access(other, os.X_OK)]
    return replace(tool, path=programs[0]) if len(programs) == 1 else tool
