"""Finds the next match in a document, folded or not."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from irscope.analysis.piece_diff import Kind
from irscope.analysis.query import Matcher
from irscope.progress import Checkpoint
from irscope.render.document import Block, Code, Document, Fold, Place


class MatchFinder:
    def __init__(self, matcher: Matcher, checkpoint: Checkpoint, *, changed_only: bool) -> None:
        self._matcher = matcher
        self._checkpoint = checkpoint
        self._changed_only = changed_only
        self._lines: dict[int, list[int]] = {}

    def after(self, document: Document, row: int, direction: int) -> Place | None:
        """The first match beyond a row. The row may lie just outside the document."""
        if not len(document):
            return None
        at = document.block_at(min(max(row, 0), len(document) - 1))
        while 0 <= at < len(document.blocks):
            start = document.start_of(at)
            for offset, place in self._within([document.blocks[at]], document.split, direction):
                if (start + offset - row) * direction > 0 or isinstance(document.blocks[at], Fold):
                    return place
            at += direction
        return None

    def _within(
        self, blocks: Sequence[Block], split: bool, direction: int
    ) -> Iterator[tuple[int, Place]]:
        for block in blocks[::direction]:
            if isinstance(block, Fold) and not self._changed_only:
                yield from self._within(block.blocks, split, direction)
            elif isinstance(block, Code):
                yield from sorted(self._in_code(block, split))[::direction]

    def _in_code(self, code: Code, split: bool) -> Iterator[tuple[int, Place]]:
        kind, old, new, size = code.span
        if kind is Kind.MOVED_FROM or (self._changed_only and kind is Kind.SAME):
            return
        pair = code.section.diff.pair
        sides = [(pair.old, old, True)] if kind in (Kind.REMOVED, Kind.EDITED) else []
        sides += [(pair.new, new, False)] if new >= 0 else []
        for nth, (side, start, is_old) in enumerate(sides):
            assert side
            text = side.piece.text
            if text.digest not in self._lines:
                self._checkpoint("looking for the next match")
                self._lines[text.digest] = self._matcher.lines(text.read())
            lines = self._lines[text.digest]
            for line in lines[bisect_left(lines, start) : bisect_left(lines, start + size)]:
                yield line - start + (0 if split else nth * size), Place(side.path, line, is_old)
