"""Carries out a plan: the command runs once, and leaves the files that it leaves without us."""

import os
import re
import tempfile
import time
import weakref
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from irscope.compiler.command import Command
from irscope.compiler.feed import Feed
from irscope.compiler.plan import Plan
from irscope.compiler.scratch import Mirror, Scratch
from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool, complaint
from irscope.errors import IrscopeError
from irscope.frontends.family import Words
from irscope.frontends.mlir.reports import with_stderr, without_reports
from irscope.frontends.refusals import refuse_foreign
from irscope.progress import Checkpoint
from irscope.readers.dump import Dump, Moment, Reading
from irscope.readers.messages import advice
from irscope.workspace.capture import Capture, Launch
from irscope.workspace.inputs import input_dump, with_input
from irscope.workspace.kept import INPUT, LOG, STDOUT, Keeper
from irscope.workspace.paths import PathSource
from irscope.workspace.request import Request
from irscope.workspace.watching import Snapshot

_REJECTION = re.compile(r"(?i)(?:unknown|unrecogni[sz]ed|invalid).*")
_CLOCK_TICK_NS = 20_000_000  # by which a file's time may lag the clock
_NO_FLAGS = "irscope's flags would show in what it writes, so run the tool without the script"
_SAMPLE_BYTES = 1 << 18
_Readings = Generator[Reading, None, Reading]


