"""LLVM IR and machine IR text."""
