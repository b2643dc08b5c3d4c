"""The pass manager of mlir-opt, and of every compiler built on MLIR."""
