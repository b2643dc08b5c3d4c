"""Which functions get arrows in their gutter."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from irscope import pcre
from irscope.bounded import BoundedCache
from irscope.ir.node import Piece

if TYPE_CHECKING:
    from irscope.render.branches import BranchGutter

# By lines held. The tuple tells a piece with no branches from one that is not known.
_gutters: BoundedCache[int, tuple[BranchGutter | None]] = BoundedCache(300_000)
_compiled = cache(pcre.compile)


def gutter_of(piece: Piece) -> BranchGutter | None:
    known = _gutters.get(piece.text.digest)
    if known is None:
        may_branch = _compiled(piece.language.branching).search(piece.text.read())
        known = (_drawn(piece) if may_branch else None,)
        _gutters.put(piece.text.digest, known, piece.line_count if known[0] else 4)
    return known[0]


def _drawn(piece: Piece) -> BranchGutter | None:
    # Most first screens have no branches, and the launch is at its limit.
    from irscope.analysis.cfg import graph
    from irscope.render.branches import BranchGutter

    flow = graph(piece)
    return BranchGutter(flow, piece.line_count) if any(b.branches for b in flow.blocks) else None
