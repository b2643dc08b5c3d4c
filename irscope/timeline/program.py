"""All the IR at one moment."""

from collections.abc import Iterator
from typing import NamedTuple

from irscope.ir.constants import Constants
from irscope.ir.node import Container
from irscope.ir.store import decode


class Program(NamedTuple):
    root: Container  # each scope as it was last dumped
    trusted: Container  # the same, less the scopes that may have changed since
    constants: Constants

    @property
    def complete(self) -> bool:
        return not self.trusted.partial and self.root.language.stands_alone(self.root)

    def showing(self, root: Container) -> "Program":
        """Some other tree, such as a part of this one, with the same constants."""
        return Program(root, root, self.constants)

    def blocks(self, *, locations: bool = False) -> Iterator[bytes]:
        """The program as IR that the compiler parses, a little at a time."""
        for block in self.root.language.printed(self.root, locations=locations):
            yield from self.constants.unfold(block)

    def text(self, *, locations: bool = False) -> str:
        return decode(b"".join(self.blocks(locations=locations)))

    def write(self, path: str, *, locations: bool = False) -> None:
        with open(path, "wb") as file:
            file.writelines(self.blocks(locations=locations))
