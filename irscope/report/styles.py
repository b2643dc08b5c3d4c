"""Styled lines as HTML, and a theme as CSS."""

from html import escape
from importlib.resources import files
from itertools import groupby

from rich.style import Style

from irscope.render.text import Line, plain
from irscope.render.theme import DEFAULT, Depth, Theme, load_theme

_INKS = ("muted", "accent", "border", "added", "removed", "warning", "heat_bar", "change_bar")
_GROUNDS = ("bar", "cursor_line", "selected", "removed_line")
_DEEPEST_HANG = 40
_FLAGS = {
    "bold": "font-weight:600",
    "italic": "font-style:italic",
    "underline": "text-decoration:underline",
    "dim": "opacity:.7",
}


def page_theme(name: str | None) -> Theme:
    """A page has no terminal to take colours from."""
    theme = load_theme(name, Depth.TRUE)
    ground = theme.style("base").bgcolor
    has_colours = ground and ground.triplet
    return theme if has_colours else load_theme(DEFAULT if theme.dark else "light", Depth.TRUE)


class Stylesheet:
    """Gives each look a short class as it is first used."""

    def __init__(self, theme: Theme) -> None:
        self._theme = theme
        self._classes: dict[str, str] = {}  # by their declarations
        self._by_roles: dict[str, str] = {}

    def class_of(self, roles: str) -> str:
        if roles not in self._by_roles:
            css = self._declarations(self._theme.style(roles))
            self._by_roles[roles] = css and self._classes.setdefault(css, f"c{len(self._classes)}")
        return self._by_roles[roles]

    def hanging(self, line: Line) -> str:
        """The class with which a line wraps to the right of its own indentation."""
        text = plain(line)
        css = f"--hang:{min(_DEEPEST_HANG, len(text) - len(text.lstrip(' ')) + 4)}ch"
        return self._classes.setdefault(css, f"c{len(self._classes)}")

    def html(self, line: Line, tint: str = "") -> str:
        """The text must already be `visible`. The `tint` is left to the element around it."""
        written = []
        for name, parts in groupby(line, lambda part: self.class_of(part[1].removeprefix(tint))):
            if text := escape("".join([text for text, _ in parts]), quote=False):
                written.append(f"<i class={name}>{text}</i>" if name else text)
        return "".join(written)

    def css(self) -> str:
        """Ask last, when every class is known."""
        colours = {role: self._colours(self._theme.style(f"base {role}"))[0] for role in _INKS}
        colours |= {role: self._colours(self._theme.style(f"base {role}"))[1] for role in _GROUNDS}
        colours["ink"], colours["ground"] = self._colours(self._theme.style("base"))
        variables = "".join(f"--{name}:{colour};" for name, colour in colours.items())
        scheme = "dark" if self._theme.dark else "light"
        fixed = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
        classes = "".join(f".{name}{{{css}}}\n" for css, name in self._classes.items())
        return f":root{{{variables}color-scheme:{scheme}}}\n{fixed}{classes}"

    @staticmethod
    def _colours(style: Style) -> tuple[str, str]:
        ink, ground = (
            colour.get_truecolor().hex if colour and not colour.is_default else ""
            for colour in (style.color, style.bgcolor)
        )
        return (ground or "var(--ground)", ink or "var(--ink)") if style.reverse else (ink, ground)

    def _declarations(self, style: Style) -> str:
        named = zip(("color", "background"), self._colours(style), strict=True)
        colours = [f"{name}:{colour}" for name, colour in named if colour]
        return ";".join(colours + [css for flag, css in _FLAGS.items() if getattr(style, flag)])
