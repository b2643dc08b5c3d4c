"""A step's messages: as diagnostics, and as pieces that are shown and searched like IR."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from irscope import lazy_re, pcre
from irscope.analysis.focus import EVERYTHING, Focus
from irscope.analysis.ledger import Counted, Ledger
from irscope.frontends.mlir.reports import UNPLACED
from irscope.ir.node import Container, Piece, find, keyed
from irscope.ir.store import NOTHING, decode, encode
from irscope.progress import Checkpoint
from irscope.readers.messages import Message, Severity
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline

_CARET_LINE = rb"(?: *+\|)?[ \t~]*+\^[ ~]*+$"
# A line above a caret is quoted source, whatever it says.
_HEADER = pcre.compile(
    rb"(?m)^(?:\S.*?: )??(?:fatal )?(error|warning|remark|note): (?!.*+\n" + _CARET_LINE + rb")"
)
_CARET = lazy_re.compile(rb"(?m)^" + _CARET_LINE)


class Level(StrEnum):
    CRASH = "crash"
    ERROR = "error"
    WARNING = "warning"
    REMARK = "remark"
    NOTE = "note"
    INFO = "info"  # whatever else the compiler wrote


class Diagnostic(NamedTuple):
    severity: Level
    text: str  # with the source that it quotes
    is_placed: bool = True  # it is known to be from the row that holds it


def diagnostics(step: Step, focus: Focus = EVERYTHING) -> Iterator[Diagnostic]:
    """In the order written, so a note follows what it is about."""
    for said in _in_focus(step, focus):
        text = said.text.read()
        placed = text.removeprefix(encode(UNPLACED))
        for level, part in _split(placed, said):
            if part.strip():
                yield Diagnostic(level, decode(part.strip(b"\n")), len(placed) == len(text))


def _split(text: bytes, said: Message) -> Iterator[tuple[Level, bytes]]:
    end = text.find(encode(said.headline)) if said.severity is Severity.CRASH else len(text)
    headers = [(found.start(), found[1]) for found in _HEADER.finditer(text, 0, end)]
    yield Level.INFO, text[: headers[0][0] if headers else end]
    for (start, level), (following, _) in pairwise([*headers, (end, b"")]):
        caret = _CARET.search(text, start, following)
        stop = caret.end() if caret else text.find(b"\n\n", start, following)
        stop = following if stop < 0 else stop
        yield Level(level.decode()), text[start:stop]
        yield Level.INFO, text[stop:following]
    yield Level.CRASH, text[end:]


def _in_focus(step: Step, focus: Focus) -> list[Message]:
    """Less those of runs on scopes that are not in focus."""
    if not step.messages:
        return []
    roots = [focus.narrow(side.root) for side in (step.before, step.after)] if focus.label else []
    elsewhere = {
        message
        for run in (step.runs if roots and not focus.path else ())
        if not any(find(root, run.scope) for root in roots)
        for message in run.messages
    }
    return [message for message in step.messages if message not in elsewhere]


def message_tree(step: Step, focus: Focus) -> Container:
    language = step.language
    blank = Piece(language, "messages", None, NOTHING, None)
    kept = _in_focus(step, focus)
    said = (Piece(language, "messages", None, message.text, None) for message in kept)
    return Container(blank, keyed(said), blank)


def message_ledger(timeline: Timeline, focus: Focus, checkpoint: Checkpoint) -> Ledger:
    """Messages do not carry over from step to step, so each row has a count and no change."""

    def stage(step: Step, _focus: Focus) -> Counted:
        said = message_tree(step, focus)
        return Counted(said, said, comparable=False)

    return Ledger(timeline, EVERYTHING, checkpoint, stage)
