"""The history of a line, in words."""

from irscope.analysis.history import Event
from irscope.render.code import highlighted
from irscope.render.rows import LONG_LINE
from irscope.render.text import Line, visible
from irscope.timeline.certainty import suspects

_ROLES = {
    "created": "added",
    "removed": "removed",
    "rewired": "rewired",
    "lowered": "moved",
    "edited": "accent",
}


def history_lines(event: Event) -> list[Line]:
    title = [
        (visible(f"{event.step.index} {event.step.name}  "), "strong"),
        (event.what, _ROLES.get(event.what, "muted")),
        (visible(f" by {suspects(event.step)}") if event.step.wrapper else "", "muted"),
    ]
    return [
        title,
        *([("    ", ""), *highlighted(text[:LONG_LINE], event.language)] for text in event.lines),
    ]
