"""What every reader produces."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import Final, NamedTuple, Protocol

from irscope.errors import IrscopeError
from irscope.ir.language import Language
from irscope.ir.library import Library
from irscope.ir.node import Node
from irscope.progress import Checkpoint
from irscope.readers.messages import Message


class Moment(Enum):
    BEFORE = "before"
    AFTER = "after"
    MILESTONE = "milestone"  # the state at a named point, after any number of passes
    INPUT = "input"


class Banner:
    """What the line above a dump says. A front end adds what only its compiler says."""

    def __init__(
        self,
        language: Language,
        moment: Moment,
        name: str,
        title: str = "",
        options: str | None = None,
        failed: bool = False,
        has_body: bool = True,
    ) -> None:
        self.language: Final = language
        self.moment: Final = moment
        self.name: Final = name  # the pass's command-line name, a milestone's label, or ""
        self.title: Final = title  # the name that timing reports use
        self.options: Final = options  # None where the banner does not record them
        self.failed: Final = failed
        self.has_body: Final = has_body


class Body:
    """The IR below a banner, which may be read only when it is first asked for."""

    __slots__ = ("_node", "load", "problem")

    def __init__(
        self,
        node: Node | None = None,
        problem: str = "",
        load: Callable[[], Node | None] | None = None,
    ) -> None:
        self._node = node
        self.problem = problem  # why there is no node
        self.load = load

    @property
    def node(self) -> Node | None:
        if load := self.load:
            try:
                self._node = load()
            except IrscopeError as error:
                self.problem = str(error)
            self.load = None
        return self._node


NO_BODY = Body()


class Dump(NamedTuple):
    """One piece of IR that the compiler printed."""

    banner: Banner
    origin: str  # the file, or the place in a log, for messages to the user
    body: Body
    top_level: bool | None = None  # whether it is the whole program, where that shows
    messages: tuple[Message, ...] = ()  # the text between the dump before and this one
    folders: tuple[str, ...] | None = None  # in a tree, the folders below the root op's
    after_gap: bool = False  # earlier dumps of its scope are known to be missing


class Unread(Protocol):
    """Dumps that are read on demand, and are quicker to read all at once."""

    def only(self, wanted: Iterable[Body]) -> "Unread": ...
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
    shredded: str = ""  # why no pass can be blamed, as where threads tore each other's lines
    name: str = ""  # of its program, where the source holds several and names them
    parts: tuple["Reading", ...] = ()  # those programs, whose dumps together are `dumps`


def together(parts: Sequence[Reading], notices: Iterable[str] = ()) -> Reading:
    """Separate programs from one source, which share a library."""
    whole = parts[0]._replace(notices=(*notices, *(n for part in parts for n in part.notices)))
    if len(parts) == 1:
        return whole
    dumps = tuple([dump for part in parts for dump in part.dumps])
    return whole._replace(dumps=dumps, unread=None, name="", parts=tuple(parts))
