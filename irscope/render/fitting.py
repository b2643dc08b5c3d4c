"""Fits a long line into a few rows, so that what changed or matched in it stays in sight."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, groupby, pairwise

from irscope import lazy_re
from irscope.render.text import Line, Part, crop, line_width, plain, width

_Stretch = tuple[int, int]
_PUNCTUATION = lazy_re.compile(r'"(?:[^"\\]|\\.)*"|->|[<>]=|, |[<{\[(]|[)\]}>]')
_RESULT = lazy_re.compile(r" (?:->|to) (?!\()")
# Folding less than this hides more than it gains.
_LEAST_FOLDED = 8
# What is left of the text between two changes, if brackets give nothing more to fold.
_LEAST_KEPT = 24
_MOST_FOLDS = 8  # of lists in one line
_HANGING_INDENT = 4
# How far from the edge a row may end, so as to break at a space.
_RAGGED = 14


def fitted(line: Line, size: int, rows: int, fill: str = "") -> list[Line]:
    """Lines of exactly `size` columns: `rows` of them, or one more if trimming lists won't do."""
    if (spare := size - line_width(line)) >= 0:
        return [[*line, (" " * spare, fill)]]
    return _refitted(tuple(line), size, rows, fill)


@lru_cache(maxsize=128)  # half of a search keystroke, on a screen of long lines
def _refitted(parts: tuple[Part, ...], size: int, rows: int, fill: str) -> list[Line]:
    text = _by_column(line := list(parts))
    hang, ragged = _margins(text, size)

    def room(rows: int, waste: int) -> int:
        return size - waste + (rows - 1) * (size - hang - waste)

    def fits(line: Line, rows: int) -> bool:
        text = _by_column(line)
        return len(text) <= size * rows and len(_breaks(text, size, hang, ragged)) <= rows

    if not fits(line, rows):
        excess = len(text) - room(rows, ragged // 3)
        trimmed = _folded(line, _list_folds(line, excess, gently=True), fill)
        trimmed = (
            trimmed if fits(trimmed, rows) else condensed(line, room(rows + 1, ragged // 3), fill)
        )
        line = trimmed if fits(trimmed, rows + 1) else condensed(line, room(rows + 1, ragged), fill)
    return wrapped_code(line, size, fill)


def wrapped_code(line: Line, size: int, fill: str = "") -> list[Line]:
    """All of it, broken at spaces where that takes no more rows."""
    text = _by_column(line)
    hang, ragged = _margins(text, size)
    tight, loose = (_breaks(text, size, hang, reach) for reach in (ragged, size // 2))
    return [
        crop([(" " * hang * bool(start), fill), *crop(line, start, end - start)], 0, size, fill)
        for start, end in pairwise([*min(loose, tight, key=len), len(text)])
    ]


def cut(line: Line, start: int, size: int, fill: str = "") -> Line:
    """Columns from `start`, with a sign at each end that hides something."""
    spare = start + size - line_width(line)
    if spare >= 0 and not start:
        return [*line, (" " * spare, fill)]
    shown = crop(line, start, size - (spare < 0), fill) + [("›", f"{fill} muted")] * (spare < 0)
    if start and plain(crop(line, 0, start + 1)).strip():
        shown = [("‹", f"{fill} muted"), *crop(shown, 1, size - 1)]
    return shown


def last_emphasis(line: Line) -> int:
    """The column at which the last change or match ends."""
    return max((end for _, end in _marked(line, ("_word", "match"))), default=0)


def condensed(line: Line, size: int, fill: str = "") -> Line:
    """Unchanged items of lists go first, then any unchanged text, and then the end."""
    for folds in (_list_folds, _blind_folds, _lead_in):
        if (excess := line_width(line) - size) > 0:
            line = _folded(line, folds(line, excess), fill)
    return cut(line, 0, size, fill) if line_width(line) > size else line


def _by_column(line: Line) -> str:
    """Its text, with one character for each column."""
    text = plain(line)
    if width(text) == len(text):
        return text
    return "".join(letter if width(letter) == 1 else "_" * width(letter) for letter in text)


def _margins(text: str, size: int) -> tuple[int, int]:
    """How far later rows are indented, and how far from the edge a row may end."""
    indent = len(text) - len(text.lstrip(" "))
    return min(indent + _HANGING_INDENT, size // 4), min(_RAGGED, size // 3)


def _breaks(text: str, size: int, hang: int, ragged: int) -> list[int]:
    starts, room = [0], size
    while len(text) - starts[-1] > room:
        edge = starts[-1] + room
        starts.append(text.rfind(" ", max(starts[-1], edge - ragged), edge + 1) + 1 or edge)
        room = max(1, size - hang)
    return starts


def _marked(line: Line, roles: tuple[str, ...]) -> list[_Stretch]:
    chosen = [at for at, (_, own) in enumerate(line) for role in roles if role in own]
    edges = list(accumulate([width(text) for text, _ in line if chosen], initial=0))
    return [(edges[at], edges[at + 1]) for at in dict.fromkeys(chosen)]


def _kept(line: Line) -> list[_Stretch]:
    """The op's name, and whatever the reader is looking for."""
    return sorted(_marked(line, (" op",))[:1] + _marked(line, ("_word", "match", "anchor")))


def _lists(text: str) -> Iterator[tuple[list[_Stretch], bool]]:
    """The items between each pair of brackets and, marked True, those of the line as a whole."""
    open_lists = [[len(text) - len(text.lstrip(" "))]]  # the start of each item so far
    for found in _PUNCTUATION.finditer(text):
        if found[0] == ", ":
            open_lists[-1].append(found.end())
        elif found[0] in "<{[(":
            open_lists.append([found.end()])
        elif found[0] in ")]}>" and open_lists[1:]:
            yield [(a, b - 2) for a, b in pairwise([*open_lists.pop(), found.start() + 2])], False
    yield [(a, b - 2) for a, b in pairwise(open_lists[0])], True


def _quiet_runs(line: Line) -> Iterator[tuple[int, list[_Stretch]]]:
    """Ranked by what folding loses. Operands, first items and the result type say most."""
    text, is_kept = _by_column(line), bytearray(line_width(line))
    for start, end in _kept(line):
        is_kept[start:end] = b"\1" * (end - start)
    result = max((found.end() for found in _RESULT.finditer(text)), default=len(text))
    for items, is_outermost in _lists(text):
        for is_loud, found in groupby(items, lambda item: is_kept.find(1, *item) >= 0):
            run = [] if is_loud else list(found)
            for is_whole, chosen in ((False, run[run[:1] == items[:1] :]), (True, run)):
                start, end = (chosen[0][0], chosen[-1][1]) if chosen else (0, 0)
                if end - start >= _LEAST_FOLDED:
                    has_operands = is_outermost or "%" in text[start:end]
                    yield is_whole + 2 * has_operands + 4 * (start > result), chosen


def _list_folds(line: Line, excess: int, *, gently: bool = False) -> list[_Stretch]:
    """Of each rank, the shortest run that is enough or, while none is, the longest."""
    runs = [(rank, items) for rank, items in _quiet_runs(line) if not (gently and rank)]
    folds: list[_Stretch] = []

    def gain(items: list[_Stretch]) -> int:
        start, end = items[0][0], items[-1][1]
        return end - start - 1 - sum(b - a - 1 for a, b in folds if start <= a and b <= end)

    def cost(run: tuple[int, list[_Stretch]]) -> tuple[int, bool, int]:
        return run[0], (spare := gain(run[1]) - excess) < 0, abs(spare)

    while runs and excess > 0 and len(folds) < _MOST_FOLDS:
        items = min(runs, key=cost)[1]
        start, end = items[0][0], items[-1][1]
        others = [(a, b) for a, b in folds if b <= start or a >= end]
        fold = _middle(items, excess + 1) if others == folds else (start, end)
        excess -= gain(items)
        folds = [*others, fold]
        runs = [run for run in runs if run[1][0][0] < start or run[1][-1][1] > end]
    return sorted(folds)


def _middle(items: list[_Stretch], size: int) -> _Stretch:
    """As few items from the middle as cover that many columns."""
    first = last = (len(items) - 1) // 2
    while items[last][1] - items[first][0] < size and (first or last + 1 < len(items)):
        if first >= len(items) - last - 1:
            first -= 1
        else:
            last += 1
    return items[first][0], items[last][1]


def _blind_folds(line: Line, excess: int) -> list[_Stretch]:
    """The middles of the longest stretches with nothing to look at."""
    edges = [0, *(edge for stretch in _kept(line) for edge in stretch), line_width(line)]
    quiet = list(zip(edges[::2], edges[1::2], strict=True))
    sizes = sorted((end - start for start, end in quiet), reverse=True)
    longest = max((total - excess) // nth for nth, total in enumerate(accumulate(sizes), 1))
    kept = max(_LEAST_KEPT, longest - 1)
    return [(a + kept // 2, b - (kept + 1) // 2) for a, b in quiet if b - a > kept + 1]


def _lead_in(line: Line, excess: int) -> list[_Stretch]:
    """Whatever still keeps the first match, or else the first change, out of sight."""
    size = line_width(line) - excess
    start, end = next(iter(_marked(line, ("match",)) or _marked(line, ("_word",))), (0, 0))
    over = min(end, start + size // 3) - (size - 2)
    return [(size // 4, size // 4 + over + 1)] if over > 0 else []


def _folded(line: Line, folds: list[_Stretch], fill: str) -> Line:
    shown, position, ellipsis = Line(), 0, ("…", f"{fill} elided")
    for start, end in folds:
        shown += [*crop(line, position, start - position), ellipsis]
        position = end
    shown += crop(line, position, line_width(line))
    return [part for last, part in pairwise([("", ""), *shown]) if not part == last == ellipsis]
