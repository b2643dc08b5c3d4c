"""How alike two nodes are, for telling apart ops that share a name."""

from irscope import lazy_re
from irscope.bounded import BoundedCache
from irscope.ir.language import Language
from irscope.ir.node import Container, Node, Piece, pieces
from irscope.ir.wiring import masked
from irscope.limits import MIB

_SAMPLE_BYTES = 200_000
_WORD = lazy_re.compile(rb"[\w.]+")

_Features = tuple[frozenset[int], frozenset[int]]


# By digest, so that it does not keep the IR of an earlier run in memory.
_known = BoundedCache[tuple[int, ...], _Features](512)
_signatures = BoundedCache[int, bytes](4 * MIB)


def _features(node: Node) -> _Features:
    """The node's masked lines, each numbered by its repeats, and its words."""
    texts, size = [], 0
    for piece, _ in pieces(node):
        texts.append(piece.text)
        if (size := size + piece.text.size + 1) > _SAMPLE_BYTES:
            break
    key = tuple([text.digest for text in texts])
    if (features := _known.get(key)) is None:
        sample = b"".join([text.part(0, _SAMPLE_BYTES) + b"\n" for text in texts])
        _known.put(key, features := _features_of(sample, node.language), 1)
    return features


def _features_of(sample: bytes, language: Language) -> _Features:
    text = masked(sample, language)
    repeats: dict[bytes, int] = {}
    lines = set()
    for line in map(bytes.strip, text.splitlines()):
        repeats[line] = repeats.get(line, 0) + 1
        lines.add(hash((line, repeats[line])))
    return frozenset(lines), frozenset(map(hash, _WORD.findall(b" ".join(repeats))))


def overlap(first: frozenset[object], second: frozenset[object]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0


def text_similarity(first: Node, second: Node) -> float:
    """From 0 to 1. Words count beside lines because types and numbers survive a lowering."""
    if first is second:
        return 1.0
    return sum(map(overlap, _features(first), _features(second))) / 2


def own_lines(node: Node, source: Node, other: Node) -> bool:
    """Whether the node has lines that only the source has, and none that only the other has."""
    lines = _features(node)[0]
    return lines & _features(source)[0] > lines & _features(other)[0]


def masked_lines(piece: Piece) -> set[bytes]:
    return set(map(bytes.strip, masked(piece.text.read(), piece.language).split(b"\n")))


def similarity(first: Node, second: Node) -> float:
    """As `text_similarity`, but containers are known by the symbols that they hold."""
    if isinstance(first, Container) and isinstance(second, Container) and first.symbols:
        return overlap(first.symbols, second.symbols)
    return text_similarity(first, second)


def signature(node: Node) -> bytes:
    """The first line, masked."""
    text = (node.head if isinstance(node, Container) else node).text
    if (found := _signatures.get(text.digest)) is None:
        found = masked(text.read().partition(b"\n")[0], node.language)
        _signatures.put(text.digest, found, len(found))
    return found
