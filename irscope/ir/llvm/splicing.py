"""Puts the dumps of loop passes into their function. No banner tells which loop they show."""

from collections import Counter
from itertools import chain, count
from typing import NamedTuple

from irscope.ir.library import Library
from irscope.ir.llvm.blocks import BlockText, Loop, natural_loops, split_function, split_loop
from irscope.ir.llvm.renumbering import first_free_number, renumber
from irscope.ir.node import Patched, Piece
from irscope.ir.similarity import overlap
from irscope.ir.wiring import equivalent

# Exits and preheaders this short look too much alike to be recognised by their text.
_DISTINCTIVE_LINES = 3


class Splice(NamedTuple):
    function: Piece
    is_own_work: bool  # no earlier pass can have made what is new in it


class LoopSplicer:
    """Keeps one function up to date from dumps that each show only one of its loops."""

    def __init__(self, function: Piece, library: Library) -> None:
        self._function = self._original = function
        self._language = function.language
        self._library = library
        self._last: Piece | None = None
        self._visited: list[bytes] = []  # the header of each loop that was dumped, by its label
        # Most loop passes change nothing, so the function is taken apart only when one does.
        self._head = b""
        self._blocks: list[BlockText] = []
        self._loops: list[Loop] = []
        self._free = count()
        self._stale: set[Loop] = set()  # may have changed where no dump showed it

    def splice(self, fragment: Piece, *, next_loop: bool | None) -> Splice | None:
        """None if it fits nowhere. `next_loop`: the last fragment was another loop's, if known."""
        if fragment is self._last:
            return Splice(self._function, is_own_work=True)
        new = split_loop(fragment.text.read())
        if not new.is_intact:
            return None
        self._last = fragment
        if self._function is self._original and not self._stale:
            text = self._function.text.read()
            if all(b"\n%s\n" % block.text in text for block in new.blocks):
                self._visited.append(new.body[0].label)
                return Splice(self._function, is_own_work=True)
        self._take_apart()
        if not self._loops:
            return None
        loop = self._identify(new, next_loop)
        is_own_work = loop not in self._stale
        self._stale.discard(loop)
        nearby = self._near(loop)
        self._replace(loop, new)
        self._visited.append(loop.body[0].label)
        if self._assemble():
            self._stale |= nearby
        return Splice(self._function, is_own_work)

    def splice_region(self, fragment: Piece) -> Splice | None:
        """A region's dump is its blocks alone. It ends where it branches to one that it lacks."""
        self._take_apart()
        new = Loop(None, split_loop(fragment.text.read()).body, [])
        if not new.body[0].label:
            new.body[0].text = b"%s:\n%s" % (self._blocks[0].label, new.body[0].text)
        by_label, inside = {b.label: b for b in self._blocks}, {b.label for b in new.body}
        exits = {target for block in new.body for target in block.targets} - inside
        if any(label.isdigit() for label in (*exits, *(inside - {self._blocks[0].label}))):
            return None  # numbers do not last from one dump to the next
        old, waiting = list[BlockText](), [new.body[0].label]
        while waiting:
            if (
                (block := by_label.get(label := waiting.pop()))
                and label not in exits
                and block not in old
            ):
                old.append(block)
                waiting += block.targets
        if not old:
            return None
        self._replace(Loop(None, old, []), new)
        self._assemble()
        return Splice(self._function, is_own_work=True)

    def doubt(self) -> None:
        """A pass changed the function, and nothing was printed."""
        self._take_apart()
        self._stale.update(self._loops)
        self._last = None

    def _take_apart(self) -> None:
        if not self._blocks:
            text = self._function.text.read()
            self._head, self._blocks = split_function(text)
            self._loops = natural_loops(self._blocks)
            self._free = count(first_free_number(text))

    def _identify(self, new: Loop, next_loop: bool | None) -> Loop:
        last = [loop for loop in self._loops if [loop.body[0].label] == self._visited[-1:]]
        candidates = last if last and next_loop is False else self._loops
        if len(candidates) == 1:
            return candidates[0]
        lines = self._lines(new.body)

        def evidence(old: Loop) -> tuple[bool, bool, float]:
            header = old.body[0]
            same_name = header.is_named and header.label == new.body[0].label
            unvisited = bool(next_loop) and header.label not in self._visited
            return same_name, unvisited, overlap(self._lines(old.body), lines)

        # Of loops that are alike in all that, a number that has not changed yet tells which.
        return max(
            candidates, key=lambda old: (evidence(old), old.body[0].label == new.body[0].label)
        )

    def _lines(self, blocks: list[BlockText]) -> frozenset[object]:
        """Each numbered by its repeats."""
        counts = self._tally(blocks).items()
        return frozenset([(line, nth) for line, times in counts for nth in range(times)])

    def _tally(self, blocks: list[BlockText]) -> Counter[bytes]:
        return Counter(chain.from_iterable(b.instructions(self._language) for b in blocks))

    def _replace(self, loop: Loop, new: Loop) -> None:
        if new.preheader and not new.preheader.label:
            new.preheader.text = b"%s:\n%s" % (self._blocks[0].label, new.preheader.text)
        matches = self._match(loop, new)
        gone = [block for block in loop.body if block not in matches.values()]
        renumber(new.blocks, matches, [*matches.values(), *gone], self._free, self._language)
        at = self._blocks.index(loop.body[0])
        for block in new.blocks:
            if old := matches.get(block):
                old.text, at = block.text, self._blocks.index(old) + 1
            else:
                self._blocks.insert(at, block)
                at += 1
        self._blocks = [block for block in self._blocks if block not in gone]
        added = [block for block in new.blocks if block not in matches]
        for other in self._loops:
            if other is not loop and loop.body[0] in other.body:
                other.body += added
        loop.preheader = new.preheader and matches.get(new.preheader, new.preheader)
        loop.body = [matches.get(block, block) for block in new.body]
        loop.exits = [matches.get(block, block) for block in new.exits]
        for other in self._loops:
            other.preheader = None if other.preheader in gone else other.preheader
            other.body = [block for block in other.body if block not in gone]
            other.exits = [block for block in other.exits if block not in gone]
        self._loops = [other for other in self._loops if other.body]

    def _match(self, loop: Loop, new: Loop) -> dict[BlockText, BlockText]:
        """The old block that each new one is. An old one outside the body stays if none is."""
        lasting = {block.label: block for block in self._blocks if block.is_named}
        lasting[self._blocks[0].label] = self._blocks[0]
        matches = {b: lasting.pop(b.label) for b in new.blocks if b.label in lasting}
        gained = self._tally(new.blocks) - self._tally(loop.body)
        lines = {block: self._lines([block]) for block in [*loop.blocks, *new.blocks]}
        edges = [(old, block) for old in loop.exits for block in new.exits]
        if len(new.exits) > len(loop.exits):
            edges = [(old, block) for old, block in edges if lines[old] == lines[block]]
        if loop.preheader and new.preheader and loop.preheader is not self._blocks[0]:
            edges.append((loop.preheader, new.preheader))
        candidates = [
            *((old, block) for old in loop.body for block in new.body),
            *((old, block) for old, block in edges if self._continues(old, block, gained, loop)),
        ]
        taken = set(matches.values())
        labels = {block: block.label for block in lines}

        def unlikeness(pair: tuple[BlockText, BlockText]) -> tuple[float, bool]:
            old, block = pair
            return -overlap(lines[old], lines[block]), labels[old] != labels[block]

        candidates = [(old, b) for old, b in candidates if b not in matches and old not in taken]
        for old, block in sorted(candidates, key=unlikeness):
            if block not in matches and old not in taken:
                matches[block] = old
                taken.add(old)
        for block in new.blocks:
            if (
                block not in matches
                and block not in new.body
                and (twin := self._twin(block, taken))
            ):
                matches[block] = twin
                taken.add(twin)
        return matches

    def _continues(
        self, old: BlockText, new: BlockText, gained: Counter[bytes], loop: Loop
    ) -> bool:
        """Whether this is the same preheader or exit, and not a block that was put next to it."""
        if old.is_named or new.is_named:
            return False
        *code, last = old.instructions(self._language) or [b""]
        # The phis of an exit only pass on the loop's values, and come and go with them.
        kept = Counter(line for line in code if old is loop.preheader or b" = phi " not in line)
        lines = new.instructions(self._language)
        lost = kept - (gained | Counter(lines))
        return lines[-1:] == [last] and 2 * lost.total() <= kept.total()

    def _twin(self, new: BlockText, taken: set[BlockText]) -> BlockText | None:
        lines = new.instructions(self._language)
        if len(lines) < _DISTINCTIVE_LINES:
            return None
        free = (b for b in self._blocks if b not in taken and b.text.count(b"\n") == len(lines))
        return next((old for old in free if old.instructions(self._language) == lines), None)

    def _near(self, loop: Loop) -> set[Loop]:
        """The loops whose dumps may be the first to show what a pass did around this one."""
        nest = [other for other in self._loops if loop.body[0] in other.body]
        reach = {block for outer in nest for block in outer.blocks}
        return {other for other in self._loops if not reach.isdisjoint(other.blocks)} - {loop}

    def _assemble(self) -> bool:
        """Whether the function changed."""
        old = self._function
        text = self._head + b"\n\n".join(block.text for block in self._blocks) + b"\n}"
        new = Patched(self._language, old.op, old.symbol, self._library.store.intern(text), None)
        self._function = old if equivalent(old, new) else new
        return self._function is new
