"""Doing a lab."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from irscope.errors import IrscopeError
from irscope.render.text import visible
from irscope.tui.actions.searching import set_query
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item, ListOverlay
from irscope.tui.prompt import Prompt
from irscope.tui.state import LabProgress
from irscope.workspace.opening import source_for
from irscope.workspace.request import Request
from irscope.workspace.source import Source

if TYPE_CHECKING:
    from irscope.workspace.labs import Lab


def choose(browser: Browser) -> None:
    from irscope.workspace.labs import bundled_labs

    if not browser.state.offers_labs:
        browser.say("labs open with `irscope demo`", "muted")
        return
    items = [
        Item(
            [(f"{visible(lab.name):<12}", "title"), (visible(lab.title), "")],
            partial(_pose, browser, lab, 0),
        )
        for lab in bundled_labs()
    ]
    browser.state.dialog.overlay = ListOverlay("labs", items)


def _pose(browser: Browser, lab: Lab, question: int) -> None:
    browser.state.lab = LabProgress(lab, question)
    set_query(browser, "")
    mlir_opt = browser.follower.source.request.mlir_opt
    browser.switch_source(
        source_for(Request((str(lab.questions[question].dumps),), mlir_opt=mlir_opt))
    )
    browser.state.source.title = f"lab: {lab.name}"
    check_tools(browser.state.lab, browser.follower.source)


def check_tools(progress: LabProgress, source: Source) -> None:
    try:
        if progress.lab.questions[progress.question].wants_edit:
            source.tool("This question")
    except IrscopeError as error:
        progress.reply = (f"{error}.", "warning")


def hint(browser: Browser) -> None:
    if progress := browser.state.lab:
        text = progress.lab.questions[progress.question].hint
        progress.reply = (f"Hint: {text}" if text else "This question has no hint.", "warning")


def answer(browser: Browser) -> None:
    progress, entry = browser.state.lab, browser.state.passes.current
    if progress is None or entry is None:
        return
    if progress.solved and progress.question + 1 < len(progress.lab.questions):
        _pose(browser, progress.lab, progress.question + 1)
    elif progress.solved:
        choose(browser)
    elif progress.lab.questions[progress.question].wants_edit:
        _check_edit(browser, progress)
    elif progress.lab.questions[progress.question].wants_number:
        browser.state.dialog.prompt = Prompt(
            "how many?", "", lambda text: _check(browser, progress, text.strip(), text)
        )
    else:
        _check(browser, progress, str(entry.step.index), entry.step.name)


def _check(browser: Browser, progress: LabProgress, given: str, spoken: str) -> None:
    def judge(answers: list[int]) -> None:
        _reply(progress, f", {spoken}", "" if given in map(str, answers) else f"Not {spoken}")

    if timeline := browser.state.timeline:
        question = progress.lab.questions[progress.question]
        browser.lanes.task.run(partial(question.answers, timeline), judge)


def _check_edit(browser: Browser, progress: LabProgress) -> None:
    def judge(left_over: str) -> None:
        _reply(progress, "", left_over and f"Not yet: {left_over}")

    browser.follower.source.tool("this question")
    if timeline := browser.state.timeline:
        question = progress.lab.questions[progress.question]
        browser.lanes.task.run(partial(question.left_over, timeline), judge)


def _reply(progress: LabProgress, answer: str, objection: str) -> None:
    progress.solved = not objection
    is_last = progress.question + 1 == len(progress.lab.questions)
    then = "Press = for more labs." if is_last else "Press = for the next question."
    explanation = progress.lab.questions[progress.question].explanation
    progress.reply = (
        (f"✗ {objection}. Try again, or press . for a hint.", "removed")
        if objection
        else (f"✓ Yes{answer}. {explanation} {then}", "added")
    )
