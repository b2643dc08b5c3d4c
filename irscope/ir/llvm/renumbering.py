"""Rewrites a loop's dump in the numbering of the function that it is spliced into.

One new value renumbers all those after it, and the blocks outside the loop were not printed again.
"""

import re
from collections.abc import Iterator
from operator import ne

from irscope.ir.language import MASK, Language
from irscope.ir.llvm.blocks import BlockText
from irscope.ir.sequences import common_pairs
from irscope.ir.wiring import split_names

_NUMBER = re.compile(rb'"[^"\n]*"|(?:(?<=%)|^)(\d+)(?![\w$.-])', re.MULTILINE)
_DEFINITION = re.compile(rb"^(?:  %)?(\d+)(?: = |:)", re.MULTILINE)
_OPCODE = re.compile(rb"  \0 = \w+")


def first_free_number(function: bytes) -> int:
    return max(map(int, _DEFINITION.findall(function)), default=0) + 1


def renumber(
    blocks: list[BlockText],
    matches: dict[BlockText, BlockText],
    replaced: list[BlockText],
    free: Iterator[int],
    language: Language,
) -> None:
    """`matches` gives the old block of each new one, and `replaced` all the old ones that go."""
    own = {number for block in blocks for number in _DEFINITION.findall(block.text)}
    names = {new.label: old.label for new, old in matches.items()}
    pairs = list(_same_lines(blocks, matches, replaced, language))
    old_names = _names_by_line([line for line, _, _ in pairs], language)
    new_names = _names_by_line([line for _, line, _ in pairs], language)
    for (_, new_line, is_same), old, new in zip(pairs, old_names, new_names, strict=False):
        defines = new_line.startswith(b"  %")
        for at, (was, now) in enumerate(zip(old, new, strict=False)):
            # What the loop defines is known by its definition; anything else, only by its uses.
            if (at == 0 and defines) or (is_same and now not in own and was.isdigit()):
                names.setdefault(now, was)
    names |= {number: b"%d" % next(free) for number in sorted(own - names.keys(), key=int)}
    for block in blocks if any(map(ne, names, names.values())) else ():
        block.text = _NUMBER.sub(lambda use: names.get(use[1], use[0]), block.text)


def _names_by_line(lines: list[bytes], language: Language) -> list[list[bytes]]:
    marked = MASK.join(split_names(b"\n".join(lines), language))
    return [line.split(MASK)[1::2] for line in marked.split(b"\n")]


def _same_lines(
    blocks: list[BlockText],
    matches: dict[BlockText, BlockText],
    replaced: list[BlockText],
    language: Language,
) -> Iterator[tuple[bytes, bytes, bool]]:
    """Each old line with the new one that it is, or (False) that it was edited into."""
    lines = {block: block.lines for block in [*blocks, *replaced]}
    shapes = {block: block.instructions(language) for block in lines}
    old_left, new_left = (
        {(block, at): shape for block in side for at, shape in enumerate(shapes[block])}
        for side in (replaced, blocks)
    )
    for new, old in matches.items():
        for old_at, new_at in common_pairs(shapes[old], shapes[new]):
            del old_left[old, old_at], new_left[new, new_at]
            yield lines[old][old_at], lines[new][new_at], True
    for has_moved in (True, False):
        waiting: dict[object, list[tuple[BlockText, int]]] = {}
        for place, shape in reversed(old_left.items()):
            waiting.setdefault(shape if has_moved else (place[0], _opcode(shape)), []).append(place)
        for (new, new_at), shape in list(new_left.items()):
            if found := waiting.get(shape if has_moved else (matches.get(new), _opcode(shape))):
                old, old_at = found.pop()
                del old_left[old, old_at], new_left[new, new_at]
                yield lines[old][old_at], lines[new][new_at], False


def _opcode(shape: bytes) -> bytes:
    found = _OPCODE.match(shape)
    return found[0] if found else shape
