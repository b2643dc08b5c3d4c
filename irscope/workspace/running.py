"""`-- COMMAND` as a source: irscope runs the compiler and reads its stderr as it is written."""

import fcntl
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from irscope.compiler.command import Command
from irscope.compiler.pass_help import PassHelp
from irscope.compiler.process import Process, run, signal_name
from irscope.compiler.siphon import Siphon
from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool, complaint, pass_help
from irscope.errors import IrscopeError
from irscope.frontends import registry
from irscope.frontends.mlir.reports import without_reports
from irscope.progress import Checkpoint
from irscope.readers.dump import Dump, Reading
from irscope.readers.log import LogReader
from irscope.readers.messages import advice
from irscope.workspace import kept
from irscope.workspace.inputs import input_dump, with_input
from irscope.workspace.request import Request
from irscope.workspace.source import Source, follow_log


def _is_substitution(word: str) -> bool:
    found = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", word)
    if not found or not os.path.exists(word):
        return False
    return fcntl.fcntl(int(found[1]), fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY


class CommandSource(Source):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        # What a shell makes of `<(generator)` can be read only once, and we may run it again.
        streams = [word for word in request.command[1:] if _is_substitution(word)][:1]
        self.command = Command(tuple("-" if word in streams else word for word in request.command))
        self._stdin: Spool | None = None
        self._input: Dump | None = None
        self._is_recent = True  # until the tool rejects a flag
        if streams or (self.command.reads_stdin and not os.isatty(0)):
            descriptor = int(os.path.basename(streams[0])) if streams else 0
            self._stdin = Spool(iter(partial(os.read, descriptor, 1 << 20), b""))

    @property
    def watched(self) -> list[str]:
        return self.command.watched if self.request.watch else []

    def tool(self, needed_for: str) -> Tool:
        if self.request.mlir_opt:
            return replace(super().tool(needed_for), flags=tuple(self.command.syntax_flags))
        if self.command.family.parses_alone and not self.command.family.as_text:
            return Tool(self.command.tool, tuple(self.command.syntax_flags))
        sibling = (shutil.which(self.command.tool) or "").replace("-compile", "-opt")
        return (
            Tool(sibling)
            if sibling.endswith("-opt") and shutil.which(sibling)
            else super().tool(needed_for)
        )

    def pass_help(self) -> dict[str, PassHelp]:
        path = shutil.which(self.command.tool)
        return pass_help(path, os.path.getmtime(path)) if path else {}

    def read(self, checkpoint: Checkpoint, *, previews: bool) -> Iterator[Reading]:
        self.run += 1
        self._input = None
        command, locations = self.command, self.request.locations
        if self.request.keep:
            kept.prepare(self.request.keep, command.arguments)
        if locations and command.writes_a_file and not command.prints_locations:
            run(command.quiet(), self._stdin, checkpoint=checkpoint)
        yield from self._capture(checkpoint, previews)

    def _capture(self, checkpoint: Checkpoint, previews: bool) -> Iterator[Reading]:
        command = self.command
        arguments = command.printing(locations=self.request.locations, recent=self._is_recent)
        log, stdout = self._spool(kept.LOG), self._spool(kept.STDOUT)
        reader = LogReader(log.open, f"the output of {os.path.basename(command.tool)}", registry)
        stdin = self._stdin.rewound() if self._stdin else subprocess.DEVNULL
        stderr, writer = os.pipe()
        siphon = Siphon(stderr, log)
        with open(writer, "wb") as end:
            process = Process(arguments, stdin, stdout.file, end)

        def is_running() -> bool:
            if process.poll() is None and not siphon.failure:
                return True
            siphon.finish()
            return False

        with process:
            for preview in follow_log(reader, is_running, checkpoint, previews=previews):
                # The compiler and a second reader cannot share the position of one stdin.
                yield self._completed(preview, checkpoint, wait=self._stdin is not None)
            status = process.poll() or 0
        if siphon.failure:
            raise self._no_space()
        reading = reader.whole()._replace(killed_by=signal_name(status))
        rejected = (flag in complaint(log) for flag in command.family.recent)
        if status and not reading.dumps and self._is_recent and any(rejected):
            self._is_recent = False
            yield from self._capture(checkpoint, previews)
            return
        self._check(reading, log, status)
        reading = self._completed(reading, checkpoint)
        if self.request.keep:
            ran = {dump.banner.name for dump in reading.dumps}
            passes = {name: text for name, text in self.pass_help().items() if name in ran}
            kept.write_manifest(
                self.request.keep, command.arguments, status, reading.killed_by, passes
            )
        yield reading

    def _spool(self, name: str) -> Spool:
        return Spool(path=self.request.keep and os.path.join(self.request.keep, name))

    def _completed(
        self, reading: Reading, checkpoint: Checkpoint, *, wait: bool = False
    ) -> Reading:
        """When the first pass is nested, no dump shows the module before it."""
        command = self.command
        needed = not reading.dumps[0].top_level and command.family.parses_alone
        is_intact = command.output not in command.inputs
        if needed and is_intact and not (self._input or wait or command.splits_input):
            locations = self.request.locations or command.prints_locations
            path = next(iter(command.inputs), "-")
            tool = Tool(command.tool, tuple(command.syntax_flags))
            flags = command.family.as_text + command.family.locations * locations
            printed = tool.reprint(path, self._stdin, flags, checkpoint)
            if self.request.keep:
                with (
                    printed.open() as source,
                    open(os.path.join(self.request.keep, kept.INPUT), "wb") as copy,
                ):
                    shutil.copyfileobj(source, copy)
            self._input = input_dump(printed.open, path, reading)
        return with_input(reading._replace(captured=True), self._input)

    def _no_space(self) -> IrscopeError:
        name = os.path.basename(self.command.tool)
        place = self.request.keep or f"{tempfile.gettempdir()} (set TMPDIR to use another place)"
        return IrscopeError(f"no space is left for the dumps of {name} in {place}")

    def _check(self, reading: Reading, log: Spool, status: int) -> None:
        name = os.path.basename(self.command.tool)
        if log.disk_is_full or reading.killed_by == "SIGXFSZ":  # its stdout goes there too
            raise self._no_space()
        if reading.dumps:
            return
        said = without_reports(complaint(log)).strip()
        ours = [flag for flag in self.command.family.printing if flag.lstrip("-") in said]
        if status and ours:
            raise IrscopeError(
                f"{name} rejects {ours[0]}, which irscope adds to see the passes:\n{said}"
            )
        tips = "".join(f"\n{tip}" for message in reading.trailing if (tip := advice(message)))
        if status:
            how = f"was killed by {reading.killed_by}" if reading.killed_by else "failed"
            raise IrscopeError(f"{name} {how} before its first pass:\n{said}{tips}".rstrip(":\n"))
        raise IrscopeError(f"{name} dumped nothing; does the command name any passes?")
