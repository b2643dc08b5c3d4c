"""Which blocks a pass added, removed or retargeted."""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from irscope.analysis.cfg import Graph, graph
from irscope.analysis.piece_diff import PieceDiff


class BlockChange(StrEnum):
    KEPT = "kept"  # with the same successors, whatever became of its ops
    ADDED = "added"
    RETARGETED = "retargeted"


class BlockChanges(NamedTuple):
    old: Graph
    new: Graph
    changes: list[BlockChange]  # of each new block
    origins: list[int]  # the old block that each new one is, or -1
    removed: list[int]  # old blocks


def changed_blocks(diff: PieceDiff) -> BlockChanges:
    """The diff must be whole, and not an excerpt."""
    old, new = (graph(side.piece) if side else Graph(()) for side in (diff.pair.old, diff.pair.new))
    origins = _Matcher(old, new).match(diff) if old.blocks and new.blocks else {}

    def change(at: int) -> BlockChange:
        if at not in origins:
            return BlockChange.ADDED
        targets = tuple([origins.get(to) for to in new.blocks[at].successors])
        return (
            BlockChange.KEPT
            if targets == old.blocks[origins[at]].successors
            else BlockChange.RETARGETED
        )

    every = range(len(new.blocks))
    removed = sorted(set(range(len(old.blocks))).difference(origins.values()))
    return BlockChanges(
        old, new, list(map(change, every)), [origins.get(at, -1) for at in every], removed
    )


class _Matcher:
    """With names masked, all labels and most branches look alike, so they are the last evidence."""

    def __init__(self, old: Graph, new: Graph) -> None:
        self._old, self._new = old, new
        self._origins: dict[int, int] = {}
        self._taken: set[int] = set()

    def match(self, diff: PieceDiff) -> dict[int, int]:
        lines = diff.alignment.origins()
        for new_line, old_line in diff.alignment.edited.items():
            lines[new_line] = old_line
        old_owners = _owners(self._old, diff.alignment.old_count)
        new_owners = _owners(self._new, len(lines))
        old_frame, new_frame = _frame(self._old), _frame(self._new)
        by_ops, by_any = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
        for line, was in enumerate(lines):
            if was >= 0 and min(pair := (new_owners[line], old_owners[was])) >= 0:
                by_any[pair] += 1
                if not (line in new_frame or was in old_frame or line in diff.alignment.edited):
                    by_ops[pair] += 1
        names = {block.label: at for at, block in enumerate(self._old.blocks) if block.has_name}
        self._link(
            (at, names[block.label])
            for at, block in enumerate(self._new.blocks)
            if block.has_name and block.label in names
        )
        self._link([(0, 0)])
        self._follow_branches(by_ops.__contains__)
        self._link(pair for pair, _ in by_ops.most_common())
        self._follow_branches(self._look_alike)
        self._link(pair for pair, _ in by_any.most_common() if self._look_alike(pair))
        return self._origins

    def _link(self, pairs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        """Pair those new and old blocks that are still free."""
        linked = []
        for new, old in pairs:
            is_free = new not in self._origins and old not in self._taken
            if is_free and self._may_be(new, old):
                self._origins[new] = old
                self._taken.add(old)
                linked.append((new, old))
        return linked

    def _may_be(self, new: int, old: int) -> bool:
        return (self._new.blocks[new].entry == new) == (self._old.blocks[old].entry == old)

    def _look_alike(self, pair: tuple[int, int]) -> bool:
        """For blocks that share no op. Two that are left with names have different ones."""
        new, old = self._new.blocks[pair[0]], self._old.blocks[pair[1]]
        return len(new.successors) == len(old.successors) and not (new.has_name and old.has_name)

    def _follow_branches(self, alike: Callable[[tuple[int, int]], bool]) -> None:
        """The same branch of the same block leads to the same block, if the two are alike."""
        new, old = self._new.blocks, self._old.blocks
        waiting = list(self._origins.items())
        while waiting:
            now, was = waiting.pop()
            if len(new[now].successors) == len(old[was].successors):
                targets = zip(new[now].successors, old[was].successors, strict=True)
                waiting += self._link(filter(alike, targets))


def _owners(flow: Graph, lines: int) -> list[int]:
    """The innermost block of each line."""
    owners = [-1] * lines
    for at, block in enumerate(flow.blocks):
        owners[block.line : block.end] = [at] * (block.end - block.line)
    return owners


def _frame(flow: Graph) -> set[int]:
    """The lines of labels and branches."""
    labels = {block.line for at, block in enumerate(flow.blocks) if block.entry != at}
    return labels | {branch.line for block in flow.blocks for branch in block.branches}
