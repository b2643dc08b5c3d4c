"""A function's branches as arrows beside its lines."""

from irscope.analysis.cfg import Graph, graph, may_branch
from irscope.bounded import BoundedCache
from irscope.ir.node import Piece
from irscope.render.arrows import Arrows, Edge


class BranchGutter(Arrows):
    """Its rows are the lines of the piece."""

    def __init__(self, flow: Graph, lines: int) -> None:
        edges = (
            Edge(branch.line, flow.blocks[branch.target].line, branch.is_back)
            for block in flow.blocks
            for branch in block.branches
            if branch.is_back or not branch.falls_through
        )
        super().__init__(edges, lines)
        self.graph = flow

    def starts_block(self, line: int) -> bool:
        return self.graph.block_at(line) != self.graph.block_at(line - 1)

    def depth(self, line: int) -> int:
        """How many loops are around a line."""
        at = self.graph.block_at(line)
        return self.graph.blocks[at].loop_depth if at >= 0 else 0


# By lines held. The tuple tells a piece with no branches from one that is not known.
_gutters = BoundedCache[int, tuple[BranchGutter | None]](300_000)


def gutter_of(piece: Piece) -> BranchGutter | None:
    known = _gutters.get(piece.text.digest)
    if known is None:
        has_branches = may_branch(piece) and any(block.branches for block in graph(piece).blocks)
        known = (BranchGutter(graph(piece), piece.line_count) if has_branches else None,)
        _gutters.put(piece.text.digest, known, piece.line_count if has_branches else 4)
    return known[0]
