"""PCRE2, with its JIT compiler wherever the system allows one."""

import pcre2
from pcre2 import IGNORECASE, MULTILINE, LibraryError, Match, Pattern

__all__ = ["IGNORECASE", "MULTILINE", "LibraryError", "Match", "Pattern", "compile"]


def compile(source: bytes, flags: int = 0) -> Pattern:
    try:
        return pcre2.compile(source, flags)
    except LibraryError:
        # SELinux or systemd may deny executable memory. A bad pattern raises again.
        return pcre2.compile(source, flags, jit=False)
