"""Guesses from the action log which attempts succeeded, since it does not say.

A guess only chooses where to bisect. A wrong one costs a replay, and never decides a row.
"""

import re
from collections.abc import Sequence

from irscope.compiler.rewrites.actions import Stop

_VALUE_NUMBER = re.compile(r"(?<=%)\d+")
# Further on, the same text is more likely to be another op, such as one in the next function.
_NEARBY_ATTEMPTS = 8


def around_likely_rewrites(stops: Sequence[Stop]) -> list[int]:
    """In order, the stops just before and just after each likely change."""
    found: set[int] = set()
    last_iteration, survivors = None, set[str]()
    for at in reversed(range(1, len(stops))):
        stop = stops[at]
        if stop.pattern is None:
            found |= {at - 1, at}
            last_iteration, survivors = None, set()
            continue
        # The greedy driver ends with an iteration in which every attempt fails.
        last_iteration = last_iteration or stop.iterations
        unnumbered = _VALUE_NUMBER.sub("", stop.op_text)
        if stop.iterations == last_iteration:
            survivors.add(unnumbered)
        nearby = stops[at + 1 : at + 1 + _NEARBY_ATTEMPTS]
        is_tried_again = any(later.op_text == stop.op_text for later in nearby)
        if unnumbered not in survivors and not is_tried_again:
            found |= {at - 1, at}
    return sorted(found)
