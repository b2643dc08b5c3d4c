"""Moving through the passes and the code."""

from functools import partial

from irscope.analysis.piece_diff import Kind
from irscope.errors import IrscopeError
from irscope.progress import Checkpoint
from irscope.render.document import Fold, Row
from irscope.render.layout import CHANGES, EDITS
from irscope.render.names import distinguishing
from irscope.tui import completion
from irscope.tui.actions import inspecting
from irscope.tui.browser import Browser
from irscope.tui.entries import Entry
from irscope.tui.prompt import Prompt

FAR = 1 << 40
_COLUMNS_PER_STEP = 12


def step(browser: Browser, rows: int) -> None:
    state, passes = browser.state, browser.state.passes
    state.has_moved = True
    passes.selected = max(0, min(passes.selected + rows, len(passes.entries) - 1))


def move(browser: Browser, rows: int, *, scroll: bool = False) -> None:
    state = browser.state
    if state.dialog.overlay:
        state.dialog.overlay.move(rows)
    elif state.in_code:
        state.view.move(rows, scroll=scroll)
        state.view.pinned = rows != -FAR
        if rows == FAR:
            browser.pager.puts_off(partial(state.view.move, FAR))
    else:
        step(browser, rows)


def page(browser: Browser, share: float) -> None:
    height = browser.state.view.in_sight if browser.state.in_code else browser.list_height
    move(browser, int(height * share) or (1 if share > 0 else -1), scroll=True)


def sideways(browser: Browser, direction: int) -> None:
    state = browser.state
    if state.dialog.overlay:
        state.dialog.overlay.move(0, direction)
    else:
        state.view.column = max(0, state.view.column + direction * _COLUMNS_PER_STEP)


def switch_pane(browser: Browser) -> None:
    browser.state.in_code = not browser.state.in_code


def hunk(browser: Browser, direction: int) -> None:
    """Where there are additions or removals, rewired and moved lines are passed over."""
    page, view = browser.state.page, browser.state.view
    has_edits = page and page.stats and (page.stats.added or page.stats.removed)
    kinds = (
        EDITS
        if has_edits and not browser.state.display.layout.full
        else CHANGES - {Kind.MOVED_FROM}
    )
    row = view.document.hunk_start(view.cursor, direction, kinds) if len(view.document) else None
    if row is None and browser.pager.puts_off(partial(hunk, browser, direction)):
        return
    if row is None:
        browser.say(f"no {'later' if direction > 0 else 'earlier'} change in this pass", "muted")
    else:
        view.pinned = True
        view.go(row, row - min(4, view.height // 3))


def enter(browser: Browser) -> None:
    state, view = browser.state, browser.state.view
    if state.dialog.overlay:
        choice, state.dialog.overlay = state.dialog.overlay.choice(), None
        if choice:
            choice()
    elif not state.in_code:
        _expand(browser)
    elif isinstance(view.current, Fold):
        if not browser.pager.puts_off(partial(enter, browser)):
            view.document = view.document.unfolded(view.cursor)
    elif isinstance(view.current, Row):
        inspecting.inspect(browser, view.current)


def _expand(browser: Browser) -> None:
    state, passes = browser.state, browser.state.passes
    entry = passes.current
    if entry and entry.folded and state.timeline:
        passes.unfold(state.timeline)
        return
    if (
        entry is None
        or entry.is_child
        or (len(entry.step.runs) == 1 and entry.step not in passes.children)
    ):
        state.in_code = True
        return
    if passes.children.pop(entry.step, None) is not None:
        browser.relist()
        return

    def scopes(_checkpoint: Checkpoint) -> list[Entry]:
        step = entry.step
        labels = distinguishing(list(map(step.scope_label, step.scopes)))
        return [Entry(step, at, label=own) for at, own in zip(step.scopes, labels, strict=True)]

    def show(children: list[Entry]) -> None:
        passes.children[entry.step] = children
        browser.relist()

    browser.lanes.task.run(scopes, show)


def go_to(browser: Browser) -> None:
    def go(spec: str) -> None:
        timeline, current = browser.state.timeline, browser.state.passes.current
        if timeline is None or not spec.strip():
            return
        try:
            browser.select(timeline.find(spec))
        except IrscopeError as error:
            # Part of a name, or the name of several passes, goes to the next that has it.
            wanted = "" if spec.strip().isdecimal() else _bare(spec)
            named = [step for step in timeline if wanted and wanted in _bare(step.name)]
            if not named:
                raise error from None
            later = (step for step in named if current and step.index > current.step.index)
            browser.select(next(later, named[0]))

    names = completion.passes(browser.state.timeline)
    browser.state.dialog.prompt = Prompt(
        "go to pass (number, name or cse:2):", "", go, complete=names
    )


def _bare(name: str) -> str:
    """`loop-rotate` is a part of `LoopRotatePass`."""
    return name.strip().lower().replace("-", "")


def filter_list(browser: Browser) -> None:
    def change(text: str) -> None:
        browser.state.passes.filter = text
        browser.relist()

    typed, names = browser.state.passes.filter, completion.passes(browser.state.timeline)
    clear = partial(change, "")
    browser.state.dialog.prompt = Prompt(
        "filter by pass:", typed, change, change, clear, complete=names
    )


def jump_back(browser: Browser) -> None:
    view = browser.state.view
    if view.jumps:
        view.reveal(view.jumps.pop())
