"""What a report is about, and the commands that give the rest of it."""

import os
import re
from dataclasses import dataclass
from functools import cached_property

from irscope.analysis.diff import Diff
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.query import Matcher, Mode
from irscope.analysis.search import Search
from irscope.compiler.identity import prefix_of
from irscope.compiler.version import version_of
from irscope.frontends.families import family_named
from irscope.ir.node import Scope
from irscope.progress import Checkpoint
from irscope.render.document import Document
from irscope.render.layout import Layout, lay_out
from irscope.report.privacy import masked, shell_line
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline
from irscope.workspace.source import Source

_NEEDED_TO_PARSE = re.compile(
    r"--?(?:allow-unregistered-dialect|no-implicit-module|(?:load-\w+-plugin|irdl-file)=.*)"
)
_LONGEST_SOURCE = 200


def document_of(diff: Diff, checkpoint: Checkpoint) -> Document:
    diff.align_all(checkpoint)
    return lay_out(diff, Layout(), checkpoint)


@dataclass(frozen=True, eq=False)
class Subject:
    timeline: Timeline
    source: Source
    first: Step | None = None  # with `last`, a range: from after this one
    last: Step | None = None
    search: Search | None = None
    focus: Focus = EVERYTHING

    @cached_property
    def step(self) -> Step | None:
        """The row asked for, else the first that changed the search's count, else the failure."""
        if self.last or not self.search:
            return self.last or self.timeline.failure
        return next((row.step for row in self.search.counts if row.delta), None)

    @property
    def spec(self) -> str:
        """As PASS[..PASS]."""
        return "..".join(str(step.index) for step in (self.first, self.step) if step)

    @cached_property
    def diff(self) -> Diff | None:
        if self.first and self.step:
            return Diff.between(self.first.after, self.step.after, self.focus)
        return Diff.of_step(self.step, self.focus) if self.step else None

    @property
    def scope(self) -> Focus:
        """The focus, as far as it is whole functions."""
        return self.focus._replace(location=None) if self.focus.symbol else EVERYTHING

    @property
    def matcher(self) -> Matcher | None:
        return self.search.matcher if self.search else None

    @property
    def failed_scopes(self) -> list[Scope]:
        return [run.scope for run in self.step.runs if run.banner.failed] if self.step else []

    @property
    def name(self) -> str:
        """Of the dumps, or else of the compiler."""
        paths = [path.rstrip("/") for path in self.source.request.paths[:1] if path != "-"]
        return "".join(map(os.path.basename, paths or self._compiler_words[:1])).strip(".")

    def command_for(self, *words: str, focus: Focus | None = None) -> str:
        """An irscope command on the same dumps."""
        request, focus = self.source.request, focus or self.focus
        is_one_of_many = self.timeline.origins[1:] and not self.timeline.compiles[1:]
        options = {
            "--compile": is_one_of_many and self.timeline.number,
            "--scope": focus.symbol,
            "--loc": focus.location,
            "--input": request.input,
        }
        given = [word for flag, value in options.items() if value for word in (flag, str(value))]
        given += ["--all-files"] * request.all_files
        source = shell_line(request.paths) or "-- COMMAND"
        source = source if len(source) <= _LONGEST_SOURCE else "SOURCE"
        return f"irscope {shell_line([*words, *given])} {source}"

    @property
    def who_command(self) -> str:
        assert self.search
        text, mode, any_names = self.search.query
        flags = {Mode.LITERAL: ["-F"], Mode.REGEX: ["-E"]}.get(mode, [])
        return self.command_for("who", "--changes", *flags, *["--any-names"] * any_names, text)

    @property
    def command(self) -> str:
        """What made the dumps, if that is known."""
        return shell_line(masked(self.source.recorded_command))

    @property
    def _compiler_words(self) -> tuple[str, ...]:
        words = self.source.recorded_command
        return words[len(prefix_of(words)) :]

    @property
    def opt_tool(self) -> str:
        """The name of the tool that has these passes, if that is known."""
        if named := self.source.request.mlir_opt:
            return os.path.basename(named)
        name = "".join(map(os.path.basename, self._compiler_words[:1]))
        family = family_named(name)
        return (name if family.is_opt else family.opt_beside) if family else ""

    @property
    def replay_command(self) -> str:
        flags = filter(_NEEDED_TO_PARSE.fullmatch, self._compiler_words)
        return shell_line([self.opt_tool or "mlir-opt", *flags, "--run-reproducer", "repro.mlir"])

    def facts(self, checkpoint: Checkpoint) -> dict[str, str]:
        """Versions, and where the dumps are from."""
        from importlib.metadata import version

        request = self.source.request
        named = request.mlir_opt
        facts = {
            "Compiler": self.source.compiler_version(checkpoint),
            # It need not be what made the dumps, so it is not called the compiler.
            "Tool named for replays": version_of(named, checkpoint) if named else "",
            "Dumps": "" if request.command else request.title,
            "Only": " ".join(filter(None, [self.focus.label, str(self.focus.location or "")])),
            "irscope": version("irscope"),
        }
        return {name: value for name, value in facts.items() if value}
