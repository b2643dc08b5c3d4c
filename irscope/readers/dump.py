"""What every reader produces."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Protocol

from irscope.errors import IrscopeError
from irscope.ir.library import Library
from irscope.ir.node import Container, Node, Scope
from irscope.progress import Checkpoint
from irscope.readers.banners import Banner
from irscope.readers.messages import Message


class Caveat(Enum):
    """Why what a dump shows is not simply the work of its pass."""

    FRAGMENT = (
        "loop fragment: only the loop was printed, so this pass may have changed more; "
        "-print-loop-func-scope prints its function"
    )
    STRAY_FRAGMENT = (
        "loop fragment: it fits no loop that is known, so its result is not shown; "
        "-print-loop-func-scope prints its function"
    )
    LOOP_RUN = (
        "the diff includes whatever the loop passes before this one did outside their loop "
        "fragments"
    )
    LOOP_DELETED = "the pass removed what it ran on, such as a loop, and printed nothing"
    AFTER_LOOPS = (
        "changes outside the printed loop fragments belong to the run of loop passes before this "
        "row, and cannot be told from this pass's own, so it is blamed for neither"
    )
    BY_LOOPS = (
        "changes outside the printed loop fragments belong to the run of loop passes before this "
        "row, and are not in its diff"
    )
    AFTER_SILENCE = (
        "a loop is gone, and -print-changed=quiet does not name the loop passes that remove one, "
        "so no pass is blamed"
    )
    AFTER_CALLEE = "a pass on a callee rewrote the calls to it, so no pass is blamed here"
    AFTER_GAP = "some IR changed where dumps are missing; no pass is blamed for that"
    SIDE_EFFECTS = (
        "passes on single functions may have changed declarations, globals and attributes, or "
        "removed functions; no pass is blamed for that"
    )

    @property
    def limits_own_work(self) -> bool:
        """It is about this pass's diff, and not about changes that came before the pass."""
        return self in (
            Caveat.FRAGMENT,
            Caveat.STRAY_FRAGMENT,
            Caveat.LOOP_RUN,
            Caveat.LOOP_DELETED,
        )


@dataclass(slots=True, eq=False)
class Dump:
    """One piece of IR that the compiler printed. Its text is read when first asked for."""

    banner: Banner
    origin: str  # the file, or the place in a log, for messages to the user
    content: Node | Callable[[], Node] | None
    problem: str = ""  # why there is no content
    folders: tuple[str, ...] | None = None  # in a tree, the folders below the root op's
    top_level: bool = False  # known to hold the whole program
    after_gap: bool = False  # earlier dumps of its scope are known to be missing
    messages: tuple[Message, ...] = ()  # the text between the dump before and this one
    # The rest is worked out by irscope.timeline.units, for banners that name a unit.
    unchanged: bool = False  # there is no content, because the pass changed nothing
    prior: Container | None = None  # all that is known of the program before the pass
    outdates: tuple[Scope, ...] = ()  # what else the pass changed, without printing it
    module: Container | None = None  # the whole program, where that was printed around the scope
    component: object = None  # shared by the functions of one call-graph dump
    begins_compile: bool = False
    caveat: Caveat | None = None

    @property
    def node(self) -> Node | None:
        content = self.content
        if callable(content):
            try:
                content = content()
            except IrscopeError as error:
                content, self.problem = None, f"{self.origin}: {error}"
            self.content = content
        return content


class Unread(Protocol):
    """Dumps that are read on demand, and are quicker to read all at once."""

    def start(self) -> None: ...
    def finish(self, checkpoint: Checkpoint) -> None: ...


class Reading(NamedTuple):
    """A source as read so far. Each scope's dumps are in the order in which they were written."""

    dumps: tuple[Dump, ...]
    library: Library
    trailing: tuple[Message, ...] = ()  # the text after the last dump
    notices: tuple[str, ...] = ()  # what was skipped or set aside
    finished: bool = True
    killed_by: str = ""  # the signal that ended the compiler, where irscope ran it
    # irscope ran the compiler, so every pass is here and the reports are ours, not messages.
    captured: bool = False
    unread: Unread | None = None
