"""What a tool's --help says about one pass."""

from typing import NamedTuple


class PassHelp(NamedTuple):
    description: str
    options: dict[str, str]
