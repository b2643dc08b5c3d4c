"""irscope demo"""

import sys
from typing import TYPE_CHECKING

from irscope.cli import browse
from irscope.cli.invocation import Invocation
from irscope.render.text import visible
from irscope.workspace.labs import DEMO, bundled_labs, find_lab

if TYPE_CHECKING:
    from irscope.tui.state import State


def run(invocation: Invocation) -> int:
    options = invocation.options
    if options.list:
        invocation.output.table(
            [[[(lab.name, "strong")], [(visible(lab.title), "")]] for lab in bundled_labs()]
        )
        return 0
    lab = find_lab(options.lab) if options.lab else None
    options.source = [str(lab.questions[0].dumps if lab else DEMO)]
    if not sys.stdout.isatty() or options.json:
        return browse.run(invocation)

    def prepare(state: "State") -> None:
        from irscope.tui.actions.labs import check_tools
        from irscope.tui.state import LabProgress

        state.offers_labs, state.lab = True, LabProgress(lab) if lab else None
        if state.lab:
            check_tools(state.lab, invocation.source)
        state.source.title = f"lab: {lab.name}" if lab else "demo: a matmul, lowered by mlir-opt"

    return browse.browse(invocation, prepare=prepare)
