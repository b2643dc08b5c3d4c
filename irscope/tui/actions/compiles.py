"""Switching between the programs of one source."""

from collections.abc import Iterator
from functools import partial

from irscope.analysis.ledger import Ledger
from irscope.analysis.search import search
from irscope.progress import Checkpoint
from irscope.render.text import Line, plural, shorten, visible
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item, ListOverlay


def _nested(names: list[str]) -> Iterator[str]:
    """A module's kernels are named after it, and stand below it."""
    module = ""
    for name in names:
        module = module if module and name.startswith(f"{module}.") else name
        yield name if name == module else f"  {name[len(module) + 1 :]}"


def choose(browser: Browser) -> None:
    """With a search, each program that has a match tells its story."""
    state, shown = browser.state, browser.state.timeline
    compiles, query, focus = state.source.compiles, state.search.query, state.focus
    if shown is None or len(compiles) < 2:
        browser.say("this source holds one program", "muted")
        return
    room = state.width * 3 // 5

    def items(checkpoint: Checkpoint) -> list[Item]:
        whole = shown.with_steps(step for own in compiles for step in own)
        found = search(Ledger(whole, focus, checkpoint), query, checkpoint) if query.text else None
        names = [shorten(visible(name), room) for name in _nested([own.name for own in compiles])]
        digits, longest = len(str(len(compiles))), max(map(len, names))
        listed = []
        for own, name in zip(compiles, names, strict=True):
            about: Line = [(f"{plural(len(own), 'row')} of {own.steps[0].language.name}", "muted")]
            if found and found.peak_in(own):
                about = [(visible(" · ".join(found.story_of(own, brief=True))), "title")]
            if failure := own.failure:
                about.insert(0, (f"{failure.status} in {visible(failure.name)}  ", "error"))
            line = [(f"{own.number:>{digits}} ", "muted"), (f"{name:<{longest}}  ", ""), *about]
            listed.append(Item(line, partial(browser.show_compile, own)))
        return listed

    def show(listed: list[Item]) -> None:
        state.dialog.overlay = ListOverlay("programs", listed, shown.number - 1)

    browser.lanes.task.run(items, show)
