"""Themes: small TOML files whose missing styles derive from a palette."""

import os
import tomllib
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from rich.color import Color, ColorParseError, blend_rgb
from rich.errors import StyleSyntaxError
from rich.style import Style

from irscope.errors import IrscopeError
from irscope.render.summary import HEAT_LEVELS

DEFAULT = "dark"
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the themes inside the package; a checkout keeps them beside it.
_BUNDLED = (_PACKAGE / "_themes", _PACKAGE.parent / "themes")
_SYNTAX = ("op", "value", "type", "symbol", "number", "string", "attribute")
_CHANGES = ("added", "removed", "rewired", "moved")


class Depth(Enum):
    NONE = "none"
    ANSI = "standard"
    EIGHT_BIT = "256"
    TRUE = "truecolor"

    @classmethod
    def detect(cls) -> "Depth":
        if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
            return cls.NONE
        if os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit"):
            return cls.TRUE
        many = os.environ.get("TERM", "").endswith(("256color", "kitty", "ghostty", "direct"))
        return cls.EIGHT_BIT if many else cls.ANSI


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    dark: bool
    depth: Depth
    roles: dict[str, Style]
    _combined: dict[str, Style] = field(default_factory=dict)

    def style(self, roles: str) -> Style:
        if roles not in self._combined:
            known = [self.roles[role] for role in roles.split() if role in self.roles]
            self._combined[roles] = Style.combine([Style.null(), *known])
        return self._combined[roles]


def user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "irscope" / "themes"


def theme_files() -> dict[str, Path]:
    """A user's theme replaces a bundled one of the same name."""
    folders = (*_BUNDLED, user_folder())
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_theme(name: str | None = None, depth: Depth | None = None) -> Theme:
    name, depth = name or os.environ.get("IRSCOPE_THEME") or DEFAULT, depth or Depth.detect()
    files = theme_files()
    if name not in files:
        raise IrscopeError(f"there is no theme named {name}; choose from {', '.join(files)}")
    try:
        data = _read(files[name])
        if depth in (Depth.NONE, Depth.ANSI):
            data = _read(files["terminal"]) | {"dark": data.get("dark", True)}
        dark = bool(data.get("dark", True))
        palette = data.get("palette", {})
        if not palette.keys() >= {
            "background",
            "foreground",
            "muted",
            "accent",
            "match",
            *_SYNTAX,
            *_CHANGES,
        }:
            bundled = next(f for f in _BUNDLED if f.is_dir()) / (DEFAULT if dark else "light")
            palette = _read(bundled.with_suffix(".toml"))["palette"] | palette
        styles = _derive(palette) | data.get("styles", {})
        styles |= data.get("styles256", {}) if depth is Depth.EIGHT_BIT else {}
        roles = {role: Style.parse(text) for role, text in styles.items()}
    except (
        OSError,
        ValueError,
        TypeError,
        AttributeError,
        ColorParseError,
        StyleSyntaxError,
    ) as error:
        raise IrscopeError(f"the theme {files[name]} is broken: {error}") from error
    if depth is Depth.NONE:
        roles = {role: style.without_color for role, style in roles.items()}
    return Theme(name, dark, depth, roles)


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def _derive(palette: dict[str, str]) -> dict[str, str]:
    styles = {role: palette[role] for role in (*_SYNTAX, *_CHANGES, "accent", "muted")}
    styles |= {
        "base": f"{palette['foreground']} on {palette['background']}",
        "strong": "bold",
        "title": f"bold {palette['accent']}",
        "error": f"bold {palette['removed']}",
        "warning": palette["rewired"],
        "label": palette["moved"],
        "keyword": palette["moved"],
        "comment": f"italic {palette['muted']}",
        "constant": f"italic {palette['string']}",
        "alias": f"underline {palette['attribute']}",
        "elided": f"bold {palette['muted']}",
    }
    has_tints = Color.parse(palette["background"]).triplet is not None
    return styles | (_tinted(palette) if has_tints else _untinted(palette))


def _tinted(palette: dict[str, str]) -> dict[str, str]:
    ground, ink = palette["background"], palette["foreground"]

    def tint(colour: str, strength: float) -> str:
        under, over = (Color.parse(name).get_truecolor() for name in (ground, colour))
        return blend_rgb(under, over, strength).hex

    heat = palette.get("heat", palette["number"])
    styles = {
        "border": tint(ink, 0.25),
        "bar": f"on {tint(ink, 0.08)}",
        "cursor": f"on {tint(ink, 0.14)}",
        "cursor_line": f"on {tint(ink, 0.07)}",
        "selected": f"bold on {tint(palette['accent'], 0.28)}",
        "match": f"not underline #000000 on {palette['match']}",
        "current_match": f"bold underline #000000 on {palette['match']}",
        "moved_line": f"on {tint(palette['moved'], 0.1)}",
        "rewired_word": f"bold {ink} on {tint(palette['rewired'], 0.38)}",
        "key": f"bold {palette['accent']}",
        "heat_bar": tint(heat, 0.5),
        "change_bar": tint(palette["accent"], 0.7),
    }
    for change in ("added", "removed"):
        styles[f"{change}_line"] = f"on {tint(palette[change], 0.13)}"
        styles[f"{change}_word"] = f"bold {ink} on {tint(palette[change], 0.36)}"
    for level in range(1, HEAT_LEVELS + 1):
        styles[f"heat{level}"] = f"{ink} on {tint(heat, 0.04 + 0.07 * level)}"
    return styles


def _untinted(palette: dict[str, str]) -> dict[str, str]:
    """With no known background to blend with, weight and reversal do the work."""
    styles = {
        "muted": "dim",
        "comment": "dim italic",
        "border": "dim",
        "bar": "none",
        "cursor": "bold reverse",
        "selected": "bold not dim default reverse",
        "match": f"not dim reverse {palette['match']}",
        "current_match": f"not dim bold underline reverse {palette['match']}",
        "rewired_word": f"bold underline {palette['rewired']}",
        "key": "bold",
        "elided": "bold",
        "heat_bar": palette["match"],
        "change_bar": palette["accent"],
    }
    for change in ("added", "removed"):
        styles[f"{change}_word"] = f"bold underline {palette[change]}"
    heats = ("cyan", "green", "yellow", "magenta", "bold red")
    return styles | {f"heat{level}": colour for level, colour in enumerate(heats, 1)}
