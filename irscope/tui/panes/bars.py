"""The search bar at the top, the lab's question below it, and the footer."""

from itertools import groupby
from os.path import commonprefix

from irscope.analysis.query import Mode
from irscope.render.text import (
    Line,
    crop,
    fit,
    line_width,
    plural,
    shorten,
    under,
    visible,
    wrapped,
)
from irscope.tui.prompt import Prompt
from irscope.tui.state import State

Hint = tuple[str, str]
_ONE_LINE_FROM_WIDTH = 170


def _typed(prompt: Prompt, room: int) -> Line:
    left, right = map(visible, prompt.halves)
    line = [(left, "strong"), (right[:1] or " ", "caret"), (right[1:], "strong")]
    return crop(line, max(0, line_width(line[:2]) - room), room)


def caret(lines: list[Line], y: int) -> tuple[int, int] | None:
    """Where the terminal's cursor belongs."""
    at = next((at for at, (_, roles) in enumerate(lines[y]) if "caret" in roles), None)
    return None if at is None else (line_width(lines[y][:at]), y)


def _offers(prompt: Prompt, width: int) -> Line:
    """From a little before the one that is typed, less what they all begin with."""
    chosen = prompt.offers.index(prompt.halves[0])
    shared = commonprefix(prompt.offers)
    start = max(shared.rfind("/"), shared.rfind(" ")) + 1
    count = [(f" {chosen + 1} of {len(prompt.offers):,} ", "muted")]
    words = [
        (f" {visible(offer[start:])} ", "selected" if at == chosen else "")
        for at, offer in list(enumerate(prompt.offers))[max(0, chosen - 1) :][:width]
    ]
    return count + words


def search_bar(state: State, width: int) -> list[Line]:
    """Unless the terminal is wide, the answer gets a line of its own."""
    query, prompt = state.search.query, state.dialog.prompt
    line: Line = [(" / ", "title")]
    if prompt and prompt.is_search:
        line += _typed(prompt, max(1, width - 4))
    elif query.text:
        line.append((visible(query.text), "strong"))
    elif not state.focus.location:
        line.append(
            (f"search the {'messages' if state.display.messages else 'IR'} of every pass", "muted")
        )
    line += [(f" following {visible(state.focus.label)}", "warning")] * bool(state.focus.label)
    line += [(f" from {visible(str(state.focus.location))}", "warning")] * bool(
        state.focus.location
    )
    answer = _answer(state)
    gap = width - line_width(line) - line_width(answer) - 1
    if width < _ONE_LINE_FROM_WIDTH and (
        query.text or state.focus.location or (prompt and prompt.is_search)
    ):
        first = [
            *line,
            (" " * max(2, width - line_width(line) - line_width(answer[:2]) - 1), ""),
            *answer[:2],
        ]
        lines = [first, [("   ", ""), *answer[3:]]]
    else:
        lines = [[*line, (" " * max(2, gap), ""), *answer]]
    return [under(fit(line, width), "bar") for line in lines]


def _title(state: State) -> Line:
    if not (state.timeline and state.source.compiles[1:]):
        return [
            (
                title if len(title := visible(state.source.title)) <= 60 else f"…{title[-59:]}",
                "muted",
            )
        ]
    place = f" · program {state.timeline.number} of {len(state.source.compiles)}"
    return [
        (shorten(visible(state.timeline.name), max(10, state.width - 56)), "title"),
        (place, "muted"),
    ]


def _answer(state: State) -> Line:
    """The mode, the count here, a separator and the story."""
    searching, entry = state.search, state.passes.current
    found = searching.found_in(state.timeline)
    if searching.problem:
        return [("", ""), ("", ""), ("", ""), (visible(searching.problem), "error")]
    if found is None:
        return [] if searching.query.text else _title(state)
    mode = "regex" if found.matcher.is_regex else "literal"
    mode += (
        " (forced)" * (searching.query.mode is not Mode.AUTO)
        + ", any names" * searching.query.any_names
    )
    here = found.at(entry.step).count if entry else 0
    story = found.story
    if state.display.messages:
        story = [f"in the messages of {plural(sum(map(bool, found.totals.counts)), 'pass')}"]
    elif len(story) > 2 or (found.origin and found.origin.delta == found.origin.count):
        story = found.ends_of_story
    if state.source.compiles[1:] and not found.peak:
        story = ["no matches in this program; P searches the others"]
    return [
        (f"{mode} · " * bool(searching.query.text), "muted"),
        (f"{plural(here, 'line')} here", ""),
        (" · ", "muted"),
        (visible(" · ".join(story)), "title" if found.peak else "warning"),
    ]


def lab_bar(state: State, width: int) -> list[Line]:
    if state.lab is None:
        return []
    progress, questions = state.lab, state.lab.lab.questions
    count = f" ({progress.question + 1} of {len(questions)})" * (len(questions) > 1)
    lines = wrapped(f"Lab{count}: {questions[progress.question].text}", width - 2, "strong")
    lines += wrapped(progress.reply[0], width - 2, progress.reply[1])
    return [under(fit([("▌", "title"), *line], width), "bar") for line in lines]


def trial_bar(state: State, width: int) -> list[Line]:
    if state.other.trial is None:
        return []
    runs = ((edit, len(list(same))) for edit, same in groupby(state.other.trial.edits))
    edits = " · ".join(edit + f" ×{times}" * (times > 1) for edit, times in runs)
    line = [(" ✎ trying ", "title"), (visible(edits), "strong")]
    return [under(fit(line, width), "bar")]


def footer(state: State, width: int, hints: list[Hint], progress: str) -> list[Line]:
    prompt = state.dialog.prompt
    lines = [_offers(prompt, width)] if prompt and prompt.offers else []
    if prompt and not prompt.is_search:
        label = crop([(f" {visible(prompt.label)} ", "title")], 0, width * 2 // 3)
        lines.append([*label, *_typed(prompt, max(1, width - line_width(label)))])
    elif state.dialog.toast:
        lines = [
            [(" ", ""), *line]
            for line in wrapped(state.dialog.toast[0], width - 2, state.dialog.toast[1])[:3]
        ]
    elif not lines:
        busy = [(f" {visible(progress)}… ", "warning")] if progress else []
        line: Line = []
        for key, meaning in hints:
            hint = [(f" {key}", "key"), (f" {meaning} ", "muted")]
            if line_width(line + hint + busy) <= width:
                line += hint
        lines = [[*fit(line, max(0, width - line_width(busy))), *busy]]
    return [under(fit(line, width), "bar") for line in lines or [[]]]
