"""What Tab offers in a prompt."""

import glob
import os
from collections import Counter
from collections.abc import Iterable

from irscope import lazy_re
from irscope.analysis.diff import count_ops
from irscope.ir.store import decode
from irscope.progress import Checkpoint
from irscope.timeline.timeline import Timeline
from irscope.tui.prompt import Completer

_LAST_WORD = lazy_re.compile(r"(?<![\w.-])[\w.-]*$")


def among(text: str, names: Iterable[str]) -> list[str]:
    """The text with its last word replaced by each name that begins with it, or else has it."""
    word, names = _LAST_WORD.findall(text)[0], list(dict.fromkeys(names))
    found = [name for name in names if name.startswith(word)]
    found += [name for name in names if word.lower() in name.lower() and not name.startswith(word)]
    return [text.removesuffix(word) + name for name in found]


def passes(timeline: Timeline | None) -> Completer:
    return lambda text, _: among(text, (step.name for step in timeline or ()))


def ops(timeline: Timeline | None) -> Completer:
    """The most widespread first."""

    def complete(text: str, checkpoint: Checkpoint) -> list[str]:
        if timeline and not found:
            timeline.read_all(checkpoint)
            pieces = Counter[bytes]()
            for piece in timeline.library.pieces:
                checkpoint("listing the ops")
                pieces.update(count_ops(piece).keys())
            found.extend(decode(op) for op, _ in pieces.most_common())
        return among(text, found)

    found: list[str] = []
    return complete


def paths(text: str, _checkpoint: Checkpoint) -> list[str]:
    found = sorted(glob.glob(glob.escape(os.path.expanduser(text)) + "*"))
    return [path + os.sep * os.path.isdir(path) for path in found]
