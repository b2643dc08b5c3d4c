"""As much of a diff as there is room for, painted by the terminal's `Painter`."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from irscope.analysis.piece_diff import Kind
from irscope.analysis.query import Matcher
from irscope.ir.constants import human_size
from irscope.ir.library import AliasNames
from irscope.ir.node import Scope
from irscope.ir.store import Text
from irscope.progress import Checkpoint, paced
from irscope.render.document import Document, Fold, Heading, Row
from irscope.render.legend import Legend
from irscope.render.piece_lines import lines_of
from irscope.render.rows import LONG_LINE, Painter, fold_line, heading_line
from irscope.render.text import Line, plain, plural, visible
from irscope.report.privacy import line_without_home, without_home

_AROUND_A_MATCH = 6
_LONGEST_DEFINITION = 2000
_ROW_OVERHEAD = 4  # its sign and its line break


class Painted(NamedTuple):
    row: Row | Heading | Fold
    gutter: Line
    text: Line


class Excerpt(NamedTuple):
    rows: list[Painted]
    definitions: list[str]  # of the aliases in them
    omitted: str  # in words, or "" if it is whole


def excerpt(
    document: Document,
    aliases: AliasNames,
    room: int,
    checkpoint: Checkpoint,
    matcher: Matcher | None = None,
    rows: range | None = None,
    failed: Sequence[Scope] = (),
) -> Excerpt:
    """In about `room` bytes. If not all fits, the matches come first, or else what failed."""

    def paint(chosen: Sequence[int]) -> tuple[Excerpt, bool]:
        legend = Legend(aliases)
        painter = Painter(len(str(document.last_line)), matcher=matcher, shortener=legend)
        return _paint(document, chosen, len(wanted), painter, legend, room, checkpoint)

    wanted = range(len(document)) if rows is None else rows
    painted, has_fitted = paint(wanted)
    if has_fitted:
        return painted
    near = _near_matches(document, wanted, matcher, checkpoint) if matcher else []
    if failed and not near:
        near = [at for at in paced(wanted, checkpoint, "line") if _is_in(document, at, failed)]
    return paint(near)[0] if near else painted


def _paint(
    document: Document,
    chosen: Sequence[int],
    total: int,
    painter: Painter,
    legend: Legend,
    room: int,
    checkpoint: Checkpoint,
) -> tuple[Excerpt, bool]:
    rows, definitions, shown, long, previous = list[Painted](), list[str](), 0, 0, -1
    for at in paced(chosen, checkpoint, "writing line"):
        batch = [_gap(at - previous - 1, painter)] if shown and at > previous + 1 else []
        batch.append(_painted(row := document[at], painter))
        defined = [visible(without_home(text)) for text in legend.definitions()]
        cut = sum(len(text) > _LONGEST_DEFINITION for text in defined)
        defined = [t[:_LONGEST_DEFINITION] + "…" * (len(t) > _LONGEST_DEFINITION) for t in defined]
        texts = [*(plain(each.text) for each in batch), *defined]
        if (room := room - sum(len(text.encode()) + _ROW_OVERHEAD for text in texts)) < 0:
            break
        rows += batch
        definitions += defined
        shown, previous = shown + 1, at
        long += cut + (isinstance(row, Row) and _size(row) > LONG_LINE)
    omitted = [f"{total - shown:,} of the {total:,} lines of this diff"] * (shown < total)
    omitted += [f"parts of {plural(long, 'long line')}"] * bool(long)
    definitions.sort(key=_by_name)
    return Excerpt(rows, definitions, ", and ".join(omitted)), shown == len(chosen)


def _by_name(definition: str) -> tuple[str, int, str]:
    name = definition.partition(" ")[0]
    return name.rstrip("0123456789"), len(name), name


def _size(row: Row) -> int:
    return lines_of(row.side.piece.text).size(row.line)


def _gap(lines: int, painter: Painter) -> Painted:
    return _painted(Fold(f"{plural(lines, 'line')} left out", tuple), painter)


def _painted(row: Row | Heading | Fold, painter: Painter) -> Painted:
    if isinstance(row, Heading):
        return Painted(row, [], line_without_home(heading_line(row)))
    if isinstance(row, Fold):
        return Painted(row, [], line_without_home(fold_line(row, painter.digits)))
    text = painter.gist(row, row.is_old)
    if _size(row) > LONG_LINE:
        text = [*text, (f"… ({human_size(_size(row))} in all)", "elided")]
    return Painted(row, painter.gutter(row), line_without_home(text))


def _is_in(document: Document, at: int, scopes: Sequence[Scope]) -> bool:
    """A fold belongs to the scope above it."""
    row = document[at - 1] if at and isinstance(document[at], Fold) else document[at]
    own = None if isinstance(row, Fold) else row.section.diff.pair.side.scope
    return own is not None and any(own[: len(scope)] == scope for scope in scopes)


def _near_matches(
    document: Document, rows: range, matcher: Matcher, checkpoint: Checkpoint
) -> list[int]:
    """The changed lines that match, each with its neighbours and its heading."""

    @cache
    def matching(text: Text) -> set[int]:
        return set(matcher.lines(text.read()))

    near, heading = set[int](), rows.start
    for at in paced(rows, checkpoint, "searching line"):
        row = document[at]
        if isinstance(row, Heading):
            heading = at
        is_edit = isinstance(row, Row) and row.kind in (Kind.ADDED, Kind.REMOVED, Kind.EDITED)
        if is_edit and isinstance(row, Row) and row.line in matching(row.side.piece.text):
            start = max(heading, at - _AROUND_A_MATCH)
            near.update([heading], range(start, min(rows.stop, at + _AROUND_A_MATCH + 1)))
    return sorted(near)
