"""The lowering at a glance: op count by dialect along the pipeline, and time per pass."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from irscope.render.summary import duration
from irscope.render.text import Line, fit, shorten, visible
from irscope.timeline.step import Step
from irscope.tui.overlay import Overlay

_BARS = " ▁▂▃▄▅▆▇█"
_COLOURS = ("op", "type", "symbol", "number", "string", "moved")
_LABEL_WIDTH = 23
_TIME = "time"


class Chart(Overlay):
    title = "ops by dialect, pass by pass"

    def __init__(
        self,
        steps: Sequence[Step],
        ops: dict[str, list[int]],
        start: Step,
        go: Callable[[Step], None],
    ) -> None:
        self.hints = [
            ("Esc", "close"),
            ("h l", "move"),
            ("Enter", "go to the pass"),
            ("j k", "scroll"),
        ]
        self._steps = steps
        self._series: list[tuple[str, Sequence[float]]] = [(d, n) for d, n in ops.items() if any(n)]
        if any(step.seconds for step in steps):
            self._series.insert(0, (_TIME, [step.seconds or 0 for step in steps]))
        self._cursor = steps.index(start)
        self._go = go
        self._top = 0
        self._columns: list[range] = []

    def draw(self, width: int, height: int) -> list[Line]:
        room, count = max(1, width - _LABEL_WIDTH - 1), len(self._steps)
        room = min(room, 8 * count) // count * count or room
        starts = [column * count // room for column in range(room + 1)]
        self._columns = [range(a, max(b, a + 1)) for a, b in pairwise(starts)]
        tall = max(1, min(4, (height - 2) // max(1, len(self._series))))
        self._top = max(0, min(self._top, len(self._series) - (height - 2) // tall))
        step = self._steps[self._cursor]
        marker = next(at for at, steps in enumerate(self._columns) if self._cursor in steps)
        name = visible(f"{step.index} {step.name}")
        caption = f"▼ {name}" if marker + len(name) + 2 < width - _LABEL_WIDTH else f"{name} ▼"
        indent = _LABEL_WIDTH + marker - (0 if caption[0] == "▼" else len(name) + 1)
        lines: list[Line] = [[], [(" " * max(0, indent) + caption, "title")]]
        for nth, (label, values) in enumerate(self._series[self._top :], self._top):
            role = "muted" if label == _TIME else _COLOURS[nth % len(_COLOURS)]
            lines += self._band(label, values, tall, role)
        return [fit(line, width) for line in lines[:height]]

    def _band(self, label: str, values: Sequence[float], tall: int, role: str) -> list[Line]:
        """Each band has its own scale, so a small dialect shows beside a large one."""
        peak, now = max(values), values[self._cursor]
        tops = [max(values[at] for at in steps) for steps in self._columns]
        eighths = [max(1, round(top / peak * (8 * tall - 2))) if top else 0 for top in tops]
        figure = duration(now) if label == _TIME else f"{now:,}"
        lines = []
        for level in reversed(range(tall)):
            words = f" {shorten(visible(label), 13):<13}{figure:>8} " if level == 0 else ""
            line = fit([(words, role if now else "muted")], _LABEL_WIDTH)
            for steps, size in zip(self._columns, eighths, strict=True):
                bar = _BARS[max(0, min(8, size - 8 * level))]
                line.append((bar, f"cursor {role}" if self._cursor in steps else role))
            lines.append(line)
        return lines

    def move(self, rows: int, columns: int = 0) -> None:
        self._top += rows
        self._cursor = max(0, min(self._cursor + columns, len(self._steps) - 1))

    def point_at(self, x: int, y: int) -> None:
        if 0 <= x - _LABEL_WIDTH < len(self._columns):
            self._cursor = self._columns[x - _LABEL_WIDTH][0]

    def choice(self) -> Callable[[], None]:
        return partial(self._go, self._steps[self._cursor])
