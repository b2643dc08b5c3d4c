"""The steps in pipeline order. Every view and command is a query on it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, takewhile
from operator import attrgetter
from typing import Final, NamedTuple

from irscope import lazy_re
from irscope.errors import IrscopeError
from irscope.ir.library import Library
from irscope.progress import Checkpoint, paced, unattended
from irscope.readers.dump import Unread
from irscope.timeline.observation import Planned
from irscope.timeline.step import Status, Step

_NTH = lazy_re.compile(r"(.+):(\d+)")


class Origin(NamedTuple):
    """What the source says of one compile."""

    name: str
    unread: Unread | None
    pipeline: Sequence[Planned] = ()  # if it was recorded


class Timeline:
    def __init__(
        self,
        steps: tuple[Step, ...],
        library: Library,
        notices: tuple[str, ...],
        finished: bool,
        origins: Sequence[Origin],
    ) -> None:
        self.steps: Final = steps
        self.library: Final = library
        self.notices: Final = notices
        self.finished: Final = finished
        self.origins: Final = origins  # by the number of each compile, from 1

    def with_steps(self, steps: Iterable[Step]) -> "Timeline":
        return Timeline(tuple(steps), self.library, self.notices, self.finished, self.origins)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def at(self, index: int) -> Step | None:
        position = index - self.steps[0].index if self.steps else -1
        return self.steps[position] if 0 <= position < len(self.steps) else None

    def read_all(self, checkpoint: Checkpoint = unattended) -> None:
        """Read every dump now, as questions about the whole timeline need."""
        for own in self.compiles:
            if own.steps and (unread := self.origins[own.number - 1].unread):
                unread.finish(checkpoint)
        for step in paced(self.steps, checkpoint, "replaying pass"):
            _ = step.outcome

    def read_through(self, last: Step, checkpoint: Checkpoint = unattended) -> list[Step]:
        """The steps of a compile up to one, with their dumps read."""
        steps = self._up_to(last)
        self._read(steps, checkpoint)
        return steps

    def read_for(self, step: Step, checkpoint: Checkpoint = unattended) -> None:
        """Read the dumps that a step's programs need: those since the last of the whole program."""
        *earlier, _ = self._up_to(step)
        nested = list(takewhile(lambda other: other.runs[0].scope, reversed(earlier)))
        self._read([*reversed(nested), step], checkpoint)

    def _up_to(self, last: Step) -> list[Step]:
        return [step for step in self if step.compile == last.compile and step.index <= last.index]

    def _read(self, steps: list[Step], checkpoint: Checkpoint) -> None:
        if steps and (unread := self.origins[steps[0].compile - 1].unread):
            bodies = (seen.body for step in steps for run in step.runs for seen in run.dumps)
            unread.only(bodies).finish(checkpoint)
        for step in paced(steps, checkpoint, "replaying pass"):
            _ = step.outcome

    @cached_property
    def compiles(self) -> tuple["Timeline", ...]:
        """One for each program. Nothing is ever counted, compared or blamed across two."""
        groups = [tuple(steps) for _, steps in groupby(self.steps, attrgetter("compile"))]
        return tuple(map(self.with_steps, groups)) if groups[1:] else (self,)

    @property
    def number(self) -> int:
        return self.steps[0].compile

    @cached_property
    def name(self) -> str:
        """Of its first compile: the source's name for it, or else one from its IR."""
        if given := self.origins[self.number - 1].name:
            return given
        roots = (step.after.root for step in self.compiles[0])
        root = next((root for root in roots if root.seen), self.steps[0].after.root)
        return root.language.program_name(root)

    @property
    def label(self) -> str:
        return f"compile {self.number} {self.name}".rstrip()

    def only(self, spec: str | int) -> "Timeline":
        """The compile with that number or name, or with that part of a name."""
        spec, compiles = str(spec), self.compiles
        found = [own for own in compiles if str(own.number) == spec]
        if not (found or spec.isdecimal()):
            found = [own for own in compiles if spec in (own.name, own.name.removeprefix("@"))]
            found = found or [own for own in compiles if spec in own.name]
        # A module's kernels are named after it.
        if found and all(own.name.startswith(f"{found[0].name}.") for own in found[1:]):
            return found[0]
        cause = "several compiles are" if found else "no compile is"
        raise IrscopeError(f"{cause} called {spec}; choose {_listed(found or compiles)}")

    def single(self, job: str) -> "Timeline":
        if len(self.compiles) > 1:
            choices = _listed(self.compiles)
            raise IrscopeError(f"{job} needs one program, so give --compile {choices}")
        return self

    @cached_property
    def failures(self) -> list[Step]:
        return [step for step in self.steps if step.has_stopped]

    @property
    def failure(self) -> Step | None:
        return next(iter(self.failures), None)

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
        first = next((step for step in self.steps if step.verdict is not Status.INPUT), None)
        step = {"first": first, "last": self.steps[-1], "failed": self.failure}[role]
        if step is None:
            raise IrscopeError("no pass failed" if role == "failed" else "no pass ran")
        return step

    def span(self, spec: str) -> tuple[Step | None, Step]:
        """`A..B` as (A, B), and a lone `B` as (None, B)."""
        first, dots, last = spec.partition("..")
        if not dots or any(step.name == spec for step in self.steps):
            return None, self.find(spec)
        named = [self.find(end) for end in (first, last) if end]
        if len({step.compile for step in named}) > 1:
            raise IrscopeError(f"{spec} runs across two compiles, which are separate programs")
        steps = (self.only(named[0].compile) if named else self.single("a whole range")).steps
        return named[0] if first else steps[0], named[-1] if last else steps[-1]

    def _suggestion(self, spec: str) -> str:
        from difflib import get_close_matches

        names = list(dict.fromkeys(step.name for step in self.steps))
        close = [name for name in names if spec and spec in name][:3] or get_close_matches(
            spec, names
        )
        return f"; did you mean {' or '.join(close)}?" if close else "; `irscope list` names them"


def _listed(compiles: Sequence[Timeline]) -> str:
    listed = [f"{own.number} ({own.name})".removesuffix(" ()") for own in compiles[:8]]
    return ", ".join(listed) + f", … {compiles[-1].number}" * (len(compiles) > 8)


def _choices(steps: list[Step]) -> str:
    listed = [f"{step.name}:{n} (row {step.index})" for n, step in enumerate(steps[:8], 1)]
    return ", ".join(listed) + (f", … {steps[0].name}:{len(steps)}" if len(steps) > 8 else "")
