"""The steps in pipeline order. Every view and command is a query on it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from irscope.errors import IrscopeError
from irscope.ir.library import Library
from irscope.progress import Checkpoint, paced, unattended
from irscope.readers.dump import Unread
from irscope.timeline.step import Status, Step

_NTH = re.compile(r"(.+):(\d+)")


@dataclass(frozen=True, eq=False)
class Timeline:
    steps: tuple[Step, ...]
    library: Library
    notices: tuple[str, ...] = ()
    finished: bool = True
    unread: Unread | None = None

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def at(self, index: int) -> Step | None:
        position = index - self.steps[0].index if self.steps else -1
        return self.steps[position] if 0 <= position < len(self.steps) else None

    def read_all(self, checkpoint: Checkpoint = unattended) -> None:
        """Read every dump now, as questions about the whole timeline need."""
        if self.unread:
            self.unread.finish(checkpoint)
        for step in paced(self.steps, checkpoint, "replaying pass"):
            _ = step.outcome

    @property
    def failure(self) -> Step | None:
        return next((s for s in self.steps if s.verdict in (Status.FAILED, Status.CRASHED)), None)

    def find(self, spec: str | int) -> Step:
        """The step for a row number, a pass name, a label, or `cse:2` for the second `cse`."""
        spec = str(spec).strip()
        named = [step for step in self.steps if step.name == spec]
        if spec.isdecimal() and len(spec) < 12:
            if step := self.at(int(spec)):
                return step
            hint = "; --input FILE supplies row 0" if int(spec) == 0 else ""
            first, last = self.steps[0].index, self.steps[-1].index
            raise IrscopeError(f"there is no row {spec}: rows run from {first} to {last}{hint}")
        if not named and spec in ("first", "last", "failed"):
            return self._by_role(spec)
        if not named and (nth := _NTH.fullmatch(spec)):
            named = [step for step in self.steps if step.name == nth[1]]
            if 1 <= int(nth[2][:12]) <= len(named):
                return named[int(nth[2]) - 1]
            if named:
                raise IrscopeError(f"there is no {spec}: choose {_choices(named)}")
        if len(named) > 1:
            raise IrscopeError(f"{spec} ran {len(named)} times: choose {_choices(named)}")
        if not named:
            raise IrscopeError(f"there is no pass named {spec}{self._suggestion(spec)}")
        return named[0]

    def _by_role(self, role: str) -> Step:
        first = next((step for step in self.steps if step.index), None)
        step = {"first": first, "last": self.steps[-1], "failed": self.failure}[role]
        if step is None:
            raise IrscopeError("no pass failed" if role == "failed" else "no pass ran")
        return step

    def span(self, spec: str) -> tuple[Step | None, Step]:
        """`A..B` as (A, B), and a lone `B` as (None, B)."""
        first, dots, last = spec.partition("..")
        if not dots or any(step.name == spec for step in self.steps):
            return None, self.find(spec)
        return (
            self.find(first) if first else self.steps[0],
            self.find(last) if last else self.steps[-1],
        )

    def _suggestion(self, spec: str) -> str:
        from difflib import get_close_matches

        names = list(dict.fromkeys(step.name for step in self.steps))
        close = [name for name in names if spec and spec in name][:3] or get_close_matches(
            spec, names
        )
        return f"; did you mean {' or '.join(close)}?" if close else "; `irscope list` names them"


def _choices(steps: list[Step]) -> str:
    listed = [f"{step.name}:{n} (row {step.index})" for n, step in enumerate(steps[:8], 1)]
    return ", ".join(listed) + (f", … {steps[0].name}:{len(steps)}" if len(steps) > 8 else "")
