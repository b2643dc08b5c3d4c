"""What differs between two programs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.pairing import Pair, pair_pieces
from irscope.analysis.piece_diff import Kind, PieceDiff, Stats, align_pair, aligned, remember
from irscope.analysis.transfers import Transfers
from irscope.bounded import BoundedCache
from irscope.forked import map_on_both_cores, without_stalling
from irscope.ir.node import Container, Node, Piece, pieces
from irscope.ir.revised import findings
from irscope.ir.store import decode
from irscope.progress import Checkpoint, unattended
from irscope.timeline.program import Program
from irscope.timeline.step import Step
from irscope.timeline.trees import completed

_op_counts = BoundedCache[int, Counter[bytes]](300_000)
# Aligning 400 functions on one core adds a seventh to `diff`.
_LINES_WORTH_A_FORK = 20_000


class Diff:
    def __init__(
        self, old: Container, new: Container, focus: Focus = EVERYTHING, raw: bool = False
    ) -> None:
        self.old, self.new, self.focus, self.raw = old, new, focus, raw
        self._made: dict[int, PieceDiff] = {}  # a huge diff does not fit in the shared cache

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
        return Transfers(self.old, self.pairs, align_pair, self.focus)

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

    def align_all(self, checkpoint: Checkpoint = unattended) -> None:
        """Have the alignments of a large diff ready, on both cores where that is possible."""
        both = [
            (at, p.old.piece, p.new.piece) for at, p in enumerate(self.pairs) if p.old and p.new
        ]
        if len(both) < 2 or sum(new.line_count for *_, new in both) < _LINES_WORTH_A_FORK:
            return
        found = map_on_both_cores(
            lambda job, check: aligned(*job[1:], self.raw, check), both, checkpoint
        )
        for (at, old, new), alignment in zip(both, found, strict=True):
            remember(old, new, self.raw, alignment)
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


def stats_of(steps: Sequence[Step], focus: Focus, checkpoint: Checkpoint) -> list[Stats]:
    """For steps whose dumps have all been read."""
    return map_on_both_cores(
        lambda step, check: Diff.of_step(step, focus).stats(check), steps, checkpoint
    )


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
        counts = without_stalling(lambda _: Counter(language.op_names(text.read())), text.size)
        _op_counts.put(piece.text.digest, counts, 4 + len(counts))
    return counts
