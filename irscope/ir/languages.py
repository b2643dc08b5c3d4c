"""Every language that a file may be written in."""

from irscope.ir.language import Language
from irscope.ir.mlir.language import MLIR

SUFFIXES = (".mlir", ".ll")


def language_of(text: bytes) -> Language:
    """By content, because pipes and kept inputs have no telling suffix."""
    from irscope.ir.llvm.language import LLVM  # slow to import, and seldom needed

    return LLVM if LLVM.recognises(text) else MLIR
