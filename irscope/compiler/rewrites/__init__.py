"""Which pattern did that? Replays one pass, stopping it at different points."""

from irscope.compiler.rewrites.finder import Finder, iter_rewrites
from irscope.compiler.rewrites.rewrite import Rewrite, RewriteKind

__all__ = ["Finder", "Rewrite", "RewriteKind", "iter_rewrites"]
