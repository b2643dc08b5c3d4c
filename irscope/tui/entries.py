"""The rows of the pass list: steps, and below an expanded step its scopes or its rewrites."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from irscope.analysis.diff import Diff
from irscope.analysis.focus import Focus
from irscope.analysis.piece_diff import Stats
from irscope.ir.node import Scope
from irscope.render.summary import is_idle_wrapper
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

if TYPE_CHECKING:
    from irscope.compiler.rewrites import Rewrite


class Entry(NamedTuple):
    step: Step
    scope: Scope | None = None
    rewrite: Rewrite | None = None
    label: str = ""

    @property
    def is_child(self) -> bool:
        return self.scope is not None or self.rewrite is not None

    @property
    def position(self) -> int:
        """Among the rewrites of its step."""
        return self.rewrite.index if self.rewrite else 0

    def narrowed(self, focus: Focus) -> Focus:
        return focus if self.scope is None else replace(focus, path=self.scope)

    def diff(self, focus: Focus, *, raw: bool = False) -> Diff:
        if self.rewrite:
            return Diff(
                focus.narrow(self.rewrite.before), focus.narrow(self.rewrite.after), focus, raw
            )
        return Diff.of_step(self.step, self.narrowed(focus), raw=raw)


@dataclass
class PassList:
    entries: list[Entry] = field(default_factory=list)
    selected: int = 0
    top: int = 0
    hide_unchanged: bool = False
    filter: str = ""
    children: dict[Step, list[Entry]] = field(default_factory=dict)
    # Filled in from the background.
    statuses: dict[Entry, Status] = field(default_factory=dict)
    stats: dict[Entry, Stats] = field(default_factory=dict)
    changed: int | None = None  # how many passes did, once all are known
    longest_name: int = 0

    @property
    def current(self) -> Entry | None:
        return self.entries[self.selected] if self.entries else None

    def status(self, entry: Entry) -> Status | None:
        return self.statuses.get(entry)

    def rebuild(self, timeline: Timeline, keep: Entry | None, *, show_kept: bool = False) -> None:
        """The selection stays on `keep`, or moves to the nearest row that is still listed."""
        entries = []
        lists_all = not (self.hide_unchanged or self.filter)
        for entry in map(Entry, timeline):
            step = entry.step
            is_plain = lists_all and not step.is_wrapper
            if is_plain or self._is_listed(entry) or (show_kept and keep and keep.step is step):
                entries.append(entry)
                entries += [
                    child for child in self.children.get(step, ()) if self._is_listed(child)
                ]
        self.entries = entries
        names = (len(entry.label or entry.step.name) + 2 * entry.is_child for entry in entries)
        self.longest_name = max(self.longest_name, *names, 0)
        if keep and keep in entries:
            self.selected = entries.index(keep)
        else:
            later = (
                at for at, e in enumerate(entries) if not keep or e.step.index >= keep.step.index
            )
            self.selected = next(later, max(0, len(entries) - 1))

    def learn_statuses(self, timeline: Timeline, statuses: dict[Entry, Status]) -> None:
        self.statuses |= statuses
        if len(self.statuses) >= len(timeline):
            known = [status for entry, status in self.statuses.items() if not entry.is_child]
            self.changed = known.count(Status.CHANGED) if len(known) == len(timeline) else None
        if self.hide_unchanged or any(entry.step.is_wrapper for entry in statuses):
            self.rebuild(timeline, self.current, show_kept=not self.hide_unchanged)

    def _is_listed(self, entry: Entry) -> bool:
        step, wanted = entry.step, self.filter.lower()
        if self.hide_unchanged and self.status(entry) is Status.UNCHANGED:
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
        return replace(self, entries=[], children={}, statuses={}, stats={}, changed=None)
