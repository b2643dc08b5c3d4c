"""A diff laid out as rows. Nothing is made for a row until it is shown."""

from __future__ import annotations

import sys
from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from irscope.analysis.pairing import Side
from irscope.analysis.piece_diff import Kind, PieceDiff, Span
from irscope.ir.node import Scope
from irscope.render.piece_lines import lines_of

_LONGEST_DEDENTED = 60


class Section:
    def __init__(self, diff: PieceDiff, label: str, sources: str = "") -> None:
        self.diff, self.label = diff, label
        self.sources = sources  # for example "from @main", where lines came from other scopes


class Code(NamedTuple):
    section: Section
    span: Span  # a SAME one may have rewired lines in it

    @property
    def rewired(self) -> Container[int]:
        return self.section.diff.alignment.rewired if self.span.kind is _SAME else ()


class Heading(NamedTuple):
    section: Section
    note: str = ""


class Fold:
    def __init__(
        self, label: str | Callable[[], str], contents: Callable[[], Iterable[Block]]
    ) -> None:
        """Most of a large diff's folds are never seen, and fewer are opened."""
        self._label, self._contents = label, contents

    @property
    def label(self) -> str:
        return self._label if isinstance(self._label, str) else self._label()

    @cached_property
    def blocks(self) -> list[Block]:
        return list(self._contents())


Block = Code | Heading | Fold
# Looking up a member of an enum is slow.
_SAME, _REWIRED, _EDITED = Kind.SAME, Kind.REWIRED, Kind.EDITED
_COUNTED = [
    (kind, kind.replace("_from", " away"))
    for kind in (Kind.REWIRED, Kind.MOVED, Kind.COPIED, Kind.MOVED_FROM)
]


class Row(NamedTuple):
    """One line of code. In a unified view, an edit is two rows, each with one side's line."""

    section: Section
    kind: Kind
    old: int
    new: int
    partner: int = -1  # the other side of an edit, where it has a row of its own

    @property
    def is_old(self) -> bool:
        return self.new < 0 or self.kind is Kind.MOVED_FROM

    @property
    def side(self) -> Side:
        pair = self.section.diff.pair
        side = pair.old if self.is_old else pair.new
        assert side
        return side

    @property
    def line(self) -> int:
        return self.old if self.is_old else self.new

    @property
    def place(self) -> Place:
        return Place(self.side.path, self.line, self.is_old)


class Place(NamedTuple):
    """A line of the old or the new program."""

    path: Scope
    line: int
    is_old: bool


def _sizes(blocks: Iterable[Code]) -> dict[Kind, int]:
    """How many lines there are of each kind."""
    sizes = {_SAME: 0, _REWIRED: 0}
    for code in blocks:
        kind, _, new, size = code.span
        rewired = sum(map(code.rewired.__contains__, range(new, new + size))) if code.rewired else 0
        sizes[kind] = sizes.get(kind, 0) + size - rewired
        sizes[_REWIRED] += rewired
    return sizes


def fold_of(blocks: Sequence[Code]) -> Fold:
    """A fold over lines of one piece."""

    def label() -> str:
        sizes = _sizes(blocks)
        lines = sum(sizes.values())
        counted = ", ".join(f"{sizes[kind]:,} {word}" for kind, word in _COUNTED if sizes.get(kind))
        noun = "line" if lines == 1 else "lines"
        return f"{lines:,} {noun}, {counted}" if counted else f"{lines:,} unchanged {noun}"

    return Fold(label, lambda: blocks)


def _region_fold(blocks: Sequence[Block]) -> Fold:
    def code_in(within: Sequence[Block]) -> Iterator[Code]:
        for block in within:
            if isinstance(block, Fold):
                yield from code_in(block.blocks)
            elif isinstance(block, Code):
                yield block

    sizes = _sizes(code_in(blocks))
    lines = sum(sizes.values())
    changed = lines - sizes[_SAME]
    label = f"{lines:,} line{'s' * (lines != 1)} folded"
    return Fold(label + f", {changed:,} changed" * bool(changed), lambda: blocks)


def part(code: Code, start: int, end: int) -> Code:
    kind, old, new, _ = code.span
    return Code(
        code.section, Span(kind, old + start * (old >= 0), new + start * (new >= 0), end - start)
    )


