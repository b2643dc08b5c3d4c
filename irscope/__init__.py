"""irscope: which pass did that? `load` is the way in from Python; see docs/python.md."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from irscope.workspace.api import Changes, Count, IrscopeError, Pass, Passes, load

__all__ = ["Changes", "Count", "IrscopeError", "Pass", "Passes", "load"]


def __getattr__(name: str) -> object:
    """The command line imports this package too, and should not pay for what it does not use."""
    if name not in __all__:
        raise AttributeError(f"module 'irscope' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("irscope.workspace.api"), name)
