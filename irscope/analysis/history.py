"""What one line was and what it became, pass by pass."""

from dataclasses import dataclass

from irscope.analysis.blame import Transition, transitions
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.lineage import How, Lineage, Link
from irscope.analysis.pairing import Side, piece_at
from irscope.ir.language import Language
from irscope.ir.node import Scope
from irscope.ir.store import decode
from irscope.progress import Checkpoint, unattended
from irscope.timeline.step import Status, Step, scope_label
from irscope.timeline.timeline import Timeline

_MOST_LINES = 8


@dataclass(frozen=True, slots=True)
class Event:
    step: Step
    what: str  # input, first seen, created, lowered, edited, rewired, moved, copied or removed
    lines: tuple[str, ...]  # as the step left them, or as it found them if it removed them
    language: Language
    more: int = 0  # how many lines are left out
    where: str = ""  # for example "from @main to @kernel"


def history(
    timeline: Timeline,
    step: Step,
    path: Scope,
    line: int,
    focus: Focus = EVERYTHING,
    checkpoint: Checkpoint = unattended,
    *,
    before: bool = False,
) -> list[Event]:
    """The line is in the piece at `path`, in the program after the step or just `before` it."""
    timeline.read_all(checkpoint)
    moves = transitions(timeline, step)
    split = position_of(step, moves, before=before)
    path = focus.whole_path(path)
    past = _follow(moves[:split][::-1], path, line, checkpoint, forwards=False)
    return past[::-1] + _follow(moves[split:], path, line, checkpoint, forwards=True)


def position_of(step: Step, moves: list[Transition], *, before: bool) -> int:
    """How many of the moves lead up to the program after the step, or just before it."""
    return sum(
        move.credit.step.index < step.index
        or (move.credit.step is step and (move.new is step.outcome.baseline or not before))
        for move in moves
    )


def _follow(
    moves: list[Transition], path: Scope, line: int, checkpoint: Checkpoint, *, forwards: bool
) -> list[Event]:
    events = []
    for move in moves:
        if piece_at(move.old, path) is piece_at(move.new, path):
            continue
        checkpoint(f"following the line through {move.credit.step.label}")
        lineage = Lineage(move.old, move.new, checkpoint)
        pair = (lineage.by_old if forwards else lineage.by_new).get(path)
        links = (lineage.forward if forwards else lineage.back)(path, line)
        if pair is None or links is None:
            continue
        here = pair.old if forwards and pair.old else pair.side
        if not links:
            events.append(_event(move, "removed" if forwards else "created", here, [line], ""))
            break
        # The last of the ops that replace one gives its result.
        link = links[-1] if links[0].how is How.LOWERED else links[0]
        if shown := [own for own in links if own.how is not How.SAME]:
            side, lines = (shown[0].side, _lines_in(shown)) if forwards else (here, [line])
            ends = (here, shown[0].side) if forwards else (shown[0].side, here)
            events.append(_event(move, shown[0].how, side, lines, _where(move, shown[0], *ends)))
        path, line = link.side.path, link.line
    return events


def _lines_in(links: list[Link]) -> list[int]:
    return [link.line for link in links if link.side.path == links[0].side.path]


def _where(move: Transition, link: Link, old: Side, new: Side) -> str:
    if link.how not in (How.MOVED, How.COPIED) or old.path == new.path or move.old is None:
        return ""
    return f"from {scope_label(old.scope, move.old)} to {scope_label(new.scope, move.new)}"


def _event(move: Transition, what: str, side: Side, lines: list[int], where: str) -> Event:
    step, text = move.credit.step, side.piece.text.read().split(b"\n")
    if step.verdict is Status.INPUT:
        what = "input"
    elif move.credit.first_seen:
        what = "gone" if what == "removed" else "first seen"
    shown = tuple(decode(text[at]).strip() for at in lines[:_MOST_LINES])
    return Event(step, str(what), shown, side.piece.language, len(lines) - len(shown), where)
