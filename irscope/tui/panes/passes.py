"""The pass list."""

from irscope.analysis.ledger import StepCount
from irscope.analysis.search import Search
from irscope.ir.node import Node, find, pieces
from irscope.render.rows import stats_line
from irscope.render.summary import SEVERITY_ROLES, STATUS_SIGNS, delta_part, heat
from irscope.render.text import Line, fit, line_width, over, plural, under, visible
from irscope.timeline.step import Status
from irscope.tui.entries import Entry
from irscope.tui.state import State


def title(state: State) -> Line:
    passes, timeline = state.passes, state.timeline
    if timeline is None:
        return [("passes", "")]
    total = len(timeline) - (timeline.steps[0].verdict is Status.INPUT)
    text = (
        plural(total, "pass") if passes.changed is None else f"{passes.changed} of {total} changed"
    )
    text += "…" * (not timeline.finished)
    line = [(text, "")]
    if passes.count_changers is not None:
        line = [(f"{len(passes.count_changers)} of {total} change the count", "warning")]
    line += [(" · rest hidden", "warning")] * passes.hide_unchanged
    return line + [(f" & {visible(passes.filter)}", "warning")] * bool(passes.filter)


def wanted_width(state: State) -> int:
    """Room for the longest name, with its number, signs and figures."""
    return max(20, state.passes.longest_name) + 22


def draw(state: State, width: int, height: int) -> list[Line]:
    passes, timeline = state.passes, state.timeline
    if timeline is None or not passes.entries:
        return [[(" no pass matches" if timeline else "", "muted")]]
    found = state.search.found_in(timeline)
    entries = passes.entries[passes.top : passes.top + height]
    counts = [_count(state, found, entry) if found else None for entry in entries]
    digits = len(str(timeline.steps[-1].index))
    lines = []
    for at, (entry, count) in enumerate(zip(entries, counts, strict=True), passes.top):
        right = _figures(state, entry, count, found.peak if found else 0, width)
        line = _name(state, entry, digits, width - line_width(right), at == passes.selected)
        if count and count.delta and found:
            line = under(line, f"strong {heat(max(count.count, 1), max(found.peak, 1))}")
        line, cell = (
            (line + right[:-1], right[-1:]) if count and count.count else (line + right, [])
        )
        if at == passes.selected:
            line = over(line, "cursor" if state.in_code else "selected")
        lines.append(fit(line + cell, width))
    return lines


def _name(state: State, entry: Entry, digits: int, width: int, selected: bool) -> Line:
    step, status = entry.step, state.passes.status(entry)
    status = status or (None if entry.is_child else step.verdict)
    sign, role = STATUS_SIGNS[status]
    number = "" if entry.is_child else str(step.index)
    line = [("▌" if selected else " ", "accent"), (f"{number:>{digits}} ", "muted")]
    line.append((f"{'  ' * entry.is_child}{sign} ", role))
    if entry.folded:
        return fit([*line[:2], (f"⋯ {entry.folded} unchanged", "muted")], width)
    flags = [] if entry.is_child else _flags(state, entry)
    room = max(1, width - line_width(line + flags))
    name = state.passes.names.fit(entry.label or step.name, room)
    quiet = status is Status.UNCHANGED
    line.append((name, "error" if role == "error" else "muted" if quiet else ""))
    return fit([*line, *flags], width)


def _flags(state: State, entry: Entry) -> Line:
    step, flags = entry.step, []
    if step in state.passes.children:
        flags.append((" ▾", "muted"))
    elif len(step.runs) > 1:
        flags.append((" ▸", "muted"))
    if said := step.worst_message:
        flags.append((" !", SEVERITY_ROLES[said.severity]))
    if (compared := state.other.rows.get(step)) and compared.differs:
        flags.append((" ≠", "warning strong"))
    if state.other.trial and step in state.other.trial.edited_rows:
        flags.append((" ✎", "title"))
    if step is state.mark:
        flags.append((" ◆", "title"))
    return flags


def _figures(state: State, entry: Entry, count: StepCount | None, peak: int, width: int) -> Line:
    if count:
        text, role = delta_part(count)
        cell = f" {count.count:>{len(f'{peak:,}')},} "
        return [
            (f" {text} " if text else " ", role),
            (cell, heat(count.count, max(peak, count.count))),
        ]
    stats = state.passes.stats.get(entry)
    if not stats:
        return [(" ", "")]
    if stats.added or stats.removed:
        stats = stats._replace(rewired=0, moved=0)
    return [*stats_line(stats, brief=width < 44), (" ", "")]


def _count(state: State, found: Search, entry: Entry) -> StepCount | None:
    step = entry.step
    if not entry.is_child:
        return found.at(step)
    if state.display.messages:
        return None

    def within(node: Node | None) -> int:
        known, total = state.search.piece_counts, 0
        for piece, _ in pieces(node) if node else ():
            if piece.text not in known:
                known[piece.text] = found.matcher.count(state.focus.text(piece))
            total += known[piece.text]
        return total

    roots = (
        (entry.rewrite.before, entry.rewrite.after)
        if entry.rewrite
        else (step.outcome.baseline, step.after.root)
    )
    before, after = (within(find(state.focus.narrow(root), entry.scope or ())) for root in roots)
    return StepCount(step, after, after - before, is_explained=True)
