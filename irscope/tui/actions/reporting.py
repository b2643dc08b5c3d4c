"""From the selected pass to a reduced reproducer and a report."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from irscope.errors import Cancelled, IrscopeError
from irscope.progress import Checkpoint
from irscope.render.code import highlighted
from irscope.render.text import plural, visible
from irscope.timeline.step import Step
from irscope.tui import completion
from irscope.tui.actions import exporting
from irscope.tui.browser import Browser
from irscope.tui.entries import Entry
from irscope.tui.overlay import Item, ListOverlay
from irscope.tui.prompt import Prompt

if TYPE_CHECKING:
    from irscope.compiler.reduce import Goal, Reduced
    from irscope.report.subject import Subject

_MOST_LINES_SHOWN = 2000


def _subject(browser: Browser) -> Subject:
    """The selected pass or, with a mark, the passes from there to it."""
    from irscope.report.subject import Subject

    state, entry = browser.state, browser.state.passes.current
    if state.timeline is None or entry is None:
        raise IrscopeError("select a pass first")
    *first, last = sorted({state.mark or entry.step, entry.step}, key=lambda step: step.index)
    found = None if state.display.messages else state.search.found_in(state.timeline)
    source, focus = browser.follower.source, entry.narrowed(state.focus)
    return Subject(state.timeline, source, next(iter(first), None), last, found, focus)


def _reportable(browser: Browser) -> Subject:
    if browser.state.other.trial:
        raise IrscopeError("to report an edited run, copy its command with $ and open that")
    return _subject(browser)


def copy_hunk(browser: Browser) -> None:
    """As Markdown under its pass, unless the lines are not simply that pass's work."""
    from irscope.report.markdown import hunk_markdown

    view, page = browser.state.view, browser.state.page
    if not (page and view.row_near) or browser.pager.puts_off(partial(copy_hunk, browser)):
        return
    spec, rows = page.spec, view.document.hunk_rows(view.cursor)
    if (
        page.is_listing
        or spec.against
        or spec.raw
        or spec.entry.rewrite
        or browser.state.other.trial
    ):
        exporting.copy_signed_rows(browser, rows)
    else:
        work = partial(hunk_markdown, _subject(browser), view.document, rows)
        browser.lanes.task.run(work, partial(exporting.copy, browser, "the hunk, as Markdown"))


def copy_report(browser: Browser) -> None:
    from irscope.report.markdown import report_markdown

    subject = _reportable(browser)
    reduced = browser.state.results.reduced.get((subject.first, subject.last))
    work = partial(report_markdown, subject, reproducer=reduced.text if reduced else None)
    browser.lanes.tool.run(work, partial(exporting.copy, browser, "a report, as Markdown"))


def save_page(browser: Browser) -> None:
    from irscope.report import saving
    from irscope.report.page import page_blocks

    subject, theme = _reportable(browser), browser.state.theme.name

    def write(path: str, checkpoint: Checkpoint) -> str:
        whole = replace(subject, first=None, last=None) if subject.first is None else subject
        saving.save_page(path, page_blocks(whole, theme, checkpoint))
        return f"saved {path}"

    def accept(path: str) -> None:
        browser.lanes.tool.run(partial(write, os.path.expanduser(path)), browser.say)

    browser.state.dialog.prompt = Prompt(
        "save as:", "passes.html", accept, complete=completion.paths
    )


def reduce(browser: Browser) -> None:
    """It keeps the pass's failure, or else that it introduces the search's text, or else a test."""
    from irscope.compiler.reduce import Failure, Introduces, ShellTest

    subject = _subject(browser)

    def accept(test: str) -> None:
        if test.strip():
            _reduce(browser, subject, ShellTest(test))

    if subject.last in subject.timeline.failures:
        _reduce(browser, subject, Failure())
    elif subject.search:
        _reduce(browser, subject, Introduces(subject.search.query))
    else:
        label = "shell test to keep ({} is the IR):"
        browser.state.dialog.prompt = Prompt(label, "", accept)


def _reduce(browser: Browser, subject: Subject, goal: Goal) -> None:
    from irscope.compiler.reduce import reduce

    timeline, source, last = subject.timeline, subject.source, subject.last
    command = () if browser.state.other.trial else source.request.command
    assert last
    show = partial(_show, browser, subject, last)

    def work(checkpoint: Checkpoint) -> Reduced:
        found: list[Reduced] = []
        arguments = (timeline, subject.first, last, source.tool, goal, checkpoint, found.append)
        try:
            return reduce(*arguments, command=command, focus=subject.scope)
        except Cancelled:
            if found and found[-1].lines < found[-1].original_lines:
                browser.lanes.post(partial(show, found[-1]))
            raise

    browser.lanes.tool.run(work, show)


def _show(browser: Browser, subject: Subject, last: Step, reduced: Reduced) -> None:
    state = browser.state
    if state.timeline is not subject.timeline:
        return
    state.results.reduced[subject.first, last] = reduced

    def report() -> None:
        state.mark = subject.first
        browser.select(last)
        copy_report(browser)

    save = partial(exporting.save_text, browser, Entry(last), ".reduced", reduced.text)
    items = [
        Item([("Save it", "strong")], save),
        Item([("Copy a report with it", "strong")], report),
        Item([(visible(f"It still {reduced.keeps}"), "muted")]),
        *(Item([(visible(warning), "warning")]) for warning in reduced.warnings),
        Item([]),
        *(
            Item(highlighted(t, last.language))
            for t in reduced.text.split("\n")[:_MOST_LINES_SHOWN]
        ),
    ]
    sizes = f"{plural(reduced.original_lines, 'line')} to {reduced.lines:,}"
    ending = f"in {plural(reduced.tests_run, 'test')}" if reduced.finished else "so far"
    state.dialog.prompt, state.dialog.overlay = (
        None,
        ListOverlay(f"reduced from {sizes} {ending}", items),
    )
