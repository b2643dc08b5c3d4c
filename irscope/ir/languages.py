"""Every language that a file may be written in."""

import re

from irscope.ir.language import Language
from irscope.ir.mlir.language import MLIR

SUFFIXES = (".mlir", ".ll")
_LLVM_START = re.compile(
    rb"; ModuleID = |(?:\s*;.*\n)*+\s*(?:source_filename|target |define |declare |module asm "
    rb"|attributes #|[@$]\S+ = |%.* = type )"
)


def language_of(text: bytes) -> Language:
    """By content, because pipes and kept inputs have no telling suffix."""
    if not _LLVM_START.match(text):
        return MLIR
    from irscope.ir.llvm.language import LLVM  # slow to import, and seldom needed

    return LLVM
