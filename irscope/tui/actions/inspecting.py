"""Enter on a line: its values' definitions and uses, and what its aliases and constants hold."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import partial

from irscope.analysis.focus import Location
from irscope.ir.constants import FOLDED
from irscope.ir.library import Library
from irscope.ir.store import decode
from irscope.ir.wiring import wire
from irscope.progress import Checkpoint
from irscope.render.code import Shortener, highlighted, name_marks, names_in
from irscope.render.document import Place, Row
from irscope.render.piece_lines import lines_of
from irscope.render.rows import LONG_LINE
from irscope.render.text import Line, crop, line_width, plural, visible
from irscope.tui.actions.locating import open_error
from irscope.tui.actions.structure import jump
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item, ListOverlay

_MOST_USES = 40
_MOST_NAMES = 24
_PREVIEW_BYTES = 2048


def inspect(browser: Browser, row: Row) -> None:
    text = lines_of(row.side.piece.text).text(row.line, 0, LONG_LINE)
    if browser.state.display.messages:
        if location := Location.in_message(text):
            open_error(browser, location)
        else:
            browser.say("this line names no source location", "muted")
        return
    width, timeline = max(10, browser.state.width - 4), browser.state.timeline

    def gather(_checkpoint: Checkpoint) -> list[Item]:
        assert timeline
        return [*_long_things(timeline.library, row, text, width), *_values(browser, row, text)]

    def show(items: list[Item]) -> None:
        if items:
            browser.state.dialog.overlay = ListOverlay(
                f"line {row.side.line + row.line + 1}", items[1:]
            )
        else:
            browser.say("this line has no values, aliases or folded constants", "muted")

    browser.lanes.task.run(gather, show)


def _long_things(library: Library, row: Row, text: str, width: int) -> Iterator[Item]:
    language = row.side.piece.language
    things = {name: text[a:b] for a, b, name in Shortener(library.aliases).places(text)}
    for folded in FOLDED.finditer(text):
        things[f"{folded[0]} begins"] = decode(library.constants.preview(folded[1], _PREVIEW_BYTES))
    for name, value in things.items():
        yield from (Item([]), Item([(visible(name), "title")]))
        line = highlighted(value, language)
        yield from (
            Item([("  ", ""), *crop(line, at, width)]) for at in range(0, line_width(line), width)
        )


def _values(browser: Browser, row: Row, text: str) -> Iterator[Item]:
    side, language = row.side, row.side.piece.language
    wiring, lines = wire(side.piece.text.read(), language), lines_of(side.piece.text)

    def item(name: int, what: str) -> Item:
        line = bisect_right(wiring.starts, name) - 1
        code = lines.text(line, 0, LONG_LINE).strip()
        marks = list(name_marks(code, language, [name - wiring.starts[line]], "match"))
        label: Line = [(f"  {what:<7} {side.line + line + 1:>6}  ", "muted")]
        go = partial(jump, browser, Place(side.path, line, row.is_old))
        return Item(label + highlighted(code, language, marks), go)

    spelled = {
        wiring.definitions[name]: text[start:end]
        for name, (start, end) in zip(
            wiring.names_on(row.line), names_in(text, language), strict=False
        )
    }
    uses: dict[int, list[int]] = {definition: [] for definition in list(spelled)[:_MOST_NAMES]}
    for name, definition in enumerate(wiring.definitions):
        if definition in uses and name != definition:
            uses[definition].append(name)
    for definition, names in uses.items():
        heading = [
            (visible(spelled[definition]), "title"),
            (f"  {plural(len(names), 'use')}", "muted"),
        ]
        yield from (Item([]), Item(heading), item(definition, "defined"))
        yield from (item(name, "used") for name in names[:_MOST_USES])
