"""What differs between two programs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from irscope.analysis.align import align, align_raw
from irscope.analysis.alignment import Alignment
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.pairing import Pair, pair_pieces
from irscope.analysis.transfers import NO_TRANSFER, Transfers
from irscope.bounded import BoundedCache
from irscope.forked import on_both_cores, without_stalling
from irscope.ir.node import Container, Node, Piece, pieces
from irscope.ir.revised import findings
from irscope.ir.sequences import load_aligner
from irscope.ir.store import decode
from irscope.progress import Checkpoint, unattended
from irscope.timeline.program import Program
from irscope.timeline.step import Step
from irscope.timeline.trees import completed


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


_LINES_WORTH_A_FORK = 20_000
# By lines held, about 30 MB.
_alignments = BoundedCache[tuple[int, int, bool], Alignment](300_000)
_op_counts = BoundedCache[int, Counter[bytes]](300_000)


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
        self.alignment = _align(old, new, raw, checkpoint)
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

    def spans(self) -> list[Span]:
        """Every line of both sides, in the order of a unified diff."""
        spans = self._aligned_spans()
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

    def _aligned_spans(self) -> list[Span]:
        alignment = self.alignment
        spans: list[Span] = []
        edited = alignment.edited
        moved_to = {old: new for new, old in alignment.moved.items()}
        rewired = sorted(alignment.rewired.keys() - alignment.moved.keys(), reverse=True)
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
    return _align(old, new, False, checkpoint)


def _align(old: Piece | None, new: Piece | None, raw: bool, checkpoint: Checkpoint) -> Alignment:
    if old is None or new is None:
        return Alignment(old.line_count if old else 0, new.line_count if new else 0, [])
    if old.text.digest == new.text.digest:
        return Alignment(old.line_count, new.line_count, [(0, 0, new.line_count)])
    key = (old.text.digest, new.text.digest, raw)
    alignment = _alignments.get(key)
    if alignment is None:

        def work() -> Alignment:
            texts = old.text.read(), new.text.read()
            return align_raw(*texts) if raw else align(*texts, new.language)

        load_aligner()
        alignment = without_stalling(work, old.text.size + new.text.size, checkpoint)
        _remember(old, new, raw, alignment)
    return alignment


def _remember(old: Piece, new: Piece, raw: bool, alignment: Alignment) -> None:
    held = (alignment.runs, alignment.moved, alignment.edited, alignment.rewired)
    _alignments.put((old.text.digest, new.text.digest, raw), alignment, 4 + sum(map(len, held)))


@dataclass(frozen=True)
class Diff:
    old: Container
    new: Container
    focus: Focus = EVERYTHING
    raw: bool = False

    @classmethod
    def of_step(cls, step: Step, focus: Focus = EVERYTHING, *, raw: bool = False) -> "Diff":
        """Only what the pass is known to have done."""
        return cls(focus.narrow(step.outcome.baseline), focus.narrow(step.after.root), focus, raw)

    @classmethod
    def between(
        cls, old: Program, new: Program, focus: Focus = EVERYTHING, *, raw: bool = False
    ) -> "Diff":
        """Scopes that either program has not seen count as equal."""
        first = completed(old.trusted, new.root)
        second = completed(new.trusted, first)
        assert isinstance(first, Container)
        assert isinstance(second, Container)
        if old.constants is not new.constants:  # of two runs, which may have been dumped unalike
            second = _without_guesses(second, first)
        return cls(focus.narrow(first), focus.narrow(second), focus, raw)

    @cached_property
    def pairs(self) -> list[Pair]:
        """The pieces that may differ."""
        return [
            pair
            for pair in pair_pieces(self.old, self.new)
            if pair.moved
            or not (pair.old and pair.new and pair.old.piece.text is pair.new.piece.text)
        ]

    @property
    def is_picked(self) -> bool:
        """Whether only some lines of its pieces are in focus."""
        roots = (self.old, self.new) if self.focus.trail else ()
        shown = (piece for root in roots for piece, _ in pieces(root))
        return bool(self.focus.location) or any(self.focus.lines(p) is not None for p in shown)

    @cached_property
    def transfers(self) -> Transfers:
        return Transfers(self.old, self.pairs, align_pair)

    @cached_property
    def _made(self) -> dict[int, PieceDiff]:
        """Kept here too, because a huge diff does not fit in the shared cache."""
        return {}

    def _piece_diff(self, at: int, checkpoint: Checkpoint = unattended) -> PieceDiff:
        if at not in self._made:
            self._made[at] = PieceDiff(
                self.pairs[at],
                self.focus,
                raw=self.raw,
                checkpoint=checkpoint,
                transfers=self.transfers,
            )
        return self._made[at]

    def piece_diffs(self, checkpoint: Checkpoint = unattended) -> Iterator[PieceDiff]:
        for at in range(len(self.pairs)):
            checkpoint(f"comparing {at + 1} of {len(self.pairs)}")
            yield self._piece_diff(at, checkpoint)

    def align_on_both_cores(self) -> None:
        """Have the alignments ready. Only for commands: the child takes locks."""
        both = [
            (at, p.old.piece, p.new.piece) for at, p in enumerate(self.pairs) if p.old and p.new
        ]
        if len(both) < 2 or sum(new.line_count for *_, new in both) < _LINES_WORTH_A_FORK:
            return
        load_aligner()
        halves = on_both_cores(
            lambda half, check: [_align(old, new, self.raw, check) for _, old, new in half], both
        )
        for (at, old, new), alignment in zip(both, chain(*halves), strict=True):
            _remember(old, new, self.raw, alignment)
            self._piece_diff(at)

    def stats(self, checkpoint: Checkpoint = unattended) -> Stats:
        """An edited line is one removed and one added. Rewired and moved lines are neither."""
        each = [piece.stats for piece in self.piece_diffs(checkpoint)]
        return Stats(*map(sum, zip(*each, strict=True)))

    def changed_lines(self) -> tuple[list[str], list[str]]:
        """The lines added and the lines removed, without indentation."""
        added: list[str] = []
        removed: list[str] = []
        for piece in self.piece_diffs():
            sides = (piece.pair.old, piece.pair.new)
            old, new = (decode(s.piece.text.read()).split("\n") if s else [] for s in sides)
            for kind, old_at, new_at, size in piece.chosen_spans():
                if kind in (Kind.ADDED, Kind.EDITED):
                    added += map(str.strip, new[new_at : new_at + size])
                if kind in (Kind.REMOVED, Kind.EDITED):
                    removed += map(str.strip, old[old_at : old_at + size])
        return added, removed

    def op_changes(self, checkpoint: Checkpoint = unattended) -> dict[str, int]:
        """How many more or fewer there are of each op, the largest change first."""
        change = Counter[bytes]()
        for pair in self.pairs:
            checkpoint("")
            if pair.new:
                change.update(count_ops(pair.new.piece, self.focus))
            if pair.old:
                change.subtract(count_ops(pair.old.piece, self.focus))
        ranked = sorted(change.items(), key=lambda item: (-abs(item[1]), -item[1], item[0]))
        return {decode(op): count for op, count in ranked if count}


def _without_guesses(root: Container, other: Container) -> Container:
    """A function that only one side has patched together is not known to differ."""
    ours, theirs = (findings(side.children, _is_guess) for side in (root, other))
    guesses = {
        key: other.children[key]
        for key in ours.keys() ^ theirs.keys()
        if all(isinstance(side.children.get(key), Piece) for side in (root, other))
    }
    return root.replacing(guesses) if guesses else root


def _is_guess(node: Node) -> bool:
    return isinstance(node, Piece) and node.approximate


def count_ops(piece: Piece, focus: Focus = EVERYTHING) -> Counter[bytes]:
    if focus.lines(piece) is not None:
        return Counter(piece.language.op_names(focus.text(piece)))
    counts = _op_counts.get(piece.text.digest)
    if counts is None:
        text, language = piece.text, piece.language
        counts = without_stalling(lambda: Counter(language.op_names(text.read())), text.size)
        _op_counts.put(piece.text.digest, counts, 4 + len(counts))
    return counts
