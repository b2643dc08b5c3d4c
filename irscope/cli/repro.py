"""irscope repro"""

from irscope.cli.invocation import Invocation, row_json
from irscope.compiler.repro import Reproducer, options_warning
from irscope.errors import IrscopeError
from irscope.ir.store import decode


def run(invocation: Invocation) -> int:
    if invocation.focus.symbol or invocation.focus.location:
        raise IrscopeError("a reproducer needs the whole program, so it takes no --scope or --loc")
    step = invocation.timeline.find(invocation.options.step)
    reproducer = Reproducer.of(step)
    if warning := options_warning(step):
        invocation.output.note(warning)
    if invocation.options.json:
        text = decode(b"".join(reproducer.blocks()))
        invocation.output.json(row_json(step) | {"pipeline": reproducer.pipeline, "text": text})
    else:
        invocation.output.write(reproducer.blocks())
    return 0
