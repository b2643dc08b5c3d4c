"""What one line was and what it became, pass by pass."""

from dataclasses import dataclass

from irscope.analysis.blame import Transition, transitions
from irscope.analysis.diff import PieceDiff
from irscope.analysis.focus import EVERYTHING, Focus, Location
from irscope.analysis.pairing import HEAD, TAIL, Pair, Side, pair_pieces
from irscope.ir.language import Language
from irscope.ir.node import Container, Node, Piece, Scope, find
from irscope.ir.store import decode
from irscope.progress import Checkpoint, unattended
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_MOST_LINES = 12


@dataclass(frozen=True, slots=True)
class Event:
    step: Step
    what: str  # input, first seen, created, lowered, edited, rewired or removed
    lines: tuple[str, ...]  # as the step left them, or as it found them if it removed them
    language: Language


@dataclass(frozen=True, slots=True)
class _Link:
    """How a line relates to the other side of a diff."""

    what: str | None  # None if it is the same line
    others: list[int]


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
    moves = transitions(timeline, step, focus)
    split = sum(
        move.credit.step.index < step.index
        or (move.credit.step is step and (move.credit.first_seen or not before))
        for move in moves
    )
    past = _follow(moves[:split][::-1], path, line, checkpoint, forwards=False)
    return past[::-1] + _follow(moves[split:], path, line, checkpoint, forwards=True)


def _follow(
    moves: list[Transition], path: Scope, line: int, checkpoint: Checkpoint, *, forwards: bool
) -> list[Event]:
    events = []
    for move in moves:
        if _piece(move.old, path) is _piece(move.new, path):
            continue
        checkpoint(f"following the line through {move.credit.step.index} {move.credit.step.name}")
        for pair in pair_pieces(move.old, move.new):
            here, there = (pair.old, pair.new) if forwards else (pair.new, pair.old)
            if here and here.path == path:
                break
        else:
            continue
        link = _link(pair, line, checkpoint, forwards=forwards)
        if link.what:
            shown = (there, link.others) if forwards and there and link.others else (here, [line])
            events.append(_event(move, link.what, *shown))
        if not there or not link.others:
            break
        path, line = there.path, link.others[0]
    return events


def _piece(root: Container | None, path: Scope) -> Node | None:
    if not path or path[-1] not in (HEAD, TAIL):
        return find(root, path)
    parent = find(root, path[:-1])
    if not isinstance(parent, Container):
        return None
    return parent.head if path[-1] == HEAD else parent.tail


def _link(pair: Pair, line: int, checkpoint: Checkpoint, *, forwards: bool) -> _Link:
    ends = "removed" if forwards else "created"
    if not pair.old or not pair.new:
        return _Link(ends, [])
    alignment = PieceDiff(pair, checkpoint=checkpoint).alignment
    origins = alignment.origins()
    for what, news in ((None, dict(enumerate(origins))), ("edited", alignment.edited)):
        related = {old: new for new, old in news.items()} if forwards else news
        if (other := related.get(line, -1)) >= 0:
            rewired = (other if forwards else line) in alignment.rewired
            return _Link("rewired" if rewired else what, [other])
    kept = set(origins)
    removed = [at for at in range(alignment.old_count) if at not in kept]
    added = [at for at, origin in enumerate(origins) if origin < 0]
    here, there = (pair.old.piece, pair.new.piece) if forwards else (pair.new.piece, pair.old.piece)
    others = added if forwards else removed
    if here.located and there.located:
        others = _from_the_same_source(here, line, there, others)
    else:
        # Without locations, only an op that was replaced on the spot, alone, can be followed.
        gone, come = next(gap for gap in alignment.gaps if line in gap[0 if forwards else 1])
        alone = sum(at in gone for at in removed) == 1
        others = [at for at in others if alone and at in (come if forwards else gone)]
    return _Link("lowered" if others else ends, others)


def _from_the_same_source(here: Piece, line: int, there: Piece, others: list[int]) -> list[int]:
    assert here.located
    lines = here.located.read().split(b"\n")
    margin = lines[line][: len(lines[line]) - len(lines[line].lstrip())]
    closing = (
        text for text in lines[line + 1 :] if text.startswith(margin + b"}") and b"loc(" in text
    )
    text = next(closing, lines[line]) if lines[line].endswith(b"{") else lines[line]
    source = next(iter(here.language.source_lines(text)), None)
    same = Focus(location=Location(*source[:2])).lines(there) if source else None
    return sorted(set(same or ()) & set(others))


def _event(move: Transition, what: str, side: Side, lines: list[int]) -> Event:
    step, text = move.credit.step, side.piece.text.read().split(b"\n")
    if step.verdict is Status.INPUT:
        what = "input"
    elif move.credit.first_seen:
        what = "gone" if what == "removed" else "first seen"
    shown = tuple(decode(text[at]).strip() for at in lines[:_MOST_LINES])
    return Event(step, what, shown, side.piece.language)
