"""The one table of keys. It drives the browser, its footer, its help screen and docs/keys.md."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from irscope.render.text import Line, fit
from irscope.tui.actions import (
    compiles,
    exporting,
    investigating,
    labs,
    locating,
    moving,
    pinning,
    reporting,
    searching,
    structure,
    tools,
    trying,
    viewing,
)
from irscope.tui.browser import Browser
from irscope.tui.overlay import Item, ListOverlay
from irscope.tui.picker import pick
from irscope.tui.state import State

Action = Callable[[Browser], None]


class Binding(NamedTuple):
    shown: str
    meaning: str
    actions: dict[str, Action]  # by character, or by Textual's name for a key that has none


def _key(shown: str, meaning: str, action: Action, names: str = "") -> Binding:
    return Binding(shown, meaning, dict.fromkeys((names or shown).split(), action))


def _pair(
    shown: str, meaning: str, action: Callable[..., None], size: float = 1, names: str = ""
) -> Binding:
    """Two keys for opposite directions. In `names`, a bar separates the two groups."""
    groups = names.split("|") if names else shown.split()
    actions: dict[str, Action] = {}
    for group, amount in zip(groups, (size, -size), strict=True):
        actions |= dict.fromkeys(group.split(), partial(_by, action, amount))
    return Binding(shown, meaning, actions)


def _by(action: Callable[..., None], amount: float, browser: Browser) -> None:
    action(browser, amount)


def _toggle(shown: str, meaning: str, flag: str) -> Binding:
    return _key(shown, meaning, partial(viewing.toggle, flag=flag))


def _layout(shown: str, meaning: str, flag: str) -> Binding:
    return _key(shown, meaning, partial(viewing.toggle_layout, flag=flag))


def show_help(browser: Browser) -> None:
    blocks: list[list[Line]] = [
        [[(group, "title")], *([(f"{b.shown:<14}", "key"), (b.meaning, "")] for b in bindings), []]
        for group, bindings in KEYS.items()
    ]
    blocks.append(
        [[("Signs", "title")], *([(f"{s:<14}", "key"), (m, "")] for s, m in SIGNS.items()), []]
    )
    columns: list[list[Line]] = [[] for _ in range(max(1, browser.state.width // _HELP_COLUMN))]
    for block in blocks:
        min(columns, key=len).extend(block)
    rows = [
        [
            part
            for column in columns
            for part in fit(column[at] if at < len(column) else [], _HELP_COLUMN)
        ]
        for at in range(max(map(len, columns)))
    ]
    browser.state.dialog.overlay = ListOverlay("help", list(map(Item, rows)))


def show_palette(browser: Browser) -> None:
    items = {}
    for group, bindings in KEYS.items():
        for binding in bindings:
            line = [
                (f"{binding.shown:<14}", "key"),
                (f"{binding.meaning:<54}", ""),
                (group, "muted"),
            ]
            first = next(iter(binding.actions.values()))
            items[binding.meaning] = Item(line, partial(first, browser))
    pick(browser.state, "keys", "do what?", items)


def _quit(browser: Browser) -> None:
    if browser.state.dialog.overlay:
        browser.state.dialog.overlay = None
    else:
        browser.terminal.leave()


_HELP_COLUMN = 66
KEYS = {
    "Move": [
        _pair(
            "j k", "down and up in the focused pane; arrows too", moving.move, names="j down|k up"
        ),
        _pair("J K", "next and previous pass, from either pane", moving.step),
        _pair("G g", "last and first", moving.move, moving.FAR, "G end|g home"),
        _pair("Space b", "a page down and up", moving.page, names="space pagedown|b pageup"),
        _pair("Ctrl+D Ctrl+U", "half a page down and up", moving.page, 0.5, "ctrl+d|ctrl+u"),
        _pair("l h", "scroll right and left", moving.sideways, names="l right|h left"),
        _pair("] [", "next and previous hunk", moving.hunk),
        _key("Tab", "switch pane", moving.switch_pane, "tab shift+tab"),
        _key("Enter", "open a row or fold; a line's definitions and uses", moving.enter, "enter"),
        _key("Ctrl+O", "back to the line before a jump", moving.jump_back, "ctrl+o"),
        _key(":", "go to a pass", moving.go_to),
        _key("d", "go to a function or module", structure.go_to_function),
        _key("D", "a map of the blocks: added, removed, retargeted", structure.map_blocks),
        _key("^", "go to the op around this line", structure.go_to_parent),
        _key("P", "choose a program, where the source holds several", compiles.choose),
    ],
    "Search": [
        _key("/", "count matches after every pass; or paste an error", searching.start),
        _pair("n N", "next and previous match, on into other passes", searching.next_match),
        _key("Ctrl+R", "automatic, literal or regex", searching.cycle_mode, "ctrl+r"),
        _key("Ctrl+N", "let value names match any value", searching.toggle_any_names, "ctrl+n"),
        _key("&", "filter the list by pass", moving.filter_list),
        _key("@", "only the ops from one source line", locating.ask_location),
        _key("u", "hide unchanged passes", viewing.hide_unchanged),
        _key("U", "only the passes that change the count", searching.list_count_changers),
    ],
    "View": [
        _layout("s", "side by side", "split"),
        _layout("v", "the whole IR", "whole"),
        _toggle("w", "the full text of long lines, wrapped", "wrap"),
        _key("z", "fold or unfold this region", structure.fold),
        _pair("} {", "more and less context", viewing.context),
        _layout("a", "all rewired lines, and all repeats of an edit", "full"),
        _toggle("t", "plain text diff, renumbering included", "raw"),
        _key("L", "source locations", viewing.locations),
        _toggle("M", "the compiler's messages", "messages"),
        _key("i", "details: options, ops and scopes", viewing.details),
        _key("I", "the details pane, on wide terminals", viewing.toggle_details_pane),
        _key("T", "next theme", viewing.next_theme),
    ],
    "Investigate": [
        _key("f", "follow this op or function through every pass", pinning.pin_line),
        _key("F", "choose a function to follow", pinning.pick_symbol),
        _key("m", "mark this pass as the base of the diff", viewing.mark),
        _toggle("B", "blame: the pass that made each line", "blame"),
        _key("o", "go to the pass that made this line", investigating.go_to_origin),
        _key("H", "this line's history", investigating.show_history),
        _key("c", "chart of ops by dialect, and of time", investigating.chart),
        _key("p", "the rewrite patterns inside this pass", tools.rewrites),
        _key("V", "run it and show values; from a mark, find drift", tools.values),
        _key("!", "bisect with a shell command", investigating.bisect),
        _key("r", "run the command, or read the dumps, again", investigating.rerun),
        _key("R", "diff against the run before, or the other run", viewing.other_run),
        _key("C", "compare with another run", investigating.compare_with),
    ],
    "Try": [
        _key("x", "try without this pass", trying.skip),
        _key("O", "try this pass with another option", trying.set_option),
        _key("A", "try another pass after this one", trying.insert),
        _pair("> <", "try this pass later, or earlier", trying.move),
        _key("Z", "undo the last edit", trying.undo),
        _key("$", "copy the pipeline as a command line", trying.copy_command),
    ],
    "Take away": [
        _key("y", "copy the line", exporting.copy_line),
        _key("Y", "copy the hunk, as Markdown", reporting.copy_hunk),
        _key("W", "copy the whole IR", exporting.copy_program),
        _key("S", "save the IR", exporting.save),
        _key("X", "save a reproducer for this pass", exporting.save_reproducer),
        _key("-", "reduce: the least that still fails, or matches", reporting.reduce),
        _key("E", "copy a bug report, as Markdown", reporting.copy_report),
        _key("#", "save every pass as one HTML page", reporting.save_page),
        _key("e", "open the IR in $EDITOR", exporting.edit),
    ],
    "Labs": [
        _key("Q", "choose a lab, in `irscope demo`", labs.choose),
        _key("=", "answer with the selected pass", labs.answer),
        _key(".", "a hint", labs.hint),
    ],
    "Leave": [
        _key("?", "this help", show_help),
        _key("Ctrl+P", "find any key by what it does", show_palette, "ctrl+p"),
        _key("Esc", "close, stop or clear", viewing.clear, "escape"),
        _key("Ctrl+Z", "suspend", lambda browser: browser.terminal.pause(), "ctrl+z"),
        _key("q", "quit; Ctrl+C too", _quit),
    ],
}
SIGNS = {
    "● · ? ✗": "a pass changed, did not, is not known to, failed",
    "▸ ! ◆": "several scopes; messages; the mark",
    "≠ ✎": "unlike the other run; edited by you",
    "… ‹ ›": "text is folded here, or cut off; w shows it",
    "2 ╭▸ ↑": "a block two loops deep; a branch; one that goes far",
    "+ - ~": "a line added, removed, or given another operand",
    "< > »": "a line moved from here, to here, or was copied here",
}
ACTIONS = {name: act for group in KEYS.values() for b in group for name, act in b.actions.items()}
# An overlay covers the panes, so only keys that act on it, or on the whole app, get through.
OVER_OVERLAY = {"enter", "escape", "q", "ctrl+z", "T"} | {
    name for binding in KEYS["Move"][:6] if binding.shown != "J K" for name in binding.actions
}
IN_SEARCH_BAR = {"ctrl+r", "ctrl+n"}


def footer_hints(state: State) -> list[tuple[str, str]]:
    """The keys most likely to be wanted now, most useful first."""
    if state.dialog.overlay:
        return state.dialog.overlay.hints
    if state.dialog.prompt:
        return [
            ("Enter", "go to the answer"),
            ("Esc", "clear"),
            ("Tab", "op names"),
            ("↑", "history"),
            ("Ctrl+R", "literal or regex"),
            ("Ctrl+N", "any names"),
        ]
    entry = state.passes.current
    hints = [("?", "help"), ("q", "quit")]
    hints += [("=", "answer"), (".", "hint")] if state.lab else [("Q", "labs")] * state.offers_labs
    if entry and entry.step.has_stopped:
        hints += [("-", "reduce"), *[("E", "report")] * (not state.other.trial)]
    if state.other.trial:
        shown = "its own diff" if state.other.is_shown else "against the original"
        hints += [("Z", "undo"), ("R", shown), ("$", "copy command")]
    hints += [("P", "programs")] * (len(state.source.compiles) > 1)
    hints += [("Enter", "unfold")] * bool(entry and entry.folded and not state.in_code)
    if state.search.result:
        listed = "all passes" if state.search.only_count_changers else "only these"
        hints += [("n", "next match"), ("U", listed), ("Esc", "clear")]
    else:
        hints.append(("/", "search"))
    hints += [("M", "IR" if state.display.messages else "messages")] * bool(
        state.display.messages or (entry and entry.step.messages)
    )
    if state.in_code:
        return [
            *hints,
            ("Tab", "passes"),
            ("]", "next hunk"),
            ("Enter", "open"),
            ("f", "follow"),
            ("H", "history"),
            ("B", "blame"),
            ("y", "copy"),
            ("w", "full text"),
            ("z", "fold"),
            ("Ctrl+P", "all keys"),
        ]
    hints += [
        ("Tab", "diff"),
        ("u", "show unchanged" if state.passes.hide_unchanged else "hide unchanged"),
    ]
    return [
        *hints,
        ("Ctrl+P", "all keys"),
        ("s", "split"),
        ("v", "whole IR"),
        ("i", "details"),
        ("c", "chart"),
        ("p", "patterns"),
        ("m", "mark"),
    ]
