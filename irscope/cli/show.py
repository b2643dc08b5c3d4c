"""irscope show"""

from irscope.cli.invocation import Invocation, row_json
from irscope.errors import IrscopeError
from irscope.ir.node import pieces
from irscope.ir.store import decode
from irscope.render.code import highlighted


def run(invocation: Invocation) -> int:
    options, output, focus = invocation.options, invocation.output, invocation.focus
    invocation.wants_locations |= options.locations
    step = invocation.timeline.find(options.step)
    invocation.timeline.read_for(step, invocation.checkpoint)
    program = step.before if options.before else step.after
    when = f"{'before' if options.before else 'after'} row {step.index} ({step.name})"
    root = focus.narrow(program.root)
    for problem in step.problems:
        output.note(problem)
    if not root.children and not (root.seen and root.line_count):
        what = (
            f"@{focus.symbol} is not in the program"
            if focus.symbol
            else "the dumps hold nothing of the program"
        )
        raise IrscopeError(f"{what} {when}")
    if not program.complete:
        output.note(f"the program {when} is partial: some of it was not dumped, or is out of date")
    blocks = program.showing(root).blocks(locations=options.locations)
    if focus.location:
        blocks = (text + b"\n" for piece, _ in pieces(root) if (text := focus.text(piece)))
    if options.json:
        output.json(
            row_json(step) | {"complete": program.complete, "text": decode(b"".join(blocks))}
        )
    elif output.is_coloured:
        lines = decode(b"".join(blocks)).split("\n")[:-1]
        output.lines(highlighted(line, root.language) for line in lines)
    else:
        output.write(blocks)
    return 0
