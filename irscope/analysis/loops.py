"""Natural loops, as LLVM defines them: a cycle with several entries is none.

Nothing recurses, and the time is near-linear, because a function can have 20,000 blocks.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Loops(NamedTuple):
    depths: list[int]  # of each block
    back_edges: set[tuple[int, int]]  # from a latch to its header


def natural_loops(successors: Sequence[Sequence[int]]) -> Loops:
    """Block 0 is the entry. What it does not reach is in no loop."""
    order, parents = _depth_first(successors)
    # From here on, a block is its position in that order.
    number = {block: at for at, block in enumerate(order)}
    predecessors: list[list[int]] = [[] for _ in order]
    for at, block in enumerate(order):
        for target in successors[block]:
            predecessors[number[target]].append(at)
    dominated = _subtrees(_immediate_dominators(predecessors, parents))
    latches = [
        [source for source in sources if dominated[source].start in dominated[header]]
        for header, sources in enumerate(predecessors)
    ]
    depths = [0] * len(successors)
    for at, header in enumerate(_enclosing_headers(predecessors, latches)):
        depths[order[at]] = bool(latches[at]) + (depths[order[header]] if header >= 0 else 0)
    edges = {(order[latch], order[at]) for at, own in enumerate(latches) for latch in own}
    return Loops(depths, edges)


def _depth_first(successors: Sequence[Sequence[int]]) -> tuple[list[int], list[int]]:
    """The blocks in preorder, and the position of each one's parent."""
    order: list[int] = []
    parents, seen, waiting = [], set(), [(0, 0)]
    while waiting:
        block, parent = waiting.pop()
        if block not in seen:
            seen.add(block)
            waiting += [(target, len(order)) for target in successors[block]]
            order.append(block)
            parents.append(parent)
    return order, parents


def _immediate_dominators(predecessors: list[list[int]], parents: list[int]) -> list[int]:
    """Lengauer and Tarjan. The iterative method is quadratic where many blocks share an exit."""
    size = len(parents)
    semi, best, ancestor, dominator = list(range(size)), list(range(size)), [-1] * size, [0] * size
    buckets: list[list[int]] = [[] for _ in parents]

    def evaluate(block: int) -> int:
        path, at = [], block
        while ancestor[at] >= 0 and ancestor[ancestor[at]] >= 0:
            path.append(at)
            at = ancestor[at]
        for at in reversed(path):
            above = ancestor[at]
            if semi[best[above]] < semi[best[at]]:
                best[at] = best[above]
            ancestor[at] = ancestor[above]
        return best[block]

    for block in range(size - 1, 0, -1):
        semi[block] = min([semi[evaluate(source)] for source in predecessors[block]])
        buckets[semi[block]].append(block)
        ancestor[block] = parent = parents[block]
        while buckets[parent]:
            lowest = evaluate(waiting := buckets[parent].pop())
            dominator[waiting] = lowest if semi[lowest] < semi[waiting] else parent
    for block in range(1, size):
        if dominator[block] != semi[block]:
            dominator[block] = dominator[dominator[block]]
    return dominator


def _subtrees(dominators: list[int]) -> list[range]:
    """For each block, the preorder numbers in the dominator tree of all that it dominates."""
    sizes = [1] * len(dominators)
    for block in range(len(dominators) - 1, 0, -1):
        sizes[dominators[block]] += sizes[block]
    subtrees, free = [range(sizes[0])], [1]
    for block in range(1, len(dominators)):
        start = free[dominators[block]]
        free[dominators[block]] += sizes[block]
        subtrees.append(range(start, start + sizes[block]))
        free.append(start + 1)
    return subtrees


def _enclosing_headers(predecessors: list[list[int]], latches: list[list[int]]) -> list[int]:
    """For each block, the header of the innermost loop around it other than its own, or -1."""
    enclosing = [-1] * len(latches)
    merged = list(range(len(latches)))  # inner loops are found first, and shrink to their headers
    for header in reversed(range(len(latches))):
        waiting = list(latches[header])
        while waiting:
            block = waiting.pop()
            while merged[block] != block:
                merged[block] = merged[merged[block]]
                block = merged[block]
            if block != header:
                enclosing[block] = merged[block] = header
                waiting += predecessors[block]
    return enclosing
