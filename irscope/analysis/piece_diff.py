"""What differs between two pieces, line by line."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from irscope.analysis.align import align, align_raw
from irscope.analysis.alignment import Alignment
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.pairing import Pair
from irscope.analysis.transfers import NO_TRANSFER, Transfers
from irscope.bounded import BoundedCache
from irscope.forked import without_stalling
from irscope.ir.node import Piece
from irscope.progress import Checkpoint, unattended


class Kind(StrEnum):
    SAME = "same"
    REMOVED = "removed"
    ADDED = "added"
    EDITED = "edited"  # one removed and one added, paired
    REWIRED = "rewired"
    MOVED_FROM = "moved_from"
    MOVED = "moved"
    COPIED = "copied"


class Span(NamedTuple):
    """Consecutive lines of one kind. Lines count from the start of the piece; -1 is no line."""

    kind: Kind
    old: int
    new: int
    size: int


class Stats(NamedTuple):
    added: int = 0
    removed: int = 0
    rewired: int = 0
    moved: int = 0


# By lines held, about 30 MB.
_alignments = BoundedCache[tuple[int, int, bool], Alignment](300_000)


class PieceDiff:
    def __init__(
        self,
        pair: Pair,
        focus: Focus = EVERYTHING,
        *,
        raw: bool = False,
        checkpoint: Checkpoint = unattended,
        transfers: Transfers | None = None,
    ) -> None:
        self.pair = pair
        self.focus = focus
        old, new = (side.piece if side else None for side in (pair.old, pair.new))
        self.alignment = aligned(old, new, raw, checkpoint)
        self.transfer = transfers.of(pair, checkpoint) if transfers and not raw else NO_TRANSFER
        if any(self.transfer):
            self.alignment = self.alignment.without(
                self.transfer.departures, self.transfer.arrivals
            )
        # Only some of its lines are in focus.
        self.is_picked = any(piece and focus.lines(piece) is not None for piece in (old, new))

    def excerpt(self, new_lines: Iterable[int]) -> "PieceDiff":
        """Just enough to paint some lines. A whole alignment can take megabytes."""
        whole, lines, small = self.alignment, set(new_lines), copy(self)
        small.stats = self.stats
        small.alignment = Alignment(whole.old_count, whole.new_count, [])
        small.alignment.rewired = {n: whole.rewired[n] for n in lines if n in whole.rewired}
        operands = whole.new_operands
        small.alignment.new_operands = {n: operands[n] for n in lines if n in operands}
        return small

    def spans(self, *, rewired: bool = True) -> list[Span]:
        """Every line of both sides, in the order of a unified diff.

        Without `rewired`, those lines stay in the SAME spans, of which there are then far fewer.
        """
        spans = self._aligned_spans(rewired or self.pair.moved)
        if not (any(self.transfer) or self.alignment.copied):
            return spans
        return [part for span in spans for part in self._split_by_source(span)]

    def _split_by_source(self, span: Span) -> Iterator[Span]:
        """Lines that came from another place, or went to one, have no line on the other side."""
        if span.kind not in (Kind.ADDED, Kind.REMOVED):
            yield span
            return
        (arrivals, departures), is_old = self.transfer, span.kind is Kind.REMOVED

        def kind_of(line: int) -> Kind:
            if is_old:
                return Kind.MOVED_FROM if line in departures else Kind.REMOVED
            if line in arrivals:
                return Kind.COPIED if arrivals[line].is_copy else Kind.MOVED
            return Kind.COPIED if line in self.alignment.copied else Kind.ADDED

        start = max(span.old, span.new)
        for kind, group in groupby(range(start, start + span.size), kind_of):
            first, *rest = group
            yield Span(kind, first if is_old else -1, -1 if is_old else first, len(rest) + 1)

    def _aligned_spans(self, marks_rewired: bool) -> list[Span]:
        alignment = self.alignment
        spans: list[Span] = []
        edited = alignment.edited
        moved_to = {old: new for new, old in alignment.moved.items()}
        marked = alignment.rewired.keys() - alignment.moved.keys() if marks_rewired else ()
        rewired = sorted(marked, reverse=True)
        still = Kind.MOVED if self.pair.moved else Kind.SAME
        old_at = new_at = 0
        for old, new, size in [*alignment.runs, (alignment.old_count, alignment.new_count, 0)]:
            for line in filter(edited.__contains__, range(new_at, new)) if edited else ():
                was = edited[line]
                if was == old_at and line == new_at and spans and spans[-1].kind is Kind.EDITED:
                    spans[-1] = spans[-1]._replace(size=spans[-1].size + 1)
                else:
                    spans += _gap(range(old_at, was), moved_to, is_old=True)
                    spans += _gap(range(new_at, line), alignment.moved, is_old=False)
                    spans.append(Span(Kind.EDITED, was, line, 1))
                old_at, new_at = was + 1, line + 1
            if old > old_at:
                spans += _gap(range(old_at, old), moved_to, is_old=True)
            if new > new_at:
                spans += _gap(range(new_at, new), alignment.moved, is_old=False)
            old_at, new_at = old + size, new + size
            while rewired and rewired[-1] < new_at:
                line = end = rewired.pop()
                while rewired and rewired[-1] == end + 1 < new_at:
                    end = rewired.pop()
                if line > new:
                    spans.append(Span(still, old, new, line - new))
                spans.append(Span(Kind.REWIRED, old + line - new, line, end + 1 - line))
                old, new = old + end + 1 - new, end + 1
            if new < new_at:
                spans.append(Span(still, old, new, new_at - new))
        return spans

    def chosen_spans(self) -> list[Span]:
        """The spans, less any lines that are not in focus."""
        if not self.is_picked:
            return self.spans()
        old, new = (
            set(
                range(side.piece.line_count)
                if (own := self.focus.lines(side.piece)) is None
                else own
            )
            if side
            else set()
            for side in (self.pair.old, self.pair.new)
        )
        return [
            Span(kind, o + at if o >= 0 else -1, n + at if n >= 0 else -1, 1)
            for kind, o, n, size in self.spans()
            for at in range(size)
            if (o >= 0 and o + at in old) or (n >= 0 and n + at in new)
        ]

    @cached_property
    def stats(self) -> Stats:
        alignment = self.alignment
        if self.is_picked or self.pair.moved or any(self.transfer) or alignment.copied:
            sizes = Counter[Kind]()
            for span in self.chosen_spans():
                rewired = span.kind is Kind.MOVED and span.new in alignment.rewired
                sizes[Kind.REWIRED if rewired else span.kind] += span.size
            added, removed = (
                sizes[kind] + sizes[Kind.EDITED] for kind in (Kind.ADDED, Kind.REMOVED)
            )
            return Stats(
                added, removed, sizes[Kind.REWIRED], sizes[Kind.MOVED] + sizes[Kind.COPIED]
            )
        kept = sum(size for _, _, size in alignment.runs) + len(alignment.moved)
        moved = len(alignment.moved.keys() - alignment.rewired.keys())
        return Stats(
            alignment.new_count - kept, alignment.old_count - kept, len(alignment.rewired), moved
        )


def _gap(lines: range, moves: dict[int, int], *, is_old: bool) -> Iterator[Span]:
    def plain(start: int, end: int) -> Span:
        size = end - start
        return Span(Kind.REMOVED, start, -1, size) if is_old else Span(Kind.ADDED, -1, start, size)

    start = lines.start
    for line in filter(moves.__contains__, lines) if moves else ():
        if line > start:
            yield plain(start, line)
        other = moves[line]
        yield Span(Kind.MOVED_FROM, line, other, 1) if is_old else Span(Kind.MOVED, other, line, 1)
        start = line + 1
    if start < lines.stop:
        yield plain(start, lines.stop)


def align_pair(pair: Pair, checkpoint: Checkpoint) -> Alignment:
    old, new = (side.piece if side else None for side in (pair.old, pair.new))
    return aligned(old, new, False, checkpoint)


def aligned(old: Piece | None, new: Piece | None, raw: bool, checkpoint: Checkpoint) -> Alignment:
    if old is None or new is None:
        return Alignment(old.line_count if old else 0, new.line_count if new else 0, [])
    if old.text.digest == new.text.digest:
        return Alignment(old.line_count, new.line_count, [(0, 0, new.line_count)])
    key = (old.text.digest, new.text.digest, raw)
    alignment = _alignments.get(key)
    if alignment is None:

        def work(checkpoint: Checkpoint) -> Alignment:
            texts = old.text.read(), new.text.read()
            return align_raw(*texts) if raw else align(*texts, new.language, checkpoint)

        alignment = without_stalling(work, old.text.size + new.text.size, checkpoint)
        remember(old, new, raw, alignment)
    return alignment


def remember(old: Piece, new: Piece, raw: bool, alignment: Alignment) -> None:
    held = (alignment.runs, alignment.moved, alignment.edited, alignment.rewired)
    _alignments.put((old.text.digest, new.text.digest, raw), alignment, 4 + sum(map(len, held)))
