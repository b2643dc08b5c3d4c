"""Tells apart the compiles in one log, which nothing separates, and finds each one's root dumps."""

from collections.abc import Iterator, Sequence

from irscope.ir.node import Container, Node, Piece, find, pieces
from irscope.ir.similarity import signature, similarity, text_similarity
from irscope.readers.banners import Moment
from irscope.readers.dump import Dump

_UNRELATED = 0.3


def root_dumps(dumps: Sequence[Dump]) -> set[Dump]:
    """The dumps of whole programs. Inner modules print just like outer ones."""
    if all(dump.folders is not None for dump in dumps):
        return {dump for dump in dumps if dump.top_level}
    marked = {dump for dump in dumps if dump.top_level}
    modules = {
        dump: node
        for dump in dumps
        if dump.banner.unit is None
        and isinstance(node := dump.node, Container)
        and node.op == node.language.root_op
    }
    # A pass that logs anything after a root dump hides the blank line that marks it.
    outer = {
        modules[dump]
        for dump in marked
        if dump in modules and dump.banner.moment is not Moment.INPUT
    }
    inner: set[Container] = set()
    for module in outer or set(modules.values()):
        inner.update(_inner_containers(module, inner))
    others = {n for d in dumps if isinstance(n := d.node, Container) and d not in modules}
    inner_names = {node.name for node in inner}
    inner_names |= {node.name for other in others for node in _inner_containers(other, inner)}
    inner_symbols = {s for node in inner if node.op == node.language.root_op for s in _own(node)}
    outer_symbols = {symbol for node in outer for symbol in _own(node)}
    names = {node.name for node in outer or modules.values()}
    for dump, node in modules.items():
        if dump in marked:
            continue
        own = _own(node)
        if outer:
            is_outer = len(own & outer_symbols) > len(own & inner_symbols)
            is_root = node.name in names and (is_outer or node.name not in inner_names)
        else:
            is_root = (len(names) == 1 or node.symbol is None) and not (
                own and own <= inner_symbols
            )
        if is_root:
            marked.add(dump)
    return marked


def _own(module: Container) -> set[str]:
    return {child.symbol for child in module.children.values() if child.symbol}


def _inner_containers(node: Container, seen: set[Container]) -> list[Container]:
    found = []
    for child in node.children.values():
        if isinstance(child, Container) and child not in seen:
            found += [child, *_inner_containers(child, seen)]
    return found


def compile_numbers(dumps: Sequence[Dump], roots: set[Dump]) -> list[int]:
    """For each dump, which compile wrote it. A pass may run a whole compile inside itself."""
    unplaced = [dump for dump in dumps if dump.banner.unit is None]
    by_content = _numbers_by_content(unplaced, roots)
    if len(unplaced) == len(dumps):
        return by_content
    # The other dumps say where they begin a compile, and otherwise continue the one before.
    found, numbers = iter(by_content), list[int]()
    outer = begun = 0
    compiles: dict[tuple[int, int], int] = {}
    for dump in dumps:
        outer = next(found) if dump.banner.unit is None else outer
        begun += dump.begins_compile
        numbers.append(compiles.setdefault((outer, begun), len(compiles)))
    return numbers


def _numbers_by_content(dumps: Sequence[Dump], roots: set[Dump]) -> list[int]:
    numbers = [0] * len(dumps)
    if all(dump.folders is not None for dump in dumps):
        return numbers
    number = newest = 0
    start = next((at for at, d in enumerate(dumps) if d.banner.moment is not Moment.INPUT), 0)
    program: Node | None = None
    resume: tuple[int, int, int] | None = None  # where an outer compile goes on, and its state
    for at, dump in enumerate(dumps):
        is_root = dump in roots and dump.node is not None
        if resume and at == resume[0]:
            (_, number, start), resume = resume, None
        elif program and dump.node and at > start:
            unrelated = is_root and _is_another_program(dump.node, program)
            if unrelated and not resume and (back := _return_of(program, dumps, at, start, roots)):
                resume = (back, number, start)
            if unrelated or _restarts(dumps, start, at, program, roots):
                newest += 1
                number, start, program = newest, at, None
        numbers[at] = number
        program = dump.node if is_root else program
    return numbers


def _is_another_program(node: Node, program: Node) -> bool:
    if not (isinstance(node, Container) and isinstance(program, Container)):
        return False
    if node is program or node.language is not program.language:
        return False
    if not node.symbols or not program.symbols or node.symbols & program.symbols:
        return False
    return text_similarity(node, program) < _UNRELATED or len(program.symbols) > 1


def _return_of(
    program: Node, dumps: Sequence[Dump], at: int, start: int, roots: set[Dump]
) -> int | None:
    for later in range(at + 1, len(dumps)):
        dump = dumps[later]
        if dump in roots and dump.node and similarity(dump.node, program) > 0.5:
            return None if dump.banner.name == dumps[start].banner.name else later
    return None


def _restarts(dumps: Sequence[Dump], start: int, at: int, program: Node, roots: set[Dump]) -> bool:
    """Whether the pipeline begins again here, on something other than the program so far."""
    first, dump = dumps[start], dumps[at]
    if (dump.banner.name, dump.banner.moment) != (first.banner.name, first.banner.moment):
        return False
    node = dump.node
    if node is None or first.node is None or (dump in roots) != (first in roots):
        return False

    def root_passes(begin: int, end: int) -> Iterator[str]:
        return (dumps[n].banner.name for n in range(begin, end) if dumps[n] in roots)

    if any(
        a != b for a, b in zip(root_passes(start, at), root_passes(at, len(dumps)), strict=False)
    ):
        return False
    if len({earlier.banner.name for earlier in dumps[start:at]}) < 2:
        return False
    if not _signatures(node) & _signatures(program):
        return bool(_signatures(node))
    current = program if dump in roots else find(program, (node.name,))
    if current is None or (dump not in roots and dumps[at - 1] not in roots):
        return False
    return text_similarity(node, first.node) > text_similarity(node, current) + 0.1 or (
        node is first.node and text_similarity(node, current) < 1
    )


def _signatures(node: Node) -> set[bytes]:
    code = (piece for piece, _ in pieces(node) if isinstance(piece, Piece) and piece.line_count > 1)
    return set(map(signature, code)) | ({signature(node)} if isinstance(node, Piece) else set())
