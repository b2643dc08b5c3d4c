"""The rows of the pass list: steps, and below an expanded step its scopes or its rewrites."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from irscope.analysis.diff import Diff
from irscope.analysis.focus import Focus
from irscope.analysis.piece_diff import Stats
from irscope.ir.node import Scope
from irscope.render.names import Names
from irscope.render.summary import is_idle_wrapper
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

if TYPE_CHECKING:
    from irscope.compiler.rewrites import Rewrite

# A list of more rows than a tall screen holds folds its runs of unchanged passes.
_LONG_LIST = 60
_FEWEST_FOLDED = 3


class Entry(NamedTuple):
    step: Step
    scope: Scope | None = None
    rewrite: Rewrite | None = None
    label: str = ""
    folded: int = 0  # how many unchanged passes it stands for, from its step on

    @property
    def is_child(self) -> bool:
        return self.scope is not None or self.rewrite is not None

    @property
    def position(self) -> int:
        """Among the rewrites of its step."""
        return self.rewrite.index if self.rewrite else 0

    def narrowed(self, focus: Focus) -> Focus:
        return focus if self.scope is None else focus._replace(path=self.scope)

    def diff(self, focus: Focus, *, raw: bool = False) -> Diff:
        if self.rewrite:
            return Diff(
                focus.narrow(self.rewrite.before), focus.narrow(self.rewrite.after), focus, raw
            )
        return Diff.of_step(self.step, self.narrowed(focus), raw=raw)


@dataclass(eq=False, repr=False)
class PassList:
    entries: list[Entry] = field(default_factory=list)
    selected: int = 0
    top: int = 0
    hide_unchanged: bool = False
    filter: str = ""
    count_changers: set[Step] | None = None  # if only those of the search are listed
    unfolded: set[Step] = field(default_factory=set)
    children: dict[Step, list[Entry]] = field(default_factory=dict)
    # Filled in from the background.
    statuses: dict[Entry, Status] = field(default_factory=dict)
    stats: dict[Entry, Stats] = field(default_factory=dict)
    changed: int | None = None  # how many passes did, once all are known
    changed_rows: bytearray = field(default_factory=bytearray)  # 1 for each step that did
    longest_name: int = 0
    names: Names = field(default_factory=lambda: Names(()))

    @property
    def current(self) -> Entry | None:
        return self.entries[self.selected] if self.entries else None

    def status(self, entry: Entry) -> Status | None:
        return Status.UNCHANGED if entry.folded else self.statuses.get(entry)

    def rebuild(self, timeline: Timeline, keep: Entry | None, *, show_kept: bool = False) -> None:
        """The selection stays on `keep`, or moves to the nearest row that is still listed."""
        entries = []
        lists_all = not (self.hide_unchanged or self.filter) and self.count_changers is None
        for entry in map(Entry, timeline):
            step = entry.step
            is_plain = lists_all and not step.is_wrapper
            if is_plain or self._is_listed(entry) or (show_kept and keep and keep.step is step):
                entries.append(entry)
                entries += [
                    child for child in self.children.get(step, ()) if self._is_listed(child)
                ]
        names = {entry.label or entry.step.name for entry in entries}
        self.names = Names(names)
        self.longest_name = max(self.longest_name, *map(len, names), 0)
        if lists_all and self.changed is not None and len(entries) > _LONG_LIST:
            entries = list(self._with_folds(entries, keep))
        was_kept, offset = keep == self.current, self.selected - self.top
        self.entries = entries
        if keep and keep in entries:
            self.selected = entries.index(keep)
            self.top = max(0, self.selected - offset) if was_kept else self.top
        else:
            later = (
                at for at, e in enumerate(entries) if not keep or e.step.index >= keep.step.index
            )
            self.selected = next(later, max(0, len(entries) - 1))

    def _with_folds(self, entries: list[Entry], keep: Entry | None) -> Iterator[Entry]:
        def is_quiet(entry: Entry) -> bool:
            step = entry.step
            is_wanted = step.messages or step in self.unfolded or step in self.children
            return self.statuses.get(entry) is Status.UNCHANGED and not is_wanted and entry != keep

        for quiet, found in groupby(entries, is_quiet):
            run = list(found)
            is_folded = quiet and len(run) >= _FEWEST_FOLDED
            yield from (
                [run[0]._replace(folded=run[-1].step.index - run[0].step.index + 1)]
                if is_folded
                else run
            )

    def unfold(self, timeline: Timeline) -> None:
        """The selected row, which stands for all the passes up to the next one."""
        step, later = self.entries[self.selected].step, self.entries[self.selected + 1 :][:1]
        end = later[0].step.index if later else timeline.steps[-1].index + 1
        self.unfolded.update(filter(None, map(timeline.at, range(step.index, end))))
        self.entries[self.selected] = Entry(step)
        self.rebuild(timeline, Entry(step))

    def learn_statuses(self, timeline: Timeline, statuses: dict[Entry, Status]) -> None:
        self.statuses |= statuses
        self.changed_rows += bytes(max(0, len(timeline) - len(self.changed_rows)))
        for entry, status in statuses.items():
            if status is Status.CHANGED and not entry.is_child:
                self.changed_rows[entry.step.index - timeline.steps[0].index] = 1
        was_counted = self.changed is not None
        if len(self.statuses) >= len(timeline):
            known = [status for entry, status in self.statuses.items() if not entry.is_child]
            self.changed = known.count(Status.CHANGED) if len(known) == len(timeline) else None
        can_fold = self.changed is not None and not was_counted
        if self.hide_unchanged or can_fold or any(entry.step.is_wrapper for entry in statuses):
            self.rebuild(timeline, self.current, show_kept=not self.hide_unchanged)

    def _is_listed(self, entry: Entry) -> bool:
        step, wanted = entry.step, self.filter.lower()
        if self.hide_unchanged and self.status(entry) is Status.UNCHANGED:
            return False
        if self.count_changers is not None and step not in self.count_changers:
            return False
        if wanted:
            return wanted in step.name.lower()
        return entry.is_child or not is_idle_wrapper(step)

    def scroll_to_selection(self, height: int) -> None:
        margin = min(2, (height - 1) // 2)
        if not self.top - 2 <= self.selected <= self.top + height + 1:
            self.top = self.selected - height // 3
        self.top = min(max(self.top, self.selected + margin + 1 - height), self.selected - margin)
        self.top = max(0, min(self.top, len(self.entries) - height))

    def for_another_timeline(self) -> PassList:
        return PassList(
            selected=self.selected,
            top=self.top,
            hide_unchanged=self.hide_unchanged,
            filter=self.filter,
            longest_name=self.longest_name,
        )
