"""Styled lines as terminal escapes, sending only what changes from one part to the next."""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from rich.color import ColorSystem

from irscope.render.text import Line, Part, is_narrow, width
from irscope.render.theme import Depth, Theme

_ATTRIBUTES = (("bold", "1"), ("dim", "2"), ("italic", "3"), ("underline", "4"), ("reverse", "7"))
_SYSTEMS = {Depth.TRUE: ColorSystem.TRUECOLOR, Depth.EIGHT_BIT: ColorSystem.EIGHT_BIT}
_RESET = "\x1b[m"

_Pen = tuple[tuple[str, ...], str, str]  # attributes, foreground and background


def _placed(line: Line) -> Iterator[tuple[int, Part]]:
    texts = [text for text, _ in line]
    measure = len if is_narrow("".join(texts)) else width
    return zip(accumulate(map(measure, texts), initial=0), line, strict=False)


class Encoder(dict[tuple[str | None, str], str]):
    """Maps the roles of two neighbouring parts to the escape between them."""

    def __init__(self, theme: Theme, base: str = "") -> None:
        super().__init__()
        self._theme = theme
        self._base = base
        self._looks_the_same_blank = cache(self._same_blank)

    def encode(self, line: Line, shown: Line | None = None) -> str:
        """The cursor steps over any part that the line already `shown` has in the same column."""
        written, last = [], None
        for text, roles in self._changes(line, shown) if shown else line:
            if roles is None or (text == " " and self._looks_the_same_blank(last, roles)):
                written.append(text)
            elif text:
                written.append(self[last, roles] + text)
                last = roles
        return "".join(written) + _RESET

    @staticmethod
    def _changes(line: Line, shown: Line) -> Iterator[tuple[str, str | None]]:
        already, skipped = set(_placed(shown)), False
        for column, part in _placed(line):
            if (column, part) in already and (skipped or len(part[0]) > 1):
                skipped = True
                continue
            if skipped:
                yield f"\x1b[{column + 1}G", None
                skipped = False
            yield part

    def _same_blank(self, old: str | None, new: str) -> bool:
        """A space has no ink, so the colour in use will do."""
        pens = self._pen(old), self._pen(new)
        return pens[0][2] == pens[1][2] and not {"4", "7"} & {*pens[0][0], *pens[1][0]}

    def __missing__(self, change: tuple[str | None, str]) -> str:
        old, new = map(self._pen, change)
        codes = []
        if not set(old[0]) <= set(new[0]):
            codes, old = ["0"], self._pen(None)
        codes += [code for code in new[0] if code not in old[0]]
        codes += [colour for colour, was in zip(new[1:], old[1:], strict=True) if colour != was]
        self[change] = escape = f"\x1b[{';'.join(codes)}m" if codes else ""
        return escape

    def _pen(self, roles: str | None) -> _Pen:
        style = self._theme.style("" if roles is None else f"{self._base} {roles}")
        system = _SYSTEMS.get(self._theme.depth, ColorSystem.STANDARD)
        ink, ground = style.color, style.bgcolor
        return (
            tuple(code for name, code in _ATTRIBUTES if getattr(style, name)),
            ";".join(ink.downgrade(system).get_ansi_codes()) if ink else "39",
            ";".join(ground.downgrade(system).get_ansi_codes(False)) if ground else "49",
        )
