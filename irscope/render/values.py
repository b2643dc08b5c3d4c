"""A program's data as text."""

from irscope.compiler.values.comparison import Difference
from irscope.compiler.values.probes import Data, Probe
from irscope.render.text import Line, fit, plural, visible

UNWRITTEN = "_"
_LINE_COLUMNS = 100


def data_text(data: Data) -> str:
    if isinstance(data, list):
        return f"[{', '.join(map(data_text, data))}]"
    return UNWRITTEN if data is None else repr(data).removesuffix(".0")


def probe_heading(probe: Probe) -> str:
    """For example "destination 2x3xf32 (run 1 of 40)"."""
    heading = f"{probe.role} {'x'.join([*map(str, probe.shape), probe.element])}"
    if probe.visits is None:
        return heading + (f" (run {probe.visit})" if probe.visit > 1 else "")
    return heading + (f" (run {probe.visit} of {probe.visits:,})" if probe.visits > 1 else "")


def probe_line(probe: Probe, size: int = _LINE_COLUMNS) -> Line:
    """At most `size` columns, ending in an ellipsis if that is not all of the data."""
    text = data_text(probe.data)
    text = text.rstrip("]") + ", …" if probe.is_truncated else text
    return fit([(f"{probe_heading(probe)} ", "muted"), (text, "strong")], size, None)


def probe_lines(probe: Probe) -> list[Line]:
    """All that was read, with a line for each outermost row if one line is too short."""
    data, heading = probe.data, probe_heading(probe)
    text = data_text(data)
    if probe.is_truncated:
        heading += f", the first {plural(len(probe.values), 'element')}:"
    if len(heading) + len(text) < _LINE_COLUMNS or len(probe.shape) < 2:
        return [[(f"{heading} ", "muted"), (text, "strong")]]
    assert isinstance(data, list)
    return [[(heading, "muted")], *([(f"  {data_text(row)}", "strong")] for row in data)]


def difference_line(difference: Difference) -> Line:
    before, after = (
        data_text(list(value) if isinstance(value, tuple) else value)
        for value in (difference.before, difference.after)
    )
    position = difference.position
    where = ", its shape" if position is None else f", at {list(position)}" if position else ""
    more = f" (and {difference.count - 1:,} more)" if difference.count > 1 else ""
    return [
        (f"{visible(difference.buffer)}{where}: ", ""),
        (f"{before} became {after}", "strong"),
        (more, "muted"),
    ]
