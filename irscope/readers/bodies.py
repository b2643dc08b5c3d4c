"""Turns the text after a banner into a node, once for each distinct text."""

from dataclasses import dataclass

from xxhash import xxh3_64_intdigest

from irscope.ir.language import Extent, Language
from irscope.ir.library import Library
from irscope.ir.node import Node


@dataclass(frozen=True, slots=True)
class Body:
    node: Node
    extent: Extent


class Bodies:
    """Most dumps repeat an earlier one, so a hash saves nearly all the work."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._known: dict[int, Body] = {}

    def known(self, text: bytes | memoryview) -> tuple[int, Body | None]:
        digest = xxh3_64_intdigest(text)
        return digest, self._known.get(digest)

    def parse(self, text: bytes, language: Language, digest: int | None = None) -> Body | None:
        """None if the text is cut off."""
        extent = language.extent(text)
        if extent is None:
            return None
        body = Body(self.library.outliner(language).outline(text[: extent.end]), extent)
        if digest is not None:
            self._known[digest] = body
        return body
