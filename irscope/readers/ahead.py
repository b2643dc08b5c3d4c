"""Outlines a large source from its end, on another core, until it meets the reader.

Without it, `who` on 100 MB of dumps takes a quarter longer.
"""

import mmap
from collections.abc import Callable
from contextlib import suppress

from irscope import forked
from irscope.errors import IrscopeError
from irscope.ir.library import LibraryState
from irscope.ir.transport import Transport
from irscope.limits import MIB
from irscope.progress import Checkpoint
from irscope.readers.bodies import Bodies

# The unit in which the two share out a source. The reader waits for at most one.
PART_BYTES = 2 * MIB
# With fewer, the fork and the handover take longer than they save.
FEWEST_PARTS = 6
# A helper cannot move IR to disk, so with this much it hands over and another takes its place.
_MOST_HELD = 48 * MIB
_READER, _HELPER = 0, 1


class ReadAhead:
    """It only fills `bodies`. The reader does whatever is missing, and reports any error."""

    def __init__(
        self, bodies: Bodies, parts: range, outline_part: Callable[[int, Bodies], None]
    ) -> None:
        self.parts = parts
        self._bodies = bodies
        self._outline_part = outline_part
        # The part that each of the two has come to, in memory that they share.
        self._at = memoryview(mmap.mmap(-1, 16)).cast("q")
        self._at[_READER], self._at[_HELPER] = parts.start, parts.stop
        self._helper: forked.Child[tuple[Bodies, LibraryState]] | None = None
        self._was_refused = False
        self._lock = forked.Lock()

    def reach(self, part: int, checkpoint: Checkpoint) -> None:
        """The reader is about to read this part. Cancelling it leaves the helper at work."""
        while not self._try_to_reach(part):
            checkpoint("")

    def _try_to_reach(self, part: int) -> bool:
        with self._lock:
            self._at[_READER] = max(part, self._at[_READER])
            has_met = part >= self._at[_HELPER]
            if self._helper and self._helper.is_done(forked.POLL_SECONDS * has_met):
                helper, self._helper = self._helper, None
                with suppress(IrscopeError):
                    bodies, state = helper.result()
                    self._bodies.library.merge(state)
                    self._bodies.absorb(bodies)
            left = self._at[_HELPER] - self._at[_READER]
            if not (self._helper or self._was_refused) and left >= FEWEST_PARTS:
                self._helper = self._start_helper()
                self._was_refused = self._helper is None
            return not (has_met and self._helper)

    def _start_helper(self) -> forked.Child[tuple[Bodies, LibraryState]] | None:
        try:
            transport = Transport(self._bodies.library, 2 * _MOST_HELD)
        except OSError:  # a limit on memory
            return None
        library, at = transport.library, self._at

        def work() -> tuple[Bodies, LibraryState]:
            bodies = Bodies(library)
            while at[_HELPER] - 1 > at[_READER] and library.store.held < _MOST_HELD:
                at[_HELPER] -= 1
                with suppress(IrscopeError, OSError):
                    self._outline_part(at[_HELPER], bodies)
            return bodies, library.shared_state()

        return forked.prefetch(work, transport.send, transport.receive)
