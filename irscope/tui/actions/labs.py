"""Doing a lab."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from irscope.render.text import visible
from irscope.tui.actions.searching import set_query
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item, ListOverlay
from irscope.tui.prompt import Prompt
from irscope.tui.state import LabProgress
from irscope.workspace.opening import source_for
from irscope.workspace.request import Request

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
    browser.state.overlay = ListOverlay("labs", items)


def _pose(browser: Browser, lab: Lab, question: int) -> None:
    browser.state.lab = LabProgress(lab, question)
    set_query(browser, "")
    browser.switch_source(source_for(Request((str(lab.questions[question].dumps),))))
    browser.state.source_title = f"lab: {lab.name}"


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
    elif progress.lab.questions[progress.question].wants_number:
        browser.state.prompt = Prompt(
            "how many?", "", lambda text: _check(browser, progress, text.strip(), text)
        )
    else:
        _check(browser, progress, str(entry.step.index), entry.step.name)


def _check(browser: Browser, progress: LabProgress, given: str, spoken: str) -> None:
    question, timeline = progress.lab.questions[progress.question], browser.state.timeline

    def judge(answers: list[int]) -> None:
        progress.solved = given in map(str, answers)
        is_last = progress.question + 1 == len(progress.lab.questions)
        then = "Press = for more labs." if is_last else "Press = for the next question."
        progress.reply = (
            (f"✓ Yes, {spoken}. {question.explanation} {then}", "added")
            if progress.solved
            else (f"✗ Not {spoken}. Try again, or press . for a hint.", "removed")
        )

    if timeline:
        browser.lanes.task.run(partial(question.answers, timeline), judge)
