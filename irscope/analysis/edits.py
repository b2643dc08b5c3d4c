"""Pairs a removed line with the added line that it became."""

from collections.abc import Iterator
from functools import lru_cache

from irscope.ir.language import Language

_LOOKAHEAD = 24
_COMPARED_BYTES = 300
# Out of 100. Two unrelated ops on the same types score about 45.
_ALIKE = 58
_SAME_OP_BONUS = 25


def pair_edits(
    old: list[bytes], removed: list[int], new: list[bytes], added: list[int], language: Language
) -> Iterator[tuple[int, int]]:
    """Pairs in order, each line at most once. The work is linear in the number of lines."""

    def score(old_line: int, new_line: int) -> float:
        return _score(old[old_line][:_COMPARED_BYTES], new[new_line][:_COMPARED_BYTES], language)

    position = 0
    for at, old_line in enumerate(removed):
        # After a long stretch that pairs with nothing, catch up in proportion.
        position = max(position, at * len(added) // len(removed) - 8 * _LOOKAHEAD)
        window = added[position : position + _LOOKAHEAD]
        likeness = [score(old_line, new_line) - step / 4 for step, new_line in enumerate(window)]
        best = max(likeness, default=0)
        if best < _ALIKE:
            continue
        step = likeness.index(best)
        if any(score(rival, window[step]) > best + 10 for rival in removed[at + 1 : at + 4]):
            continue
        yield old_line, window[step]
        position += step + 1


@lru_cache(maxsize=20_000)
def _score(old: bytes, new: bytes, language: Language) -> float:
    from rapidfuzz.fuzz import ratio

    verb = _verb(old, language)
    return ratio(old, new) + (_SAME_OP_BONUS if verb and verb == _verb(new, language) else 0)


@lru_cache(maxsize=5_000)
def _verb(line: bytes, language: Language) -> bytes:
    """The op's name without its dialect, which a lowering often keeps."""
    return next(iter(language.op_names(line)), b"").rpartition(b".")[2]
