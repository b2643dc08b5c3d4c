"""The Python interface. These names are promised to keep working; nothing behind them is."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from irscope.analysis import ledger
from irscope.analysis.diff import Diff
from irscope.analysis.focus import Focus, Location
from irscope.analysis.following import following_symbol
from irscope.analysis.ledger import Ledger
from irscope.analysis.query import Mode, Query
from irscope.analysis.search import Search, search
from irscope.analysis.status import status_in
from irscope.errors import IrscopeError
from irscope.ir.store import decode
from irscope.progress import unattended
from irscope.timeline.certainty import Certainty
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline
from irscope.workspace import opening
from irscope.workspace.request import Request

__all__ = ["Changes", "Count", "IrscopeError", "Pass", "Passes", "load"]


@dataclass(frozen=True, slots=True)
class Count:
    """Matching lines after one pass. `delta` is None where nothing is known on both sides."""

    index: int
    name: str
    count: int
    delta: int | None
    _row: ledger.StepCount | None = field(default=None, compare=False, repr=False)

    @property
    def certainty(self) -> str:
        return (self._row.certainty if self._row else Certainty.UNKNOWN).value


@dataclass(frozen=True, slots=True)
class Changes:
    """What a pass did, in lines and in ops. Renumbering is not a change."""

    added: int
    removed: int
    rewired: int
    moved: int
    ops: dict[str, int]  # how many more or fewer there are of each op
    added_lines: list[str]
    removed_lines: list[str]


class Pass:
    """One row of the timeline."""

    def __init__(self, step: Step, focus: Focus) -> None:
        self._step = step
        self._focus = focus
        self.index: int = step.index
        self.name: str = step.name
        self.compile: int = step.compile

    def __repr__(self) -> str:
        return f"<Pass {self.index} {self.name}>"

    @property
    def status(self) -> str:
        """input, changed, unchanged, unknown, failed or crashed."""
        return status_in(self._step, self._focus).value

    @property
    def certainty(self) -> str:
        """How far the diff is known to be this pass's work: proven, adjacent, shared or unknown."""
        return self._step.certainty.value

    @property
    def complete(self) -> bool:
        """Whether the dumps hold the whole program after this pass."""
        return self._step.complete

    @property
    def notes(self) -> list[str]:
        """Whatever limits the trust to be put in this row."""
        return list(self._step.notes)

    @property
    def messages(self) -> str:
        """What the compiler wrote during this pass."""
        return "\n".join(decode(said.text.read()) for said in self._step.messages)

    def program(self, *, before: bool = False, locations: bool = False) -> str:
        """The program after the pass, or before it, as text that the compiler parses."""
        whole = self._step.before if before else self._step.after
        return whole.showing(self._focus.narrow(whole.root)).text(locations=locations)

    def diff(self, since: Pass | None = None) -> Changes:
        """What this pass did, or all that happened since the end of an earlier one."""
        diff = Diff.of_step(self._step, self._focus)
        if since is not None:
            diff = Diff.between(since._step.after, self._step.after, self._focus)
        added, removed = diff.changed_lines()
        return Changes(*diff.stats(), diff.op_changes(), added, removed)


class Passes:
    """A timeline: its passes in execution order."""

    def __init__(self, timeline: Timeline, focus: Focus) -> None:
        self._timeline = timeline
        self._focus = focus
        self._ledger = cache(lambda: Ledger(timeline, focus))
        self.notices: list[str] = list(timeline.notices)

    @property
    def compiles(self) -> dict[int, str]:
        """The name of each program in the source, by its number."""
        return {own.number: own.name for own in self._timeline.compiles}

    def __len__(self) -> int:
        return len(self._timeline)

    def __iter__(self) -> Iterator[Pass]:
        return (Pass(step, self._focus) for step in self._timeline)

    def __getitem__(self, spec: int | str) -> Pass:
        """By row number (-1 is the last), by name, or as "cse:2" for the second cse."""
        if isinstance(spec, int) and -len(self) <= spec < 0:
            return Pass(self._timeline.steps[spec], self._focus)
        return Pass(self._timeline.find(spec), self._focus)

    def counts(
        self, query: str, *, regex: bool | None = None, any_names: bool = False
    ) -> list[Count]:
        """By default the query is literal if that text occurs anywhere, and a regex otherwise."""
        rows = self._search(query, regex, any_names).counts
        return [Count(row.step.index, row.step.name, row.count, row.delta, row) for row in rows]

    def who(self, query: str, *, regex: bool | None = None, any_names: bool = False) -> str:
        """Where the text came from and where it went, in the words of `irscope who`."""
        return "; ".join(self._search(query, regex, any_names).story)

    def _search(self, query: str, regex: bool | None, any_names: bool) -> Search:
        mode = {None: Mode.AUTO, True: Mode.REGEX, False: Mode.LITERAL}[regex]
        return search(self._ledger(), Query(query, mode, any_names))


def load(
    path: str | os.PathLike[str],
    *,
    scope: str | None = None,
    loc: str | None = None,
    compile: int | str | None = None,
) -> Passes:
    """Read a folder of dumps, a log or an archive. Raises IrscopeError on bad input."""
    focus = Focus(scope and scope.removeprefix("@"), None, Location.parse(loc) if loc else None)
    with _collector_paused():
        timeline = opening.load(opening.source_for(Request((os.fspath(path),))))
        timeline = timeline if compile is None else timeline.only(compile)
        timeline.read_all()  # the compiler may be run again before the caller asks anything
        focus = following_symbol(focus, timeline, unattended).check(timeline)
    return Passes(timeline, focus)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes millions of objects and no garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
