"""What a run would have done with its pipeline edited. Only the passes from the edit on are run."""

import os
import re
from dataclasses import dataclass, replace
from itertools import takewhile

from irscope.analysis.diff import Diff
from irscope.compiler.pipeline import refuse_hidden_paths, spelled
from irscope.compiler.pipeline_edits import Slot, Slots, slots_of
from irscope.compiler.process import signal_name
from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool, complaint, flags_to_print_like
from irscope.errors import IrscopeError
from irscope.frontends import registry
from irscope.frontends.mlir.reports import without_reports
from irscope.ir.sequences import common_pairs
from irscope.progress import Checkpoint
from irscope.readers.dump import Banner, Body, Dump, Moment
from irscope.readers.lines import read_text
from irscope.readers.log import LogReader
from irscope.timeline.build import build
from irscope.timeline.observation import INPUT
from irscope.timeline.program import Program
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline
from irscope.workspace.inputs import with_input
from irscope.workspace.source import follow_log

_DUMPING = ("--mlir-print-ir-after-all", "--dump-pass-pipeline", "--mlir-timing")
_LOCATIONS = "--mlir-print-debuginfo"
_ANY_DIALECT = "--allow-unregistered-dialect"
# A place in the pipeline, the line that quotes it, and options that were not the trouble.
_NOISE = re.compile(r"^.*error: |^.*\n *\^$| with options `.*", re.MULTILINE)
_REFUSED = re.compile(r"failed to add `([^`]+)`|'([^']+)' does not refer to a registered pass")
_NEEDS_NESTING = re.compile(
    r"restricted to '(?P<op>[\w.]+)'(?s:.*?)failed to add `(?P<name>[^`]+)`"
    r"|unable to schedule pass"
)
_NOT_THE_RUN = (
    "without the edit too, these passes give another result than the dumps show, so the edit is "
    "compared with that; the dumps may lack options or constants, or be from another compiler"
)


