"""The diff of two pieces. Lines are aligned with names masked, then every operand is checked."""

from bisect import bisect_right
from collections import deque
from itertools import chain, compress, count

from irscope.analysis.alignment import Alignment, Gap
from irscope.analysis.edits import pair_edits
from irscope.analysis.realign import realigned
from irscope.analysis.sliding import Slider
from irscope.ir.language import MASK, Language
from irscope.ir.sequences import common_pairs, common_runs
from irscope.ir.wiring import Wiring, wire_both
from irscope.progress import Checkpoint, unattended


def align_raw(old: bytes, new: bytes) -> Alignment:
    """A plain text diff."""
    old_lines, new_lines = old.split(b"\n"), new.split(b"\n")
    alignment = Alignment(len(old_lines), len(new_lines), common_runs(old_lines, new_lines))
    for removed, added in alignment.gaps:
        alignment.edited.update(zip(added, removed, strict=False))
    return alignment


def align(
    old_text: bytes, new_text: bytes, language: Language, checkpoint: Checkpoint = unattended
) -> Alignment:
    old, new = wire_both(old_text, new_text, language, checkpoint)
    alignment = Alignment(len(old.lines), len(new.lines), common_runs(old.lines, new.lines))
    matcher = _Matcher(old, new, alignment)
    matcher.slide()
    gaps = alignment.gaps
    if any(added for _, added in gaps) and any(removed for removed, _ in gaps):
        matcher.find_moves(gaps)
        moved_away = set(alignment.moved.values())
        for removed, added in gaps:
            if removed and added:
                checkpoint("")
                left = [line for line in removed if line not in moved_away]
                right = [line for line in added if line not in alignment.moved]
                if not matcher.link_in_step(left, right):
                    for pair in pair_edits(old.lines, left, new.lines, right, language):
                        matcher.link_edit(*pair)
    matcher.check_operands()
    other = realigned(old, new, alignment, matcher.back, checkpoint)
    if other is None:
        return alignment
    _Matcher(old, new, other).check_all()
    return other if other.unexplained < alignment.unexplained else alignment


class _Matcher:
    """Maps each name in the new text to its counterpart in the old."""

    def __init__(self, old: Wiring, new: Wiring, alignment: Alignment) -> None:
        self._old, self._new, self._alignment = old, new, alignment
        self._back = [-1] * len(new.definitions)
        for old_line, new_line, size in alignment.runs:
            self._link(old_line, new_line, size)

    def _link(self, old_line: int, new_line: int, size: int = 1) -> None:
        old, new = self._old.starts, self._new.starts
        self._back[new[new_line] : new[new_line + size]] = range(
            old[old_line], old[old_line + size]
        )

    @property
    def back(self) -> list[int]:
        return self._back

    def check_all(self) -> None:
        """For an alignment that was made elsewhere."""
        for new_line, old_line in self._alignment.moved.items():
            self._link(old_line, new_line)
        for new_line, old_line in list(self._alignment.edited.items()):
            self.link_edit(old_line, new_line)
        self.check_operands()

    def slide(self) -> None:
        alignment = self._alignment
        slider = Slider(self._old, self._new, alignment.runs, self._back)
        alignment.runs = slider.slide(alignment.gaps)

    def find_moves(self, gaps: list[Gap]) -> None:
        """A line moved if it reappears with the same operands, or is the only one of its text."""
        old, new = self._old, self._new
        added_texts = {new.lines[line] for _, added in gaps for line in added}
        by_text: dict[bytes, list[int]] = {}
        by_operands: dict[object, deque[int]] = {}
        for line in (line for removed, _ in gaps for line in removed):
            if old.lines[line] in added_texts:
                by_text.setdefault(old.lines[line], []).append(line)
                key = (old.lines[line], *old.operands(line))
                by_operands.setdefault(key, deque()).append(line)
        unmatched: dict[bytes, list[int]] = {}
        for line in (line for _, added in gaps for line in added):
            if new.lines[line] not in by_text:
                continue
            key = (new.lines[line], *map(self._back.__getitem__, new.operands(line)))
            if candidates := by_operands.get(key):
                self._move(candidates.popleft(), line)
            else:
                unmatched.setdefault(new.lines[line], []).append(line)
        taken = set(self._alignment.moved.values())
        for text, lines in unmatched.items():
            left = [line for line in by_text[text] if line not in taken]
            if len(left) == len(lines) == 1:
                self._move(left[0], lines[0])

    def _move(self, old_line: int, new_line: int) -> None:
        self._alignment.moved[new_line] = old_line
        self._link(old_line, new_line)

    def link_in_step(self, removed: list[int], added: list[int]) -> bool:
        """Ops lowered one for one keep their operands, however unlike their new text is."""
        if len(removed) != len(added):
            return False
        old, new, local = self._old, self._new, dict[int, int]()
        for old_line, new_line in zip(removed, added, strict=True):
            now = [local.get(name, self._back[name]) for name in new.operands(new_line)]
            if not now or now != old.operands(old_line):
                return False
            local.update(zip(new.defined(new_line), old.defined(old_line), strict=False))
        for pair in zip(removed, added, strict=True):
            self.link_edit(*pair)
        return True

    def link_edit(self, old_line: int, new_line: int) -> None:
        """An edited line still defines its values, so their users are unchanged."""
        self._alignment.edited[new_line] = old_line
        before, after = self._old.defined(old_line), self._new.defined(new_line)
        if len(before) != len(after):
            pairs = common_pairs(
                _what_follows(self._old, old_line, before),
                _what_follows(self._new, new_line, after),
            )
            before, after = [before[at] for at, _ in pairs], [after[at] for _, at in pairs]
        for was, now in zip(before, after, strict=True):
            self._back[now] = was

    def check_operands(self) -> None:
        old, new, back = self._old, self._new, self._back
        was, pairs = old.definitions, enumerate(zip(back, new.definitions, strict=True))
        suspects = [name for name, (twin, now) in pairs if twin >= 0 and was[twin] != back[now]]
        if old.qualifiers or new.qualifiers:
            before, after = old.qualifiers, new.qualifiers
            either = chain(after, compress(count(), map(before.__contains__, back)))
            others = [n for n in either if before.get(back[n]) != after.get(n) and back[n] >= 0]
            suspects = sorted({*suspects, *others})
        rewired, edited, starts = self._alignment.rewired, self._alignment.edited, new.starts
        for name in suspects:
            if (line := bisect_right(starts, name) - 1) not in edited:
                rewired.setdefault(line, []).append(name - starts[line])
        for new_line, old_line in edited.items():
            if changed := self._changed_operands(old_line, new_line):
                self._alignment.new_operands[new_line] = changed

    def _changed_operands(self, old_line: int, new_line: int) -> list[int]:
        before, definitions = self._old.operands(old_line), self._new.definitions
        uses = [name for name in self._new.names_on(new_line) if definitions[name] != name]
        after = [self._back[definitions[name]] for name in uses]
        if before == after:
            return []
        same = (
            map(int.__eq__, before, after)
            if len(before) == len(after)
            else map(set(before).__contains__, after)
        )
        first = self._new.starts[new_line]
        return [name - first for name, kept in zip(uses, same, strict=True) if not kept]


def _what_follows(wiring: Wiring, line: int, names: list[int]) -> list[bytes]:
    """The text after each name, which for an argument is its type."""
    parts = wiring.lines[line].split(MASK)
    return [
        parts[name - wiring.starts[line] + 1].partition(b")")[0].rstrip(b", ") for name in names
    ]
