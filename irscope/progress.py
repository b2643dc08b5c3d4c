"""How long work reports progress and learns that it should stop."""

from collections.abc import Callable

# Called between small units of work with a few words on progress, or "". May raise Cancelled.
Checkpoint = Callable[[str], None]


def unattended(_progress: str) -> None:
    """The checkpoint for callers that neither show progress nor cancel."""
