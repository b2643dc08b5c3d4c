"""irscope repro"""

from irscope.cli.invocation import Invocation, row_json
from irscope.compiler.repro import Reproducer
from irscope.errors import IrscopeError
from irscope.ir.store import decode


def run(invocation: Invocation) -> int:
    if invocation.options.loc:
        raise IrscopeError("a reproducer needs whole functions, so it takes no --loc")
    first, last = invocation.timeline.span(invocation.options.step)
    reproducer = Reproducer.between(invocation.timeline, first, last, invocation.focus)
    for warning in reproducer.warnings:
        invocation.output.note(warning)
    if invocation.options.json:
        text = decode(b"".join(reproducer.blocks()))
        invocation.output.json(row_json(last) | {"pipeline": reproducer.pipeline, "text": text})
    else:
        invocation.output.write(reproducer.blocks())
    return 0