@dataclass(frozen=True, eq=False)
class Trial:
    timeline: Timeline
    slots: Slots
    edits: tuple[str, ...] = ()  # in words
    earlier: "Trial | None" = None  # without the last edit
    # What to compare it with. The run itself may show differences that no edit made.
    control: Timeline | None = None
    caveats: tuple[str, ...] = ()

    @classmethod
    def of(cls, timeline: Timeline) -> "Trial":
        if not timeline.finished:
            raise IrscopeError("wait for the compiler to finish first")
        return cls(timeline, slots_of(timeline))

    @property
    def unedited(self) -> "Trial":
        return self.earlier.unedited if self.earlier else self

    @property
    def original(self) -> Timeline:
        return self.control or self.unedited.timeline

    @property
    def edited_rows(self) -> list[Step | None]:
        return [slot.step for slot in self.slots if slot.is_edited]

    @property
    def root_op(self) -> str:
        return self.timeline.steps[0].after.root.op

    @property
    def pipeline(self) -> str:
        return spelled(self.root_op, (slot.planned for slot in self.slots))

    def edited(self, slots: Slots, edit: str, tool: Tool, checkpoint: Checkpoint) -> "Trial":
        # Saved dumps do not say if the run allowed this, and it makes no valid program invalid.
        tool = replace(tool, flags=(*tool.flags, _ANY_DIALECT))
        run, caveats = self.unedited, []
        start = _shared(run.slots, slots)
        end = start + _runnable(self.root_op, run.slots[start:], tool, checkpoint)
        if rest := run.slots[end:]:
            problem = (
                f"{os.path.basename(tool.path)} cannot run {rest[0].planned.name} as it was run"
            )
            if end == start or _shared(rest[::-1], slots[::-1]) < len(rest):
                raise IrscopeError(f"{problem}, so no edit from there on can be tried")
            caveats.append(f"{problem}, so both runs end before it")
            run = Trial(run.timeline.with_steps(run._rows_of(end)), run.slots[:end])
            slots = slots[: -len(rest)]
        control = run.timeline
        if not run._repeats(start, tool, checkpoint):
            control, _ = run._replayed(run.slots, start, tool, checkpoint)
            caveats.append(_NOT_THE_RUN)
        base = run if rest else self
        timeline, slots = base._replayed(slots, _shared(base.slots, slots), tool, checkpoint)
        slots += tuple(Slot(slot.planned) for slot in rest)
        return Trial(timeline, slots, (*self.edits, edit), self, control, tuple(caveats))

    def _repeats(self, start: int, tool: Tool, checkpoint: Checkpoint) -> bool:
        """Whether running its passes again ends as the run did. Without dumps, that is quick."""
        kept, start = self._rows_before(start)
        program, library = kept[-1].after, self.timeline.library
        pipeline = spelled(self.root_op, (slot.planned for slot in self.slots[start:]))
        source, flags = Spool(program.blocks(locations=True)), flags_to_print_like(program.root)
        result = tool.replay(
            pipeline, source, flags, None, lambda _: checkpoint("checking the run")
        )
        if result.status or self.timeline.failure:
            return bool(result.status and self.timeline.failure)
        text, end = read_text(result.stdout.open, library.constants), self.timeline.steps[-1].after
        again = end.showing(library.outliner(program.root.language).outline_file(text))
        return not any(Diff.between(end, again).stats(checkpoint))

    def _replayed(
        self, slots: Slots, start: int, tool: Tool, checkpoint: Checkpoint
    ) -> tuple[Timeline, Slots]:
        kept, start = self._rows_before(start)
        steps, later = self._run(kept[-1].after, slots[start:], tool, checkpoint)
        for index, step in enumerate(steps, kept[-1].index + 1):
            step.index, step.compile, step.planned_at = index, self.timeline.number, None
        return self.timeline.with_steps((*kept, *steps)), (*self.slots[:start], *later)

    def _rows_of(self, count: int) -> tuple[Step, ...]:
        """Of the input and the first so many passes."""
        last = max((slot.step.index for slot in self.slots[:count] if slot.step), default=-1)
        return tuple(s for s in self.timeline if s.index <= last or s.verdict is Status.INPUT)

    def _rows_before(self, start: int) -> tuple[tuple[Step, ...], int]:
        """A failure stops the passes nested with it half-way, so all of those must run again."""
        slots, failure = self.slots, self.timeline.failure
        if failure:
            ended = (at for at, s in enumerate(slots) if s.step and s.step.index >= failure.index)
            group = next(ended, len(slots))
            while 0 < group < len(slots) and all(s.planned.anchors for s in slots[group - 1 :][:2]):
                group -= 1
            start = min(start, group)
        while (
            0 < start < len(slots)
            and slots[start].step
            and slots[start].step is slots[start - 1].step
        ):
            start -= 1
        if not ((kept := self._rows_of(start)) and kept[-1].after.complete):
            raise IrscopeError(
                "the whole program before that pass is not in these dumps; "
                "add --input FILE, or let irscope run the compiler with `-- COMMAND`"
            )
        refuse_hidden_paths(kept[-1].after)
        return kept, start

    def _run(
        self,
        program: Program,
        slots: Slots,
        tool: Tool,
        checkpoint: Checkpoint,
        *,
        located: bool = False,
    ) -> tuple[list[Step], Slots]:
        if not slots:
            return [], ()
        pipeline = spelled(self.root_op, (slot.planned for slot in slots))
        # The same kinds of dump as the run's, so that both split a wrapper into the same rows.
        before = ["--mlir-print-ir-before-all"] * any(s.runs[0].before for s in self.timeline)
        flags = (*before, *_DUMPING, *flags_to_print_like(program.root), *[_LOCATIONS] * located)
        checkpoint(f"running from {slots[0].planned.name}")
        source = Spool(program.blocks(locations=True))
        result = tool.replay(
            pipeline, source, flags, None, lambda _: checkpoint("running the edit")
        )
        log = LogReader(result.stderr.open, tool.path, registry, self.timeline.library)
        list(follow_log(log, bool, checkpoint, previews=False))
        reading = log.whole()._replace(captured=True, killed_by=signal_name(result.status))
        if result.status and not reading.dumps:
            said = without_reports(complaint(result.stderr)).strip()
            if nested := _nested(slots, said):
                return self._run(program, nested, tool, checkpoint)
            cause = "; ".join(filter(None, map(str.strip, _NOISE.sub("", said).split("\n"))))
            raise IrscopeError(f"{tool.path} cannot run the edited pipeline: {cause}")
        if result.status and _LOCATIONS not in flags:
            return self._run(program, slots, tool, checkpoint, located=True)  # to find its op
        rows: list[Step] = []
        if reading.dumps:
            banner = Banner(program.root.language, Moment.INPUT, INPUT)
            first = Dump(banner, INPUT, Body(program.root), True, folders=())
            rows = list(build(with_input(reading, first), registry.observe, checkpoint))[1:]
        return rows, _with_rows(slots, rows)


def _shared(old: Slots, new: Slots) -> int:
    """How many passes they begin with alike."""
    pairs = zip(old, new, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0].planned == pair[1].planned, pairs))


def _runnable(root_op: str, slots: Slots, tool: Tool, checkpoint: Checkpoint) -> int:
    """How many of them the tool accepts. A compiler may run passes that its opt tool lacks."""
    pipeline = spelled(root_op, (slot.planned for slot in slots))
    said = complaint(tool.replay(pipeline, Spool(), (), None, checkpoint).stderr)
    refused = {name for found in _REFUSED.findall(said) for name in found}
    end = next((at for at, slot in enumerate(slots) if slot.planned.name in refused), None)
    return len(slots) if end is None else _runnable(root_op, slots[:end], tool, checkpoint)


def _nested(slots: Slots, said: str) -> Slots | None:
    """A new pass that cannot run on a module goes on the op that the tool says it needs."""
    found = _NEEDS_NESTING.search(said)
    for at, slot in enumerate(slots if found else ()):
        assert found
        if slot.is_new and not slot.planned.anchors and found["name"] in (None, slot.planned.name):
            planned = slot.planned._replace(anchors=(found["op"] or "func.func",))
            return (*slots[:at], slot._replace(planned=planned), *slots[at + 1 :])
    return None


def _with_rows(slots: Slots, rows: list[Step]) -> Slots:
    """By name, because the tool spells out a named pipeline and regroups nested passes."""
    outer = [step for step in rows if not (step.runs[0].inside or step.runs[0].is_wrapper_edit)]
    pairs = dict(common_pairs([slot.planned.name for slot in slots], [s.name for s in outer]))
    return tuple(
        slot._replace(step=outer[pairs[at]] if at in pairs else None, is_new=False)
        for at, slot in enumerate(slots)
    )
