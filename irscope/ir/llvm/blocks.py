"""The basic blocks of a function or of a loop's dump, and the loops that they form."""

import re
from dataclasses import dataclass
from functools import lru_cache

from irscope.ir.language import Language
from irscope.ir.wiring import masked

_NAME = rb'[\w$.-]+|"[^"\n]*"'
_LABEL = re.compile(rb"(" + _NAME + rb"):")
_TARGET = re.compile(rb"label %(" + _NAME + rb")")
_PREHEADER, _LOOP, _EXITS = b"; Preheader:\n", b"\n; Loop:\n", b"\n; Exit blocks\n"


@dataclass(slots=True, eq=False)
class BlockText:
    text: bytes

    @property
    def label(self) -> bytes:
        """Empty for an entry block in a loop's dump."""
        return found[1] if (found := _LABEL.match(self.text)) else b""

    @property
    def is_named(self) -> bool:
        """Names last from one dump to the next, and numbers do not."""
        return bool(self.label) and not self.label.isdigit()

    @property
    def targets(self) -> list[bytes]:
        return _TARGET.findall(self.text)

    @property
    def lines(self) -> list[bytes]:
        """Without the label."""
        return self.text.split(b"\n")[bool(self.label) :]

    def instructions(self, language: Language) -> list[bytes]:
        """The lines, masked."""
        return _instructions(self.text, language)


@lru_cache(maxsize=4096)  # an eighth of `who` on an LLVM log
def _instructions(block: bytes, language: Language) -> list[bytes]:
    return masked(block, language).split(b"\n")[bool(_LABEL.match(block)) :]


@dataclass(slots=True, eq=False)
class Loop:
    preheader: BlockText | None
    body: list[BlockText]  # the header comes first
    exits: list[BlockText]

    @property
    def blocks(self) -> list[BlockText]:
        return [*filter(None, [self.preheader]), *self.body, *self.exits]

    @property
    def is_intact(self) -> bool:
        """Whether its dump holds each block once, and every block that its body branches to."""
        labels = {block.label for block in self.blocks}
        return (
            bool(self.body)
            and len(labels) == len(self.blocks)
            and all(block.label for block in (*self.body, *self.exits))
            and all(block.targets and labels.issuperset(block.targets) for block in self.body)
        )


def split_function(text: bytes) -> tuple[bytes, list[BlockText]]:
    """The lines up to the opening brace, and the blocks."""
    start = text.find(b"\n", text.find(b"define ")) + 1
    return text[:start], _split(text[start:].removesuffix(b"}"))


def split_loop(text: bytes) -> Loop:
    text, _, exits = text.partition(_EXITS)
    preheader, _, body = text.rpartition(_LOOP)
    # An exit is printed once for each edge that leads to it.
    distinct = {block.text: block for block in _split(exits)}
    first = next(iter(_split(preheader.removeprefix(_PREHEADER))), None)
    distinct.pop(first.text if first else b"", None)
    return Loop(first, _split(body), list(distinct.values()))


def _split(text: bytes) -> list[BlockText]:
    return [BlockText(block) for part in text.split(b"\n\n") if (block := part.strip(b"\n"))]


def natural_loops(blocks: list[BlockText]) -> list[Loop]:
    if not blocks:
        return []
    by_label = {block.label: block for block in blocks}
    successors = {b: [by_label[to] for to in b.targets if to in by_label] for b in blocks}
    predecessors: dict[BlockText, list[BlockText]] = {block: [] for block in blocks}
    for block, targets in successors.items():
        for target in dict.fromkeys(targets):
            predecessors[target].append(block)
    loops = []
    for header, waiting in _latches(blocks[0], successors).items():
        body = {header: None}
        while waiting:
            if (block := waiting.pop()) not in body:
                body[block] = None
                waiting += predecessors[block]
        if blocks[0] in body:  # a cycle with several entries is no loop to LLVM
            continue
        entries = [block for block in predecessors[header] if block not in body]
        exits = {to: None for block in body for to in successors[block] if to not in body}
        loops.append(Loop(entries[0] if len(entries) == 1 else None, list(body), list(exits)))
    return loops


def _latches(
    entry: BlockText, successors: dict[BlockText, list[BlockText]]
) -> dict[BlockText, list[BlockText]]:
    """For each block that a back edge leads to, where those edges come from."""
    latches: dict[BlockText, list[BlockText]] = {}
    on_path = {entry: True}
    path = [(entry, iter(successors[entry]))]
    while path:
        block, remaining = path[-1]
        target = next(remaining, None)
        if target is None:
            on_path[block] = False
            path.pop()
        elif target not in on_path:
            on_path[target] = True
            path.append((target, iter(successors[target])))
        elif on_path[target]:
            latches.setdefault(target, []).append(block)
    return latches
