"""Gives a reading its row 0."""

from dataclasses import replace

from irscope.ir.constants import Opener
from irscope.ir.mlir.language import MLIR
from irscope.readers.banners import Banner, Moment
from irscope.readers.dump import Dump, Reading
from irscope.readers.lines import read_text
from irscope.timeline.build import INPUT


def input_dump(printed: Opener, origin: str, reading: Reading) -> Dump:
    """`printed` is the input as the compiler prints it."""
    library = reading.library
    root = library.outliner(MLIR).outline_file(read_text(printed, library.constants))
    return Dump(Banner(MLIR, Moment.INPUT, INPUT), origin, root, folders=(), top_level=True)


def with_input(reading: Reading, first: Dump | None) -> Reading:
    return replace(reading, dumps=(first, *reading.dumps)) if first else reading
