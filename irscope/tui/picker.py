"""A list that narrows as the user types: functions, commands, passes."""

from collections.abc import Callable, Mapping

from irscope.tui.overlay import Item, ListOverlay
from irscope.tui.prompt import Prompt
from irscope.tui.state import State

_MOST_OFFERED = 200


def pick(
    state: State,
    title: str,
    label: str,
    items: Mapping[str, Item],
    otherwise: Callable[[str], None] | None = None,
) -> None:
    """Each item is found by its key. `otherwise` takes text that finds none."""

    def change(text: str) -> None:
        names = fuzzy_matches(text, list(items))[:_MOST_OFFERED]
        state.dialog.overlay = ListOverlay(title, [items[name] for name in names])

    def accept(text: str) -> None:
        choice, state.dialog.overlay = state.dialog.overlay and state.dialog.overlay.choice(), None
        if choice:
            choice()
        elif otherwise:
            otherwise(text)

    state.dialog.prompt = Prompt(
        label, "", accept, change, lambda: setattr(state.dialog, "overlay", None)
    )
    change("")


def fuzzy_matches(text: str, names: list[str]) -> list[str]:
    """Those that have every word of it or, failing that, its letters in order."""
    words = text.lower().removeprefix("@").split()
    phrase, letters, ranks = " ".join(words), "".join(words), {}
    for name in names:
        lowered = name.lower()
        if all(word in lowered for word in words):
            # `dispatch_3` means the one whose number ends there.
            goes_on = phrase[-1:].isdigit() and lowered.partition(phrase)[2][:1].isdigit()
            ranks[name] = (lowered.removeprefix("@") != phrase, phrase not in lowered, goes_on)
    if ranks:
        return sorted(ranks, key=ranks.__getitem__)
    spans = {}
    for name in names:
        lowered, at = name.lower(), -1
        if all((at := lowered.find(letter, at + 1)) >= 0 for letter in letters):
            spans[name] = at - lowered.find(letters[0])
    return sorted(spans, key=spans.__getitem__)
