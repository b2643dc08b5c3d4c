"""Basic blocks as the text has them, before their labels are resolved."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Jump(NamedTuple):
    line: int
    label: bytes
    is_written: bool = True  # machine code also has successors that no instruction names


@dataclass(slots=True, eq=False)
class TextBlock:
    label: bytes
    line: int
    end: int = 0  # the line after its last
    region: int = 0  # the line that opens its region, within which its label is unique
    has_name: bool = False  # names last from one dump to the next, and numbers do not
    jumps: list[Jump] = field(default_factory=list)
