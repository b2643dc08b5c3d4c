"""Whether a change stays within the op that a pattern matched."""

from collections import Counter

from irscope.analysis.pairing import pair_pieces
from irscope.analysis.piece_diff import Kind, PieceDiff
from irscope.ir.node import Container
from irscope.ir.store import decode

_GONE = (Kind.REMOVED, Kind.EDITED)


def bystanders(before: Container, after: Container, op: str) -> Counter[str]:
    """The ops that went or were edited, other than one `op` and those in its regions.

    Folding and dead-code removal always take an op away. If nothing went but the matched op,
    the driver left the rest of the IR alone.
    """
    gone = Counter[str]()
    matched = Counter[str]()
    for pair in pair_pieces(before, after):
        if pair.old is None:
            continue
        lines = pair.old.piece.text.read().split(b"\n")
        names = {
            at: decode(name)
            for span in PieceDiff(pair).spans()
            if span.kind in _GONE
            for at in range(span.old, span.old + span.size)
            for name in before.language.op_names(lines[at])[:1]
        }
        gone.update(names.values())
        for at in _candidates(lines, names, op, before):
            within = Counter(names[line] for line in _extent(lines, at) if line in names)
            matched = max(matched, within, key=Counter.total)
    return gone - matched


def _candidates(lines: list[bytes], gone: dict[int, str], op: str, root: Container) -> list[int]:
    """An op with regions can be rewritten without any change to its first line."""
    holders = [
        at
        for at, line in enumerate(lines)
        if line.endswith(b"{") and list(map(decode, root.language.op_names(line)[:1])) == [op]
    ]
    return [at for at, name in gone.items() if name == op] or holders


def _extent(lines: list[bytes], first: int) -> range:
    margin = b" " * (len(lines[first]) - len(lines[first].lstrip(b" ")))
    inside = (margin + b" ", margin + b"}", margin + b"^")
    end = first + 1
    while end < len(lines) and lines[end].startswith(inside):
        end += 1
    return range(first, end)
