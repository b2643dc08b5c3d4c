"""Styled lines as terminal escapes, sending only what changes from one part to the next."""

from rich.color import ColorSystem

from irscope.render.text import Line
from irscope.render.theme import Depth, Theme

_ATTRIBUTES = (("bold", "1"), ("dim", "2"), ("italic", "3"), ("underline", "4"), ("reverse", "7"))
_SYSTEMS = {Depth.TRUE: ColorSystem.TRUECOLOR, Depth.EIGHT_BIT: ColorSystem.EIGHT_BIT}
_RESET = "\x1b[m"

_Pen = tuple[tuple[str, ...], str, str]  # attributes, foreground and background


class Encoder(dict[tuple[str | None, str], str]):
    """Maps the roles of two neighbouring parts to the escape between them."""

    def __init__(self, theme: Theme, base: str = "") -> None:
        super().__init__()
        self._theme = theme
        self._base = base

    def encode(self, line: Line) -> str:
        written, last = [], None
        for text, roles in line:
            written.append(self[last, roles] + text)
            last = roles
        return "".join(written) + _RESET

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
