"""The ways to replay some rows of LLVM's optimizer or code generator, the most direct first."""

import os
import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from irscope.compiler.command import Command
from irscope.compiler.process import Finished
from irscope.compiler.reduce.driver import Case, Start, Starts
from irscope.compiler.reduce.llvm.driver import LlvmDriver, run_confined
from irscope.compiler.reduce.llvm.names import PassNames, printed_pipeline
from irscope.compiler.reduce.llvm.tools import find_llvm_tool
from irscope.errors import IrscopeError
from irscope.frontends.llvm.banners import LlvmBanner
from irscope.ir.llvm.language import LLVM
from irscope.progress import Checkpoint
from irscope.timeline.observation import Planned
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_OF_OUTPUT = re.compile(r"-+(?:o|S|f|disable-output|filetype|stop-(?:before|after))(?:=.*)?")
_OF_PIPELINE = re.compile(r"-+(?:O[0-3sz]|p|passes)(?:=.*)?")
_TAKES_NEXT_WORD = re.compile(r"-+(?:o|filetype|stop-(?:before|after)|p|passes)")


def llvm_starts(
    timeline: Timeline,
    rows: Sequence[Step],
    words: Sequence[str],
    checkpoint: Checkpoint,
    *,
    keeps_failure: bool,
) -> Starts:
    command = Command(tuple(words)) if words else None
    steps = timeline.only(rows[-1].compile).steps
    if rows[-1].verdict is Status.INPUT:
        raise IrscopeError(f"row {rows[-1].index} is the input, so it cannot be run")
    generating = [step for step in steps if _is_code_generator(step)]
    if generating and rows[-1].index >= generating[0].index:
        return [partial(_llc, command, generating, rows, keeps_failure=keeps_failure)]
    # A range holds many passes that do nothing, and printers that no pipeline can name.
    rows = [step for step in rows if step.status is not Status.UNCHANGED] or rows[-1:]
    return _opt(command, steps[0], rows, checkpoint, keeps_failure=keeps_failure)


def _is_code_generator(step: Step) -> bool:
    return isinstance(banner := step.runs[0].banner, LlvmBanner) and banner.is_legacy


def _tool(name: str, command: Command | None) -> tuple[str, list[str]]:
    """The command's own tool, with its flags, if it is that one."""
    program = command.program if command else None
    if not (command and program and re.fullmatch(rf"{name}(-[\d.]+)?", os.path.basename(program))):
        return find_llvm_tool(name, program), []
    words: list[str] = []
    for previous, word in pairwise(command.quiet()):
        if _TAKES_NEXT_WORD.fullmatch(previous):
            words[-1] += f"={word}"
        elif word not in command.inputs:
            words.append(word)
    return program, [word for word in words if not _OF_OUTPUT.fullmatch(word)]


def _text_before(step: Step) -> str:
    program = step.after if step.verdict is Status.INPUT else step.before
    if not program.complete or program.root.language is not LLVM:
        raise IrscopeError(
            f"the whole module before row {step.label} is not in these dumps; "
            "add -print-module-scope, or begin a range at a row that `show` calls complete"
        )
    return program.text()


def _llc(
    command: Command | None,
    generating: Sequence[Step],
    rows: Sequence[Step],
    *,
    keeps_failure: bool,
) -> Start:
    """Machine IR in a dump does not parse, so this starts where the code generator did."""

    def named(step: Step) -> str:
        return f"{step.name},{sum(s.name == step.name for s in generating if s.index < step.index)}"

    path, flags = _tool("llc", command)
    first = max(rows[0], generating[0], key=lambda step: step.index)
    stops = f"-stop-before={named(first)}", f"-stop-after={named(rows[-1])}"
    reducer = find_llvm_tool("llvm-reduce", path)
    driver = LlvmDriver(path, flags, reducer, None if keeps_failure else stops, is_opt=False)
    return Start(driver, Case(_text_before(generating[0]), ()))


def _opt(
    command: Command | None,
    origin: Step,
    rows: Sequence[Step],
    checkpoint: Checkpoint,
    *,
    keeps_failure: bool,
) -> Starts:
    path, words = _tool("opt", command)
    flags = [word for word in words if not _OF_PIPELINE.fullmatch(word)]
    driver = LlvmDriver(path, flags, find_llvm_tool("llvm-reduce", path))

    def opt(more: Sequence[str], text: str) -> Finished:
        return run_confined(path, more, text, checkpoint)

    def of_rows(passes: Sequence[Planned]) -> Start:
        return Start(driver, Case(_text_before(rows[0]), tuple(passes)))

    def of_compile() -> Start:
        warning = (
            "those rows do not fail alone, so this began with the input and the whole pipeline"
        )
        return Start(driver, Case(_text_before(origin), tuple(own)), [warning])

    own = printed_pipeline(opt, words) if words else []
    names = PassNames(opt, own or printed_pipeline(opt, ["-O3"]))
    spellings = {title: names.of(title) for title in dict.fromkeys(step.name for step in rows)}
    fallback: Starts = [of_compile] if keeps_failure and own else []
    if nameless := next((step for step in rows if not spellings[step.name]), None):
        if fallback:
            return fallback
        raise IrscopeError(
            f"row {nameless.index} ({nameless.name}) has no name that {driver.name} takes, "
            "so no pipeline can run it"
        )
    # Nothing says which of its sets of parameters a row had, so the last row tries each.
    earlier = [spellings[step.name][0] for step in rows[:-1]]
    return [*(partial(of_rows, [*earlier, end]) for end in spellings[rows[-1].name]), *fallback]
