"""Runs opt or llc on a case, and judges what llvm-reduce makes of it."""

import os
import shlex
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL

from irscope.compiler.pipeline import spelled
from irscope.compiler.process import POLL_SECONDS, Finished, Process
from irscope.compiler.reduce.driver import Case, Driver
from irscope.compiler.reduce.search import WORKERS, PendingTest, Shrinker
from irscope.compiler.scratch import Mirror, Scratch
from irscope.compiler.spool import Spool
from irscope.compiler.tool import QUICK_CRASH, Tool, complaint
from irscope.errors import IrscopeError
from irscope.ir.store import decode, encode
from irscope.progress import Checkpoint

# llvm-reduce can only run a program, so this one asks irscope and waits for the verdict.
_ASKING = """mkfifo "verdict-$$" && exec 3<> "verdict-$$" || exit 1
echo "$$ $1" > questions
read status <&3
exit "${status:-1}"
"""
_MODULE_NAME = ("; ModuleID = ", "source_filename = ")


def run_confined(path: str, flags: Sequence[str], text: str, checkpoint: Checkpoint) -> Finished:
    """A flag or a pass may write files."""
    mirror = Mirror(flags)
    words = [*map(mirror.confined, flags)]
    return Tool(path).run(words, Spool([encode(text)]), checkpoint=checkpoint, mirror=mirror)


@dataclass
class LlvmDriver(Driver):
    path: str
    flags: Sequence[str]
    reducer: str
    # For llc, which takes no pipeline: the flags that stop it before and after the rows.
    stops: tuple[str, str] | None = None
    is_opt: bool = True
    suffix = ".ll"

    def __post_init__(self) -> None:
        self.name = os.path.basename(self.path)

    def run(self, case: Case, checkpoint: Checkpoint, *, to_search: bool = False) -> Finished:
        return run_confined(self.path, self._words(case), case.text, checkpoint)

    def before(self, case: Case, checkpoint: Checkpoint, *, to_search: bool = False) -> Finished:
        idle = self.stops[0] if self.stops else "-S" if self.is_opt else "-stop-after=verify"
        return run_confined(self.path, [*self.flags, idle], case.text, checkpoint)

    def pipeline(self, case: Case) -> str:
        if self.is_opt:
            return spelled("module", case.passes).removeprefix("module(")[:-1]
        return shlex.join(self._words(case))

    def reproducer(self, case: Case) -> str:
        return f"; RUN: {shlex.join([self.name, *self._words(case)])} < %s\n{case.text}"

    def readable(self, case: Case, checkpoint: Checkpoint) -> Case:
        lines = (line for line in case.text.split("\n") if not line.startswith(_MODULE_NAME))
        return case._replace(text="\n".join(lines).strip("\n") + "\n")

    def _words(self, case: Case) -> list[str]:
        if self.is_opt:
            return [*self.flags, "-S", f"-passes={spelled('module', case.passes)}"]
        return [*self.flags, *(self.stops or ())[1:]]

    def shrink(self, search: Shrinker) -> None:
        search.activity = "llvm-reduce"
        scratch = Scratch()
        try:
            self._reduce_in(Path(scratch.path), scratch, search)
        finally:
            scratch.remove()

    def _reduce_in(self, folder: Path, scratch: Scratch, search: Shrinker) -> None:
        (folder / "input.ll").write_bytes(encode(search.best.text))
        (folder / "ask.sh").write_text(_ASKING)
        os.mkfifo(folder / "questions")
        command = [self.reducer, "--test=/bin/sh", "--test-arg=ask.sh", f"-j={WORKERS}"]
        said, environment = Spool(), scratch.environment | QUICK_CRASH
        with (
            open(os.open(folder / "questions", os.O_RDWR | os.O_NONBLOCK), "rb", 0) as questions,
            Process(
                [*command, "-o=reduced.ll", "input.ll"],
                DEVNULL,
                DEVNULL,
                said.file,
                environment=environment,
                cwd=scratch.path,
            ) as process,
        ):
            asked: deque[tuple[str, PendingTest]] = deque()
            first = search.best
            while process.poll() is None:
                search.checkpoint()
                for question in decode(questions.read() or b"").splitlines():
                    asker, _, path = question.partition(" ")
                    case = first._replace(text=decode((folder / path).read_bytes()))
                    asked.append((asker, search.begin(case)))
                if asked and asked[0][1].future.done():
                    _answer(folder, *asked.popleft(), search)
                else:
                    time.sleep(POLL_SECONDS / 5)
        # It may itself crash on a strange module, and what it has found by then is good.
        if process.poll() and search.best is first:
            raise IrscopeError(f"{self.reducer} failed: {complaint(said)[-400:]}")


def _answer(folder: Path, asker: str, trial: PendingTest, search: Shrinker) -> None:
    is_kept = search.verdict(trial)
    if is_kept:
        search.best = min(trial.case, search.best, key=lambda c: (c.text.count("\n"), len(c.text)))
    verdict = folder / f"verdict-{asker}"
    with open(os.open(verdict, os.O_RDWR), "wb", 0) as pipe:
        pipe.write(b"0\n" if is_kept else b"1\n")
    verdict.unlink()
