import re

import pytest
from rich.color import ColorSystem

from irscope.errors import IrscopeError
from irscope.render.theme import Depth, load_theme
from irscope.workspace.labs import DEMO
from tests.headless import Headless
from tests.terminal import Terminal

THEMES = ["dark", "light", "terminal", "colourblind", "projector"]
SYNTAX = ["", "op", "value", "type", "symbol", "number", "string", "attribute", "label", "muted"]


def contrast(style, system):
    """The WCAG ratio."""

    def luminance(colour):
        parts = [part / 255 for part in colour.downgrade(system).get_truecolor()]
        linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    dark, light = sorted(map(luminance, (style.color, style.bgcolor)))
    return light / dark


@pytest.mark.parametrize("name", [name for name in THEMES if name != "terminal"])
@pytest.mark.parametrize(
    ("depth", "system"),
    [(Depth.TRUE, ColorSystem.TRUECOLOR), (Depth.EIGHT_BIT, ColorSystem.EIGHT_BIT)],
)
def test_text_is_legible_on_every_tint_and_tints_differ(name, depth, system):
    theme = load_theme(name, depth)
    heats = [f"heat{level}" for level in range(1, 6)]
    pairs = [
        f"{tint} {role}"
        for tint in ("", "added_line", "removed_line", "moved_line")
        for role in SYNTAX
    ]
    pairs += [
        *heats,
        "added_word",
        "removed_word",
        "rewired_word",
        "match",
        "selected",
        "bar muted",
    ]
    ratios = {pair: contrast(theme.style(f"base {pair}"), system) for pair in pairs}
    assert {pair: ratio for pair, ratio in ratios.items() if ratio < 3} == {}
    for roles in (["", "added_line", "removed_line", "selected"], ["", *heats]):
        grounds = {
            theme.style(f"base {role}").bgcolor.downgrade(system).get_truecolor() for role in roles
        }
        assert len(grounds) == len(roles)


@pytest.mark.parametrize(
    ("env", "allowed"),
    [
        ({"COLORTERM": ""}, r"\d|[349]\d|10\d|[34]8;5;\d+"),
        ({"COLORTERM": "", "TERM": "xterm"}, r"\d|[349][0-79]"),
        ({"NO_COLOR": "1"}, r"\d"),
    ],
)
def test_only_the_colours_that_the_terminal_has_are_sent(env, allowed):
    with Terminal("demo", env=env) as terminal:
        terminal.wait("3 of 5 changed")
        terminal.press("/alloca", "introduced by")
    codes = set(re.findall(r"\x1b\[([\d;]+)m", terminal.output.decode()))
    assert codes
    assert [
        code for code in codes if not re.fullmatch(f"(?:{allowed})(?:;(?:{allowed}))*", code)
    ] == []


def test_the_flag_beats_the_variable():
    for arguments, ground in (([], "ffffff"), (["--theme", "dark"], "16181d")):
        with Terminal("demo", *arguments, env={"IRSCOPE_THEME": "light"}) as terminal:
            terminal.wait("3 of 5 changed")
            assert terminal.screen.buffer[20][5].bg == ground


def test_a_users_theme_needs_only_what_it_changes_and_a_broken_one_is_not_fatal(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    folder = tmp_path / "irscope" / "themes"
    folder.mkdir(parents=True)
    (folder / "mine.toml").write_text('[palette]\nop = "#123456"\n')
    (folder / "broken.toml").write_text('[palette]\nop = "no such colour"\n')
    assert load_theme("mine", Depth.TRUE).style("op").color.name == "#123456"
    with pytest.raises(IrscopeError, match=r"broken\.toml is broken"):
        load_theme("broken", Depth.TRUE)
    with Headless(DEMO) as browser:
        assert "broken.toml is broken" in browser.press(*"TTTT")
        assert browser.state.theme.name == "mine"
