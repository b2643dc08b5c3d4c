"""Starts programs so that they can be cancelled, timed out and never left behind."""

import atexit
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from irscope.compiler.spool import Spool
from irscope.errors import IrscopeError
from irscope.ir.constants import human_size
from irscope.progress import Checkpoint, unattended

POLL_SECONDS = 0.005
_running: set["Process"] = set()
_Stream = IO[bytes] | int


class TimedOutError(IrscopeError):
    """A program was stopped for running too long or printing too much."""


class Process:
    """A program in its own process group. Leaving the `with` block kills whatever is left of it."""

    def __init__(
        self,
        command: Sequence[str],
        stdin: _Stream,
        stdout: _Stream,
        stderr: _Stream,
        *,
        inherited: Sequence[Spool] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        try:
            self._popen = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                pass_fds=[spool.file.fileno() for spool in inherited],
                env={**os.environ, **environment} if environment else None,
            )
        except FileNotFoundError:
            raise IrscopeError(f"cannot run {command[0]}: there is no such command") from None
        except OSError as error:
            raise IrscopeError(f"cannot run {command[0]}: {error.strerror}") from None
        _running.add(self)

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def poll(self) -> int | None:
        return self._popen.poll()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.wait()
        _running.discard(self)


@atexit.register
def kill_all() -> None:
    for process in list(_running):
        process.kill()


def signal_name(status: int) -> str:
    """The signal that an exit status stands for, also as a shell or a launcher reports it."""
    number = -status if status < 0 else (status - 128 if status < 192 else 256 - status)
    known = {member.value: member.name for member in signal.Signals}
    return known.get(number, "") if status < 0 or (status > 128 and status != 255) else ""


@dataclass(frozen=True, slots=True)
class Finished:
    status: int
    stdout: Spool
    stderr: Spool


def run(
    command: Sequence[str],
    stdin: Spool | None = None,
    *,
    seconds: float | None = None,
    checkpoint: Checkpoint = unattended,
    most_bytes: int | None = None,
    inherited: Sequence[Spool] = (),
    environment: Mapping[str, str] | None = None,
) -> Finished:
    """Run to the end. Output goes to files, so no amount of it can block or fill memory."""
    stdout, stderr = Spool(), Spool()
    name = os.path.basename(command[0])
    started = time.monotonic()
    source = stdin.rewound() if stdin else subprocess.DEVNULL
    with Process(
        command, source, stdout.file, stderr.file, inherited=inherited, environment=environment
    ) as process:
        while (status := process.poll()) is None:
            checkpoint("")
            if seconds is not None and time.monotonic() - started > seconds:
                raise TimedOutError(f"{name} was stopped after {seconds:g} seconds")
            if most_bytes is not None and stdout.size + stderr.size > most_bytes:
                raise TimedOutError(f"{name} was stopped after printing {human_size(most_bytes)}")
            time.sleep(min(POLL_SECONDS, 0.001 + (time.monotonic() - started) / 20))
    return Finished(status, stdout, stderr)
