"""One row of a document as lines on the screen: gutter, code, and notes below it."""

from irscope.analysis.piece_diff import Kind
from irscope.render.document import Fold, Heading, Place, Row
from irscope.render.fitting import cut, fitted, last_emphasis, wrapped_code
from irscope.render.layout import EDITS
from irscope.render.piece_lines import lines_of
from irscope.render.rows import LONG_LINE, Painter, fold_line, heading_line, side_of, sign_of
from irscope.render.text import Line, crop, fit, line_width, over, shorten, under, visible, wrapped
from irscope.tui.pages import Page
from irscope.tui.state import State

_BLAME_WIDTH = 26
_CONTINUED = "↪ "
_TWO_NUMBERS_FROM_WIDTH = 70
# A changed line may take two rows of a crowded screen, and more of one with room to spare.
_ROWS_A_LINE = range(2, 9)
_LEAST_COLUMNS_A_LINE = 160  # in all its rows, so that a narrow pane folds no more than a wide one
_ERROR_ROWS = 6
_ARROWS_FROM_WIDTH = 55


class RowDrawer:
    def __init__(self, state: State, page: Page, width: int) -> None:
        self._state, self._page, self._width = state, page, width
        self._view = view = state.view
        found = state.search.result
        self._painter = Painter(
            len(str(page.document.last_line)),
            state.display.locations,
            state.display.raw,
            found.matcher if found and state.search.query.text else None,
            state.shortener,
            page.spec.messages,
        )
        is_narrow = width < _TWO_NUMBERS_FROM_WIDTH
        self._one_number = page.is_listing or view.document.split or is_narrow
        self._blame_width = min(_BLAME_WIDTH, width // 3) if page.credits else 0
        self._indents: dict[int, int] = {}
        self._values = (
            {} if page.spec.entry.is_child else state.results.values.get(page.spec.entry.step, {})
        )
        self._rows_a_line = self._share_of_spare_rows()
        place = view.document, view.top, view.column, view.height, width, state.display.wrap
        aliases = len(state.timeline.library.aliases.names) if state.timeline else 0
        inputs = (place, page, self._painter, self._values, aliases)
        if view.drawn[0] != inputs:
            view.drawn = inputs, {}
        self._drawn = view.drawn[1]

    @property
    def gutter_width(self) -> int:
        return self._blame_width + 2 + self._painter.digits * (1 if self._one_number else 2)

    def rows(self, top: int, height: int) -> list[tuple[int, Line]]:
        view, drawn = self._view, list[tuple[int, Line]]()
        for at in range(top, len(view.document)):
            if len(drawn) >= height:
                break
            lines = self.lines(at)
            if at in view.selection:
                lines = [over(line, "selected") for line in lines]
            elif at == view.cursor and (self._state.in_code or view.pinned or self._page.failing):
                lines = [self._with_cursor(line) for line in lines]
            drawn += [(at, line) for line in lines]
        return drawn[:height]

    def lines(self, at: int) -> list[Line]:
        if at not in self._drawn:
            self._drawn[at] = self._row(self._view.document[at], at)
        return self._drawn[at]

    def _share_of_spare_rows(self) -> int:
        document, spare = self._view.document, self._view.height - len(self._view.document)
        rows = document.code_from(0, len(document) if spare > 0 else 0)
        edited = (lines_of(r.side.piece.text).size(r.line) for r in rows if r.kind in EDITS)
        long = sum(size > self._width - self.gutter_width for size in edited)
        return max(_ROWS_A_LINE[0], min(1 + spare // max(1, long), _ROWS_A_LINE[-1]))

    def _shared_indent(self, at: int) -> int:
        if at not in self._indents:
            view = self._view
            rows, indent = view.document.shared_indent(at, range(view.top, view.top + view.height))
            self._indents |= dict.fromkeys([at, *rows], indent)
        return self._indents[at]

    def _with_cursor(self, line: Line) -> Line:
        """A tinted line keeps its tint, so the cursor shows in the gutter."""
        line = [(text, roles.replace("match", "current_match")) for text, roles in line]
        size, role = self.gutter_width, "selected" if self._state.in_code else "cursor"
        gutter = [("▌", f"{role} accent"), *over(crop(line, 1, size - 1), role)]
        return gutter + under(crop(line, size, self._width - size), "cursor_line")

    def _row(self, row: Row | Heading | Fold, at: int) -> list[Line]:
        if isinstance(row, Heading):
            label, *figures = heading_line(row)
            room = max(self._width // 2, self._width - line_width(figures) - 1)
            name = self._page.names.fit(row.section.label, room)
            return [under(fit([(" ", ""), (name, label[1]), *figures], self._width), "bar")]
        if isinstance(row, Fold):
            margin = " " * (self.gutter_width + 1 - self._blame_width)
            return [fit([(margin, ""), *fold_line(row, -1)], self._width)]
        blame = self._blame(row)
        room = self._width - line_width(blame)
        if self._view.document.split:
            lines = self._both_sides(row, at, room)
        elif self._one_number:
            lines = self._side(row, at, row.is_old, self._own_gutter(row, row.is_old), room)
        else:
            gutter = [(" ", sign_of(row, row.is_old)[2]), *self._painter.gutter(row)]
            lines = self._side(row, at, row.is_old, gutter, room)
        blank = [(" " * line_width(blame), "")]
        return [[*(blank if nth else blame), *line] for nth, line in enumerate(lines)]

    def _both_sides(self, row: Row, at: int, room: int) -> list[Line]:
        sizes = (room // 2, room - room // 2 - 1)
        halves = [
            self._side(row, at, is_old, self._own_gutter(row, is_old), size)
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

    def _side(self, row: Row, at: int, is_old: bool, gutter: Line, width: int) -> list[Line]:
        tint, (side, line) = sign_of(row, is_old)[2], side_of(row, is_old)
        numbers = line_width(gutter)
        arrows, passing = self._arrows(row, at, is_old) if width >= _ARROWS_FROM_WIDTH else ([], [])
        room = width - numbers - len(arrows)  # each of those parts is one column
        if room < 2:
            return [crop(gutter, 0, width, "")]
        first, *rest = self._code(row, is_old, room, self._shared_indent(at))
        margin = [(_CONTINUED.rjust(numbers), f"{tint} muted"), *under(passing, tint)]
        notes = self._notes(Place(side.path, line, is_old), room)
        return [
            [*gutter, *under(arrows, tint), *first],
            *([*margin, *code] for code in rest),
            *([(" " * (width - room), ""), *crop(note, 0, room, "")] for note in notes),
        ]

    def _arrows(self, row: Row, at: int, is_old: bool) -> tuple[Line, Line]:
        """The loop depth and branches beside a line, and the branches that pass below it."""
        document, pair = self._view.document, row.section.diff.pair
        is_own_side = not is_old or document.split or pair.new is None
        side, line = side_of(row, is_old) if is_own_side else (pair.side, document.new_above(at))
        branches = self._page.branches_of(side.piece)
        if branches is None:
            return [], []
        passing = [(" ", ""), *branches.between(line), (" ", "")]
        if not is_own_side:
            return passing, passing
        depth = branches.depth(line) if branches.starts_block(line) else 0
        return [(str(min(depth, 9) or " "), "accent"), *branches.cells(line), (" ", "")], passing

    def _code(self, row: Row, is_old: bool, room: int, indent: int) -> list[Line]:
        painter, column, tint = self._painter, self._view.column, sign_of(row, is_old)[2]
        if self._state.display.wrap:
            return wrapped_code(painter.code(row, is_old, 0, indent), room, tint)
        if column:
            skipped = column - column % (LONG_LINE // 2)
            return [cut(painter.code(row, is_old, skipped, indent), column - skipped, room, tint)]
        code = painter.gist(row, is_old, indent)
        rows = max(self._rows_a_line, _LEAST_COLUMNS_A_LINE // room)
        most = min(_ROWS_A_LINE[-1], max(1, self._view.height // 3))
        rows = most if painter.is_prose else min(rows, most)
        if row.kind in EDITS or painter.is_prose or row.place == self._page.failing:
            return fitted(code, room, rows, tint)
        may_hide = painter.matcher or row.kind is not Kind.SAME
        if may_hide and last_emphasis(code) >= room:
            return fitted(code, room, rows, tint)
        return [cut(code, 0, room, tint)]

    def _notes(self, place: Place, room: int) -> list[Line]:
        """What the op computed, or the error that it caused."""
        column = self._view.column
        notes = [[("╰ ", "accent"), *crop(v, column, room)] for v in self._values.get(place, ())]
        if place == self._page.failing:
            error = wrapped(self._page.error, room - 2, "error")[:_ERROR_ROWS]
            notes += [[("  " if nth else "╰ ", "error"), *line] for nth, line in enumerate(error)]
        return notes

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
        label = shorten(visible(credit.label), size - 1 - len(origin))
        return fit([(f" {label}", role), (origin, "muted")], size)