class Compilation:
    status = 0

    def __init__(
        self,
        command: Command,
        plan: Plan,
        feed: Feed,
        keeper: Keeper | None,
        checkpoint: Checkpoint,
    ) -> None:
        self._command, self._plan, self._feed = command, plan, feed
        self._keeper, self._checkpoint = keeper, checkpoint
        self._printed: Spool | None = None  # the input, as the tool prints it
        self._has_reprinted = False
        self._input: Dump | None = None

    def run(self, *, previews: bool, has_run: bool) -> _Readings:
        """Yields previews. If the command `has_run`, only its dumps are wanted anew."""
        command, notices, rejected = self._command, self._plan.notices, ""
        if command.overwrites_input or command.is_script:
            self._reprint()
        for flags in self._plan.attempts:
            capture = Capture(command.name, self._spool(LOG), self._spool(STDOUT))
            reading = yield from self._attempt(capture, flags, previews)
            if reading.dumps or not (flag := _rejected(flags, capture)):
                break
            rejected = f"{command.name} rejects {flag}, which irscope adds to see the passes"
        self.status = capture.status
        if flags and self._plan.is_apart and not has_run:
            real = Capture(command.name, Spool(), self._spool(STDOUT))
            list(real.follow(self._in_place(()), self._checkpoint))
            self.status = real.status
        if not reading.dumps:
            is_refused = not flags or bool(_rejected(flags, capture))
            raise self._no_dumps(capture, reading, rejected if is_refused else "")
        if bool(self.status) != bool(capture.status):
            notices += (
                f"{command.name} exited with status {self.status} as given, but with "
                f"{capture.status} in the scratch folder where it made these dumps",
            )
        elif self.status and not flags:
            notices += (f"{command.name} exited with status {self.status}",)
        return reading._replace(notices=reading.notices + notices)

    def _spool(self, name: str) -> Spool:
        return Spool(path=self._keeper.place(name)) if self._keeper else Spool()

    def _attempt(self, capture: Capture, flags: Words, previews: bool) -> _Readings:
        command, family = self._command, self._command.family
        is_quick = bool(flags) and flags == family.quick
        folder = Scratch() if is_quick or family.variables else None
        mirror = Mirror(command.words) if flags and self._plan.is_apart else None
        started = time.time_ns() - _CLOCK_TICK_NS
        launch = self._launch(flags, folder, mirror)
        tree = folder if is_quick else None
        for preview in capture.follow(launch, self._checkpoint, tree, previews=previews):
            yield self._completed(preview, capture, flags)
        if capture.is_out_of_space:
            raise self._no_space()
        if flags and family.transcript:
            named = [
                Path(mirror.cwd, mirror.confined(p, copy=False)) if mirror else Path(p)
                for p in command.outputs[-1:]
            ]
            output = b"".join(p.read_bytes() for p in named if p.is_file() and not capture.status)
            error = capture.log.read() if capture.status else None
            log = family.transcript(command.words, capture.stdout.read(), output, error)
            capture.rewrite(log, self._checkpoint)
        if capture.reading.dumps or flags:
            return self._completed(capture.reading, capture, flags)
        return self._from_folder(folder, started) or capture.reading

    def _launch(self, flags: Words, folder: Scratch | None, mirror: Mirror | None) -> Launch:
        command, family = self._command, self._command.family
        place = folder.path if folder else ""
        if family.variables:
            variables = family.variables(command.environment, place)
            return Launch(command.with_variables(variables), self._feed, variables)
        if not flags:
            return replace(self._in_place(()), merges_stdout=True)
        flags = (*(flag.replace("{folder}", place) for flag in flags), *self._plan.locations)
        if mirror is None:
            return self._in_place(flags)
        variables = command.variables | mirror.environment
        return Launch(command.confined_to(mirror, flags), self._feed, variables, mirror.cwd)

    def _in_place(self, flags: Words) -> Launch:
        command = self._command
        return Launch(command.with_flags(flags), self._feed, must_finish=command.overwrites_input)

    def _from_folder(self, ours: Scratch | None, started: int) -> Reading | None:
        """The dumps of a command that ran as given, if it wrote them to files."""
        path = self._command.dump_folder or (ours.path if ours else "")
        if not (os.path.isdir(path) and os.listdir(path)) or Snapshot([path]).last_change < started:
            return None
        if (
            ours
            and path == ours.path
            and not any(name.endswith(".txt") for name in os.listdir(path))
        ):
            return None  # XLA found the program in its cache
        *_, reading = PathSource(Request((path,))).read(self._checkpoint, previews=False)
        weakref.finalize(reading.library, lambda _kept: None, ours)  # dumps are read on demand
        if self._keeper:
            self._keeper.copy_dumps(path)
        return reading

    def _completed(self, reading: Reading, capture: Capture, flags: Words) -> Reading:
        """With row 0, where no dump shows the whole program before the first pass."""
        if not (flags and reading.dumps):
            return reading
        first = reading.dumps[0]
        if not (self._input or (first.top_level and first.banner.moment is Moment.BEFORE)):
            self._reprint()
            printed = self._printed
            with suppress(IrscopeError):
                self._input = input_dump(printed.open, INPUT, reading) if printed else None
            if self._input and printed and self._keeper:
                self._spool(INPUT).write(printed.read())
        reading = with_input(reading._replace(captured=True), self._input)
        if first.folders is None:
            return reading
        return with_stderr(reading, capture.log.read(), failed=bool(capture.status))

    def _reprint(self) -> None:
        """Without it the first rows are partial, which is no reason to show none."""
        command, tool = self._command, Tool.reading_for(self._command)
        flags, path = command.family.reprinting, command.only_input
        if self._has_reprinted or not tool or flags is None or path is None:
            return
        self._has_reprinted = True
        if self._plan.locations or command.prints_locations:
            flags += command.family.locations
        with suppress(IrscopeError), self._feed.opened() as stdin:
            self._printed = tool.reprint(path, flags, self._checkpoint, stdin)

    def _no_space(self) -> IrscopeError:
        place = f"{tempfile.gettempdir()} (set TMPDIR to use another place)"
        place = self._keeper.folder if self._keeper else place
        return IrscopeError(f"no space is left for the dumps of {self._command.name} in {place}")

    def _no_dumps(self, capture: Capture, reading: Reading, rejected: str) -> IrscopeError:
        name, said = self._command.name, without_reports(complaint(capture.log)).strip()
        for printed in (capture.log, capture.stdout):
            refuse_foreign(f"the output of {name}", printed.read(_SAMPLE_BYTES))
        if rejected:
            return IrscopeError(f"{rejected}:\n{said}".rstrip(":\n"))
        if not capture.status:
            is_shy = self._command.family.printing and self._plan.attempts == ((),)
            hint = _NO_FLAGS if is_shy else self._command.family.advice
            return IrscopeError(f"{name} dumped nothing; {hint}")
        tips = "".join(f"\n{tip}" for message in reading.trailing if (tip := advice(message)))
        how = f"was killed by {reading.killed_by}" if reading.killed_by else "failed"
        return IrscopeError(f"{name} {how} before it dumped a pass:\n{said}{tips}".rstrip(":\n"))


def _rejected(flags: Words, capture: Capture) -> str:
    """The one of our flags that the tool does not know."""
    said = " ".join(_REJECTION.findall(complaint(capture.log))) if capture.status else ""
    names = (name for flag in flags for name in re.findall(r"-+[a-zA-Z]+-[\w-]+", flag))
    return next((name for name in names if name.lstrip("-") in said), "")
