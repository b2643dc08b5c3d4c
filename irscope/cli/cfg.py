"""irscope cfg"""

from collections.abc import Iterator

from irscope.analysis.cfg import Graph, graph
from irscope.analysis.pairing import Side, pair_pieces
from irscope.cli.invocation import Invocation
from irscope.errors import IrscopeError
from irscope.ir.node import Container
from irscope.ir.store import decode
from irscope.render.code import Shortener
from irscope.render.text import visible
from irscope.timeline.step import scope_label

_MOST_NAMED = 8
# Graphviz refuses a node that is more than 65,535 points across.
_LONGEST_LINE = 160
_MOST_LINES = 200
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def run(invocation: Invocation) -> int:
    options, output = invocation.options, invocation.output
    if options.loc:
        raise IrscopeError("a graph is of a whole function, so cfg takes no --loc")
    step = invocation.timeline.find(options.step)
    program = step.before if options.before else step.after
    when = f"{'before' if options.before else 'after'} row {step.index} ({step.name})"
    for problem in step.problems:
        output.note(problem)
    side = _function(invocation.focus.narrow(program.root), invocation.focus.label, when)
    if not program.complete:
        output.note(f"the program {when} is partial: some of it was not dumped, or is out of date")
    flow = graph(side.piece)
    if options.json:
        output.json({"blocks": _json(flow, side)})
    else:
        shortener = Shortener(invocation.timeline.library.aliases)
        dot = _dot(flow, side, f"{side.piece.label} {when}", shortener)
        output.write(f"{line}\n".encode() for line in dot)
    return 0


def _function(root: Container, wanted: str, when: str) -> Side:
    sides = [pair.side for pair in pair_pieces(None, root)]
    found = [side for side in sides if side.scope == side.path and graph(side.piece).blocks]
    if not sides:
        what = f"{wanted} is not in" if wanted else "the dumps hold nothing of"
        raise IrscopeError(f"{what} the program {when}")
    if not found:
        raise IrscopeError(f"{wanted or 'the program'} has no function with blocks {when}")
    if found[1:]:
        names = [scope_label(side.path, root) for side in found[:_MOST_NAMED]]
        more = f" and {len(found) - len(names):,} more" if found[_MOST_NAMED:] else ""
        raise IrscopeError(f"choose one function with --scope: {', '.join(names)}{more}")
    return found[0]


def _labels(flow: Graph) -> list[str]:
    """Each region numbers its blocks afresh, so those of the second are "^bb0 (2)" and so on."""
    entries = dict.fromkeys(block.entry for block in flow.blocks)
    suffixes = {entry: f" ({at + 1})" if at else "" for at, entry in enumerate(entries)}
    return [block.label + suffixes[block.entry] for block in flow.blocks]


def _json(flow: Graph, side: Side) -> list[dict[str, object]]:
    labels = _labels(flow)
    return [
        {
            "label": label,
            "line": side.line + block.line + 1,
            "successors": [labels[to] for to in block.successors],
            "loop_depth": block.loop_depth,
        }
        for label, block in zip(labels, flow.blocks, strict=True)
    ]


def _escaped(text: str) -> str:
    cut = text if len(text) <= _LONGEST_LINE else text[: _LONGEST_LINE - 1] + "…"
    return visible(cut).translate(_ESCAPES)


def _dot(flow: Graph, side: Side, title: str, shortener: Shortener) -> Iterator[str]:
    """Plain boxes, because in a record or an HTML label the IR's brackets would be markup."""
    own_lines: list[list[str]] = [[] for _ in flow.blocks]
    for number, text in enumerate(decode(side.piece.text.read()).split("\n")):
        at = flow.block_at(number)
        is_bare_label = text.lstrip().startswith(flow.blocks[at].label + ":")
        if at >= 0 and text.strip() and not is_bare_label:
            own_lines[at].append(shortener.shorten(text, [], [])[0])
    yield "digraph cfg {"
    yield f'  label="{_escaped(title)}"; labelloc=t;'
    yield '  node [shape=box, fontname="monospace"];'
    for at, (block, label) in enumerate(zip(flow.blocks, _labels(flow), strict=True)):
        lines, depth = own_lines[at], f"  (loop depth {block.loop_depth})" * bool(block.loop_depth)
        if (hidden := len(lines) - _MOST_LINES) > 1:
            lines[_MOST_LINES // 2 : -_MOST_LINES // 2] = [f"  … {hidden:,} more lines"]
        # Older releases of Graphviz read no string of over 16 KB, but join any number of them.
        rows = "\n    + ".join(f'"{_escaped(row)}\\l"' for row in [label + depth, *lines])
        yield f"  b{at} [label={rows}];"
    for at, block in enumerate(flow.blocks):
        headers = {branch.target for branch in block.branches if branch.is_back}
        for to in block.successors:
            yield f"  b{at} -> b{to}{' [style=bold, color=blue]' * (to in headers)};"
        if block.entry == at and block.parent >= 0:
            yield f"  b{block.parent} -> b{at} [style=dotted, arrowhead=none];"
    yield "}"
