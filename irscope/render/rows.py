"""Paints the rows of a document."""

from typing import NamedTuple

from irscope import lazy_re
from irscope.analysis.pairing import Side
from irscope.analysis.piece_diff import Kind, Stats
from irscope.analysis.query import Matcher
from irscope.ir.store import Text
from irscope.render.code import Shortener, changed_words, first_difference, highlighted, name_marks
from irscope.render.document import Fold, Heading, Row, Section
from irscope.render.piece_lines import lines_of
from irscope.render.text import Line, Mark, marked, visible

# Longer lines are read a window at a time.
LONG_LINE = 6000
# Looking through this much of each line in sight takes about a frame's time.
_LONGEST_SEARCHED = 1 << 20
_LEAD = 200
_SAME, _EDITED = Kind.SAME, Kind.EDITED  # looking up a member of an enum is slow
_DIAGNOSTIC = lazy_re.compile(r"\b(?:(error|warning)|note|remark):")
_SIGNS = {
    Kind.SAME: (" ", "", ""),
    Kind.REMOVED: ("-", "removed", "removed_line"),
    Kind.ADDED: ("+", "added", "added_line"),
    Kind.REWIRED: ("~", "rewired", ""),
    Kind.MOVED_FROM: ("<", "moved", "moved_line"),
    Kind.MOVED: (">", "moved", "moved_line"),
    Kind.COPIED: ("»", "moved", "moved_line"),
}


def sign_of(row: Row, is_old: bool) -> tuple[str, str, str]:
    """The sign, its role and the line's role."""
    if row.kind is Kind.EDITED:
        return _SIGNS[Kind.REMOVED if is_old else Kind.ADDED]
    return _SIGNS[row.kind]


def side_of(row: Row, is_old: bool) -> tuple[Side, int]:
    pair = row.section.diff.pair
    side = pair.old if is_old else pair.new
    assert side
    return side, row.old if is_old else row.new


def line_number(row: Row, is_old: bool) -> int | None:
    """In the whole of the old or the new program. None if the line is not on that side."""
    pair, line = row.section.diff.pair, row.old if is_old else row.new
    side = pair.old if is_old else pair.new
    if side is None or line < 0 or row.kind is (Kind.MOVED if is_old else Kind.MOVED_FROM):
        return None
    return side.line + line + 1


def has_marks(section: Section, kind: Kind, new: int) -> bool:
    """Whether a row shows which of its words changed."""
    return kind is _EDITED or (kind is not _SAME and new in section.diff.alignment.rewired)


