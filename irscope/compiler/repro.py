"""Writes a file that replays a pass, or a range of them, under `mlir-opt --run-reproducer`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.compiler.pipeline import passes_of, spelled
from irscope.errors import IrscopeError
from irscope.ir.node import Container, Node, find, pieces
from irscope.ir.store import decode, encode
from irscope.timeline.certainty import Certainty
from irscope.timeline.observation import Planned
from irscope.timeline.program import Program
from irscope.timeline.runs import Run
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline
from irscope.timeline.trees import put

_REFERENCE = re.compile(rb'@(?:([\w$.-]+)|"((?:[^"\\\n]|\\.)*)")')
_RESOURCE_USE = re.compile(rb'dense_resource<("[^"\n]*"|[^>\n]+)>')
_RESOURCE = re.compile(rb'^ +(\S+|"[^"\n]*"): "', re.MULTILINE)


def input_of(step: Step) -> Program:
    if not step.before.complete:
        raise IrscopeError(
            f"the whole program before row {step.index} ({step.name}) is not in these dumps; "
            "add --input FILE, or let irscope run the compiler with `-- COMMAND`"
        )
    wrappers = [run for run in step.runs if run.is_wrapper]
    starts = [(run.scope, node) for run in wrappers if run.before and (node := run.before.node)]
    if len(starts) < len(wrappers):
        raise IrscopeError(
            f"{step.name} runs other passes, and these dumps do not show where it began; "
            "add --mlir-print-ir-before-all, or let irscope run the compiler with `-- COMMAND`"
        )
    return step.before.showing(put(step.before.root, starts))


def options_warning(step: Step) -> str | None:
    if step.options is not None:
        return None
    return f"these dumps do not record pass options, so {step.name} will run with its defaults"


def outer_steps(timeline: Timeline, first: Step | None, last: Step) -> list[Step]:
    """The rows after `first`, up to `last`, less those that another of them runs by itself.

    A wrapper is replayed whole, so the passes begin at `input_of` the first of these rows.
    """
    if first is None:
        return [last]
    rows = [step for step in timeline if first.index < step.index <= last.index]
    whole = [s for s in rows if not s.runs[0].is_wrapper_edit and not _only_runs_others(s)]
    hosts = {run for step in whole for run in step.runs}
    ends = {step.name: step.index for step in whole if step.is_wrapper}
    outer = []
    for step in rows:
        run = step.runs[0]
        is_covered = _is_run_by(run, hosts) or (
            run.is_wrapper_edit and ends.get(step.name, -1) > step.index
        )
        is_idle = step.is_milestone and step.status is Status.UNCHANGED
        if not (is_covered or is_idle or _only_runs_others(step)):
            outer.append(step)
    if not outer:
        raise IrscopeError(
            f"no pass runs after row {first.index} and up to row {last.index}; "
            "A..B runs from the program after A to the program after B"
        )
    return outer


def outer_passes(timeline: Timeline, steps: Sequence[Step]) -> list[Planned]:
    """The passes of `outer_steps`. A recorded pipeline adds those that left no dump."""
    passes = [planned for step in steps for planned in _named_passes(step)]
    return list(_recorded(timeline, steps)) or passes


def _recorded(timeline: Timeline, steps: Sequence[Step]) -> Sequence[Planned]:
    positions = [step.planned_at for step in steps if step.planned_at is not None]
    if len(steps) == 1 or len(positions) < len(steps):
        return ()
    return timeline.origins[steps[0].compile - 1].pipeline[positions[0] : positions[-1] + 1]


def _only_runs_others(step: Step) -> bool:
    return any(seen.wrapper and seen.wrapper.only_runs_others for seen in step.runs[0].dumps)


def _is_run_by(run: Run, hosts: set[Run]) -> bool:
    return run.inside is not None and (run.inside in hosts or _is_run_by(run.inside, hosts))


def _named_passes(step: Step) -> list[Planned]:
    passes = passes_of(step)
    # Without an argument in its banner, a row is named after the pass's class.
    if step.name != step.name.lower() and step.runs[0].banner.title.endswith(step.name):
        raise IrscopeError(
            f"row {step.index} ({step.name}) has no command-line name in these dumps, "
            "so no pipeline can run it"
        )
    return passes


def quoted(pipeline: str) -> str:
    return '"' + pipeline.replace("\\", "\\\\").replace('"', '\\"') + '"'


@dataclass(frozen=True, slots=True)
class Reproducer:
    program: Program
    passes: Sequence[Planned]
    warnings: list[str] = field(default_factory=list)  # why it may not do what the rows did

    @classmethod
    def of(cls, step: Step) -> "Reproducer":
        passes = _named_passes(step)
        program = input_of(step)
        return cls(program, passes, _warnings([step], program))

    @classmethod
    def between(
        cls, timeline: Timeline, first: Step | None, last: Step, focus: Focus = EVERYTHING
    ) -> "Reproducer":
        """Of what `Timeline.span` gives. With a scope, only that and what it refers to."""
        steps = outer_steps(timeline, first, last)
        if focus.symbol:
            steps = [step for step in steps if _ran_on(step, focus)]
        if not steps:
            rows = f"row {last.label} did not run" if first is None else "none of those passes ran"
            raise IrscopeError(f"{rows} on {focus.label}")
        passes = outer_passes(timeline, steps)
        program = input_of(steps[0])
        if focus.symbol:
            program = program.showing(_scoped(program.root, focus, steps[0]))
        warnings = _warnings(steps, program)
        unproven = [s for s in steps[1:] if s.certainty is not Certainty.PROVEN]
        if unproven and not _recorded(timeline, steps):
            warnings.append(
                f"passes may have run unprinted before row {unproven[0].label}, and are left out"
            )
        return cls(program, passes, warnings)

    @property
    def pipeline(self) -> str:
        return spelled(self.program.root.op, self.passes)

    def blocks(self) -> Iterator[bytes]:
        yield from self.program.blocks(locations=True)
        yield encode(
            "\n{-#\n  external_resources: {\n    mlir_reproducer: {\n"
            f"      pipeline: {quoted(self.pipeline)},\n"
            "      disable_threading: true,\n      verify_each: true\n    }\n  }\n#-}\n"
        )


def _warnings(steps: Sequence[Step], program: Program) -> list[str]:
    warnings = list(filter(None, map(options_warning, steps)))
    if len(warnings) > 1:
        warnings = ["these dumps do not record pass options, so passes run with their defaults"]
    used = {key for p, _ in pieces(program.root) for key in _RESOURCE_USE.findall(p.text.read())}
    if used - set(_RESOURCE.findall(program.root.tail.text.read())):
        warnings.append(
            "some constants were elided from these dumps, so a pass that reads them may act "
            "differently; dump without the --mlir-elide flags"
        )
    return warnings


def _ran_on(step: Step, focus: Focus) -> bool:
    roots = focus.narrow(step.before.root), focus.narrow(step.after.root)
    return any(find(root, run.scope) for root in roots for run in step.runs)


def _scoped(root: Container, focus: Focus, step: Step) -> Container:
    chosen = focus.narrow(root)
    if not chosen.children:
        raise IrscopeError(f"{focus.label} is not in the program before row {step.label}")
    symbols = set(chosen.symbols)
    while True:
        kept = _holding(root, symbols)
        found = (_REFERENCE.findall(piece.text.read()) for piece, _ in pieces(kept))
        referred = {decode(bare or string) for names in found for bare, string in names}
        if referred <= symbols:
            return kept
        symbols |= referred


def _holding(module: Container, symbols: set[str]) -> Container:
    """Ops without a symbol stay, since nothing says whether they are needed."""
    kept: dict[str, Node] = {}
    for key, child in module.children.items():
        if not isinstance(child, Container):
            if not child.symbol or child.symbol in symbols:
                kept[key] = child
        elif child.symbol in symbols or not symbols.isdisjoint(child.symbols):
            kept[key] = _holding(child, symbols)
    return module.holding(kept)
