"""The reports of --dump-pass-pipeline and --mlir-timing."""

import re
from collections.abc import Iterator, Sequence

from irscope import lazy_re
from irscope.ir.store import Store, decode, encode
from irscope.readers.dump import Reading
from irscope.readers.messages import Message, message
from irscope.timeline.observation import Planned

_PIPELINE = lazy_re.compile(
    r"^Pass Manager with \d+ passes:\n(\S.*(?:\n(?: .*|\)))*)\n*", re.MULTILINE
)
_TIMING = lazy_re.compile(
    r"^===-+===\n +\.\.\. Execution time report \.\.\.\n===-+===\n(?s:.*?)%\) +Total$", re.MULTILINE
)
_TIMED_PASS = lazy_re.compile(
    r"^ *(\d+\.\d+) \( *[\d.]+%\)(?: +[\d.]+ \( *[\d.]+%\))? +(.+)$", re.MULTILINE
)
_ENDING = lazy_re.compile(
    r"^(?:.*: )?error: |^.*(?:Assertion|LLVM ERROR|PLEASE submit|Stack dump)", re.M
)
_NOT_WRITTEN = lazy_re.compile(r"^Error (?:while creating directory|opening output file)", re.M)
_LOST = (
    "the compiler could not write some dumps to files, so no pass is blamed; "
    "add --mlir-print-ir-before-all to the command, which has it print them"
)
UNPLACED = "From this run as a whole; which pass wrote each of these is not known:"
UNPLACED_NOTICE = (
    "a large input is dumped in a quicker way, which does not show the pass of each message, so "
    "they are all on the first row; add --mlir-print-ir-before-all to the command to place them"
)
_PIPELINE_TOKEN = lazy_re.compile(r"[\w.:-]+|\S")


def pipeline_in(messages: Sequence[Message]) -> list[Planned] | None:
    """A pass manager prints its pipeline as it starts."""
    for said in reversed(messages):
        data = said.text.read()
        if b"Pass Manager with" in data and (found := _PIPELINE.findall(decode(data))):
            return list(passes_in(found[-1]))
    return None


def times_in(messages: Sequence[Message]) -> list[tuple[str, float]]:
    reports = (_TIMING.search(decode(said.text.read())) for said in messages[-2:])
    found = next(filter(None, reports), None)
    return [(title, float(time)) for time, title in _TIMED_PASS.findall(found[0])] if found else []


def less_reports(messages: tuple[Message, ...], store: Store) -> tuple[Message, ...]:
    kept = []
    for said in messages:
        data = said.text.read()
        has_report = b"Pass Manager with" in data or b"Execution time report" in data
        kept.append(message(encode(without_reports(decode(data))), store) if has_report else said)
    return tuple(filter(None, kept))


def with_stderr(reading: Reading, stderr: bytes, *, failed: bool) -> Reading:
    """For dumps that went to a tree. Only the error that ended the run has a known pass."""
    text, store = decode(stderr), reading.library.store
    said = without_reports(text).strip("\n")
    end = _ENDING.search(said) if failed else None
    earlier, last = (said[: end.start()], said[end.start() :]) if end else (said, "")
    pipeline, times = (found[0] if (found := r.search(text)) else "" for r in (_PIPELINE, _TIMING))
    opening = [pipeline, earlier.strip() and f"{UNPLACED}\n{earlier}"]
    head, tail = (
        tuple(filter(None, [message(encode(part), store) for part in parts]))
        for parts in (opening, [last, times])
    )
    first, *rest = reading.dumps
    notices = reading.notices + (UNPLACED_NOTICE,) * bool(earlier.strip())
    dumps = (first._replace(messages=head), *rest)
    lost = _LOST if _NOT_WRITTEN.search(said) else ""
    notices += (lost,) * bool(lost)
    return reading._replace(dumps=dumps, trailing=tail, notices=notices, shredded=lost)


def without_reports(text: str) -> str:
    return _TIMING.sub("", _PIPELINE.sub("", text))


def passes_in(pipeline: str) -> Iterator[Planned]:
    name, options, depth, start = "", "", 0, 0
    anchors: list[str] = []
    for token in _PIPELINE_TOKEN.finditer(pipeline):
        text = token[0]
        if text == "{":
            depth, start = depth + 1, start if depth else token.end()
        elif text == "}":
            depth, options = depth - 1, " ".join(pipeline[start : token.start()].split())
        elif depth:
            continue
        elif text in ",()":
            if name and text != "(":
                yield Planned(name, options, tuple(anchors[1:]))
            anchors = [*anchors, name] if text == "(" else anchors[: -1 if text == ")" else None]
            name = options = ""
        else:
            name = text