class Painter(NamedTuple):
    digits: int
    locations: bool = False
    raw: bool = False
    matcher: Matcher | None = None
    shortener: Shortener | None = None
    is_prose: bool = False  # compiler messages, not IR

    def number(self, row: Row, is_old: bool) -> str:
        return str(line_number(row, is_old) or "").rjust(self.digits)

    def gutter(self, row: Row, numbers: str | None = None) -> Line:
        sign, role, tint = sign_of(row, row.is_old)
        numbers = numbers or f"{self.number(row, True)} {self.number(row, False)}"
        return [(numbers + " ", f"{tint} muted"), (sign + " ", f"{tint} {role} strong")]

    def source(self, side: Side) -> Text:
        return (self.locations and side.piece.located) or side.piece.text

    def text(self, row: Row, is_old: bool, start: int = 0) -> str:
        side, line = side_of(row, is_old)
        return lines_of(self.source(side)).text(line, start, LONG_LINE)

    def code(self, row: Row, is_old: bool, start: int = 0, dedent: int = 0) -> Line:
        """One side of a row. `start` skips into a long line."""
        return self._against_partner(row, is_old, self.text(row, is_old, start), start, dedent)

    def whole(self, row: Row, text: str) -> Line:
        """A row of a unified diff, whose text the caller has at hand."""
        return self._against_partner(row, row.is_old, text, 0, 0)

    def unmarked(self, row: Row, text: str) -> Line:
        """Any text, painted as if it stood in this row and none of its words had changed."""
        return self._painted(row, row.is_old, text, [], 0, 0)

    def unhighlighted(self, row: Row, text: str) -> Line:
        return [(" " * row.side.indent + text, sign_of(row, row.is_old)[2])]

    def gist(self, row: Row, is_old: bool, dedent: int = 0) -> Line:
        """The same, but a very long line skips to its first match or change."""
        side, line = side_of(row, is_old)
        lines, is_edited = lines_of(self.source(side)), row.kind is Kind.EDITED
        if not (is_edited or self.matcher) or lines.size(line) <= LONG_LINE:
            return self.code(row, is_old, 0, dedent)
        text, other = lines.text(line, 0, _LONGEST_SEARCHED), ""
        if is_edited:
            side, line = side_of(_with_partner(row), not is_old)
            other = lines_of(self.source(side)).text(line, 0, _LONGEST_SEARCHED)
        at, other_at = first_difference(text, other) if is_edited else (0, 0)
        if self.matcher and (spans := self.matcher.spans(text, 1)):
            at, other_at = spans[0][0], other_at + spans[0][0] - at
        if at < LONG_LINE // 2:
            return self.code(row, is_old, 0, dedent)
        text, other = _skipping(text, at), _skipping(other, other_at)
        marks = self._changes(row, is_old, text, other, 1)
        return self._painted(row, is_old, text, marks, 1, dedent)

    def _against_partner(self, row: Row, is_old: bool, text: str, start: int, dedent: int) -> Line:
        other = self.text(_with_partner(row), not is_old, start) if row.kind is _EDITED else ""
        marks = self._changes(row, is_old, text, other, start)
        return self._painted(row, is_old, text, marks, start, dedent)

    def _painted(
        self, row: Row, is_old: bool, text: str, marks: list[Mark], start: int, dedent: int
    ) -> Line:
        side, tint = side_of(row, is_old)[0], sign_of(row, is_old)[2]
        matches = [(*span, "match") for span in self.matcher.spans(text)] if self.matcher else []
        if self.is_prose:
            return marked(text, [*_diagnostic_marks(text), *matches])
        marks += matches
        if self.shortener:
            text, marks = self.shortener.shorten(text, marks, matches)
        code = highlighted(text, side.piece.language, marks, tint)
        if (indent := side.indent - dedent) > 0 and start < LONG_LINE // 2:
            return [(" " * indent, tint), *code]
        if code and (spaces := min(-indent, len(code[0][0]) - len(code[0][0].lstrip(" ")))) > 0:
            return [(code[0][0][spaces:], code[0][1]), *code[1:]]
        return code

    def _changes(self, row: Row, is_old: bool, text: str, other: str, start: int) -> list[Mark]:
        """Operands are known by their position, so only in a line that is read from its start."""
        if not has_marks(row.section, row.kind, row.new):
            return []
        alignment, language = row.section.diff.alignment, row.side.piece.language
        if row.kind is not Kind.EDITED:
            chosen = alignment.rewired[row.new]
            return [] if start else list(name_marks(text, language, chosen, "rewired_word"))
        role = "removed_word" if is_old else "added_word"
        marks = list(changed_words(text, other, role, names_count=self.raw))
        if start or len(text) >= LONG_LINE:
            marks = [mark for mark in marks if not _is_at_a_cut(text, mark)]
        if not is_old and not start:
            marks += name_marks(text, language, alignment.new_operands.get(row.new, ()), role)
        return marks


def _with_partner(row: Row) -> Row:
    old, new = (row.partner if line < 0 else line for line in (row.old, row.new))
    return row._replace(old=old, new=new)


def _is_at_a_cut(text: str, mark: Mark) -> bool:
    """Two windows on long lines begin and end at different words, which is no change."""
    start, end, _ = mark
    is_last = end >= len(text) - 1 and start > len(text) - _LEAD
    return is_last or (text[_LEAD : _LEAD + 1] == "…" and _LEAD // 2 < end < _LEAD * 3 // 2)


def _skipping(text: str, to: int) -> str:
    start = max(_LEAD, to - _LEAD)
    return f"{text[:_LEAD]}…{text[start : start + LONG_LINE // 2]}"


def _diagnostic_marks(text: str) -> list[Mark]:
    found = _DIAGNOSTIC.search(text)
    return [(found.start(), len(text), found[1] or "accent")] if found else []


def stats_line(stats: Stats, *, words: bool = False, brief: bool = False) -> Line:
    forms = ("+{}", "−{}", "{} rewired" if words else "~{}", "{} moved" if words else "↕{}")
    return [
        (
            " "
            + form.format(f"{round(count / 1000)}k" if brief and count > 1999 else f"{count:,}"),
            role,
        )
        for count, form, role in zip(stats, forms, stats._fields, strict=True)
        if count
    ]


def heading_line(heading: Heading) -> Line:
    section, note = heading.section, heading.note
    line = [
        (visible(section.label), "title"),
        (" ", ""),
        *stats_line(section.diff.stats, words=True),
    ]
    return [*line, (f"  {note}", "warning strong")] if note else line


def fold_line(fold: Fold, digits: int) -> Line:
    return [(" " * (2 * digits + 2) + "⋯ " + visible(fold.label), "muted")]
