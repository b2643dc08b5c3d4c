"""Writes a file that replays one pass under `mlir-opt --run-reproducer`."""

from collections.abc import Iterator
from dataclasses import dataclass

from irscope.compiler.pipeline import pipeline_of
from irscope.errors import IrscopeError
from irscope.ir.store import encode
from irscope.timeline.program import Program
from irscope.timeline.step import Step
from irscope.timeline.trees import put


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


@dataclass(frozen=True, slots=True)
class Reproducer:
    program: Program
    pipeline: str

    @classmethod
    def of(cls, step: Step) -> "Reproducer":
        pipeline = pipeline_of(step)
        return cls(input_of(step), pipeline)

    def blocks(self) -> Iterator[bytes]:
        yield from self.program.blocks(locations=True)
        quoted = self.pipeline.replace("\\", "\\\\").replace('"', '\\"')
        yield encode(
            "\n{-#\n  external_resources: {\n    mlir_reproducer: {\n"
            f'      pipeline: "{quoted}",\n'
            "      disable_threading: true,\n      verify_each: true\n    }\n  }\n#-}\n"
        )
