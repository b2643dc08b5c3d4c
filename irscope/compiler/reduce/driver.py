"""What a reduction needs of a compiler."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from irscope.compiler.process import Finished
from irscope.progress import Checkpoint
from irscope.timeline.observation import Planned

if TYPE_CHECKING:
    from irscope.compiler.reduce.search import Shrinker


class Case(NamedTuple):
    text: str
    passes: tuple[Planned, ...]


# Whether a case still shows what is being kept. Several threads call it at once.
Judge = Callable[[Case, Checkpoint], bool]


class Driver(ABC):
    name: str  # of the tool
    suffix: str
    names_failed_pass = False  # so any other error is about the input or the pipeline

    @abstractmethod
    def run(self, case: Case, checkpoint: Checkpoint, *, to_search: bool = False) -> Finished:
        """The passes. `to_search` prints the result as `who` sees it, which may not parse."""

    @abstractmethod
    def before(self, case: Case, checkpoint: Checkpoint, *, to_search: bool = False) -> Finished:
        """The program that the passes get, printed as their result would be."""

    @abstractmethod
    def pipeline(self, case: Case) -> str: ...

    @abstractmethod
    def reproducer(self, case: Case) -> str: ...

    @abstractmethod
    def shrink(self, search: Shrinker) -> None:
        """One round of cuts to the program."""

    def readable(self, case: Case, checkpoint: Checkpoint) -> Case:
        return case


class Start(NamedTuple):
    """A way to replay the rows, which is yet to be tried."""

    driver: Driver
    case: Case
    warnings: Sequence[str] = ()


# Each raises IrscopeError if the dumps or the tools do not allow it.
Starts = list[Callable[[], Start]]
