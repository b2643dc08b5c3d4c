"""A function's branches as arrows beside its lines."""

from irscope.analysis.cfg import Graph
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
