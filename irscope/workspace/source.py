"""What every kind of source can do."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from irscope.errors import IrscopeError
from irscope.ir.constants import human_size
from irscope.progress import Checkpoint
from irscope.readers.dump import Reading
from irscope.readers.listing import Listing
from irscope.readers.log import LogReader
from irscope.readers.messages import Severity, advice
from irscope.workspace.request import Request

if TYPE_CHECKING:
    from irscope.compiler.pass_help import PassHelp
    from irscope.compiler.tool import Tool

_POLL_SECONDS = 0.004
# A small compile is over before its first preview, and a large file is on the first frame.
_FIRST_PREVIEW_SECONDS = 0.08
_FIRST_PREVIEW_OF_A_FILE_SECONDS = 0.012
_PREVIEW_SECONDS = 0.2
_SAMPLE_BYTES = 1 << 18


class Source(ABC):
    # For a source that lists its folder to read it, and can use the listing that found a change.
    list_dumps: Callable[[Checkpoint, str], Listing] | None = None

    def __init__(self, request: Request) -> None:
        self.request = request
        self.is_followed = False  # it will be read again when it changes
        self.run = 0  # goes up each time that the dumps are another run's

    @abstractmethod
    def read(self, checkpoint: Checkpoint, *, previews: bool) -> Iterator[Reading]:
        """The source as it is now. With `previews`, unfinished readings may come first."""

    @property
    def watched(self) -> list[str]:
        """The paths whose change calls for another reading."""
        return list(self.request.paths)

    @property
    def urgent(self) -> list[str]:
        """Those of them whose change makes it pointless to finish a reading."""
        return []

    @property
    def watched_between_runs(self) -> list[str]:
        """More paths to watch, which the reading itself may write."""
        return []

    @property
    def input_path(self) -> str | None:
        """The program that was compiled."""
        return self.request.input

    def locate_if_free(self) -> None:  # noqa: B027 - saved dumps are as they are
        """Have the dumps printed with locations, if that costs little."""

    def add_locations(self) -> bool:
        """Whether another reading will now have the locations that this one lacks."""
        return False

    def close(self) -> None:  # noqa: B027 - most sources leave nothing behind
        """For a process that is about to end without its exit handlers."""

    def tool(self, needed_for: str) -> Tool:
        from irscope.compiler.tool import Tool

        return Tool.find(self.request.mlir_opt, needed_for)

    def pass_help(self) -> dict[str, PassHelp]:
        return {}

    @property
    def recorded_command(self) -> tuple[str, ...]:
        """What made the dumps, if that is known. It may be anyone's, so it is only to be shown."""
        return self.request.command

    def compiler_version(self, checkpoint: Checkpoint) -> str:
        """Only a compiler that irscope itself ran is asked."""
        return ""


def follow_log(
    reader: LogReader, is_open: Callable[[], bool], checkpoint: Checkpoint, *, previews: bool
) -> Iterator[Reading]:
    """Read until the writer is done, giving previews no faster than they can be used."""
    delay = _FIRST_PREVIEW_SECONDS if is_open() else _FIRST_PREVIEW_OF_A_FILE_SECONDS
    due, shown = time.monotonic() + delay, reader.offset
    while True:
        was_open = is_open()
        checkpoint(f"read {human_size(reader.offset)}")
        if not reader.advance(checkpoint):
            if not was_open:
                return
            time.sleep(_POLL_SECONDS)
        has_more_to_come = previews and (was_open or reader.is_far_from_end)
        if has_more_to_come and reader.offset > shown and (started := time.monotonic()) > due:
            shown, reading = reader.offset, reader.so_far()
            if reading.dumps:
                yield reading
            delay = min(2 * delay, _PREVIEW_SECONDS)
            due = time.monotonic() + max(delay, 6 * (time.monotonic() - started))


def no_dumps(name: str, reading: Reading, suggestion: str) -> IrscopeError:
    """Say why there is nothing to show, in the compiler's words if it gave any."""
    from irscope.frontends.refusals import refuse_foreign

    for said in reading.trailing[:1]:
        refuse_foreign(name, said.text.part(0, _SAMPLE_BYTES))
    tips = [tip for said in reading.trailing if (tip := advice(said))]
    errors = [said.headline for said in reading.trailing if said.severity >= Severity.ERROR]
    if tips or errors:
        return IrscopeError(f"{name} holds no pass dumps: " + "; ".join(errors[:1] + tips[:1]))
    return IrscopeError(f"{name} holds no pass dumps; {suggestion}")
