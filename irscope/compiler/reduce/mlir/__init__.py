"""Reduces MLIR of any dialect, in the generic form."""
