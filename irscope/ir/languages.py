"""Every language that a file may be written in. All but MLIR are imported only when met."""

from irscope import lazy_re
from irscope.ir.language import Language
from irscope.ir.mlir.language import MLIR

SUFFIXES = (".mlir", ".ll", ".hlo")
_LLVM_START = lazy_re.compile(
    rb"; ModuleID = |(?:\s*;.*\n)*+\s*(?:source_filename|target |define |declare |module asm "
    rb"|attributes #|[@$]\S+ = |%.* = type )"
)
_COMMENTS = rb"(?:\s*//.*\n)*+\s*"
_HLO_START = lazy_re.compile(_COMMENTS + rb"HloModule ")
_ASSEMBLY_START = lazy_re.compile(_COMMENTS + rb"\.(?:version|amdgcn_target|text)\b")


def language_of(text: bytes) -> Language:
    """By content, because pipes and kept inputs have no telling suffix."""
    # Importing the three would add a seventh to start-up.
    if _LLVM_START.match(text):
        from irscope.ir.llvm.language import LLVM

        return LLVM
    if _HLO_START.match(text):
        from irscope.ir.hlo.language import HLO

        return HLO
    if _ASSEMBLY_START.match(text):
        from irscope.ir.assembly import ASSEMBLY

        return ASSEMBLY
    return MLIR
