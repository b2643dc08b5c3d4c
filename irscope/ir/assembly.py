"""What a compiler ends with, such as PTX. It is shown as plain text."""

from collections.abc import Iterator

from irscope.ir.language import Extent, Language, LineRole, Outline, Outliner
from irscope.ir.library import Library
from irscope.ir.node import Container, keyed


class _Outliner(Outliner):
    def __init__(self, library: Library) -> None:
        self._library = library

    def outline(self, text: bytes) -> Outline:
        return Outline(self.outline_file(text), Extent(len(text), top_level=True, settled=True))

    def outline_file(self, text: bytes) -> Container:
        whole = self._library.piece(ASSEMBLY, "text", None, text.expandtabs().strip(b"\n"), None)
        return Container(ASSEMBLY.blank, keyed([whole]), ASSEMBLY.blank)


class _Assembly(Language):
    name = "assembly"
    suffix = ".s"
    comment = "//"
    root_op = "file"
    locations_flag = after_all_flag = "dumps of its IR"
    names = rb"(*F)(.)"
    tokens = (("comment", r"//.*"),)

    def __reduce__(self) -> str:
        return "ASSEMBLY"

    def extent(self, data: bytes) -> Extent:
        return Extent(len(data), top_level=True, settled=False)

    def outliner(self, library: Library) -> Outliner:
        return _Outliner(library)

    def role(self, masked_line: bytes) -> LineRole:
        return LineRole()

    def op_names(self, text: bytes) -> list[bytes]:
        return []

    def source_lines(self, located_line: bytes) -> Iterator[tuple[str, int, int]]:
        return iter(())


ASSEMBLY: Language = _Assembly()
