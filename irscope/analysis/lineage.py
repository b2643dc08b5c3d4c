"""What each line of a program was before one move along the timeline, and what it becomes."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from itertools import compress, cycle
from operator import ne
from typing import NamedTuple

from irscope import pcre
from irscope.analysis.focus import Focus, Location
from irscope.analysis.pairing import Pair, Side, pair_pieces
from irscope.analysis.piece_diff import PieceDiff, align_pair
from irscope.analysis.transfers import Transfers
from irscope.ir.language import MASK
from irscope.ir.node import Container, Scope
from irscope.ir.wiring import masked
from irscope.progress import Checkpoint

_ATTRIBUTES = pcre.compile(rb" \{[\w.]+ = [^{}\n]*\}")


class How(StrEnum):
    SAME = "same"
    REWIRED = "rewired"
    EDITED = "edited"
    MOVED = "moved"  # to another scope
    COPIED = "copied"
    LOWERED = "lowered"  # another op took its place


class Link(NamedTuple):
    side: Side
    line: int
    how: How


class Lineage:
    def __init__(self, old: Container | None, new: Container, checkpoint: Checkpoint) -> None:
        self.pairs = pair_pieces(old, new)
        self.by_new = {pair.new.path: pair for pair in self.pairs if pair.new}
        self.by_old = {pair.old.path: pair for pair in self.pairs if pair.old}
        self._transfers, self._checkpoint = Transfers(old, self.pairs, align_pair), checkpoint
        self._pieces: dict[Pair, Links] = {}

    def of(self, pair: Pair) -> "Links":
        if pair not in self._pieces:
            diff = PieceDiff(pair, checkpoint=self._checkpoint, transfers=self._transfers)
            self._pieces[pair] = Links(diff)
        return self._pieces[pair]

    def back(self, path: Scope, line: int) -> list[Link] | None:
        """None if its piece is untouched, and nothing if the op is new."""
        pair = self.by_new.get(path)
        if pair is None:
            return None
        links = self.of(pair)
        return [link] if (link := links.source(line)) else links.replaced(line, forwards=False)

    def forward(self, path: Scope, line: int) -> list[Link] | None:
        """The op itself comes first. None if it is untouched."""
        pair, found = self.by_old.get(path), self._sent.get((path, line), [])
        if pair is None:
            return found or None
        links = self.of(pair)
        own = links.outcomes.get(line, [])
        return [*own, *found] or links.replaced(line, forwards=True)

    @cached_property
    def _sent(self) -> dict[tuple[Scope, int], list[Link]]:
        sent: dict[tuple[Scope, int], list[Link]] = {}
        for pair in self.by_new.values():
            for line, arrival in self._transfers.of(pair, self._checkpoint).arrivals.items():
                link = Link(pair.side, line, How.COPIED if arrival.is_copy else How.MOVED)
                sent.setdefault((arrival.side.path, arrival.line), []).append(link)
        return {
            key: sorted(links, key=lambda link: link.how is How.COPIED)
            for key, links in sent.items()
        }


class Links:
    """Of one pair of pieces."""

    def __init__(self, diff: PieceDiff) -> None:
        self.pair, self.alignment, self.transfer = diff.pair, diff.alignment, diff.transfer
        self.origins = diff.alignment.origins()

    def source(self, line: int) -> Link | None:
        alignment, old = self.alignment, self.pair.old
        if old and (origin := self.origins[line]) >= 0:
            return Link(old, origin, How.REWIRED if line in alignment.rewired else How.SAME)
        if arrival := self.transfer.arrivals.get(line):
            return Link(arrival.side, arrival.line, How.COPIED if arrival.is_copy else How.MOVED)
        if old and line in alignment.copied:
            return Link(old, alignment.copied[line], How.COPIED)
        if old and line in self._reattributed:
            return Link(old, self._reattributed[line], How.EDITED)
        if old and (origin := alignment.edited.get(line, -1)) >= 0:
            return Link(old, origin, How.EDITED if self._is_same_op(origin, line) else How.LOWERED)
        return None

    @cached_property
    def _reattributed(self) -> dict[int, int]:
        """Ops that moved while only their attributes changed, which no alignment pairs."""
        sides, language = (self.pair.old, self.pair.new), self.pair.side.piece.language
        if not any(side and _ATTRIBUTES.search(side.piece.text.read()) for side in sides):
            return {}
        alignment, groups = self.alignment, dict[bytes, tuple[list[int], list[int]]]()
        paired = (set(alignment.moved.values()), alignment.moved.keys() | alignment.copied.keys())
        marked = set[bytes]()
        for is_new, texts in enumerate(self._texts):
            lines = [at for gap in alignment.gaps for at in gap[is_new] if at not in paired[is_new]]
            plain = masked(b"\n".join(texts[at].strip() for at in lines), language)
            keys = _ATTRIBUTES.sub(b"", plain).split(b"\n")
            marked.update(compress(keys, map(ne, keys, plain.split(b"\n"))))
            for at, key in zip(lines, keys, strict=False):
                groups.setdefault(key, ([], []))[is_new].append(at)
        found_lines: dict[int, int] = {}
        for old, new in (groups[key] for key in marked if key.count(MASK) > 1):
            if len(old) == len(new) or len(old) == 1:
                found_lines.update(zip(new, cycle(old)))
        return found_lines

    def _is_same_op(self, old_line: int, new_line: int) -> bool:
        """A constant with another value is another op, and so is anything under another name."""
        was, now = self._texts[0][old_line], self._texts[1][new_line]
        op_names = self.pair.side.piece.language.op_names
        names = op_names(now)
        if names and names[0] not in was:
            return False
        return names == op_names(was) and not any(b"constant" in name for name in names)

    @cached_property
    def _texts(self) -> list[list[bytes]]:
        sides = (self.pair.old, self.pair.new)
        return [side.piece.text.read().split(b"\n") if side else [] for side in sides]

    @cached_property
    def outcomes(self) -> dict[int, list[Link]]:
        """For each old line, the lines of this piece that it is or was copied to."""
        found: dict[int, list[Link]] = {}
        for line in range(len(self.origins)):
            if (link := self.source(line)) and line not in self.transfer.arrivals:
                own = found.setdefault(link.line, [])
                own.insert(
                    len(own) * (link.how is How.COPIED), Link(self.pair.side, line, link.how)
                )
        return found

    def replaced(self, line: int, *, forwards: bool) -> list[Link]:
        """The ops that a removed one was lowered to, or that a new one was lowered from."""
        old, new = self.pair.old, self.pair.new
        if not (old and new):
            return []
        here, there = (old, new) if forwards else (new, old)
        others = self._unmatched[forwards]
        if here.piece.located and there.piece.located:
            others = others & _from_the_same_source(here, line, there)
        else:
            gap = next(gap for gap in self.alignment.gaps if line in gap[not forwards])
            others = others.intersection(gap[forwards]) if self._is_one_op(gap[0]) else set()
        return [Link(there, at, How.LOWERED) for at in sorted(others)]

    @cached_property
    def _unmatched(self) -> tuple[set[int], set[int]]:
        """Old lines and new ones. An op that survives was not lowered to or from its neighbour."""
        sources = {line: self.source(line) for line in range(len(self.origins))}
        kept = {n: link for n, link in sources.items() if link and link.how is not How.LOWERED}
        old = set(range(self.alignment.old_count)) - self.transfer.departures
        old -= {link.line for n, link in kept.items() if n not in self.transfer.arrivals}
        return old, sources.keys() - kept.keys()

    def _is_one_op(self, lines: range) -> bool:
        """Without locations, only an op that was replaced on the spot, alone, can be followed."""
        texts = [self._texts[0][at] for at in lines if at in self._unmatched[0]]
        depths = [len(text) - len(text.lstrip()) for text in texts]
        outer = (t for t, depth in zip(texts, depths, strict=True) if depth == min(depths))
        return sum(not text.lstrip().startswith((b"}", b"^")) for text in outer) == 1


def _from_the_same_source(here: Side, line: int, there: Side) -> set[int]:
    assert here.piece.located
    lines = here.piece.located.read().split(b"\n")
    margin = lines[line][: len(lines[line]) - len(lines[line].lstrip())]
    closing = (t for t in lines[line + 1 :] if t.startswith(margin + b"}") and b"loc(" in t)
    text = next(closing, lines[line]) if lines[line].endswith(b"{") else lines[line]
    source = next(iter(here.piece.language.source_lines(text)), None)
    return set(Focus(location=Location(*source[:2])).lines(there.piece) or ()) if source else set()


def region(side: Side, line: int) -> Iterator[int]:
    """The lines of the op that begins there."""
    lines = side.piece.text.read().split(b"\n")
    margin = len(lines[line]) - len(lines[line].lstrip())
    yield line
    while line + 1 < len(lines) and (
        len(lines[line + 1]) - len(bare := lines[line + 1].lstrip()) > margin
        or (bare.startswith((b"}", b"^")) and len(lines[line + 1]) - len(bare) == margin)
    ):
        yield (line := line + 1)
