"""What a reduction keeps. Each goal checks that the rows show it, and then judges smaller cases."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irscope.analysis.query import Matcher, Mode, Query
from irscope.compiler.process import Finished, run
from irscope.compiler.reduce.driver import Case, Driver, Judge, Start
from irscope.compiler.reduce.symptom import Symptom, errors, fatal_errors
from irscope.compiler.scratch import Scratch
from irscope.compiler.tool import complaint
from irscope.errors import IrscopeError
from irscope.ir.store import decode, encode
from irscope.progress import Checkpoint
from irscope.readers.messages import Severity
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

_SKIP = 125
_CANNOT_RUN = (126, 127)
_SHOWN_CHARACTERS = 400


class Kept(NamedTuple):
    judge: Judge
    description: str  # completes "it still"


@dataclass(frozen=True, slots=True)
class Failure:
    """The same error from the same pass, or a crash in the same place."""

    def check(self, rows: Sequence[Step]) -> None:
        if not _failed(rows):
            what = f"row {rows[0].label} did not fail" if len(rows) == 1 else "no such row failed"
            raise IrscopeError(f"{what}; say what to keep with --grep or --test")

    def kept(
        self, start: Start, timeline: Timeline, rows: Sequence[Step], checkpoint: Checkpoint
    ) -> Kept:
        driver, case, _ = start
        finished = driver.run(case, checkpoint)
        wanted = Symptom.of(finished)
        if wanted is None:
            raise _not_reproduced(start, "succeeds")
        _refuse_if_not_run(driver, finished)
        if not _is_as_recorded(wanted, timeline, _failed(rows)):
            raise _not_reproduced(start, f"instead {wanted}")
        again = Symptom.of(driver.run(case, checkpoint)) if wanted.signal else wanted
        if again is None:
            raise _not_reproduced(start, "crashes only some of the time")
        by_place = again == wanted

        def judge(case: Case, checkpoint: Checkpoint) -> bool:
            seen = Symptom.of(driver.run(case, checkpoint))
            if seen and not by_place:  # it corrupts memory, and crashes wherever that shows
                seen = seen._replace(frames=wanted.frames)
            # Invalid IR can crash a parser too.
            return seen == wanted and not (wanted.signal and driver.before(case, checkpoint).status)

        return Kept(judge, str(wanted))


@dataclass(frozen=True, slots=True)
class Introduces:
    """More lines match after the passes than before them."""

    query: Query

    def check(self, _rows: Sequence[Step]) -> None:
        if not self.query.text:
            raise IrscopeError("the query is empty")

    def kept(
        self, start: Start, timeline: Timeline, _rows: Sequence[Step], checkpoint: Checkpoint
    ) -> Kept:
        driver, case, _ = start
        finished = driver.run(case, checkpoint, to_search=True)
        _refuse_if_not_run(driver, finished)
        if symptom := Symptom.of(finished):
            raise IrscopeError(f"--grep needs a result to search, but {driver.name} {symptom}")
        matcher = self._matcher(timeline, finished.stdout.read())

        def counts(case: Case, after: Finished, checkpoint: Checkpoint) -> tuple[int, int]:
            count = 0 if after.status else matcher.count(after.stdout.read())
            before = driver.before(case, checkpoint, to_search=True) if count else None
            return matcher.count(before.stdout.read()) if before else 0, count

        def judge(case: Case, checkpoint: Checkpoint) -> bool:
            old, new = counts(case, driver.run(case, checkpoint, to_search=True), checkpoint)
            return new > old

        old, new = counts(case, finished, checkpoint)
        if new <= old:
            found = f"{old} lines match before it, and {new}" if new else "no line matches"
            raise IrscopeError(
                f"a replay does not introduce {self.query.text}: {found} after it; "
                "`irscope who` names the pass that does"
            )
        return Kept(judge, f"introduces {self.query.text}")

    def _matcher(self, timeline: Timeline, result: bytes) -> Matcher:
        query, aliases = self.query, timeline.library.aliases.values
        literal = Matcher(query, aliases, regex=False)
        is_literal = query.mode is Mode.LITERAL or (
            query.mode is Mode.AUTO and query.text != "." and literal.count(result)
        )
        is_regex = query.mode is Mode.REGEX or query.could_be_regex
        return Matcher(query, aliases, regex=True) if is_regex and not is_literal else literal


@dataclass(frozen=True, slots=True)
class ShellTest:
    """The command exits as it does at first. `{}` holds the result, or a failure's reproducer."""

    command: str

    def check(self, _rows: Sequence[Step]) -> None:
        if "{}" not in self.command:
            raise IrscopeError(
                "the test needs {} where the program's file goes, as in 'grep -q foo {}'"
            )

    def kept(
        self, start: Start, _timeline: Timeline, _rows: Sequence[Step], checkpoint: Checkpoint
    ) -> Kept:
        driver, case, _ = start
        finished = driver.run(case, checkpoint)
        _refuse_if_not_run(driver, finished)
        fails = bool(finished.status)

        def after(case: Case, finished: Finished, checkpoint: Checkpoint) -> Finished:
            text = encode(driver.reproducer(case)) if fails else finished.stdout.read()
            return self._run(text, driver, checkpoint)

        def before(case: Case, checkpoint: Checkpoint) -> int:
            text = driver.before(case, checkpoint).stdout.read()
            return self._run(text, driver, checkpoint).status

        first = after(case, finished, checkpoint)
        if first.status in _CANNOT_RUN:
            raise IrscopeError(f"the test cannot be run: {complaint(first.stderr)}")
        if first.status == _SKIP:
            raise IrscopeError(f"the test skips this program, with exit status {_SKIP}")
        # Where the passes make the difference, a program that is bad from the start is no answer.
        earlier = first.status if fails else before(case, checkpoint)
        turns = earlier not in (first.status, _SKIP)

        def judge(case: Case, checkpoint: Checkpoint) -> bool:
            finished = driver.run(case, checkpoint)
            if bool(finished.status) != fails or (fails and driver.before(case, checkpoint).status):
                return False
            is_same = after(case, finished, checkpoint).status == first.status
            return is_same and (not turns or before(case, checkpoint) == earlier)

        turn = f" after the passes, and {earlier} before" * turns
        return Kept(judge, f"gives the test exit status {first.status}{turn}")

    def _run(self, text: bytes, driver: Driver, checkpoint: Checkpoint) -> Finished:
        scratch = Scratch()
        try:
            with open(path := os.path.join(scratch.path, "program" + driver.suffix), "wb") as file:
                file.write(text)
            command = ["sh", "-c", self.command.replace("{}", shlex.quote(path))]
            # A test that is stopped half-way cannot remove its own temporary files.
            return run(command, checkpoint=checkpoint, environment=scratch.environment)
        finally:
            scratch.remove()


