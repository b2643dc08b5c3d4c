"""Every language that a file may be written in."""

from irscope.ir.language import Language
from irscope.ir.llvm.language import LLVM
from irscope.ir.mlir.language import MLIR

SUFFIXES = (MLIR.suffix, LLVM.suffix)


def language_of(text: bytes) -> Language:
    """By content, because pipes and kept inputs have no telling suffix."""
    return LLVM if LLVM.recognises(text) else MLIR
