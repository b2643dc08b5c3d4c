"""Aligns two runs and finds where they part ways and where they meet again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile, zip_longest
from operator import attrgetter
from typing import NamedTuple

from irscope import lazy_re
from irscope.analysis.diff import Diff
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.ir.mlir.pass_options import parse_options
from irscope.ir.node import Container
from irscope.ir.revised import revised_keys
from irscope.ir.sequences import common_pairs
from irscope.ir.wiring import equivalent
from irscope.progress import Checkpoint, unattended
from irscope.readers.dump import Moment
from irscope.timeline.step import Status, Step, scope_label
from irscope.timeline.timeline import Timeline

_NUMBER = lazy_re.compile(r"\d{4,}")


class Compared(NamedTuple):
    """One aligned row. A pass that only one run has is compared with where the other stood."""

    left: Step | None
    right: Step | None
    diff: Diff | None  # from left to right; None until both runs have begun
    differs: bool | None  # None where no difference shows, but a result is not known
    compiles: int = 0  # which pair of compiles it is from

    @property
    def step(self) -> Step:
        step = self.left or self.right
        assert step
        return step

    @property
    def options(self) -> dict[str, tuple[str | None, str | None]]:
        """Each run's value of those that differ, if both runs recorded theirs."""
        texts = [step.options if step else None for step in (self.left, self.right)]
        if texts[0] is None or texts[1] is None or texts[0] == texts[1]:
            return {}
        old, new = parse_options(texts[0]), parse_options(texts[1])
        values = ((name, (old.get(name), new.get(name))) for name in old | new)
        return {name: pair for name, pair in values if pair[0] != pair[1]}

    @property
    def scopes(self) -> list[str]:
        if self.diff is None:
            return []
        roots = self.diff.new, self.diff.old
        different = (
            pair.side.scope
            for pair in self.diff.pairs
            if pair.moved
            or not (pair.old and pair.new and equivalent(pair.old.piece, pair.new.piece))
        )
        return list(dict.fromkeys(scope_label(scope, *roots) for scope in different))


class Comparison(NamedTuple):
    rows: list[Compared]

    @property
    def first_divergence(self) -> Compared | None:
        return next((row for row in self.rows if row.differs), None)

    @property
    def failures(self) -> tuple[Step | None, Step | None]:
        """The pass at which each run stopped, if it did."""
        return _stopped(r.left for r in self.rows), _stopped(r.right for r in self.rows)

    @property
    def reunion(self) -> Compared | None:
        """The first row, after the runs part, at which they are equal again."""
        parted = next((at for at, row in enumerate(self.rows) if row.differs), len(self.rows))
        later = self.rows[parted:]
        same_compile = takewhile(lambda row: row.compiles == later[0].compiles, later)
        return next((row for row in same_compile if row.differs is False), None)


def _stopped(steps: Iterable[Step | None]) -> Step | None:
    return next((step for step in steps if step and step.has_stopped), None)


def compare(
    left: Timeline, right: Timeline, focus: Focus = EVERYTHING, checkpoint: Checkpoint = unattended
) -> Comparison:
    left.read_all(checkpoint)
    right.read_all(checkpoint)
    rows: list[Compared] = []
    for nth, (ours, theirs) in enumerate(_paired(left.compiles, right.compiles)):
        if ours and theirs:
            rows += [
                row._replace(compiles=nth) for row in _compared(ours, theirs, focus, checkpoint)
            ]
        else:
            rows += [Compared(step, None, None, True, nth) for step in ours or ()]
            rows += [Compared(None, step, None, True, nth) for step in theirs or ()]
    return Comparison(rows)


def counterpart_compile(own: Timeline, other: Timeline) -> Timeline:
    """The same program in another run: by name, or failing that by number."""
    compiles = other.compiles
    numbered = compiles[max(0, min(own.number - other.number, len(compiles) - 1))]
    if len(compiles) == 1 or numbered.name == own.name:
        return numbered
    return next((theirs for theirs in compiles if theirs.name == own.name), numbered)


def _paired(
    left: Sequence[Timeline], right: Sequence[Timeline]
) -> Iterator[tuple[Timeline | None, Timeline | None]]:
    """By name, less its numbers, and otherwise in order."""
    names = ([_NUMBER.sub("", own.name) for own in side] for side in (left, right))
    anchors = common_pairs(*names) if len(left) > 1 or len(right) > 1 else []
    old_at = new_at = 0
    for old, new in [*anchors, (len(left), len(right))]:
        yield from zip_longest(left[old_at:old], right[new_at:new])
        yield from zip(left[old : old + 1], right[new : new + 1], strict=True)
        old_at, new_at = old + 1, new + 1


