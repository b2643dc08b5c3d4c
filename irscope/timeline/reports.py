"""Each pass's options and time, from the reports of --dump-pass-pipeline and --mlir-timing."""

import re
from collections.abc import Iterator

from irscope.ir.sequences import common_pairs
from irscope.ir.store import decode, encode
from irscope.readers.dump import Reading
from irscope.readers.messages import Message, message
from irscope.timeline.step import Step

_PIPELINE = re.compile(r"^Pass Manager with \d+ passes:\n(\S.*(?:\n(?: .*|\)))*)\n*", re.MULTILINE)
_TIMING = re.compile(
    r"^===-+===\n +\.\.\. Execution time report \.\.\.\n===-+===\n(?s:.*?)%\) +Total$", re.MULTILINE
)
_TIMED_PASS = re.compile(
    r"^ *(\d+\.\d+) \( *[\d.]+%\)(?: +[\d.]+ \( *[\d.]+%\))? +(.+)$", re.MULTILINE
)
_PIPELINE_TOKEN = re.compile(r"[\w.:-]+|\S")


def annotate(steps: list[Step], reading: Reading) -> None:
    whole = [step for step in steps if not step.runs[0].is_interlude]
    opening = [said for dump in reading.dumps[:2] for said in dump.messages]
    for said in opening[:2]:
        if found := _PIPELINE.search(decode(said.text.read())):
            passes = list(_passes(found[1]))
            outer = [step for step in whole if not step.runs[0].inside]
            names = [step.runs[0].banner.name for step in outer]
            for at, position in common_pairs(names, [name for name, _ in passes]):
                outer[at].options = passes[position][1]
    for said in reading.trailing[-2:]:
        if found := _TIMING.search(decode(said.text.read())):
            times = _TIMED_PASS.findall(found[0])
            titles = [step.runs[0].banner.title for step in whole]
            for at, position in common_pairs(titles, [title for _, title in times]):
                whole[at].seconds = float(times[position][0])
    if reading.captured:
        for step in steps:
            kept = (_message_without_reports(said, reading) for said in step.messages)
            step.messages = tuple(said for said in kept if said)


def _message_without_reports(said: Message, reading: Reading) -> Message | None:
    data = said.text.read()
    if b"Pass Manager with" not in data and b"Execution time report" not in data:
        return said
    return message(encode(without_reports(decode(data))), reading.library.store)


def without_reports(text: str) -> str:
    return _TIMING.sub("", _PIPELINE.sub("", text))


def _passes(pipeline: str) -> Iterator[tuple[str, str]]:
    """Each pass of a textual pipeline, with its options."""
    name, depth, start = "", 0, 0
    for token in _PIPELINE_TOKEN.finditer(pipeline):
        text = token[0]
        if text == "{":
            depth, start = depth + 1, start if depth else token.end()
        elif text == "}":
            depth -= 1
            if not depth:
                yield name, " ".join(pipeline[start : token.start()].split())
                name = ""
        elif not depth:
            if name and text in ",)":
                yield name, ""
            name = "" if text in ",()" else text
