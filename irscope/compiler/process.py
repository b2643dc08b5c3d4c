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
_GRACE_SECONDS = 2.0
_ORPHANS_GRACE_SECONDS = 0.3  # a shell's background jobs ignore an interrupt
_running: set["Process"] = set()
_Stream = IO[bytes] | int


class TimedOutError(IrscopeError):
    """A program was stopped for running too long or printing too much."""


class Process:
    """A program in its own process group. Leaving the `with` block stops it if it still runs."""

    def __init__(
        self,
        command: Sequence[str],
        stdin: _Stream,
        stdout: _Stream,
        stderr: _Stream,
        *,
        inherited: Sequence[Spool] = (),
        environment: Mapping[str, str] | None = None,
        cwd: str | None = None,
        must_finish: bool = False,
    ) -> None:
        self._is_stopping = False
        self._must_finish = must_finish  # unless the user interrupts it
        try:
            self._popen = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                close_fds=bool(inherited),  # ours close anyway, and the user's are the command's
                pass_fds=[spool.file.fileno() for spool in inherited],
                env={**os.environ, **environment} if environment else None,
                cwd=cwd,
            )
        except FileNotFoundError:
            raise IrscopeError(f"cannot run {command[0]}: there is no such command") from None
        except OSError as error:
            raise IrscopeError(f"cannot run {command[0]}: {error.strerror}") from None
        _running.add(self)

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._must_finish &= kind is not KeyboardInterrupt
        self.stop(signal.SIGTERM if kind in (SystemExit, TimedOutError) else signal.SIGINT)

    def poll(self) -> int | None:
        return self._popen.poll()

    def stop(self, first: signal.Signals = signal.SIGINT) -> None:
        """It is given time to remove what it has half written."""
        self._is_stopping |= self.poll() is None
        if self._is_stopping:
            try:
                if self._must_finish:
                    self._popen.wait()
                elif not self._ends_on(first):
                    self._ends_on(signal.SIGTERM)
            finally:
                self._signal(signal.SIGKILL)
                self._popen.wait()
        _running.discard(self)

    def _ends_on(self, number: int) -> bool:
        """All of it: a launcher may end before the compiler that it started."""
        self._signal(number)
        due = time.monotonic() + _GRACE_SECONDS
        while (is_running := self.poll() is None) or self._signal(0):
            due = due if is_running else min(due, time.monotonic() + _ORPHANS_GRACE_SECONDS)
            if time.monotonic() > due:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def _signal(self, number: int) -> bool:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, number)
            return True
        return False


@atexit.register
def stop_all() -> None:
    for process in list(_running):
        process.stop()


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
    stdin: Spool | int = subprocess.DEVNULL,
    *,
    seconds: float | None = None,
    checkpoint: Checkpoint = unattended,
    most_bytes: int | None = None,
    inherited: Sequence[Spool] = (),
    environment: Mapping[str, str] | None = None,
    cwd: str | None = None,
) -> Finished:
    """Run to the end. Output goes to files, so no amount of it can block or fill memory."""
    stdout, stderr = Spool(), Spool()
    name = os.path.basename(command[0])
    started = time.monotonic()
    source = stdin.rewound() if isinstance(stdin, Spool) else stdin
    with Process(
        command,
        source,
        stdout.file,
        stderr.file,
        inherited=inherited,
        environment=environment,
        cwd=cwd,
    ) as process:
        while (status := process.poll()) is None:
            checkpoint("")
            if seconds is not None and time.monotonic() - started > seconds:
                raise TimedOutError(f"{name} was stopped after {seconds:g} seconds")
            if most_bytes is not None and stdout.size + stderr.size > most_bytes:
                raise TimedOutError(f"{name} was stopped after printing {human_size(most_bytes)}")
            time.sleep(min(POLL_SECONDS, 0.001 + (time.monotonic() - started) / 20))
    return Finished(status, stdout, stderr)
