"""Finds opt, llc and llvm-reduce, of the compiler's own release if it can."""

import os
import shutil

from irscope.errors import IrscopeError

_SUFFIXES = ("", *(f"-{version}" for version in range(30, 13, -1)))


def find_llvm_tool(name: str, near: str | None) -> str:
    beside = [os.path.join(os.path.dirname(os.path.realpath(near)), name)] if near else []
    path = next(filter(None, map(shutil.which, beside + [name + s for s in _SUFFIXES])), None)
    if path is None:
        raise IrscopeError(
            f"reducing LLVM IR needs {name}; install it (on Debian, llvm-22) or put it on PATH"
        )
    return os.path.abspath(path)
