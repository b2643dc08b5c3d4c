"""A mapping that shares all but a few of its values with another.

LLVM has a row for each pass on each function. A copy of the module's table for each would make
time and memory grow with the square of the number of functions.
"""

from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from math import isqrt
from typing import Any, TypeVar, final

V = TypeVar("V")
F = TypeVar("F")
# A smaller dict is as quick to copy.
_FEWEST_SHARED = 64


@final
class Revised(Mapping[str, V]):
    """It has the keys of `base`, in their order. No value may be false."""

    __slots__ = ("base", "changes", "worked_out")

    def __init__(
        self, base: dict[str, V], changes: dict[str, V], worked_out: dict[object, Any]
    ) -> None:
        self.base = base
        self.changes = changes
        self.worked_out = worked_out  # facts about `base`, shared by all its revisions

    def __getitem__(self, key: str) -> V:
        return self.changes.get(key) or self.base[key]

    def get(self, key: str, default: Any = None) -> Any:
        return self.changes.get(key) or self.base.get(key, default)

    def __contains__(self, key: object) -> bool:
        return key in self.base

    def __iter__(self) -> Iterator[str]:
        return iter(self.base)

    def __len__(self) -> int:
        return len(self.base)

    def values(self) -> ValuesView[V]:
        return as_dict(self).values()

    def items(self) -> ItemsView[str, V]:
        return as_dict(self).items()


def as_dict(mapping: Mapping[str, V]) -> dict[str, V]:
    """Not to be changed."""
    if type(mapping) is dict:  # `isinstance` is slow to say no about an abstract class
        return mapping
    return mapping.base | mapping.changes if isinstance(mapping, Revised) else dict(mapping)


def revised(mapping: Mapping[str, V], changes: dict[str, V]) -> Mapping[str, V]:
    """The mapping with other values for some of its keys."""
    if type(mapping) is Revised:
        base, changes, worked_out = mapping.base, mapping.changes | changes, mapping.worked_out
    else:
        base, worked_out = as_dict(mapping), {}
    if len(base) < _FEWEST_SHARED or len(changes) > isqrt(len(base)):
        return base | changes
    return Revised(base, changes, worked_out)


def revised_keys(old: Mapping[str, V], new: Mapping[str, V]) -> list[str] | None:
    """The keys whose values are not the very same, if the two share enough to tell at once."""
    if old is new:
        return []
    (first, before), (second, after) = _parts(old), _parts(new)
    if first is not second:
        return None
    touched = [key for key in before | after if before.get(key) is not after.get(key)]
    return [key for key in touched if old[key] is not new[key]]


def findings(mapping: Mapping[str, V], find: Callable[[V], F | None]) -> dict[str, F]:
    """What `find` makes of each value, where that is anything. A base is searched only once."""
    if not isinstance(mapping, Revised):
        return {key: found for key, value in mapping.items() if (found := find(value))}
    if find not in mapping.worked_out:
        mapping.worked_out[find] = findings(mapping.base, find)
    result: dict[str, F] = dict(mapping.worked_out[find])
    for key, value in mapping.changes.items():
        if found := find(value):
            result[key] = found
        else:
            result.pop(key, None)
    return result


def _parts(mapping: Mapping[str, V]) -> tuple[Mapping[str, V], dict[str, V]]:
    return (mapping.base, mapping.changes) if type(mapping) is Revised else (mapping, {})
