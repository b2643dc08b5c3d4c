"""Whether one buffer holds the same in two rows."""

import math
from dataclasses import dataclass

from irscope.compiler.values.elements import Number, shortest, width
from irscope.compiler.values.records import Contents


@dataclass(frozen=True, slots=True)
class Difference:
    buffer: str
    position: tuple[int, ...] | None  # of the first element that differs; None if the shapes do
    before: Number | tuple[int, ...]
    after: Number | tuple[int, ...]
    count: int  # of the elements that differ


@dataclass(frozen=True, slots=True)
class Agreement:
    """How far two versions of a buffer agree."""

    compared: int  # elements that were written in both
    lost: int = 0  # elements that were written only in the first
    difference: Difference | None = None
    first: int | None = None  # the row-major index of the first that differs


def compare(name: str, old: Contents, new: Contents, rtol: float) -> Agreement:
    if old.shape != new.shape:
        if any(len(side.again or b"") != len(side.data) for side in (old, new)):
            return Agreement(0)  # its very size depends on memory that was never written
        return Agreement(1, 0, Difference(name, None, old.shape, new.shape, 1))
    if old.data == old.again == new.data == new.again:
        return Agreement(len(old.data) // width(old.element))
    before, after = old.values(), new.values()
    compared = lost = 0
    differing: list[tuple[int, Number, Number]] = []
    for at, (was, now) in enumerate(zip(before, after, strict=False)):
        if was is None or now is None:
            lost += was is not None
            continue
        compared += 1
        if not _agree(was, now, rtol):
            differing.append((at, was, now))
    if not differing:
        return Agreement(compared, lost)
    at, was, now = differing[0]
    was, now = shortest(was, old.element), shortest(now, new.element)
    difference = Difference(name, _position(at, old.shape), was, now, len(differing))
    return Agreement(compared, lost, difference, at)


def _agree(was: Number, now: Number, rtol: float) -> bool:
    """Integers are always exact. A NaN equals any NaN, and only a tolerance equates the zeros."""
    if isinstance(was, int):
        return was == now
    if math.isnan(was) or math.isnan(now):
        return math.isnan(was) and math.isnan(now)
    if rtol:
        return math.isclose(was, now, rel_tol=rtol)
    return was == now and math.copysign(1, was) == math.copysign(1, now)


def _position(index: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    position = []
    for size in reversed(shape):
        index, own = divmod(index, size)
        position.append(own)
    return tuple(position[::-1])
