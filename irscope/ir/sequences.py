"""Longest common subsequences, in time that grows linearly with huge inputs."""

from collections.abc import Hashable, Sequence
from itertools import compress, count, repeat
from operator import ne

# Equal items: where they start in the old and the new sequence, and how many there are.
Match = tuple[int, int, int]
# An exact alignment of this many items against as many holds the GIL for about 10 ms.
_WINDOW = 12_000


def common_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    shortest = min(len(old), len(new))
    prefix = next(compress(count(), map(ne, old, new)), shortest)
    if prefix == shortest:
        return [(0, 0, prefix)] if prefix else []
    numbers = dict(zip(dict.fromkeys(old), count()))
    first = list(map(numbers.__getitem__, old))
    absent = len(numbers)
    second = list(map(numbers.get, new, repeat(absent)))
    if max(len(old), len(new)) <= _WINDOW:
        return _exact(first, second)
    # Items on one side only would crowd the others out of a window.
    in_second = set(second)
    old_kept = list(compress(count(), map(in_second.__contains__, first)))
    new_kept = [at for at, number in enumerate(second) if number != absent]
    shared = _windowed([first[at] for at in old_kept], [second[at] for at in new_kept])
    runs: list[Match] = []
    for old_at, new_at, size in shared:
        run_old, run_new, length = old_kept[old_at], new_kept[new_at], 0
        for o, n in zip(
            old_kept[old_at : old_at + size], new_kept[new_at : new_at + size], strict=True
        ):
            if o != run_old + length or n != run_new + length:
                runs.append((run_old, run_new, length))
                run_old, run_new, length = o, n, 0
            length += 1
        runs.append((run_old, run_new, length))
    return runs


def common_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    return [(o + at, n + at) for o, n, size in common_runs(old, new) for at in range(size)]


def _exact(old: list[int], new: list[int]) -> list[Match]:
    from rapidfuzz.distance import LCSseq  # an eighth of start-up, and many never diff

    blocks = LCSseq.editops(old, new).as_matching_blocks()
    return [(block.a, block.b, block.size) for block in blocks if block.size]


def _windowed(old: list[int], new: list[int]) -> list[Match]:
    """Align a window of each, in proportion, and keep only the half that its end cannot skew."""
    runs: list[Match] = []
    old_at = new_at = 0
    while old_at < len(old) and new_at < len(new):
        old_left, new_left = len(old) - old_at, len(new) - new_at
        share = min(1.0, _WINDOW / max(old_left, new_left))
        old_size, new_size = (max(1, round(left * share)) for left in (old_left, new_left))
        found = _exact(old[old_at : old_at + old_size], new[new_at : new_at + new_size])
        kept = [run for run in found if share == 1 or run[0] + run[1] < (old_size + new_size) / 2]
        runs += [(old_at + o, new_at + n, size) for o, n, size in kept]
        if share == 1:
            break
        o, n, size = kept[-1] if kept else (0, 0, 0)
        if o + n + 2 * size < (old_size + new_size) / 4:
            o, n, size = max(o + size, old_size // 4), max(n + size, new_size // 4), 0
        old_at, new_at = old_at + o + size, new_at + n + size
    return runs
