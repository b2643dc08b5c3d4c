"""How to run the program, and what to read from it."""

from dataclasses import dataclass

from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.query import Query

SHOWN_ELEMENTS = 256
COMPARED_ELEMENTS = 1 << 20


@dataclass(frozen=True, slots=True)
class ValueOptions:
    at: Query | None = None  # None for reshapes, casts, copies and linalg ops
    entry: str = "main"
    lower: str | None = None  # a pipeline that ends in the LLVM dialect
    runner: str | None = None
    libraries: tuple[str, ...] = ()
    seconds: float = 10.0  # for one run of the program
    visits: int = 3  # how many runs of each op to show
    elements: int | None = None  # of one buffer; None for SHOWN_ELEMENTS or COMPARED_ELEMENTS
    rtol: float = 0.0
    focus: Focus = EVERYTHING
