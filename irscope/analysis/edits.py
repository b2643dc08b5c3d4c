"""Pairs a removed line with the added line that it became."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from operator import sub

from irscope.ir.language import Language

_LOOKAHEAD = 24
_COMPARED_BYTES = 300
# Out of 100. Two unrelated ops on the same types score about 45.
_ALIKE = 58
_SAME_OP_BONUS = 25
_DISTANCE_COSTS = [step / 4 for step in range(_LOOKAHEAD)]


def pair_edits(
    old: list[bytes], removed: list[int], new: list[bytes], added: list[int], language: Language
) -> Iterator[tuple[int, int]]:
    """Pairs in order, each line at most once. The work is linear in the number of lines."""
    was, now = (
        [side[at][:_COMPARED_BYTES] for at in lines]
        for side, lines in ((old, removed), (new, added))
    )
    position = 0
    for at, line in enumerate(was):
        # After a long stretch that pairs with nothing, catch up in proportion.
        position = max(position, at * len(added) // len(removed) - 8 * _LOOKAHEAD)
        window = now[position : position + _LOOKAHEAD]
        scores = map(_score, repeat(line), window, repeat(language))
        likeness = list(map(sub, scores, _DISTANCE_COSTS))
        best = max(likeness, default=0)
        if best < _ALIKE:
            continue
        step = likeness.index(best)
        if any(_score(rival, window[step], language) > best + 10 for rival in was[at + 1 : at + 4]):
            continue
        yield removed[at], added[position + step]
        position += step + 1


@lru_cache(maxsize=20_000)  # a seventh of `blame` and `list --stat`
def _score(old: bytes, new: bytes, language: Language) -> float:
    import rapidfuzz

    verb = _verb(old, language)
    return rapidfuzz.fuzz.ratio(old, new) + (
        _SAME_OP_BONUS if verb and verb == _verb(new, language) else 0
    )


@lru_cache(maxsize=5_000)
def _verb(line: bytes, language: Language) -> bytes:
    """The op's name without its dialect, which a lowering often keeps."""
    return next(iter(language.op_names(line)), b"").rpartition(b".")[2]
