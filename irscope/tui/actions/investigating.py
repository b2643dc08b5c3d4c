"""Blame, history, the chart, another run and bisection."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from irscope.progress import Checkpoint
from irscope.render.piece_lines import lines_of
from irscope.tui import completion
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item, ListOverlay
from irscope.tui.prompt import Prompt
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request

if TYPE_CHECKING:
    from irscope.analysis.history import Event


def _with_history(browser: Browser, then: Callable[[list[Event]], None]) -> None:
    from irscope.analysis.history import history

    state = browser.state
    timeline, page, row = state.timeline, state.page, state.view.row_near
    if not (timeline and page and row) or page.spec.entry.rewrite or page.spec.messages:
        browser.say("put the cursor on a line of a pass's IR first", "muted")
        return
    if page.spec.base or page.spec.against:
        browser.say("a line's history starts from a pass's own diff; Esc returns to it", "muted")
        return
    entry = page.spec.entry
    work = partial(
        history,
        timeline,
        entry.step,
        row.side.path,
        row.line,
        entry.narrowed(state.focus),
        before=row.is_old,
    )
    browser.lanes.task.run(work, then)


def show_history(browser: Browser) -> None:
    from irscope.render.provenance import history_lines

    def show(events: list[Event]) -> None:
        items, start, current = list[Item](), 0, browser.state.passes.current
        for event in events:
            assert browser.state.shortener
            title, *lines = history_lines(event, browser.state.shortener)
            start = len(items) if current and event.step.index <= current.step.index else start
            items += [Item(title, partial(_go, browser, event)), *map(Item, lines), Item([])]
        browser.state.dialog.overlay = ListOverlay("history of this line", items, start)

    _with_history(browser, show)


def go_to_origin(browser: Browser) -> None:
    def go(events: list[Event]) -> None:
        current = browser.state.passes.current
        past = [
            e
            for e in events
            if current and e.step.index <= current.step.index and e.what != "removed"
        ]
        if past:
            _go(browser, past[-1])
            browser.say(f"{past[-1].what} at {past[-1].step.index} {past[-1].step.name}")

    _with_history(browser, go)


def _go(browser: Browser, event: Event) -> None:
    """Open the event's pass at its line."""
    view = browser.state.view

    def find_line() -> None:
        wanted, is_old = event.lines[0], event.what in ("removed", "gone")
        for row in view.document.code_from(0, 20_000):
            if (
                row.is_old == is_old
                and lines_of(row.side.piece.text).text(row.line, 0, len(wanted) + 400).strip()
                == wanted
            ):
                view.pinned = view.reveal(row.place)
                return

    browser.select(event.step)
    browser.pager.when_shown = find_line


def chart(browser: Browser) -> None:
    from irscope.analysis.dialects import ops_by_dialect
    from irscope.tui.chart import Chart

    timeline, entry, focus = (
        browser.state.timeline,
        browser.state.passes.current,
        browser.state.focus,
    )
    if not (timeline and entry):
        return

    def work(checkpoint: Checkpoint) -> Chart:
        ops = ops_by_dialect(browser.searcher.ledger(timeline, focus, checkpoint), checkpoint)
        return Chart(timeline.steps, ops, entry.step, browser.select)

    browser.lanes.task.run(work, partial(setattr, browser.state.dialog, "overlay"))


def compare_with(browser: Browser) -> None:
    def accept(path: str) -> None:
        request = Request((os.path.expanduser(path.strip()),))
        if path.strip() not in ("", "-"):
            browser.lanes.tool.run(
                lambda check: load(source_for(request), check), browser.compare_with
            )

    browser.state.dialog.prompt = Prompt(
        "compare with the run in:", "", accept, complete=completion.paths
    )


def bisect(browser: Browser) -> None:
    from irscope.compiler import bisect as bisection

    def show(found: bisection.Bisection) -> None:
        if found.culprit:
            browser.select(found.culprit)
        browser.say(found.verdict)

    def accept(test: str) -> None:
        if browser.state.timeline and test.strip():
            work = partial(bisection.bisect, browser.state.timeline, test, browser.state.focus)
            browser.lanes.tool.run(work, show)

    browser.state.dialog.prompt = Prompt(
        "bisect with the shell test ({} is the IR file):", "", accept
    )


def rerun(browser: Browser) -> None:
    browser.follower.rerun()
    browser.say("running again" if browser.follower.source.request.command else "reading again")
