"""xDSL prints the whole module between passes, and the last result as its ordinary output."""

import re
from itertools import pairwise

from irscope import lazy_re
from irscope.ir.mlir.language import MLIR
from irscope.ir.store import decode, encode
from irscope.readers.dump import Banner, Body, Dump, Moment, Reading
from irscope.readers.messages import Message, message
from irscope.timeline.observation import Evidence, Observation

_LAST = "(last pass)"
_BANNER = lazy_re.compile(rb"IR after ([\w.-]+)( \(failed\))?:\n")
_UNBANNERED = lazy_re.compile(rb'(?<!:\n)^(?="?builtin\.module\b)', re.MULTILINE)
_OPTIONS = lazy_re.compile(r"\{.*?\}")


class XdslBanner(Banner):
    pass


def find_banner(line: bytes) -> tuple[Banner, int, int] | None:
    found = _BANNER.fullmatch(line)
    if not found:
        return None
    name, failed = decode(found[1]), bool(found[2])
    return XdslBanner(MLIR, Moment.AFTER, name, name, None, failed, not failed), 0, len(line)


def transcript(words: tuple[str, ...], stdout: bytes, output: bytes, error: bytes | None) -> bytes:
    """Only the command line names the last pass, and one that failed."""
    spaced = [part for word in words for part in re.split(r"(?<=^--passes)=|(?<=^-p)(?=.)", word)]
    named = [value for flag, value in pairwise(spaced) if flag in ("-p", "--passes")]
    names = [encode(name.strip()) for name in _OPTIONS.sub("", "".join(named[-1:])).split(",")]
    if not all(names):
        return error or b""
    log = _UNBANNERED.sub(lambda _: b"IR after %s:\n" % names[-1], stdout + output)
    done = len(_BANNER.findall(log)) % len(names)
    if error is not None and done:
        cause = error.strip().rpartition(b"\n")[2].strip()
        log += b"IR after %s (failed):\nerror: %s\n" % (names[done], cause)
    return log + (error or b"")


def observe(reading: Reading) -> Evidence:
    observations, number = list[Observation](), 0
    end = Dump(Banner(MLIR, Moment.AFTER, ""), "", Body(), messages=reading.trailing)
    for dump in (*reading.dumps, end):
        result, said = _without_result(dump.messages, reading)
        if result and observations:
            last = XdslBanner(MLIR, Moment.AFTER, _LAST, _LAST)
            observations.append(Observation(last, result, (), number, is_next=True))
        if dump is end:
            break
        # --split-input-file puts a separator between two programs.
        is_split = result or any(b"// -----" in text.text.read() for text in said)
        number += bool(is_split and observations)
        observations.append(Observation(dump.banner, dump.body, (), number, said, is_next=True))
    return Evidence(observations, said, {}, [])


def _without_result(
    messages: tuple[Message, ...], reading: Reading
) -> tuple[Body | None, tuple[Message, ...]]:
    text = b"\n".join(said.text.read() for said in messages) + b"\n"
    start = _UNBANNERED.search(text)
    outline = reading.library.outliner(MLIR).outline(text[start.start() :]) if start else None
    if not (start and outline):
        return None, messages
    rest = text[: start.start()] + text[start.start() + outline.extent.end :]
    return Body(outline.node), tuple(filter(None, [message(rest, reading.library.store)]))
