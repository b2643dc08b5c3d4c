"""Splits a module into its computations. Metadata is a location, so it is kept apart."""

import re
from collections.abc import Iterator
from functools import cache

from xxhash import xxh3_64_intdigest

from irscope import pcre
from irscope.errors import IrscopeError
from irscope.ir.language import STRING, Language, Outline, Outliner
from irscope.ir.library import Library
from irscope.ir.node import FUNCTION, Container, Piece, keyed
from irscope.ir.store import decode

MODULE = "module"
_TABLES = re.compile(
    rb"\n*(?:(?:FileNames|FunctionNames|FileLocations|StackFrames)\n(?:\d.*\n)*\n*)*"
)
_COMPUTATION = pcre.compile(rb"\n*+((?:ENTRY )?%?([^\s{]++).*+\n(?:(?:[^}\n].*+)?+\n)*+\}.*+)\n")
_METADATA = pcre.compile(rb", metadata=\{(?:[^\"{}\n]++|" + STRING + rb"|\{[^}\n]*+\})*+\}")
_FILE = re.compile(rb'^(\d+) "(.*)"$', re.MULTILINE)
_PLACE = re.compile(rb"^(\d+) \{file_name_id=(\d+) .*?\bline=(\d+)", re.MULTILINE)
_FRAME = re.compile(rb"^(\d+) \{file_location_id=(\d+) parent_frame_id=(\d+)", re.MULTILINE)
_FRAME_ID = re.compile(rb"stack_frame_id=(\d+)([^}\n]*\})")
_SOURCE_LINE = re.compile(rb'"([^"]*)"(?: source_line=|:)(\d+)')


def end_of_module(data: bytes) -> int:
    """0 if it is cut off."""
    entry = data.rfind(b"\nENTRY ")
    return data.find(b"\n", data.rfind(b"\n}") + 1) + 1 if 0 <= entry < data.rfind(b"\n}") else 0


def source_lines(located_line: bytes) -> Iterator[tuple[str, int, int]]:
    for file, line in _SOURCE_LINE.findall(located_line.partition(b", metadata={")[2]):
        yield decode(file), int(line), int(line)


class _Frames:
    """A dump's tables of source lines, each frame with those that called it."""

    def __init__(self, tables: bytes) -> None:
        files = dict(_FILE.findall(tables.partition(b"FunctionNames\n")[0]))
        places = {key: (files.get(file, b""), line) for key, file, line in _PLACE.findall(tables)}
        frames = [(int(key), places.get(at), int(up)) for key, at, up in _FRAME.findall(tables)]
        # The first frame has no parent, which some releases print as 1.
        self._frames = {key: (place, up - frames[0][2]) for key, place, up in frames if place}
        self._spelled = cache(self._spell)

    def spelled_out(self, text: bytes) -> bytes:
        return _FRAME_ID.sub(lambda found: self._spelled(*found.groups()), text)

    def _spell(self, key: bytes, rest: bytes) -> bytes:
        """As XLA itself writes one frame."""
        stack, frame = {}, int(key)
        while frame in self._frames and frame not in stack:
            stack[frame], frame = self._frames[frame]
        if not stack:
            return rest
        own, *callers = dict.fromkeys(stack.values())
        called = b" /*from %s*/" % b" ".join(b'"%s":%s' % at for at in callers) if callers else b""
        return b'source_file="%s" source_line=%s' % own + rest + called


class HloOutliner(Outliner):
    def __init__(self, language: Language, library: Library) -> None:
        self._language, self._library = language, library
        self._blank = language.blank
        self._frames = cache(_Frames)
        self._known: dict[int, Piece] = {}

    def outline(self, text: bytes) -> Outline | None:
        extent = self._language.extent(text)
        if extent is None or not text.startswith(b"HloModule "):
            return None
        header, _, _ = text[: text.find(b"\n") + 1].partition(b"\n")
        tables = _TABLES.match(text, len(header))
        assert tables
        frames, seed, position = self._frames(tables[0]), xxh3_64_intdigest(tables[0]), tables.end()
        children = [self._library.piece(self._language, "header", None, header, None)]
        while position < extent.end:
            found = _COMPUTATION.match(text, position)
            if found is None:
                line = decode(text[position : position + 80].strip().partition(b"\n")[0])
                raise IrscopeError(f"it is not laid out as XLA prints HLO, at: {line}")
            code, position = found[1], found.end()
            digest = xxh3_64_intdigest(code, seed)
            if digest not in self._known:
                self._known[digest] = self._piece(code, decode(found[2]), frames)
            children.append(self._known[digest])
        return Outline(Container(self._blank, keyed(children), self._blank), extent)

    def _piece(self, code: bytes, symbol: str, frames: _Frames) -> Piece:
        plain = _METADATA.sub(b"", code)
        located = frames.spelled_out(code) if len(plain) < len(code) else None
        return self._library.piece(self._language, FUNCTION, symbol, plain, located)

    def outline_file(self, text: bytes) -> Container:
        outline = self.outline(text[max(0, text.find(b"HloModule ")) :])
        if outline is None or not isinstance(outline.node, Container):
            raise IrscopeError("it is cut off before the end of its IR")
        return outline.node
