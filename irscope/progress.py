"""How long work reports progress and learns that it should stop."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
_ITEMS_PER_CHECK = 64

# Called between small units of work with a few words on progress, or "". May raise Cancelled.
Checkpoint = Callable[[str], None]


def unattended(_progress: str) -> None:
    """The checkpoint for callers that neither show progress nor cancel."""


def paced(items: Sequence[T], checkpoint: Checkpoint, what: str = "") -> Iterator[T]:
    """For loops whose turns are too quick to be worth a checkpoint each."""
    for start in range(0, len(items), _ITEMS_PER_CHECK):
        checkpoint(what and f"{what} {start + 1:,} of {len(items):,}")
        yield from items[start : start + _ITEMS_PER_CHECK]
