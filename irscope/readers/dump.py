"""What every reader produces."""

from collections.abc import Callable
from dataclasses import dataclass

from irscope.errors import IrscopeError
from irscope.ir.library import Library
from irscope.ir.node import Node
from irscope.readers.banners import Banner
from irscope.readers.messages import Message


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


@dataclass(frozen=True, slots=True)
class Reading:
    """A source as read so far. Each scope's dumps are in the order in which they were written."""

    dumps: tuple[Dump, ...]
    library: Library
    trailing: tuple[Message, ...] = ()  # the text after the last dump
    notices: tuple[str, ...] = ()  # what was skipped or set aside
    finished: bool = True
    killed_by: str = ""  # the signal that ended the compiler, where irscope ran it
    # irscope ran the compiler, so every pass is here and the reports are ours, not messages.
    captured: bool = False
