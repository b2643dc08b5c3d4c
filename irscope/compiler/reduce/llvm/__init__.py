"""Reduces LLVM IR, by driving llvm-reduce."""
