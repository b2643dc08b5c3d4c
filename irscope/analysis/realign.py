"""Mends an alignment by dataflow, where ops of one text were reordered or a region was repeated."""

from collections.abc import Container as Holder
from collections.abc import Iterator, Sequence
from itertools import chain, compress, count

from irscope import lazy_re
from irscope.analysis.alignment import Alignment
from irscope.analysis.dataflow import Donor, Tracer, UseGraph
from irscope.ir.language import MASK
from irscope.ir.sequences import common_pairs
from irscope.ir.wiring import Wiring
from irscope.progress import Checkpoint

# A block, in the marks below, with no other inside, all of whose ops were also added.
_REPEATED_BLOCK = lazy_re.compile(rb"\{a(?:a+o?|o)[{}]|\{a\}")


def realigned(
    old: Wiring, new: Wiring, first: Alignment, back: Sequence[int], checkpoint: Checkpoint
) -> Alignment | None:
    """None if there is nothing to gain. Its operands have yet to be checked."""
    gaps = first.gaps
    added = [line for _, lines in gaps for line in lines if line not in first.moved]
    gone = set(first.moved.values())
    is_reorder = first.old_count == first.new_count and bool(added or first.rewired)
    is_reorder = is_reorder and sorted(old.lines) == sorted(new.lines)
    if not (added or is_reorder):
        return None
    removed = [line for lines, _ in gaps for line in lines if line not in gone]
    texts = set(map(new.lines.__getitem__, added))
    origins, source_graph, target = first.origins(), UseGraph(old), UseGraph(new)
    repeated = _repeated_lines(old, texts) if _has_repeated_block(old, texts) else set()
    # Each of these texts is that of several ops, and the alignment may have mixed them up.
    contested = {
        t for t in texts.intersection(map(old.lines.__getitem__, removed)) if t.count(MASK) > 1
    }
    misled = dict(_misled_users(source_graph, target, first, origins, texts))
    contested.update(misled.values())
    if not (is_reorder or repeated or contested):
        return None
    doubted = {line for line in chain(first.rewired, first.moved) if new.lines[line] in contested}
    doubted.update(misled, compress(count(), map(repeated.__contains__, origins)))
    if is_reorder:
        doubted = set(range(len(new.lines))).difference(added)
    else:
        removed = [line for line in removed if line in repeated or old.lines[line] in contested]
    aligned = {line: origins[line] for line in doubted}
    source = Donor(source_graph, {*removed, *aligned.values()}, repeated)
    tracer = Tracer([source], checkpoint)
    (found,) = tracer.trace([(target, [*added, *doubted])], aligned, back)
    for line, origin in aligned.items():
        origins[line] = origin if (0, origin) not in tracer.claimed and line not in found else -1
    held, copied = set(origins), {}
    for line in sorted(found, key=lambda line: (aligned.get(line) != found[line][1], line)):
        if (origin := found[line][1]) in held:
            copied[line] = origin
        else:
            origins[line] = origin
            held.add(origin)
    edited = {
        line: origin
        for line, origin in first.edited.items()
        if origins[line] < 0 and line not in copied and origin not in held
    }
    return _from_origins(origins, first, edited, copied)


def _misled_users(
    old: UseGraph, new: UseGraph, first: Alignment, origins: list[int], added: Holder[bytes]
) -> Iterator[tuple[int, bytes]]:
    """The lines that now use an added op with the very text of the one that they used."""
    if not any(text in added for text in set(old.lines)):
        return
    for line, positions in first.rewired.items():
        for at in positions:
            now = new.definer(line, at)
            if origins[now] < 0 and (text := new.lines[now]).count(MASK) > 1:
                yield from [(line, text)] * (old.lines[old.definer(origins[line], at)] == text)


def _has_repeated_block(old: Wiring, texts: set[bytes]) -> bool:
    distinct = set(old.lines)
    if distinct.isdisjoint(texts):
        return False
    marks = {line: ord(_mark(line, texts)) for line in distinct}
    return bool(_REPEATED_BLOCK.search(bytes(map(marks.__getitem__, old.lines))))


def _mark(line: bytes, texts: Holder[bytes]) -> str:
    if line.startswith(b"}") or not line:
        return "{" if line.endswith(b"{") else "}"
    return "{" if line.endswith((b"{", b":")) else "a" if line in texts else "o"


def _repeated_lines(old: Wiring, texts: Holder[bytes]) -> set[int]:
    """Those of each block whose ops were all added too, but for its terminator."""
    repeated: set[int] = set()
    blocks: list[tuple[int, list[int]]] = []  # where each begins, and its lines that were not
    for at, line in enumerate(old.lines):
        is_label = line.endswith(b":")
        if blocks and (is_label or line.startswith(b"}") or not line):
            start, missing = blocks.pop()
            if missing in ([], [at - 1]) and at - start > len(missing):
                repeated.update(range(start, at))
            for _, outer in blocks[-1:]:
                outer += missing[:2]
        if blocks and line not in texts and not is_label:
            blocks[-1][1].append(at)
        if is_label or line.endswith(b"{"):
            blocks.append((at + 1, []))
    return repeated


def _from_origins(
    origins: list[int], first: Alignment, edited: dict[int, int], copied: dict[int, int]
) -> Alignment:
    """The most lines that are still in order stay, and the rest have moved."""
    kept = [(origin, line) for line, origin in enumerate(origins) if origin >= 0]
    order = [origin for origin, _ in kept]
    still = [kept[at] for at, _ in common_pairs(order, sorted(order))]
    result = Alignment.of_pairs(first.old_count, first.new_count, still)
    result.moved = {line: origin for origin, line in set(kept).difference(still)}
    result.copied = copied
    for removed, added in result.gaps if edited else ():
        last = -1
        for line in filter(edited.__contains__, added):
            if edited[line] in removed and edited[line] > last:
                result.edited[line] = last = edited[line]
    return result
