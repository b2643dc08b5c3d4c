"""An mlir-opt-like tool, for the jobs that need one beside the dumps."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from subprocess import DEVNULL

from irscope.compiler.command import Command
from irscope.compiler.pass_help import PassHelp
from irscope.compiler.process import Finished, run
from irscope.compiler.scratch import Mirror
from irscope.compiler.spool import Spool
from irscope.errors import IrscopeError
from irscope.ir.node import Node, pieces
from irscope.ir.store import decode
from irscope.progress import Checkpoint, unattended

_NAMES = ("mlir-opt", *(f"mlir-opt-{version}" for version in range(30, 15, -1)))
_PASS_HELP = re.compile(r"^ {6}--([\w.-]+) +- +(.*)((?:\n {8}.*|\n {4}=.*)*)", re.MULTILINE)
_OPTION_HELP = re.compile(r"^ {8}--([\w-]+)\S* +- +(.*)", re.MULTILINE)
_HELP_SECONDS = 10
_SHOWN_BYTES = 3000
# An LLVM tool that crashes otherwise spends seconds naming the frames of its stack.
QUICK_CRASH = {"LLVM_DISABLE_SYMBOLIZATION": "1"}


@dataclass(frozen=True, slots=True)
class Tool:
    path: str
    flags: tuple[str, ...] = ()  # what it needs in order to read this program

    @classmethod
    def find(cls, named: str | None, needed_for: str) -> "Tool":
        path = next(filter(None, map(shutil.which, [named] if named else _NAMES)), None)
        if path is None and named:
            raise IrscopeError(f"cannot run {named}: there is no such command")
        if path is None:
            raise IrscopeError(
                f"{needed_for} needs mlir-opt; install it (on Debian, mlir-22-tools) "
                "or name yours with --mlir-opt"
            )
        return cls(path)

    @classmethod
    def reading_for(cls, command: Command) -> "Tool | None":
        """One that parses the command's input. It is never a script, which may do anything."""
        path, beside = command.program, command.family.opt_beside
        if path and beside:
            folders = map(os.path.dirname, (path, os.path.realpath(path)))
            path = next(filter(os.path.isfile, (os.path.join(f, beside) for f in folders)), None)
        return cls(path, command.syntax_flags) if path else None

    def run(
        self,
        arguments: Sequence[str],
        stdin: Spool | int = DEVNULL,
        *,
        seconds: float | None = None,
        checkpoint: Checkpoint = unattended,
        mirror: Mirror | None = None,
    ) -> Finished:
        return run(
            [
                os.path.abspath(self.path) if os.sep in self.path else self.path,
                *self.flags,
                *arguments,
            ],
            stdin,
            seconds=seconds,
            checkpoint=checkpoint,
            environment=QUICK_CRASH | (mirror.environment if mirror else {}),
            cwd=mirror.cwd if mirror else None,
        )

    def replay(
        self,
        pipeline: str,
        program: Spool,
        flags: Sequence[str] = (),
        seconds: float | None = None,
        checkpoint: Checkpoint = unattended,
    ) -> Finished:
        """In a scratch folder: options may name files to write, and may come from anyone's log."""
        mirror = Mirror([pipeline])
        arguments = [f"--pass-pipeline={mirror.confined(pipeline)}", "--mlir-disable-threading"]
        return self.run(
            [*arguments, *flags], program, seconds=seconds, checkpoint=checkpoint, mirror=mirror
        )

    def pass_help(self) -> dict[str, PassHelp]:
        """What its --help says of each pass."""
        return _pass_help(self.path, os.path.getmtime(shutil.which(self.path) or self.path))

    def reprint(
        self, path: str, flags: Sequence[str], checkpoint: Checkpoint, stdin: int = DEVNULL
    ) -> Spool:
        """The input as this tool prints it, which is how its dumps will look."""
        result = self.run([path, *flags], stdin, checkpoint=checkpoint)
        if result.status:
            raise IrscopeError(f"{self.path} cannot read {path}:\n{complaint(result.stderr)}")
        return result.stdout


def flags_to_print_like(node: Node) -> list[str]:
    """In the same form, and with locations if it has them."""
    own = [piece for piece, _ in pieces(node)]
    is_generic = any(piece.text.part(0, 1) == b'"' for piece in own[:1])
    has_locations = any(piece.located for piece in own)
    return ["--mlir-print-op-generic"] * is_generic + ["--mlir-print-debuginfo"] * has_locations


def complaint(stderr: Spool) -> str:
    return decode(stderr.read(_SHOWN_BYTES)).strip()


@lru_cache(maxsize=1)
def _pass_help(tool: str, _built: float) -> dict[str, PassHelp]:
    try:
        text = decode(run([tool, "--help"], seconds=_HELP_SECONDS).stdout.read())
    except IrscopeError:
        return {}
    return {
        name: PassHelp(description, dict(_OPTION_HELP.findall(options)))
        for name, description, options in _PASS_HELP.findall(text)
    }
