"""The pass managers of opt, llc and clang."""