def _compared(
    left: Timeline, right: Timeline, focus: Focus, checkpoint: Checkpoint
) -> list[Compared]:
    rows: list[Compared] = []
    old = new = None
    parted = False
    for first, second in _aligned(_rows(left, right), _rows(right, left), checkpoint):
        checkpoint(f"comparing row {len(rows) + 1}")
        old, new = first.after if first else old, second.after if second else new
        diff = Diff.between(old, new, focus) if old and new else None
        differs = diff is not None and _differs(diff, rows[-1] if rows else None)
        stops = [step is not None and step.has_stopped for step in (first, second)]
        differs = differs or stops[0] != stops[1]
        is_unknown = any(_is_unknown(step, has_parted=parted) for step in (first, second) if step)
        rows.append(Compared(first, second, diff, None if is_unknown and not differs else differs))
        parted = differs or (parted and is_unknown)
    if _brackets_passes(left) != _brackets_passes(right):
        return _without_unseen_edits(rows)
    return rows


def _is_unknown(step: Step, *, has_parted: bool) -> bool:
    """What is out of date counts as equal, and may be just where the runs differed."""
    outcome = step.outcome
    is_stale = outcome.after.trusted is not outcome.after.root
    return outcome.unknown_result or bool(outcome.missing) or (has_parted and is_stale)


def _brackets_passes(run: Timeline) -> bool:
    return any(step.runs[0].before and step.runs[0].after for step in run)


def _without_unseen_edits(rows: list[Compared]) -> list[Compared]:
    """The run with fewer dumps sees a wrapper's own edits late, and seems to differ until then."""

    def is_inside(row: Compared) -> bool:
        return any(step and step.runs[0].inside for step in (row.left, row.right))

    result: list[Compared] = []
    for differs, group in groupby(rows, key=attrgetter("differs")):
        stretch = list(group)
        meets_again = stretch[-1] is not rows[-1]
        if differs and meets_again and all(map(is_inside, stretch)):
            stretch = [row._replace(differs=False) for row in stretch]
        result += stretch
    return result


def _rows(run: Timeline, other: Timeline) -> list[Step]:
    """What a wrapper did between its passes has a row only with both Before and After dumps."""
    if _brackets_passes(other):
        return list(run)

    def is_between_passes(step: Step) -> bool:
        result = step.runs[0].after
        return step.is_wrapper and bool(result and result.banner.moment is Moment.BEFORE)

    return [step for step in run if not is_between_passes(step)]


def _differs(diff: Diff, last: Compared | None) -> bool:
    """Most rows move neither program, and most of the rest move one function."""
    if last and last.diff:
        if diff.old is last.diff.old and diff.new is last.diff.new:
            return bool(last.differs)
        left, right = _moved(last.diff.old, diff.old), _moved(last.diff.new, diff.new)
        if left is not None and right is not None and not (last.differs or diff.focus.location):
            before, after = diff.old.children, diff.new.children
            pairs = ((before.get(key), after.get(key)) for key in left + right)
            if all(old and new and equivalent(old, new) for old, new in pairs):
                return False
    return not equivalent(diff.old, diff.new) and (not diff.is_picked or any(diff.stats()))


def _moved(before: Container, after: Container) -> list[str] | None:
    has_same_ends = before.head.text is after.head.text and before.tail.text is after.tail.text
    return revised_keys(before.children, after.children) if has_same_ends else None


def _aligned(
    left: list[Step], right: list[Step], checkpoint: Checkpoint
) -> list[tuple[Step | None, Step | None]]:
    """Passes that did something are matched first, so an idle namesake cannot take their place."""

    def busy(steps: list[Step]) -> list[int]:
        checkpoint("")
        return [at for at, step in enumerate(steps) if step.status is not Status.UNCHANGED]

    def names(steps: list[Step]) -> list[str]:
        return [step.name for step in steps]

    if names(left) == names(right):
        return list(zip(left, right, strict=True))
    busy_left, busy_right = busy(left), busy(right)
    anchors = common_pairs(
        [left[at].name for at in busy_left], [right[at].name for at in busy_right]
    )
    matched, old_at, new_at = [], 0, 0
    for old, new in [*((busy_left[o], busy_right[n]) for o, n in anchors), (len(left), len(right))]:
        between = common_pairs(names(left[old_at:old]), names(right[new_at:new]))
        matched += [*((old_at + o, new_at + n) for o, n in between), (old, new)]
        old_at, new_at = old + 1, new + 1
    rows: list[tuple[Step | None, Step | None]] = []
    old_at = new_at = 0
    for old, new in matched:
        rows += [(step, None) for step in left[old_at:old]]
        rows += [(None, step) for step in right[new_at:new]]
        rows += zip(left[old : old + 1], right[new : new + 1], strict=True)
        old_at, new_at = old + 1, new + 1
    return rows
