"""What every command starts from."""

from argparse import Namespace
from collections.abc import Iterable
from functools import cached_property

from irscope.analysis.focus import Focus, Location
from irscope.analysis.query import Mode, Query
from irscope.cli.output import Output
from irscope.errors import IrscopeError
from irscope.timeline.certainty import Certainty, reservation
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request
from irscope.workspace.source import Source

_MOST_NOTICES = 8


class Invocation:
    def __init__(self, options: Namespace, command: tuple[str, ...], output: Output) -> None:
        self.options = options
        self.command = command
        self.output = output
        self.checkpoint = output.checkpoint
        self.wants_locations = bool(options.loc)

    @cached_property
    def focus(self) -> Focus:
        """With its scope followed through the timeline."""
        if not (self.options.scope or self.options.loc):
            return self.asked_focus
        from irscope.analysis.following import following_symbol

        timeline = self.timeline  # first, because loading it checks `asked_focus`
        return following_symbol(self.asked_focus, timeline, self.checkpoint)

    @cached_property
    def asked_focus(self) -> Focus:
        symbol, location = self.options.scope, self.options.loc
        return Focus(
            symbol and symbol.removeprefix("@"), None, location and Location.parse(location)
        )

    def query(self, text: str) -> Query:
        """A pasted error message stands for the ops at its location."""
        if not self.options.loc and (pasted := Location.in_message(text)):
            self.options.loc, self.wants_locations = str(pasted), True
            return Query(".", Mode.REGEX)
        return Query(text, Mode(self.options.mode), self.options.any_names)

    @cached_property
    def grep(self) -> Query | None:
        """What --grep asks for, as it was typed."""
        options = self.options
        if options.grep == "":
            raise IrscopeError("the query is empty")
        return Query(options.grep, Mode(options.mode), options.any_names) if options.grep else None

    def request(self, paths: tuple[str, ...], command: tuple[str, ...]) -> Request:
        if bool(paths) == bool(command):
            raise IrscopeError(
                "give one source: a dump folder, a log, IR files, - for a pipe, or -- COMMAND"
            )
        options = self.options
        return Request(
            paths,
            command,
            options.input,
            options.keep if command or not self.command else None,
            options.mlir_opt,
            options.all_files,
            getattr(options, "watch", False),
            self.wants_locations,
        )

    @cached_property
    def source(self) -> Source:
        return source_for(self.request(tuple(self.options.source), self.command))

    @cached_property
    def timeline(self) -> Timeline:
        return self.load(self.source)

    def load(self, source: Source) -> Timeline:
        is_about_one_pass = hasattr(self.options, "step")
        timeline = load(source, self.checkpoint, lazily=is_about_one_pass)
        for notice in timeline.notices[:_MOST_NOTICES]:
            self.output.note(notice)
        if len(timeline.notices) > _MOST_NOTICES:
            self.output.note(f"and {len(timeline.notices) - _MOST_NOTICES} more like that")
        if self.options.compile:
            timeline = timeline.only(self.options.compile)
        self.asked_focus = self.asked_focus.check(timeline)
        return timeline

    def report_problems(self, timeline: Timeline, through: Step | None = None) -> None:
        """For commands that read every dump, or every one up to a row."""
        read = timeline.read_through(through) if through else timeline
        problems = list(dict.fromkeys(problem for step in read for problem in step.problems))
        for problem in problems[:_MOST_NOTICES]:
            self.output.note(problem)
        if problems and not any(
            step.after.root.children or step.after.root.seen for step in timeline
        ):
            raise IrscopeError("none of the dumps can be read")
        if failure := timeline.failure:
            said = failure.worst_message
            cause = f": {said.headline}" if said else ""
            self.output.note(f"row {failure.index} ({failure.name}) {failure.status}{cause}")
            for note in failure.explanations:
                self.output.note(note)

    def report_doubts(self, credited: Iterable[Step]) -> None:
        """For commands that name passes, any of which may be taking another's blame."""
        ordered = sorted(credited, key=lambda step: step.index)
        doubted = [s for s in ordered if s.certainty in (Certainty.SHARED, Certainty.UNKNOWN)]
        for step in doubted[:_MOST_NOTICES]:
            self.output.note(f"row {step.index} ({step.name}): {reservation(step)}")

    def report_notes(self, step: Step) -> None:
        for note in step.notes:
            self.output.note(f"row {step.index} ({step.name}): {note}")


def row_json(step: Step) -> dict[str, object]:
    return {"index": step.index, "pass": step.name}
