"""The passes that made some rows, in the form in which a tool can run them again."""

import re
from collections.abc import Iterable
from itertools import groupby

from irscope.errors import IrscopeError
from irscope.ir.mlir.language import MLIR
from irscope.ir.node import find, pieces
from irscope.ir.store import decode
from irscope.timeline.observation import Planned
from irscope.timeline.program import Program
from irscope.timeline.step import Status, Step

_STRING = re.compile(rb'"(?:[^"\\\n]|\\.)*"')
_LEADS_OUTSIDE = re.compile(rb"/|\.\.")


def passes_of(step: Step) -> list[Planned]:
    """The step's one pass, nested down to each kind of op that it ran on."""
    if step.language is not MLIR:
        raise IrscopeError(f"row {step.index} is not an MLIR pass")
    if step.verdict is Status.INPUT or step.is_milestone or not step.runs[0].dumps:
        raise IrscopeError(
            f"row {step.index} ({step.name}) is not a known pass, so it cannot be run"
        )
    if step.runs[0].is_wrapper_edit:
        raise IrscopeError(
            f"row {step.index} is only a part of {step.name}; choose its last row to run all of it"
        )
    root = step.before.root
    paths = {
        tuple(node.op for depth in range(len(scope)) if (node := find(root, scope[: depth + 1])))
        for scope in step.scopes
    }
    return [Planned(step.name, step.options or "", path) for path in sorted(paths)]


def spelled(root_op: str, passes: Iterable[Planned]) -> str:
    """As --pass-pipeline takes it."""
    parts = []
    for anchor, group in groupby(passes, lambda planned: planned.anchors[:1]):
        if anchor:
            parts.append(spelled(anchor[0], (p._replace(anchors=p.anchors[1:]) for p in group)))
        else:
            parts += [p.name + f"{{{p.options}}}" * bool(p.options) for p in group]
    return f"{root_op}({','.join(parts)})"


def pipeline_of(step: Step, options: str | None = None) -> str:
    """With `options` in place of its own."""
    passes = (p if options is None else p._replace(options=options) for p in passes_of(step))
    return spelled(step.before.root.op, passes)


def refuse_hidden_paths(program: Program) -> None:
    """A transform script in the IR can run a pass with options that no pipeline shows."""
    texts = [piece.text.read() for piece, _ in pieces(program.root)]
    runs_passes = any(b"transform.apply_registered_pass" in text for text in texts)
    strings = (string for text in texts if runs_passes for string in _STRING.findall(text))
    if path := next(filter(_LEADS_OUTSIDE.search, strings), None):
        raise IrscopeError(
            f"this program's transform script could make a replay write to {decode(path)}"
        )
