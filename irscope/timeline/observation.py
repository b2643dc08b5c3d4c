"""What a front end makes of its compiler's output: all that the timeline knows of any compiler."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from irscope.ir.node import Node, Scope
from irscope.readers.dump import Banner, Body
from irscope.readers.messages import Message

INPUT = "(input)"


class Caveat(NamedTuple):
    """Why what a dump shows is not simply the work of its pass."""

    note: str
    is_excuse: bool = False  # it is about changes that came before the pass, if there were any
    cause: str = ""  # the most that can be said of such a change
    shared_with: str = ""  # the passes whose edits may be in this one's diff
    voids_diff: bool = False  # what the dump seems to show may not be so


GAP = Caveat("some IR changed where dumps are missing; no pass is blamed for that", is_excuse=True)


class Wrapper(NamedTuple):
    """A pass that runs other passes. Without both of its dumps, they are known only by name."""

    runs: frozenset[str] = frozenset()  # those that it runs on its own op
    edits_before: frozenset[str] = frozenset()  # those whose dumps may hold its own edits
    only_runs_others: bool = False  # whatever else its dump shows was done by a pass around it


class Observation(NamedTuple):
    """One scope at one moment of one pass."""

    banner: Banner
    body: Body
    scope: Scope
    compile: int = 0
    messages: tuple[Message, ...] = ()
    wrapper: Wrapper | None = None
    # The scope is known only by the names on its path, and namesakes overwrite each other's dumps.
    by_name: bool = False
    # The scope as it was just before, where that is not how earlier dumps left it.
    prior: Node | None = None
    stale: tuple[Scope, ...] = ()  # what is not known afterwards
    caveat: Caveat | None = None
    around: Body | None = None  # the whole program, where that was printed around the scope
    unchanged: bool = False  # there is no body, because the pass changed nothing
    is_next: bool = False  # the source names every pass, so none ran unprinted before this one
    # The pass may add to the program's tables, or remove other scopes, without printing that.
    has_side_effects: bool = False
    rank: int = 0  # orders passes that have no scope in common, where the source says how
    result: Body | None = None  # of a pass with no After dump, where the very next dump shows it
    group: object = None  # shared by scopes that one pass ran on together, and must stay in order

    @property
    def node(self) -> Node | None:
        return self.body.node


class Planned(NamedTuple):
    """One pass of a recorded pipeline."""

    name: str
    options: str
    anchors: tuple[str, ...]  # the ops that it is nested under, below the root


class Evidence(NamedTuple):
    observations: Sequence[Observation]
    trailing: tuple[Message, ...]
    pipelines: Mapping[int, Sequence[Planned]]  # for each compile that recorded one
    times: Sequence[tuple[str, float]]  # each pass's title and seconds
