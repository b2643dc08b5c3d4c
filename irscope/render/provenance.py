"""The history of a line, in words."""

from irscope.analysis.history import Event
from irscope.render.code import Shortener, highlighted
from irscope.render.rows import LONG_LINE
from irscope.render.text import Line, plural, visible
from irscope.timeline.certainty import suspects

_ROLES = {
    "created": "added",
    "removed": "removed",
    "rewired": "rewired",
    "lowered": "moved",
    "moved": "moved",
    "copied": "moved",
    "edited": "accent",
}
_ENDS = {
    "created": "; the dumps do not show from what",
    "first seen": "; the dumps show nothing earlier",
    "gone": "; the dumps do not show what became of it",
}


def history_lines(event: Event, shortener: Shortener) -> list[Line]:
    title = [
        (visible(f"{event.step.label}  "), "strong"),
        (event.what, _ROLES.get(event.what, "muted")),
        (visible(f" {event.where}") * bool(event.where), ""),
        (visible(f" by {suspects(event.step)}") if event.step.wrapper else "", "muted"),
        (_ENDS.get(event.what, ""), "muted"),
    ]
    texts = (shortener.shorten(text[:LONG_LINE], [], [])[0] for text in event.lines)
    code = [[("    ", ""), *highlighted(text, event.language)] for text in texts]
    return [
        title,
        *code,
        *[[(f"    ⋯ {plural(event.more, 'more line')}", "muted")]] * bool(event.more),
    ]
