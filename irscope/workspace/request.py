"""What the user asked to look at."""

from typing import NamedTuple

# The file that marks a folder as one that `keep` wrote.
MANIFEST = "irscope-run.json"


class Request(NamedTuple):
    paths: tuple[str, ...] = ()  # "-" is the standard input
    command: tuple[str, ...] = ()
    input: str | None = None  # the program before the first pass
    keep: str | None = None
    mlir_opt: str | None = None
    all_files: bool = False
    watch: bool = False
    locations: bool = False  # a command must print them

    @property
    def title(self) -> str:
        return "standard input" if self.paths == ("-",) else " ".join(self.command or self.paths)
