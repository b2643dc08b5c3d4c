"""The blocks of a function in LLVM IR or in machine IR."""

import re

from irscope.ir.flow import Jump, TextBlock

_NAME = rb'[\w$.-]++|"[^"\n]*+"'
_LABEL = re.compile(rb"(" + _NAME + rb"):")
# Only terminators have operands of the type `label`: a phi or a block address does not say it.
_TARGET = re.compile(rb'"[^"\n]*+"|;.*|\blabel %(' + _NAME + rb")")
_MACHINE_LABEL = re.compile(rb"bb\.\d+")
_MACHINE_TARGET = re.compile(rb"%(bb\.\d+)")
_PHI = re.compile(rb" = (?:\w+ )*?(?:G_)?PHI ")


def blocks(text: bytes) -> list[TextBlock]:
    found: list[TextBlock] = []
    for at, line in enumerate(text.split(b"\n")):
        if label := _LABEL.match(line):
            found.append(TextBlock(label[1], at, at + 1, has_name=not label[1].isdigit()))
        elif found and line.startswith((b" ", b"\t")):
            found[-1].end = at + 1
            if b"label %" in line:
                found[-1].jumps += [Jump(at, to) for to in _TARGET.findall(line) if to]
    return found


def machine_blocks(text: bytes) -> list[TextBlock]:
    found: list[TextBlock] = []
    lines = text.split(b"\n")
    for at, line in enumerate(lines):
        if label := _MACHINE_LABEL.match(line):
            found.append(TextBlock(label[0], at, at + 1))
        elif found and line.startswith(b" "):
            found[-1].end = at + 1
    for block in found:
        block.jumps = _machine_jumps(lines, block)
    return found


def _machine_jumps(lines: list[bytes], block: TextBlock) -> list[Jump]:
    """The list of successors says where it goes, and the instructions say from which line."""
    successors: list[bytes] = []
    named_at: dict[bytes, int] = {}
    for at in range(block.line + 1, block.end):
        if b"%bb." not in lines[at]:
            continue
        code = lines[at].partition(b";")[0]
        if code.lstrip().startswith(b"successors:"):
            successors = _MACHINE_TARGET.findall(code)
        elif not _PHI.search(code):
            named_at.update(dict.fromkeys(_MACHINE_TARGET.findall(code), at))
    return [Jump(named_at.get(to, block.end - 1), to, to in named_at) for to in successors]
