"""Counts the matching lines of the whole program after each step, and says who changed them."""

import re
import time
from collections.abc import Callable
from functools import cached_property, partial
from heapq import nlargest
from itertools import compress, count
from operator import or_, sub

from irscope import limits
from irscope.analysis.ledger import Ledger, StepCount, Totals
from irscope.analysis.query import Matcher, Mode, Query
from irscope.errors import IrscopeError
from irscope.forked import killable
from irscope.progress import Checkpoint, unattended
from irscope.timeline.certainty import Claim, attribution
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_BYTES_PER_CHECK = limits.MIB
_MOST_PASSES_NAMED = 3


class Search:
    def __init__(self, query: Query, matcher: Matcher, ledger: Ledger, per_piece: list[int]):
        self.query, self.matcher, self.ledger, self.per_piece = query, matcher, ledger, per_piece

    @cached_property
    def totals(self) -> Totals:
        return self.ledger.totals(self.per_piece)

    @cached_property
    def counts(self) -> list[StepCount]:
        return list(map(self._row, range(len(self.ledger.timeline))))

    @cached_property
    def peak(self) -> int:
        return max(self.totals.counts, default=0)

    @cached_property
    def count_changers(self) -> set[Step]:
        """The passes that changed it, and the rows at which it changed for no known reason."""
        counts, deltas = self.totals
        changes = map(or_, map(sub, counts, [0, *counts]), deltas)
        return set(compress(self.ledger.timeline, changes))

    def at(self, step: Step) -> StepCount:
        return self._row(step.index - self.ledger.timeline.steps[0].index)

    def _row(self, at: int) -> StepCount:
        delta = self.totals.deltas[at] if self.ledger.comparable[at] else None
        step, counts = self.ledger.timeline.steps[at], self.totals.counts
        is_first = not at or self.ledger.timeline.steps[at - 1].compile != step.compile
        change = counts[at] - (0 if is_first else counts[at - 1])
        is_explained = change == (delta or 0) or step.verdict is Status.INPUT
        return StepCount(step, counts[at], delta, is_explained)

    @cached_property
    def origin(self) -> StepCount | None:
        """The first row with a match."""
        return next(map(self._row, compress(count(), self.totals.counts)), None)

    @cached_property
    def end(self) -> StepCount | None:
        """The row from which there are no more matches."""
        counts = self.totals.counts
        without = next(compress(count(), reversed(counts)), 0)
        return self._row(len(counts) - without) if without else None

    def _rows_of(self, own: Timeline) -> range:
        start = own.steps[0].index - self.ledger.timeline.steps[0].index
        return range(start, start + len(own))

    def peak_in(self, own: Timeline) -> int:
        return max(map(self.totals.counts.__getitem__, self._rows_of(own)))

    def _why_none(self) -> list[str]:
        text, steps = self.query.text.strip(), self.ledger.timeline.steps
        if steps and (short := steps[0].language.short_names.get(text)):
            return [f"that op is printed as `{short}`"]
        if re.fullmatch(r"#\w+", text) and not self.query.text.startswith("#loc"):
            return ["the compiler renames aliases, so search for part of the value"]
        return []

    @cached_property
    def story(self) -> list[str]:
        """Where the text came from and where it went, in each compile that has it."""
        compiles = self.ledger.timeline.compiles
        if len(compiles) == 1 or not self.peak:
            return self.story_of(compiles[0])
        stories = ((own, self.story_of(own)) for own in compiles if self.peak_in(own))
        return [f"in {own.label}, {'; '.join(story)}" for own, story in stories]

    def story_of(self, own: Timeline, *, brief: bool = False) -> list[str]:
        """Of one compile, crediting only what is known. A `brief` one has only its two ends."""
        counts, deltas = self.totals
        rows = self._rows_of(own) if own.steps else range(0)
        matching = list(compress(rows, counts[rows.start : rows.stop]))
        if not matching:
            return ["no matches", *self._why_none()]
        origin, ending = self._row(matching[0]), []
        is_own = origin.delta == origin.count
        beginning = attribution(origin.step, Claim.INTRODUCED, explained=is_own)
        shows_input = matching[0] == rows.start and not is_own and origin.step.before.complete
        if origin.step.verdict is Status.INPUT or shows_input:
            beginning = "already in the input"
        if matching[-1] + 1 in rows:
            end = self._row(matching[-1] + 1)
            ending = [attribution(end.step, Claim.REMOVED, explained=(end.delta or 0) < 0)]
        adders = [] if brief else [at for at in matching[is_own:] if deltas[at] > 0]
        most = map(self._row, sorted(nlargest(_MOST_PASSES_NAMED, adders, key=deltas.__getitem__)))
        added = [f"{attribution(row.step, Claim.ADDED)} (+{row.delta})" for row in most]
        if len(adders) > len(added):
            added[-1] += f", and in {len(adders) - len(added)} more"
        return [beginning, *added, *ending]

    @cached_property
    def ends_of_story(self) -> list[str]:
        return self.story_of(self.ledger.timeline.compiles[0], brief=True)


def search(
    ledger: Ledger, query: Query, checkpoint: Checkpoint = unattended, last: Search | None = None
) -> Search:
    """`last` is the search before, which rules out most pieces while a query is being typed."""
    aliases = ledger.timeline.library.aliases.values
    if query.mode is Mode.LITERAL or (query.mode is Mode.AUTO and query.text != "."):
        matcher = Matcher(query, aliases, regex=False)
        per_piece = _count(ledger, matcher.count, _candidates(ledger, matcher, last), checkpoint)
        if query.mode is Mode.LITERAL or any(per_piece) or not query.could_be_regex:
            return Search(query, matcher, ledger, per_piece)
    matcher = Matcher(query, aliases, regex=True)
    if matcher.plain:
        per_piece = _count(ledger, matcher.count, _candidates(ledger, matcher, last), checkpoint)
        return Search(query, matcher, ledger, per_piece)
    deadline = time.monotonic() + limits.SEARCH_SECONDS

    def in_time(progress: str) -> None:
        checkpoint(progress)
        if time.monotonic() > deadline:
            raise IrscopeError(f"this regex was stopped after {limits.SEARCH_SECONDS:g} seconds")

    # PCRE2 holds the GIL and cannot be interrupted, but a process can be killed.
    per_piece = killable(
        lambda: _count(ledger, matcher.count, None, unattended),
        lambda: _count(ledger, partial(matcher.count_stepwise, in_time), None, in_time),
        in_time,
    )
    return Search(query, matcher, ledger, per_piece)


def _candidates(ledger: Ledger, matcher: Matcher, last: Search | None) -> list[int] | None:
    if last is None or last.ledger is not ledger:
        return None
    before, now = last.matcher.plain, matcher.plain
    if not (before and now and before in now):
        return None
    dots_widen = matcher.is_regex and not last.matcher.is_regex and "." in before
    return None if dots_widen else last.per_piece


def _count(
    ledger: Ledger,
    count_in: Callable[[bytes], int],
    candidates: list[int] | None,
    checkpoint: Checkpoint,
) -> list[int]:
    pieces, text_of = ledger.pieces, ledger.focus.text
    counts = [0] * len(pieces)
    unchecked = _BYTES_PER_CHECK
    for at in range(len(pieces)) if candidates is None else compress(count(), candidates):
        if unchecked >= _BYTES_PER_CHECK:
            checkpoint("")
            unchecked = 0
        text = text_of(pieces[at])
        counts[at] = count_in(text)
        unchecked += len(text)
    return counts