Goal = Failure | Introduces | ShellTest


def _failed(rows: Sequence[Step]) -> list[Step]:
    """LLVM marks no pass as failed, and goes on after an error."""
    marked = [step for step in rows if step.has_stopped]
    return marked or [s for s in rows if any(m.severity >= Severity.ERROR for m in s.messages)]


def _is_as_recorded(symptom: Symptom, timeline: Timeline, failed: Sequence[Step]) -> bool:
    """A tree holds no messages, and threads can put one on a later row."""
    rows = [step for step in timeline if step.compile == failed[0].compile]
    messages = [said for step in rows for said in step.messages if said.severity >= Severity.ERROR]
    said = "\n".join(decode(message.text.read()) for message in messages)
    has_crashed = any(step.verdict is Status.CRASHED for step in failed)
    if (
        not symptom.signal
        and has_crashed
        and all(step.verdict is Status.CRASHED for step in failed)
    ):
        return symptom.message in errors(said) + fatal_errors(said)
    if symptom.signal and not has_crashed:
        return False
    recorded = fatal_errors(said) if symptom.signal else errors(said) + fatal_errors(said)
    return not recorded or symptom.message in recorded


def _refuse_if_not_run(driver: Driver, finished: Finished) -> None:
    symptom = Symptom.of(finished)
    if symptom and driver.names_failed_pass and not (symptom.signal or symptom.failed_pass):
        said = complaint(finished.stderr).partition("\n")[0][:_SHOWN_CHARACTERS]
        raise IrscopeError(
            f"{driver.name} cannot replay these passes: {said}\n"
            "name a tool that has the compiler's passes and dialects with --mlir-opt"
        )


def _not_reproduced(start: Start, how: str) -> IrscopeError:
    guess = (
        "it may need the compiler that wrote the dumps, its other flags, threads or locations, "
        "or earlier passes, as in 0..failed"
    )
    return IrscopeError(
        f"the failure does not reproduce: {start.driver.name} {how[:_SHOWN_CHARACTERS]}\n"
        + "\n".join(start.warnings or [guess])
    )
