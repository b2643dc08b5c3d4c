"""Turns the text after a banner into a node, once for each distinct text."""

from xxhash import xxh3_64_intdigest

from irscope.ir.language import Language, Outline
from irscope.ir.library import Library


class Bodies:
    """Most dumps repeat an earlier one, so a hash saves nearly all the work."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.files: dict[tuple[str, int, int], int] = {}  # digests by path, size and write time
        self._known: dict[int, Outline] = {}
        self._unused: dict[int, Outline] = {}

    def known(self, text: bytes | memoryview) -> tuple[int, Outline | None]:
        digest = xxh3_64_intdigest(text)
        return digest, self.get(digest)

    def get(self, digest: int) -> Outline | None:
        outline = self._known.get(digest)
        if outline is None and (outline := self._unused.pop(digest, None)):
            self._known[digest] = outline
            for name, value in outline.aliases:
                self.library.aliases.offer(name, value)
        return outline

    def parse(self, text: bytes, language: Language, digest: int) -> Outline | None:
        """None if the text is cut off."""
        outline = self.library.outliner(language).outline(text)
        if outline:
            self._known[digest] = outline
        return outline

    def absorb(self, other: "Bodies") -> None:
        """Aliases are named as each dump is first used, so it never shows who outlined it."""
        self._unused |= other._known
        self.files |= other.files
