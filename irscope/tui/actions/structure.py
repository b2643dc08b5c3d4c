"""Getting about by regions, functions and blocks."""

from functools import partial

from irscope.analysis.pairing import HEAD, TAIL, Side, pair_pieces
from irscope.progress import Checkpoint
from irscope.render.document import Fold, Place, Row
from irscope.render.piece_lines import lines_of
from irscope.render.rows import stats_line
from irscope.render.text import Line, visible
from irscope.timeline.step import scope_label
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item, ListOverlay
from irscope.tui.picker import pick


def jump(browser: Browser, place: Place) -> None:
    """Ctrl+O comes back."""
    view = browser.state.view
    view.jumps += [view.row_near.place] if view.row_near else []
    view.pinned = view.reveal(place)
    browser.state.in_code = True


def _parent(row: Row) -> Place | None:
    side = row.side
    if row.line:
        above = lines_of(side.piece.text).enclosing(row.line, row.line)
        return row.place._replace(line=above[-1] if above else 0)
    outer = side.scope if side.path[-1:] == (TAIL,) else side.scope[:-1]
    return None if side.path == (HEAD,) else Place((*outer, HEAD), 0, row.is_old)


def go_to_parent(browser: Browser) -> None:
    view = browser.state.view
    if browser.pager.puts_off(partial(go_to_parent, browser)) or not (row := view.row_near):
        return
    if (place := _parent(row)) and view.document.revealing(place):
        jump(browser, place)
    else:
        browser.say("this op has no parent", "muted")


def _closing(side: Side, opening: Place) -> Place | None:
    """The line after the last that folding hides."""
    from irscope.analysis.lineage import region

    if side.path[-1:] == (HEAD,):
        return opening._replace(path=(*side.scope, TAIL), line=0)
    last = max(region(side, opening.line)) if opening.line else side.piece.line_count - 1
    is_closed = lines_of(side.piece.text).raw(last, 0, 400).lstrip().startswith(b"}")
    end = min(last + (not is_closed), side.piece.line_count - 1)
    return opening._replace(line=end) if end > opening.line + 1 else None


def fold(browser: Browser) -> None:
    """The region that the cursor's line opens, or else the one that it is in."""
    state, view = browser.state, browser.state.view
    if browser.pager.puts_off(partial(fold, browser)) or state.display.messages:
        return
    state.in_code = True
    if isinstance(view.current, Fold):
        view.document = view.document.unfolded(view.cursor)
        return
    row = view.row_near
    for opening in (row.place, row.line and _parent(row)) if row else ():
        closing = opening and row and _closing(row.side, opening)
        if opening and closing and (found := view.document.folding(opening, closing)):
            view.document, view.pinned = found[0], True
            view.go(found[1])
            return
    browser.say("there is no region to fold here", "muted")


def map_blocks(browser: Browser) -> None:
    from irscope.render.block_map import block_map

    state = browser.state
    if browser.pager.puts_off(partial(map_blocks, browser)):
        return
    row = state.view.row_near
    if row is None or state.display.messages:
        return
    notes = state.page.notes if state.page else ()
    cursor, title = row.place, f"blocks of {row.section.label}"

    def show(blocks: list[tuple[Line, Place]]) -> None:
        if len(blocks) < 2:
            browser.say("this line is not in a function with branches", "muted")
            return
        items = [Item(line, partial(jump, browser, place)) for line, place in blocks]
        items += [Item([]), *(Item([(visible(note), "warning")]) for note in notes)]
        above = (
            at
            for at, (_, place) in enumerate(blocks)
            if place.is_old == cursor.is_old and place.line <= cursor.line
        )
        state.dialog.overlay = ListOverlay(title, items, max(above, default=0))

    browser.lanes.task.run(lambda _: block_map(row.section.diff), show)


def go_to_function(browser: Browser) -> None:
    """Those that this pass changed come first."""
    state, page = browser.state, browser.state.page
    if browser.pager.puts_off(partial(go_to_function, browser)) or not (page and page.diff):
        return

    def items(_checkpoint: Checkpoint) -> dict[str, Item]:
        assert page.diff
        changed, found = dict(page.scopes), {}
        for pair in pair_pieces(page.diff.old, page.diff.new, everything=True):
            side = pair.side
            if side.piece.symbol and side.path[-1:] != (TAIL,):
                label = scope_label(side.scope, page.diff.new, page.diff.old)
                figures = stats_line(changed[label], words=True) if label in changed else []
                go = partial(jump, browser, Place(side.path, 0, pair.new is None))
                found[label] = Item([(visible(label), "symbol"), (" ", ""), *figures], go)
        return dict(sorted(found.items(), key=lambda item: item[0] not in changed))

    browser.lanes.task.run(items, partial(pick, state, "functions and modules", "go to:"))
