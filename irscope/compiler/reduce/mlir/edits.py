"""The smallest changes to a program. None knows a dialect, so any may leave it invalid."""

from enum import Enum, auto
from typing import NamedTuple

from irscope.compiler.reduce.mlir.graph import Definition
from irscope.compiler.values.generic import Op, OpBlock


class CutKind(Enum):
    DROP = auto()  # an op, a block or a value
    UNWRAP = auto()  # a block takes the place of its op
    JOIN = auto()  # a block continues the one above it
    EMPTY_REGION = auto()
    DROP_OPERAND = auto()
    DROP_INPUT = auto()  # from a function's type
    DROP_RETURNED = auto()
    DROP_ATTRIBUTE = auto()
    ZERO_ATTRIBUTE = auto()


class Edit(NamedTuple):
    action: CutKind
    target: Op | OpBlock | Definition
    part: int | str = 0


class StandIn(Enum):
    """What a value's users get when it is gone. The cast is of nothing, and any dialect has it."""

    REUSE_OR_ARGUMENT = auto()
    REUSE_OR_CAST = auto()
    ARGUMENT = auto()
    CAST = auto()

    @property
    def reuses(self) -> bool:
        return self in (StandIn.REUSE_OR_ARGUMENT, StandIn.REUSE_OR_CAST)

    @property
    def casts(self) -> bool:
        return self in (StandIn.REUSE_OR_CAST, StandIn.CAST)


# Edits that make sense only together.
Cut = tuple[Edit, ...]
