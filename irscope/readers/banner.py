"""What the line above a dump says."""

from enum import Enum
from typing import NamedTuple

from irscope.ir.language import Language


class Moment(Enum):
    BEFORE = "before"
    AFTER = "after"
    MILESTONE = "milestone"  # the state at a named point, after any number of passes
    INPUT = "input"


class Unit(Enum):
    """What a pass ran on, in a program whose symbols are unique."""

    MODULE = "module"
    CALL_GRAPH = "call graph"  # functions that call each other
    FUNCTION = "function"
    LOOP = "loop"
    UNSTATED = "unstated"  # only the dump shows it


class Printed(Enum):
    """What follows the banner."""

    IR = "IR"
    UNCHANGED = "unchanged"  # nothing, because the pass changed nothing
    LOST = "lost"  # nothing, because the pass deleted what it ran on
    NO_PASS = "no pass"  # nothing: the banner is a pass manager's, or was filtered out


class Banner(NamedTuple):
    language: Language
    moment: Moment
    name: str  # the pass's command-line name, or a milestone's label
    title: str = ""  # the name that timing reports use
    options: str | None = None  # None where the banner does not record them
    failed: bool = False
    # Where the banner names the op that the pass ran on:
    op: str | None = None
    symbol: str | None = None
    whole_program: bool = False  # the dump is the whole program, whatever the pass ran on
    # Where it names a unit instead, and the functions that the unit is or lies in:
    unit: Unit | None = None
    symbols: tuple[str, ...] = ()
    printed: Printed = Printed.IR
    on_change: bool = False  # the compiler prints only what changed
