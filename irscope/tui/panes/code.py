"""The centre pane: the diff, the program or the messages."""

from irscope.render.document import Heading
from irscope.render.piece_lines import lines_of
from irscope.render.rows import stats_line
from irscope.render.text import Line, fit, line_width, under, visible, wrapped
from irscope.tui.panes.code_rows import RowDrawer
from irscope.tui.state import State

_LEAST_TITLE = 14


def title(state: State, width: int) -> Line:
    """What kind of diff it is matters more than its counts, or all of the name."""
    page, shown = state.page, state.display
    if page is None:
        return []
    step = page.spec.entry.step
    modes = [page.caption, "text diff" * shown.raw, "whole IR" * shown.layout.whole]
    tags = [(f" [{step.verdict}]", "error")] * step.has_stopped
    tags += [(f" [{mode}]", "warning") for mode in modes if mode]
    room = width - 4 - line_width(tags)
    line = fit([(visible(page.title) + " ", "")], max(_LEAST_TITLE, room), None)
    counts = stats_line(page.stats, words=True) if page.stats else []
    while counts and line_width(line + counts) > room:
        counts.pop()
    return line + counts + tags


def banner(state: State, width: int, height: int) -> list[Line]:
    """The rows above the code: errors and notes."""
    notes = [(state.source.error, "error")]
    if page := state.page:
        notes += [
            ("" if page.failing else page.error, "error"),
            *((note, "warning") for note in page.notes),
        ]
    lines = [
        [(" ", ""), *line]
        for text, role in notes
        for paragraph in text.splitlines()[:40]
        for line in wrapped(paragraph, width - 2, role)
    ]
    return lines[: max(1, height // 4)] if state.page else [[], *lines]


def draw(state: State, width: int, height: int) -> tuple[list[Line], list[int | None], int]:
    """The lines, the document row that each of them shows, and the width of the gutter."""
    page, view = state.page, state.view
    lines = banner(state, width, height)
    if page is None:
        waiting = not state.source.error and not state.timeline
        lines += [[(f" reading {visible(state.source.title)}…", "muted")]] * waiting
        return lines, [], 0
    room = max(1, height - len(lines))
    view.height = max(1, room - 1)
    drawer = RowDrawer(state, page, width - 1)
    view.settle(lambda row: len(drawer.lines(row)))
    if len(view.document) and isinstance(view.document[view.top], Heading):
        body = drawer.rows(view.top, room)
    else:
        body = drawer.rows(view.top, view.height)
        lines.append(under(fit(_breadcrumb(state, width), width), "bar"))
    shown = len({row for row, _ in body})
    owners: list[int | None] = [None] * len(lines)
    total = max(1, view.document.full_length)
    thumb = range(view.top * view.height // total, (view.top + shown) * view.height // total + 1)
    for y, (row, line) in enumerate(body):
        lines.append([*line, ("▐" if total > shown and y in thumb else " ", "border")])
        owners.append(row)
    return lines, owners, drawer.gutter_width + 2


def _breadcrumb(state: State, width: int) -> Line:
    """The function and the regions around the top row, which may have scrolled away."""
    view = state.view
    at = view.cursor if state.page and state.page.start and state.page.error else view.top
    row = next(view.document.code_from(at, 4), None)
    if row is None or state.page is None or state.display.messages:
        return [
            (
                " M returns to the IR; Enter on a diagnostic finds its ops"
                * state.display.messages,
                "muted",
            )
        ]
    piece, lines = row.side.piece, lines_of(row.side.piece.text)
    names = (piece.language.op_names(lines.raw(line, 0, 400)) for line in lines.enclosing(row.line))
    ops = "".join(f" › {found[0].decode(errors='replace')}" for found in names if found)
    regions = [(visible(ops), "muted")]
    room = max(width * 2 // 3, width - 1 - line_width(regions))
    return [(" " + state.page.names.fit(row.section.label, room), "title"), *regions]
