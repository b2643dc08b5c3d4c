"""The centre pane: the diff, the program or the messages."""

from irscope.analysis.piece_diff import Kind
from irscope.render.document import Fold, Heading, Place, Row
from irscope.render.piece_lines import lines_of
from irscope.render.rows import (
    LONG_LINE,
    Painter,
    fold_line,
    heading_line,
    side_of,
    sign_of,
    stats_line,
)
from irscope.render.text import Line, crop, fit, line_width, over, shorten, under, visible, wrapped
from irscope.tui.pages import Page
from irscope.tui.state import State

_BLAME_WIDTH = 26
_CONTINUED = "↪ "


def title(state: State) -> Line:
    page = state.page
    if page is None:
        return []
    line = [(visible(page.title), ""), (" ", "")]
    line += stats_line(page.stats, words=True) if page.stats else []
    modes = [page.caption, "text diff" * state.raw, "whole IR" * state.layout.whole]
    return line + [(f" [{mode}]", "warning") for mode in modes if mode]


def painter(state: State, page: Page) -> Painter:
    found = state.search.result
    return Painter(
        len(str(page.document.last_line)),
        state.locations,
        state.raw,
        found.matcher if found and state.search.query.text else None,
        state.shortener,
        page.spec.messages,
    )


def banner(state: State, width: int, height: int) -> list[Line]:
    """The rows above the code: errors and notes."""
    notes = [(state.source_error, "error")]
    if page := state.page:
        notes += [(page.error, "error"), *((note, "warning") for note in page.notes)]
    lines = [
        [(" ", ""), *line]
        for text, role in notes
        for paragraph in text.splitlines()[:40]
        for line in wrapped(paragraph, width - 2, role)
    ]
    return lines[: max(1, height // 4)] if state.page else [[], *lines]


def draw(state: State, width: int, height: int) -> tuple[list[Line], list[int | None]]:
    """The lines, and the document row that each of them shows."""
    page, view = state.page, state.view
    lines = banner(state, width, height)
    if page is None:
        waiting = not state.source_error and not state.timeline
        lines += [[(f" reading {visible(state.source_title)}…", "muted")]] * waiting
        return lines, []
    room = max(1, height - len(lines))
    view.height = max(1, room - 1)
    view.go(view.cursor, view.top)
    drawer = _Drawer(state, page, width - 1)
    body = drawer.rows(view.top, view.height)
    while view.top < view.cursor and body[-1][0] < view.cursor:  # wrapped rows take more room
        view.top += 1
        body = drawer.rows(view.top, view.height)
    if body and isinstance(view.document[view.top], Heading):
        body = drawer.rows(view.top, room)
    else:
        lines.append(under(fit(_breadcrumb(state), width), "bar"))
    owners: list[int | None] = [None] * len(lines)
    total = max(1, view.document.full_length)
    thumb = range(
        view.top * view.height // total, (view.top + view.height) * view.height // total + 1
    )
    for y, (row, line) in enumerate(body):
        lines.append([*line, ("▐" if total > view.height and y in thumb else " ", "border")])
        owners.append(row)
    return lines, owners


def _breadcrumb(state: State) -> Line:
    """The function and the regions around the top row, which may have scrolled away."""
    row = next(state.view.document.code_from(state.view.top, 4), None)
    if row is None or state.messages:
        return [
            (" M returns to the IR; Enter on a diagnostic finds its ops" * state.messages, "muted")
        ]
    piece, lines = row.side.piece, lines_of(row.side.piece.text)
    names = (piece.language.op_names(lines.raw(line, 0, 400)) for line in lines.enclosing(row.line))
    ops = "".join(f" › {found[0].decode(errors='replace')}" for found in names if found)
    return [(" " + visible(row.section.label), "title"), (visible(ops), "muted")]


class _Drawer:
    def __init__(self, state: State, page: Page, width: int) -> None:
        self._state, self._page, self._width = state, page, width
        self._painter = painter(state, page)
        self._one_number = page.is_listing or state.view.document.split
        self._blame_width = min(_BLAME_WIDTH, width // 3) if page.credits else 0
        self._drawn: dict[int, list[Line]] = {}
        self._values = (
            {} if page.spec.entry.is_child else state.values.get(page.spec.entry.step, {})
        )

    def rows(self, top: int, height: int) -> list[tuple[int, Line]]:
        view, drawn = self._state.view, list[tuple[int, Line]]()
        for at in range(top, len(view.document)):
            if len(drawn) >= height:
                break
            lines = self._drawn.get(at) or self._drawn.setdefault(at, self._row(view.document[at]))
            if at == view.cursor and (self._state.in_code or view.pinned):
                lines = [self._with_cursor(line) for line in lines]
            drawn += [(at, line) for line in lines]
        return drawn[:height]

    def _with_cursor(self, line: Line) -> Line:
        """A tinted line keeps its tint, so the cursor shows in the gutter."""
        line = [(text, roles.replace("match", "current_match")) for text, roles in line]
        size = self._blame_width + 2 + self._painter.digits * (1 if self._one_number else 2)
        role = "selected" if self._state.in_code else "cursor"
        gutter = [("▌", f"{role} accent"), *over(crop(line, 1, size - 1), role)]
        return gutter + under(crop(line, size, self._width - size), "cursor_line")

    def _row(self, row: Row | Heading | Fold) -> list[Line]:
        if isinstance(row, Heading):
            return [under(fit([(" ", ""), *heading_line(row)], self._width), "bar")]
        if isinstance(row, Fold):
            return [fit([(" ", ""), *fold_line(row, self._painter.digits)], self._width)]
        blame = self._blame(row)
        room = self._width - line_width(blame)
        if not self._state.view.document.split:
            gutter = (
                self._own_gutter(row, False)
                if self._page.is_listing
                else [(" ", sign_of(row, row.is_old)[2]), *self._painter.gutter(row)]
            )
            lines = self._side(row, row.is_old, gutter, room)
        else:
            lines = self._both_sides(row, room)
        blank = [(" " * line_width(blame), "")]
        return [[*(blank if nth else blame), *line] for nth, line in enumerate(lines)]

    def _both_sides(self, row: Row, room: int) -> list[Line]:
        sizes = (room // 2, room - room // 2 - 1)
        halves = [
            self._side(row, is_old, self._own_gutter(row, is_old), size)
            if self._painter.number(row, is_old).strip()
            or (row.kind is Kind.MOVED and row.old >= 0 and row.section.diff.pair.moved)
            else []
            for is_old, size in zip((True, False), sizes, strict=True)
        ]
        tall = max(map(len, halves))
        left, right = (
            half + [[(" " * size, "")]] * (tall - len(half))
            for half, size in zip(halves, sizes, strict=True)
        )
        return [[*old, ("│", "border"), *new] for old, new in zip(left, right, strict=True)]

    def _own_gutter(self, row: Row, is_old: bool) -> Line:
        sign, role, tint = sign_of(row, is_old)
        return [
            (f" {self._painter.number(row, is_old)} ", f"{tint} muted"),
            (f"{sign} ", f"{tint} {role} strong"),
        ]

    def _side(self, row: Row, is_old: bool, gutter: Line, width: int) -> list[Line]:
        state, tint = self._state, sign_of(row, is_old)[2]
        side, line = side_of(row, is_old)
        room, column = max(1, width - line_width(gutter)), 0 if state.wrap else state.view.column
        skipped = column - column % (LONG_LINE // 2)
        code = self._painter.code(row, is_old, skipped)
        size = line_width(code)
        if state.wrap:
            margin = [(f"{_CONTINUED:>{line_width(gutter)}}", f"{tint} muted")]
            starts = range(0, max(1, size), room)
            lines = [
                [*(margin if start else gutter), *crop(code, start, room, tint)] for start in starts
            ]
        else:
            shown = crop(code, column - skipped, room, tint)
            if size > column - skipped + room:
                shown = [*crop(shown, 0, room - 1), ("›", f"{tint} muted")]
            lines = [[*gutter, *shown]]
        indent = line_width(gutter) + side.indent + lines_of(side.piece.text).indent(line)
        for value in self._values.get(Place(side.path, line, is_old), ()):
            lines.append([(" " * indent, ""), ("╰ ", "accent"), *crop(value, column, room)])
        return [crop(line, 0, width, "") for line in lines]

    def _blame(self, row: Row) -> Line:
        credits = self._page.credits
        if credits is None:
            return []
        size = self._blame_width
        if row.is_old:
            return [(" " * size, "")]
        credit = credits[row.side.line + row.new]
        origin = f" ←{credit.origin.step.index}" * (credit.origin.step is not credit.step)
        role = "accent" if credit.step is self._page.spec.entry.step else "muted"
        return fit(
            [
                (" " + shorten(visible(credit.label), size - 1 - len(origin)), role),
                (origin, "muted"),
            ],
            size,
        )