def split_blocks(blocks: Sequence[Code], lines: int) -> tuple[list[Code], list[Code]]:
    """The first `lines` lines, and the rest."""
    for at, code in enumerate(blocks):
        if lines < code.span.size:
            head = [*blocks[:at], part(code, 0, lines)] if lines else list(blocks[:at])
            return head, [part(code, lines, code.span.size), *blocks[at + 1 :]]
        lines -= code.span.size
    return list(blocks), []


class Document:
    def __init__(self, blocks: Sequence[Block], *, split: bool = False, last_line: int = 0) -> None:
        self.blocks = blocks
        self.split = split
        self.last_line = last_line  # the largest line number, which sets the gutter's width
        self._starts = [0, *accumulate(map(self._height, blocks))]
        self.full_length = len(self)  # of the document that this is the start of

    def excerpt(self, rows: int) -> Document:
        """At least its first rows, painted the same, and holding on to nothing of the rest."""
        blocks = self.blocks[: self.block_at(rows - 1) + 1]
        lines: dict[Section, list[int]] = {}
        for row in map(self.__getitem__, range(min(rows, len(self)))):
            if not isinstance(row, Fold):
                lines.setdefault(row.section, []).extend([row.new] if isinstance(row, Row) else [])
        small = {old: Section(old.diff.excerpt(new), old.label) for old, new in lines.items()}

        def detached(block: Block) -> Block:
            if isinstance(block, Fold):
                return Fold(block.label, tuple)
            section = small[block.section]
            return (
                Code(section, block.span)
                if isinstance(block, Code)
                else Heading(section, block.note)
            )

        excerpt = Document(list(map(detached, blocks)), split=self.split, last_line=self.last_line)
        excerpt.full_length = len(self)
        return excerpt

    def _height(self, block: Block) -> int:
        if not isinstance(block, Code):
            return 1
        return block.span.size * (2 if block.span.kind is _EDITED and not self.split else 1)

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Row | Heading | Fold]:
        for block in self.blocks:
            if isinstance(block, Code):
                yield from (self._row(block, at) for at in range(self._height(block)))
            else:
                yield block

    def __getitem__(self, row: int) -> Row | Heading | Fold:
        at = self.block_at(row)
        block = self.blocks[at]
        return self._row(block, row - self._starts[at]) if isinstance(block, Code) else block

    def block_at(self, row: int) -> int:
        return bisect_right(self._starts, row) - 1

    def start_of(self, block: int) -> int:
        return self._starts[block]

    def _row(self, code: Code, at: int) -> Row:
        kind, old, new, size = code.span
        kind = _REWIRED if new + at in code.rewired else kind
        if kind is not _EDITED or self.split:
            return Row(
                code.section, kind, old + at if old >= 0 else -1, new + at if new >= 0 else -1
            )
        if at < size:
            return Row(code.section, kind, old + at, -1, new + at)
        return Row(code.section, kind, -1, new + at - size, old + at - size)

    def _with(self, at: int, blocks: Sequence[Block]) -> Document:
        changed = [*self.blocks[:at], *blocks, *self.blocks[at + 1 :]]
        return Document(changed, split=self.split, last_line=self.last_line)

    def unfolded(self, row: int) -> Document:
        at = self.block_at(row)
        fold = self.blocks[at]
        return self._with(at, fold.blocks) if isinstance(fold, Fold) else self

    def revealing(self, place: Place, margin: int = 3) -> tuple[Document, int] | None:
        """The document with just enough unfolded to show a line, and that line's row."""
        for at, block in enumerate(self.blocks):
            if isinstance(block, Code) and (offset := _offset(block, place)) is not None:
                second_half = block.span.kind is Kind.EDITED and not self.split and not place.is_old
                return self, self._starts[at] + offset + second_half * block.span.size
            if isinstance(block, Fold) and _holds(block, place):
                return self._with(at, _opened_around(block, place, margin)).revealing(place, margin)
        return None

    def code_from(self, row: int, count: int) -> Iterator[Row]:
        """The lines of code among some rows."""
        rows = map(self.__getitem__, range(row, min(len(self), row + count)))
        return (found for found in rows if isinstance(found, Row))

    def hunk_start(self, row: int, direction: int, kinds: frozenset[Kind]) -> int | None:
        """The row at which the next or the previous stretch of changes begins."""

        def is_change(at: int) -> bool:
            block = self.blocks[at]
            return at >= 0 and isinstance(block, Code) and block.span.kind in kinds

        at = self.block_at(row)
        while 0 <= at < len(self.blocks):
            if is_change(at) and not is_change(at - 1) and (self._starts[at] - row) * direction > 0:
                return self._starts[at]
            at += direction
        return None

    def new_above(self, row: int) -> int:
        """The line of the new side that a line of the old side comes after."""
        at = self.block_at(row)
        own = self.blocks[at]
        assert isinstance(own, Code)
        if own.span.kind is Kind.EDITED:
            return own.span.new - 1
        for block in reversed(self.blocks[max(0, at - 3) : at]):
            if isinstance(block, Code) and block.section is own.section:
                kind, _, new, size = block.span
                if new >= 0 and kind is not Kind.MOVED_FROM:
                    return new + size - 1
        return -1

    def shared_indent(self, row: int, in_sight: range) -> tuple[range, int]:
        """The rows of a hunk, and the indentation that they all have.

        A long one drops only that of the scopes in sight, so that it holds still while scrolling.
        """
        rows = self.hunk_rows(row, _LONGEST_DEDENTED)
        is_long = len(rows) > _LONGEST_DEDENTED
        if is_long:
            start, stop = min(row, in_sight.start), max(row + 1, in_sight.stop)
            rows = range(max(rows.start, start), min(rows.stop, stop))
        indents = []
        for code in self.code_from(rows.start, len(rows)):
            pair = code.section.diff.pair
            for side, line in ((pair.old, code.old), (pair.new, code.new)):
                if side and line >= 0 and (self.split or side is code.side):
                    own = 0 if is_long else lines_of(side.piece.text).indent(line)
                    indents.append(side.indent + own)
        return rows, min(indents, default=0)

    def folding(self, first: Place, last: Place) -> tuple[Document, int] | None:
        """The document with all between two lines folded away, and the first line's row."""
        document = self
        for place in (first, last):
            if not (found := document.revealing(place, 0)):
                return None
            document = found[0]._with_own_block(place, found[1])
        start, end = (
            document.block_at(found[1])
            for place in (first, last)
            if (found := document.revealing(place))
        )
        inside = document.blocks[start + 1 : end]
        folded = [*document.blocks[: start + 1], _region_fold(inside), *document.blocks[end:]]
        result = Document(folded, split=self.split, last_line=self.last_line)
        return (result, document.start_of(start + 1)) if inside else None

    def _with_own_block(self, place: Place, row: int) -> Document:
        code = self.blocks[at := self.block_at(row)]
        assert isinstance(code, Code)
        line = _offset(code, place) or 0
        edges = pairwise(sorted({0, line, line + 1, code.span.size}))
        return self._with(at, [part(code, start, end) for start, end in edges])

    def hunk_rows(self, row: int, most_blocks: int = sys.maxsize) -> range:
        """The rows between the folds or headings around one."""
        first = last = at = self.block_at(row)
        while first > max(0, at - most_blocks) and isinstance(self.blocks[first - 1], Code):
            first -= 1
        end = min(len(self.blocks), at + most_blocks + 1)
        while last + 1 < end and isinstance(self.blocks[last + 1], Code):
            last += 1
        return range(self._starts[first], self._starts[last + 1])


def _offset(code: Code, place: Place) -> int | None:
    pair, span = code.section.diff.pair, code.span
    side, start = (pair.old, span.old) if place.is_old else (pair.new, span.new)
    if (
        start < 0
        or not start <= place.line < start + span.size
        or not side
        or side.path != place.path
    ):
        return None
    return None if span.kind is Kind.MOVED_FROM and not place.is_old else place.line - start


def _holds(block: Block, place: Place) -> bool:
    if isinstance(block, Fold):
        return any(_holds(inner, place) for inner in block.blocks)
    return isinstance(block, Code) and _offset(block, place) is not None


def _opened_around(fold: Fold, place: Place, margin: int) -> Sequence[Block]:
    codes = [block for block in fold.blocks if isinstance(block, Code)]
    if len(codes) < len(fold.blocks):
        return fold.blocks
    line = 0
    for code in codes:
        if (offset := _offset(code, place)) is not None:
            line += offset
            break
        line += code.span.size
    above, rest = split_blocks(codes, max(0, line - margin))
    shown, below = split_blocks(rest, min(line, margin) + margin + 1)
    return [*([fold_of(above)] if above else []), *shown, *([fold_of(below)] if below else [])]
