"""The details pane: what the selected pass is, and what came and went."""

from itertools import islice

from irscope.ir.mlir.pass_options import parse_options
from irscope.render.names import Names
from irscope.render.rows import stats_line
from irscope.render.summary import SEVERITY_ROLES, STATUS_SIGNS, duration
from irscope.render.text import Line, Part, fit, line_width, plural, signed, visible, wrapped
from irscope.tui.entries import Entry
from irscope.tui.state import State

# Fewer changed ops than this fit beside the diff's title.
_MANY_OPS = 4


def has_much_to_say(state: State) -> bool:
    page = state.page
    return bool(page and (len(page.ops or ()) >= _MANY_OPS or len(page.scopes) >= _MANY_OPS))


def op_changes(state: State) -> tuple[Line, ...]:
    ops = islice(((state.page and state.page.ops) or {}).items(), 2 * _MANY_OPS)
    return tuple([(f"{visible(op)} ", "op"), _change(count)] for op, count in ops)


def _change(count: int) -> Part:
    return signed(count), "added" if count > 0 else "removed"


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
    described = state.source.pass_help.get(step.name)
    lines += wrapped(described.description, width, "muted") if described else []
    ops = [(op, [_change(count)]) for op, count in (page.ops or {}).items()]
    lines += _table("ops", ops[:most], "op", width, Names(page.ops or ()), len(ops))
    scopes = [(label, stats_line(stats, brief=True)) for label, stats in page.scopes[:most]]
    lines += _table("changed", scopes, "symbol", width, page.names, len(page.scopes))
    if step.options:
        lines += [[], [("options", "title")]]
    differing = compared.options if (compared := state.other.rows.get(step)) else {}
    for name, value in parse_options(step.options or "").items():
        other = f", and {differing[name][0]} in the other run" if name in differing else ""
        lines += wrapped(f"{name} = {value}{other}", width, "warning" if other else "")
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
    heading: str, rows: list[tuple[str, Line]], role: str, width: int, names: Names, total: int
) -> list[Line]:
    lines: list[Line] = [[], [(heading, "title")]] if rows else []
    width = min(width, 70)
    for name, figures in rows:
        room = width - line_width(figures)
        lines.append([*fit([(names.fit(name, max(1, room - 1)), role)], room), *figures])
    left = total - len(rows)
    return [*lines, [(f"and {left:,} more", "muted")]] if left > 0 else lines
