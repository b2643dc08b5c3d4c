"""Gives a reading its row 0."""

from irscope.errors import IrscopeError
from irscope.ir.constants import Opener
from irscope.ir.languages import language_of
from irscope.readers.dump import Banner, Body, Dump, Moment, Reading
from irscope.readers.lines import read_text
from irscope.timeline.observation import INPUT


def input_dump(printed: Opener, origin: str, reading: Reading) -> Dump:
    """`printed` is the input as the compiler prints it."""
    library = reading.library
    first = reading.dumps[0].banner
    try:
        text = read_text(printed, library.constants)
        language = language_of(text)
        if language is not first.language:
            raise IrscopeError(f"it is not {first.language.name}, as the first dump is")
        root = library.outliner(language).outline_file(text)
    except IrscopeError as error:
        raise IrscopeError(f"{origin}: {error}") from error
    return Dump(Banner(language, Moment.INPUT, INPUT), origin, Body(root), True, folders=())


def with_input(reading: Reading, first: Dump | None) -> Reading:
    if first is None:
        return reading
    parts = (*(with_input(part, first) for part in reading.parts[:1]), *reading.parts[1:])
    return reading._replace(dumps=(first, *reading.dumps), parts=parts)
