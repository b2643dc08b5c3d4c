"""How a compiler failed, less whatever changes when the program is cut down."""

import os
import re
from typing import NamedTuple

from irscope.compiler.process import Finished, signal_name
from irscope.ir.store import decode

_READ_BYTES = 1 << 20
_ERROR = re.compile(r"(?:^|: )error: (.*)", re.MULTILINE)
_FATAL = re.compile(r"LLVM ERROR: .*|Assertion (?:[`'].*' failed|failed: .*)|UNREACHABLE exec.*")
_FAILED_PASS = re.compile(r"IR Dump After (.*?) Failed")
_CURRENT_OP = re.compile(r'see current operation: \s*(?:%\S+ = )?"([^"]+)"')
_QUOTED_OP = re.compile(r'(?:%\S+ = )?("\w+\.[\w.]+")\(.*')
_INCIDENTAL = re.compile(
    r"""%(?!llvm\.)[\w.$#-]+|\^bb\d+|\bt\d+\b|0x[0-9a-f]{6,}|loc\(.*\)|[^\s"']*"?:\d+:\d+"""
)
_FRAME = re.compile(r"^\d+ +(\S+) +0x[0-9a-f]+([0-9a-f]{3})\b", re.MULTILINE)
_HANDLER_FRAMES = 12  # the signal handler and abort() take up to nine
_COMPARED_FRAMES = 4
_OVERFLOW_FRAMES = 250  # LLVM prints at most 256


class Symptom(NamedTuple):
    signal: str
    message: str
    op: str = ""  # that the error is about
    failed_pass: str = ""
    # Where it crashed. Addresses differ from run to run, except within a page.
    frames: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, finished: Finished) -> "Symptom | None":
        if not finished.status:
            return None
        size, descriptor = finished.stderr.size, finished.stderr.file.fileno()
        said = decode(finished.stderr.read(_READ_BYTES))
        if size > _READ_BYTES:
            said += decode(os.pread(descriptor, _READ_BYTES, max(_READ_BYTES, size - _READ_BYTES)))
        banner = _FAILED_PASS.search(said)
        # After a banner, what crashed is the printing that irscope asked for.
        if not banner and (signal := signal_name(finished.status)):
            return cls(signal, next(iter(fatal_errors(said)), ""), frames=_frames(said))
        said = said[: banner.start()] if banner else said
        message = next(iter(errors(said) or fatal_errors(said)), "")
        error = _ERROR.search(said)
        op = error and _CURRENT_OP.search(said, error.end())
        return cls("", message, op[1] if op else "", banner[1] if banner else "")

    def __str__(self) -> str:
        how = f"crashes with {self.signal}" if self.signal else "fails"
        return f"{how}: {self.message}" if self.message else how


def errors(said: str) -> list[str]:
    return list(map(_essence, _ERROR.findall(said)))


def fatal_errors(said: str) -> list[str]:
    return list(map(_essence, _FATAL.findall(said)))


def _essence(message: str) -> str:
    return _INCIDENTAL.sub("…", _QUOTED_OP.sub(r"\1", message)).strip()


def _frames(said: str) -> tuple[tuple[str, str], ...]:
    frames = _FRAME.findall(said)
    if len(frames) > _OVERFLOW_FRAMES:  # it ran out of stack anywhere in the cycle
        return tuple(sorted(set(frames[_OVERFLOW_FRAMES // 2 :])))
    handler = enumerate(frames[:_HANDLER_FRAMES], 1)
    start = max(
        (at for at, (file, _) in handler if file.startswith(("libc.", "libsystem"))), default=0
    )
    # A stack so shallow that it reaches libc's start-up code is compared whole.
    return tuple(frames[start : start + _COMPARED_FRAMES] or frames)
