"""Looking inside a pass, and at what the program computes. Both run the real tools."""

from __future__ import annotations

from bisect import bisect_right
from functools import partial
from typing import TYPE_CHECKING

from irscope.analysis.pairing import pair_pieces
from irscope.progress import Checkpoint
from irscope.render.document import Place
from irscope.render.text import Line, plain, plural
from irscope.timeline.step import Step
from irscope.tui.actions.locating import ensure_locations
from irscope.tui.browser import Browser
from irscope.tui.entries import Entry

if TYPE_CHECKING:
    from irscope.compiler.values import Drift

_Shown = dict[Place, list[Line]]
_VALUE_COLUMNS = 400


def rewrites(browser: Browser) -> None:
    """Open the pass into its rewrites, one child row as each is found."""
    from irscope.compiler.repro import options_warning
    from irscope.compiler.rewrites import iter_rewrites

    state, lane = browser.state, browser.lanes.tool
    timeline, passes, entry = state.timeline, state.passes, state.passes.current
    if timeline is None or entry is None:
        return
    step, tool = entry.step, browser.follower.source.tool("looking inside a pass")
    if any(child.rewrite for child in passes.children.pop(step, ())):
        lane.cancel()
        browser.relist(Entry(step))
        return

    def add(child: Entry) -> None:
        passes.children.setdefault(step, []).append(child)
        browser.relist()

    def work(checkpoint: Checkpoint) -> None:
        found = 0
        for rewrite in iter_rewrites(step, tool, timeline.library, checkpoint):
            found += 1
            lane.deliver(partial(add, Entry(step, rewrite=rewrite, label=rewrite.pattern)))
        said = [f"{plural(found, 'rewrite')} in {step.name}", options_warning(step)]
        lane.deliver(partial(browser.say, "; ".join(filter(None, said))))

    browser.relist(Entry(step))
    lane.stream(work)


def values(browser: Browser) -> None:
    """Show data beside the ops that the search matches, or beside the usual ones."""
    from irscope.compiler.values import ValueOptions, probe
    from irscope.render.values import probe_line

    state, entry = browser.state, browser.state.passes.current
    if entry is None or state.results.values.pop(entry.step, None) is not None:
        return
    step, tool = entry.step, browser.follower.source.tool("running the program")
    if state.mark and state.mark is not step:
        _compare_results(browser, state.mark, step)
        return
    query = state.search.query
    options = ValueOptions(at=query if query.text else None, focus=state.focus)

    def work(checkpoint: Checkpoint) -> tuple[_Shown, str]:
        found = probe(step, tool, options, checkpoint)
        sides = [pair.side for pair in pair_pieces(None, step.after.root)]
        shown: _Shown = {}
        for seen in found.probes:
            side = sides[bisect_right(sides, seen.line, key=lambda side: side.line) - 1]
            place = Place(side.path, seen.line - side.line, is_old=False)
            shown.setdefault(place, []).append(probe_line(seen, _VALUE_COLUMNS))
        return shown, "; ".join(filter(None, [found.problem, *found.notes]))

    def show(result: tuple[_Shown, str]) -> None:
        shown, caveats = result
        browser.say(caveats or "V hides the values again", "warning" if caveats else "accent")
        if shown:
            state.results.values[step], state.display.layout = (
                shown,
                state.display.layout._replace(whole=True),
            )
            browser.pager.when_shown = partial(state.view.reveal, min(shown), 3)

    browser.lanes.tool.run(work, show)


def _compare_results(browser: Browser, one: Step, other: Step) -> None:
    from irscope.compiler.values import ValueOptions, find_drift
    from irscope.render.values import difference_line

    if ensure_locations(browser):
        browser.say("running the compiler again, with locations; then press V again")
        return
    first, last = sorted((one.index, other.index))
    steps = [step for step in browser.state.timeline or () if first <= step.index <= last]
    tool = browser.follower.source.tool("running the program")

    def show(drift: Drift) -> None:
        if drift.first_change:
            browser.state.mark = None
            browser.select(drift.first_change)
        differences = [plain(difference_line(found)) for found in drift.rows[-1].differences[:1]]
        browser.say(" ".join([drift.verdict, *differences]))

    browser.lanes.tool.run(partial(find_drift, steps, tool, ValueOptions()), show)
