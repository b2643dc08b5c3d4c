"""Editing the pipeline, and seeing what the run would then have done."""

from __future__ import annotations

import shlex
from functools import partial
from typing import TYPE_CHECKING

from irscope.errors import IrscopeError
from irscope.ir.mlir.language import MLIR
from irscope.ir.mlir.pass_options import parse_options
from irscope.progress import Checkpoint
from irscope.render.text import visible
from irscope.timeline.step import Status, Step
from irscope.tui import completion
from irscope.tui.actions.exporting import copy
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item
from irscope.tui.picker import pick
from irscope.tui.position import Position
from irscope.tui.prompt import Prompt

if TYPE_CHECKING:
    from irscope.compiler.pass_help import PassHelp
    from irscope.compiler.pipeline_edits import Slots
    from irscope.compiler.tool import Tool
    from irscope.workspace.trial import Trial

_OPPOSITE = {"true": "false", "false": "true"}


def _trial(browser: Browser, step: Step | None) -> tuple[Tool, Trial]:
    from irscope.workspace.trial import Trial

    state = browser.state
    if state.timeline is None or step is None:
        raise IrscopeError("select a pass first")
    if step.language is not MLIR:
        raise IrscopeError("only MLIR's passes can be tried")
    tool = browser.follower.source.tool("trying an edit")
    return tool, state.other.trial or Trial.of(state.timeline)


class _Editor:
    """Edits the pipeline at the selected row."""

    def __init__(self, browser: Browser) -> None:
        entry = browser.state.passes.current
        if entry and entry.folded:
            raise IrscopeError("this row stands for several passes; Enter lists them")
        self.tool, self.trial = _trial(browser, entry and entry.step)
        assert entry
        self.browser, self.step = browser, entry.step

    @property
    def positions(self) -> list[int]:
        from irscope.compiler.pipeline_edits import positions_of

        return positions_of(self.trial.slots, self.step)

    def help(self, _checkpoint: Checkpoint) -> dict[str, PassHelp]:
        return self.tool.pass_help()

    def apply(self, slots: Slots, edit: str, select: int) -> None:
        """`select` is the position of the pass to show afterwards."""
        work = partial(self.trial.edited, slots, edit, self.tool)
        self.browser.lanes.tool.run(work, partial(_show, self.browser, select))


def _show(browser: Browser, position: int, trial: Trial) -> None:
    rows = (slot.step for slot in trial.slots[position:] if slot.step)
    browser.show_trial(trial, next(rows, trial.timeline.steps[-1]))


def skip(browser: Browser) -> None:
    from irscope.compiler.pipeline_edits import skipping

    editor = _Editor(browser)
    positions = editor.positions
    editor.apply(skipping(editor.trial.slots, positions), f"no {editor.step.name}", positions[0])


def move(browser: Browser, direction: int) -> None:
    from irscope.compiler.pipeline_edits import moving

    editor = _Editor(browser)
    was, own = editor.trial.slots, editor.step
    slots = moving(was, editor.positions, direction)
    now = next(at for at, slot in enumerate(slots) if slot.step is own)
    editor.apply(slots, f"{own.name} {'later' if direction > 0 else 'earlier'}", now)


def set_option(browser: Browser) -> None:
    from irscope.compiler.pipeline_edits import setting

    editor, state = _Editor(browser), browser.state
    positions, name = editor.positions, editor.step.name
    current = parse_options(editor.step.options or "")

    def accept(option: str) -> None:
        if option.strip():
            slots = setting(editor.trial.slots, positions, option)
            editor.apply(slots, f"{name} {option.strip()}", positions[0])

    def ask(typed: str) -> None:
        state.dialog.prompt = Prompt(f"run {name} with:", typed, accept)

    def offer(passes: dict[str, PassHelp]) -> None:
        described = passes[name].options if name in passes else dict.fromkeys(current, "")
        if not described:
            raise IrscopeError(f"{name} has no options")
        settings = {option: f"{option}={current.get(option, '')}" for option in described}
        longest, items = min(40, max(map(len, settings.values()))), {}
        for option, about in described.items():
            value = current.get(option, "")
            line = [
                (f"{visible(settings[option]):<{longest}}  ", "title"),
                (visible(about), "muted"),
            ]
            items[option] = Item(line, partial(ask, f"{option}={_OPPOSITE.get(value, value)}"))
        pick(state, f"options of {name}", "change:", items, accept)

    browser.lanes.task.run(editor.help, offer)


def insert(browser: Browser) -> None:
    from irscope.compiler.pipeline_edits import inserting

    editor = _Editor(browser)
    at = 0 if editor.step.verdict is Status.INPUT else editor.positions[-1] + 1

    def accept(text: str) -> None:
        if text.strip():
            slots = inserting(editor.trial.slots, at, text, editor.trial.root_op)
            editor.apply(slots, f"{text.strip()} after {editor.step.name}", at)

    def complete(text: str, checkpoint: Checkpoint) -> list[str]:
        return completion.among(text, editor.help(checkpoint))

    label = f"after {editor.step.name}, run:"
    browser.state.dialog.prompt = Prompt(label, "", accept, complete=complete)


def undo(browser: Browser) -> None:
    trial, entry = browser.state.other.trial, browser.state.passes.current
    if trial is None or trial.earlier is None:
        browser.say("there is no edit to undo", "muted")
        return
    position = Position.of(entry.step if entry else trial.timeline.steps[0], trial.timeline)
    browser.show_trial(trial.earlier, position.nearest_in(trial.earlier.timeline))
    browser.say(f"undid {trial.edits[-1]}")


def copy_command(browser: Browser) -> None:
    timeline = browser.state.timeline
    tool, trial = _trial(browser, timeline.steps[0] if timeline else None)
    source = browser.follower.source.input_path or "INPUT.mlir"
    words = [tool.path, *tool.flags, source, f"--pass-pipeline={trial.pipeline}"]
    copy(browser, "the command line", shlex.join(words))
