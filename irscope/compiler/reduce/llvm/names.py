"""Dumps name a pass by its class, and `opt -passes` by another name. Only opt knows which."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from irscope.compiler.pipeline import spelled
from irscope.compiler.process import Finished
from irscope.compiler.values.generic import split_list
from irscope.ir.store import decode
from irscope.timeline.observation import Planned

# Runs opt with these flags on this program.
Opt = Callable[[Sequence[str], str], Finished]

_HAS_A_LOOP = """define void @f(i1 %c) {
  br label %loop
loop:
  br i1 %c, label %loop, label %end
end:
  ret void
}
"""
_RUNNING = re.compile(r"^ *Running pass: (.*?) on ", re.MULTILINE)
_LISTED = re.compile(r"^  ([\w-]+)(?:<.*)?$", re.MULTILINE)
_MOST_GUESSES = 8


def printed_pipeline(opt: Opt, flags: Sequence[str]) -> list[Planned]:
    finished = opt([*flags, "-print-pipeline-passes", "-disable-output"], "")
    return list(_leaves(decode(finished.stdout.read()).strip(), ()))


def _leaves(text: str, anchors: tuple[str, ...]) -> Iterator[Planned]:
    for part in split_list(text):
        if part.endswith(")"):
            anchor, _, inner = part[:-1].partition("(")
            yield from _leaves(inner, (*anchors, anchor))
        elif part:
            yield Planned(part, "", anchors)


class PassNames:
    def __init__(self, opt: Opt, pipeline: Sequence[Planned]) -> None:
        self._opt = opt
        self._pipeline = list(dict.fromkeys(pipeline))
        self._classes: dict[str, str] = {}

    def of(self, title: str) -> list[Planned]:
        """The pass, with each set of parameters that the pipeline gives it."""
        for guess in self._guesses(title):
            if self._class_of(guess) == title:
                return [p for p in self._pipeline if _stem(p) == _stem(guess)] or [guess]
        return []

    def _guesses(self, title: str) -> Iterator[Planned]:
        plain = title.removesuffix("Pass").lower()

        def unlikeness(planned: Planned) -> float:
            return -SequenceMatcher(None, plain, _stem(planned).replace("-", "")).ratio()

        known = sorted(self._pipeline, key=unlikeness)
        yield from known[:_MOST_GUESSES]
        listed = _LISTED.findall(decode(self._opt(["--print-passes"], "").stdout.read()))
        yield from sorted((Planned(name, "", ()) for name in listed), key=unlikeness)[
            :_MOST_GUESSES
        ]
        yield from known[_MOST_GUESSES:]

    def _class_of(self, planned: Planned) -> str:
        if planned.name not in self._classes:
            passes = "-passes=" + spelled("module", [planned])
            flags = [passes, "-debug-pass-manager", "-disable-verify", "-disable-output"]
            ran = _RUNNING.findall(decode(self._opt(flags, _HAS_A_LOOP).stderr.read()))
            self._classes[planned.name] = ran[-1] if ran else ""  # a loop is first made canonical
        return self._classes[planned.name]


def _stem(planned: Planned) -> str:
    is_about_analysis = planned.name.startswith(("require<", "invalidate<"))
    return planned.name if is_about_analysis else planned.name.partition("<")[0]
