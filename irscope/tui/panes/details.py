"""The details pane: what the selected pass is, and what came and went."""

from irscope.render.rows import stats_line
from irscope.render.summary import SEVERITY_ROLES, STATUS_SIGNS, duration
from irscope.render.text import Line, fit, line_width, plural, shorten, signed, visible, wrapped
from irscope.tui.entries import Entry
from irscope.tui.state import State


def draw(state: State, width: int, most: int) -> list[Line]:
    """At most `most` items of each list."""
    page = state.page
    if page is None:
        return []
    step, width = page.spec.entry.step, width - 2
    status = state.passes.status(Entry(step))
    facts = [duration(step.seconds)] if step.seconds is not None else []
    facts += [plural(len(step.runs), "scope")] * (len(step.runs) > 1)
    lines = wrapped(step.name, width, "strong")
    lines.append(
        [
            (status.value if status else "", STATUS_SIGNS[status][1]),
            *((f" · {fact}", "muted") for fact in facts),
        ]
    )
    lines += wrapped(step.nesting, width, "muted")
    lines += wrapped(page.attribution, width, "muted")
    described = state.pass_help.get(step.name)
    lines += wrapped(described.description, width, "muted") if described else []
    ops = [
        (op, [(signed(n), "added" if n > 0 else "removed")]) for op, n in (page.ops or {}).items()
    ]
    lines += _table("ops", ops, "op", width, most)
    scopes = [(label, stats_line(stats, brief=True)) for label, stats in page.scopes[:most]]
    lines += _table("changed", scopes, "symbol", width, most, len(page.scopes))
    if step.options:
        lines += [[], [("options", "title")]]
    for option in _split_options(step.options or ""):
        name, _, value = option.partition("=")
        lines += wrapped(f"{name} = {value}", width)
        if described and width > 50 and name in described.options:
            lines += [
                [("  ", ""), *line] for line in wrapped(described.options[name], width - 2, "muted")
            ]
    if step.messages:
        lines += [[], [("messages", "title"), ("  M shows them", "muted")]]
        for said in step.messages[:3]:
            lines += wrapped(said.headline, width, SEVERITY_ROLES[said.severity])[:4]
    for heading, texts in (
        ("notes", page.notes),
        ("source", state.timeline.notices if state.timeline else ()),
    ):
        lines += [[], [(heading, "title")]] * any(texts)
        lines += [line for text in texts[:most] for line in wrapped(text, width, "warning")]
    return [[(" ", ""), *line] for line in lines]


def _table(
    heading: str, rows: list[tuple[str, Line]], role: str, width: int, most: int, total: int = 0
) -> list[Line]:
    lines: list[Line] = [[], [(heading, "title")]] if rows else []
    width = min(width, 70)
    for name, figures in rows[:most]:
        room = width - line_width(figures)
        lines.append([*fit([(shorten(visible(name), max(1, room - 1)), role)], room), *figures])
    left = max(total, len(rows)) - most
    return [*lines, [(f"and {left:,} more", "muted")]] if left > 0 else lines


def _split_options(options: str) -> list[str]:
    """At the spaces outside any brackets."""
    found: list[str] = []
    for word in options.split():
        is_open = found and sum(map(found[-1].count, "{(")) > sum(map(found[-1].count, "})"))
        found[len(found) - bool(is_open) :] = [f"{found[-1]} {word}" if is_open else word]
    return found
