"""Follows one op or one function through a whole compile."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase

from irscope.analysis.blame import Transition, transitions
from irscope.analysis.focus import Focus, Trail
from irscope.analysis.history import position_of
from irscope.analysis.lineage import How, Lineage, region
from irscope.analysis.pairing import Side, pair_pieces, piece_at
from irscope.errors import IrscopeError
from irscope.ir.node import Container, Piece, Scope
from irscope.progress import Checkpoint
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline

_MOST_NAMED = 6
_Followed = dict[Scope, set[int] | None]  # the lines of each piece, or None for all of it


def symbols_in(timeline: Timeline, checkpoint: Checkpoint) -> list[str]:
    """In the order in which they first appear."""
    timeline.read_all(checkpoint)
    found: dict[str, None] = {}
    for root in dict.fromkeys(step.after.root for step in timeline):
        found |= dict.fromkeys(sorted({*root.symbols, root.symbol or ""} - found.keys() - {""}))
    return list(found)


def following_symbol(focus: Focus, timeline: Timeline, checkpoint: Checkpoint) -> Focus:
    """Its symbol may be a unique part of one, or a glob. Names of one function count as one."""
    if focus.symbol is None:
        return focus
    text, symbols = focus.symbol, symbols_in(timeline, checkpoint)
    found = [text] if text in symbols else []
    found = found or [s for s in symbols if text in s or fnmatchcase(s, text)]
    if not found:
        near = get_close_matches(text, symbols, _MOST_NAMED, 0.5) or symbols[:_MOST_NAMED]
        raise IrscopeError(f"no function or module is named @{text}; there are {_listed(near)}")
    # `dispatch_3` is a part of `dispatch_30` too, but means the one whose number ends there.
    whole = [s for s in found if text not in s or not s.partition(text)[2][:1].isdigit()]
    found = whole if whole and text[-1].isdigit() else found
    trail = _trail_of_symbol(found[0], timeline, checkpoint)
    inside = _held_by(found[0], timeline) | trail.symbols if found[1:] else set()
    if not inside.issuperset(found[1:]):
        raise IrscopeError(f"several names match {text}: {_listed(found)}")
    return focus._replace(symbol=found[0], trail=trail)


def following_line(
    timeline: Timeline, step: Step, side: Side, line: int, checkpoint: Checkpoint, *, before: bool
) -> Focus:
    """`side` has its path in the whole program."""
    timeline.read_all(checkpoint)
    moves, lines = transitions(timeline, step), set(region(side, line))
    split, trail = position_of(step, moves, before=before), {side.piece: lines}
    held: dict[Piece, set[int] | None] = dict(trail)
    for forwards, part in ((False, moves[:split][::-1]), (True, moves[split:])):
        followed: _Followed = {side.path: lines}
        for move in part:
            followed = _through(move, followed, checkpoint, forwards=forwards)
            _note(held, followed, move.new if forwards else move.old)
    names = side.piece.language.op_names(side.piece.text.read().split(b"\n")[line])
    return Focus(trail=Trail(held, names[0].decode(errors="replace") if names else "this line"))


def _trail_of_symbol(symbol: str, timeline: Timeline, checkpoint: Checkpoint) -> Trail:
    """What it is under other names. Where it has its own, a focus needs no help to find it."""
    held: dict[Piece, set[int] | None] = {}
    named = Focus(symbol)
    for own in timeline.compiles:
        moves = transitions(own, own.steps[0])
        for forwards in (False, True):
            followed: _Followed = {}
            for move in moves if forwards else reversed(moves):
                here, there = (move.old, move.new) if forwards else (move.new, move.old)
                if here and there and symbol in here.symbols and here.symbols != there.symbols:
                    followed |= dict.fromkeys(side.path for side in _sides(named.narrow(here)))
                followed = _through(move, followed, checkpoint, forwards=forwards)
                kept = (
                    {side.path for side in _sides(named.narrow(there))}
                    if there and followed
                    else set()
                )
                followed = {path: lines for path, lines in followed.items() if path not in kept}
                _note(held, followed, there)
    return Trail(held, f"@{symbol}")


def _through(
    move: Transition, followed: _Followed, checkpoint: Checkpoint, *, forwards: bool
) -> _Followed:
    """Callers get copies of a function, so only a followed op goes on with its copies."""
    if all(piece_at(move.old, path) is piece_at(move.new, path) for path in followed):
        return followed
    checkpoint(f"following it through {move.credit.step.label}")
    lineage, result = Lineage(move.old, move.new, checkpoint), _Followed()
    for path, lines in followed.items():
        pair = (lineage.by_old if forwards else lineage.by_new).get(path)
        there = pair and (pair.new if forwards else pair.old)
        if pair is None:
            _add(result, path, lines)
        elif lines is None and there:
            _add(result, there.path, None)
        elif lines is not None or not forwards:
            for line in range(pair.side.piece.line_count) if lines is None else lines:
                for link in (lineage.forward if forwards else lineage.back)(path, line) or ():
                    is_op = forwards or link.how is How.SAME
                    reach = [link.line] if is_op or lines is None else region(link.side, link.line)
                    _add(result, link.side.path, reach)
    return result


def _add(followed: _Followed, path: Scope, lines: Iterable[int] | None) -> None:
    known = followed.get(path, set())
    followed[path] = None if lines is None or known is None else known.union(lines)


def _note(held: dict[Piece, set[int] | None], followed: _Followed, root: Container | None) -> None:
    for path, lines in followed.items():
        if isinstance(piece := piece_at(root, path), Piece):
            known = held.get(piece, set())
            held[piece] = None if lines is None or known is None else known | lines


def _sides(root: Container) -> Iterator[Side]:
    return (pair.side for pair in pair_pieces(None, root) if pair.side.scope == pair.side.path)


def _held_by(symbol: str, timeline: Timeline) -> set[str]:
    named = Focus(symbol)
    return set().union(*(named.narrow(step.after.root).symbols for step in timeline))


def _listed(symbols: list[str]) -> str:
    more = f" and {len(symbols) - _MOST_NAMED:,} more" * (len(symbols) > _MOST_NAMED)
    return ", ".join(f"@{symbol}" for symbol in symbols[:_MOST_NAMED]) + more
