"""A least-recently-used cache bounded by the total weight of its values."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

from irscope.forked import Lock

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
_lock = Lock()


class BoundedCache(Generic[K, V]):
    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._items: OrderedDict[K, tuple[V, int]] = OrderedDict()

    def get(self, key: K) -> V | None:
        with _lock:
            if key not in self._items:
                return None
            self._items.move_to_end(key)
            return self._items[key][0]

    def peek(self, key: K) -> V | None:
        """As `get`, for a value that is seldom wanted again, so it stays next in line to go."""
        found = self._items.get(key)
        return found[0] if found else None

    def put(self, key: K, value: V, weight: int) -> None:
        """The newest value stays, however heavy."""
        with _lock:
            self._room += self._items.pop(key, (value, 0))[1] - weight
            self._items[key] = (value, weight)
            while self._room < 0 and len(self._items) > 1:
                self._room += self._items.popitem(last=False)[1][1]
