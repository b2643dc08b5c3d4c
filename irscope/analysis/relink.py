"""Tells apart lines of the same masked text by who uses them.

Text alone cannot say which of three `scf.for %i = %a to %b` lines became which, and a wrong guess
makes every use of %i look rewired. A line's users know: each points at its true counterpart.
"""

from collections import deque

from irscope.ir.wiring import Wiring


def relinked(old: Wiring, new: Wiring, origins: list[int]) -> list[int]:
    """For each new line, the old line of the same text that its users suggest, or -1."""
    old_line_of, new_line_of = _line_of_each_name(old), _line_of_each_name(new)
    linked = [-1] * len(origins)
    taken: set[int] = set()
    # Users mostly follow their definitions, so going backwards settles each user first.
    for line in reversed(range(len(origins))):
        if linked[line] < 0 and origins[line] >= 0 and origins[line] not in taken:
            linked[line] = origins[line]
            taken.add(origins[line])
        if linked[line] < 0:
            continue
        for old_name, name in zip(old.names_on(linked[line]), new.names_on(line), strict=True):
            was, now = old_line_of[old.definitions[old_name]], new_line_of[new.definitions[name]]
            if linked[now] < 0 and was not in taken and old.lines[was] == new.lines[now]:
                linked[now] = was
                taken.add(was)
    left: dict[bytes, deque[int]] = {}
    for line in sorted(set(origins) - taken - {-1}):
        left.setdefault(old.lines[line], deque()).append(line)
    for line, origin in enumerate(linked):
        if origin < 0 and (candidates := left.get(new.lines[line])):
            linked[line] = candidates.popleft()
    return linked


def _line_of_each_name(wiring: Wiring) -> list[int]:
    return [line for line in range(len(wiring.lines)) for _ in wiring.names_on(line)]
