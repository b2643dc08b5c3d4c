"""How a module is held: a container of its function definitions and a few tables."""

from irscope.ir.language import Language
from irscope.ir.node import Container, Node, Piece, set_field
from irscope.ir.store import NOTHING, Text

MODULE = "module"
LOOP = "loop"
REGION = "region"  # some blocks of a function, with nothing to say of which
NO_CODE = "nothing"  # what a call-graph pass prints for a declaration, or for the graph's root
# Everything but the functions is in nameless pieces, one of each kind.
OPENING_TABLES = ("header", "types", "comdats", "globals")
CLOSING_TABLES = ("declarations", "attributes", "metadata")


class Numbering(Piece):
    """A module's empty head. It remembers the dump that gives ids such as `#0` and `!7` a meaning.

    Every dump numbers them afresh, and a dump of a function does not say what they stand for.
    """

    __slots__ = ("dumped", "metadata", "program")
    dumped: dict[str, Node]
    metadata: Text  # all of it, debug information included
    program: str  # what the module is called

    def __init__(
        self, language: Language, dumped: dict[str, Node], metadata: Text, program: str
    ) -> None:
        super().__init__(language, MODULE, None, NOTHING, None)
        set_field(self, "dumped", dumped)
        set_field(self, "metadata", metadata)
        set_field(self, "program", program)


def program_of(module: Container) -> str:
    return module.head.program if isinstance(module.head, Numbering) else ""
