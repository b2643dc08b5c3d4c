"""One change inside a pass."""

from dataclasses import dataclass
from enum import StrEnum

from irscope.ir.node import Container


class RewriteKind(StrEnum):
    PATTERN = "pattern"
    MIXED = "mixed"  # a pattern, and other work that cannot be told from it
    FOLDING = "folding"
    PASS = "pass"  # anything that the pass did outside patterns
    CONVERSION = "conversion"  # several patterns, with no IR to be had between them
    FAILURE = "failure"


@dataclass(frozen=True, slots=True, eq=False)
class Rewrite:
    index: int  # from 1
    pattern: str  # the short C++ name, or a label with parentheses if that would mislead
    op: str  # the name of the op that the pattern matched, or ""
    kind: RewriteKind
    note: str
    before: Container
    after: Container
    attempt: int  # the value of apply-pattern-count that stops the pass here
    op_text: str = ""  # the matched op as it was then, without its regions
