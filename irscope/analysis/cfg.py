"""The control-flow graph of a function, read from its text."""

from bisect import bisect_right
from operator import attrgetter
from typing import NamedTuple

from irscope.analysis.loops import natural_loops
from irscope.bounded import BoundedCache
from irscope.ir.flow import TextBlock
from irscope.ir.llvm import flow as llvm
from irscope.ir.mlir import flow as mlir
from irscope.ir.node import Piece
from irscope.ir.store import decode


class Branch(NamedTuple):
    line: int
    target: int  # a block
    is_back: bool  # it goes round a loop, wherever the header is in the text
    falls_through: bool  # in machine code, to the next block and with no instruction


class BasicBlock(NamedTuple):
    """Lines count from the start of the piece, and blocks by their order in the text."""

    label: str  # unique only within its region
    line: int  # of its label, or of its first op if it has none
    end: int  # the line after its last
    successors: tuple[int, ...]  # each once
    branches: tuple[Branch, ...]
    loop_depth: int  # with that of the block around its region
    entry: int  # the first block of its region
    parent: int  # the block around its region, or -1
    has_name: bool  # its label is not just a number that the printer gave it


class Graph(NamedTuple):
    """A region inside a block is a graph apart: only its op knows how control gets there."""

    blocks: tuple[BasicBlock, ...]

    def block_at(self, line: int) -> int:
        """The innermost block that holds a line, or -1."""
        at = bisect_right(self.blocks, line, key=attrgetter("line")) - 1
        while at >= 0 and line >= self.blocks[at].end:
            at = self.blocks[at].parent
        return at


_READERS = {"MLIR": mlir.blocks, "LLVM IR": llvm.blocks, "machine IR": llvm.machine_blocks}
# By blocks held, about 25 MB.
_graphs = BoundedCache[int, Graph](50_000)


def graph(piece: Piece) -> Graph:
    """It has no blocks if the piece has no body, or its language has no branches."""
    found = _graphs.get(piece.text.digest)
    if found is None:
        blocks = _READERS.get(piece.language.name)
        found = _resolved(blocks(piece.text.read()) if blocks else [])
        _graphs.put(piece.text.digest, found, 1 + len(found.blocks))
    return found


def _resolved(written: list[TextBlock]) -> Graph:
    regions: dict[int, list[int]] = {}
    for at, block in enumerate(written):
        regions.setdefault(block.region, []).append(at)
    blocks: dict[int, BasicBlock] = {}
    for members in regions.values():
        entry, parent = members[0], members[0] - 1
        while parent >= 0 and written[entry].line >= written[parent].end:
            parent = blocks[parent].parent
        outer_depth = blocks[parent].loop_depth if parent >= 0 else 0
        local = {written[at].label: number for number, at in enumerate(members)}
        # IR that does not verify may branch to a block that is gone.
        jumps = [
            [(j, local[j.label]) for j in written[at].jumps if j.label in local] for at in members
        ]
        successors = [list({to: None for _, to in own}) for own in jumps]
        depths, back_edges = natural_loops(successors)
        for number, at in enumerate(members):
            own = written[at]
            branches = [
                Branch(
                    line, members[to], (number, to) in back_edges, not named and to == number + 1
                )
                for (line, _, named), to in dict.fromkeys(jumps[number])
            ]
            blocks[at] = BasicBlock(
                decode(own.label),
                own.line,
                own.end,
                tuple([members[to] for to in successors[number]]),
                tuple(branches),
                outer_depth + depths[number],
                entry,
                parent,
                own.has_name,
            )
    return Graph(tuple([blocks[at] for at in range(len(written))]))
