"""IR in files of its own, with no banners: the name of each is all that says what it is."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from irscope.errors import IrscopeError
from irscope.frontends.refusals import refuse_foreign
from irscope.ir.constants import FileOpener
from irscope.ir.language import Language
from irscope.ir.languages import language_of
from irscope.ir.library import Library
from irscope.ir.mlir.language import MLIR
from irscope.ir.mlir.ops import MODULE, identify
from irscope.ir.node import Container, Node, Scope
from irscope.readers.dump import Banner, Body, Dump, Moment
from irscope.readers.lines import clean, read_text, refuse_binary
from irscope.timeline.observation import INPUT

_BANNER = re.compile(rb"^[-/*;# ]{4,12}IR Dump", re.MULTILINE)
_FIRST_OP = re.compile(rb'^ *(?:module\b|"?[a-z_]\w*\.\w).*', re.MULTILINE)
_MLIR = re.compile(rb'(?m)^ *(?:module\b.*\{|%\S+ = "?\w+\.\w|\w+\.\w+ .*@\w|"\w+\.\w+"\(|#\w+ = )')
_OPENING_BYTES = 1 << 16


class Stage(NamedTuple):
    path: str
    name: str
    moment: Moment = Moment.MILESTONE
    options: str | None = None


def as_input(path: str) -> Stage:
    return Stage(path, INPUT, Moment.INPUT)


def whole_dump(stage: Stage, language: Language, library: Library) -> Dump:
    banner = Banner(language, stage.moment, stage.name, "", stage.options)
    return Dump(banner, stage.path, Body(load=partial(_load, stage.path, library)), True, (), ())


def dumps_of(
    stages: Sequence[Stage], library: Library, *, by_hand: bool = False
) -> tuple[Dump, ...]:
    """A file with one function or inner module of a larger program takes only that op's place."""
    openings = [opening(stage.path) for stage in stages]
    languages = list(map(language_of, openings))
    for stage, language, text in zip(stages, languages, openings, strict=True):
        if language is MLIR and text and not (stage.path.endswith(".mlir") or _MLIR.search(text)):
            raise IrscopeError(f"{stage.path} holds no MLIR, LLVM IR or HLO")
    ops = [
        identify(found[0].strip(), b"")
        if language is MLIR and (found := _FIRST_OP.search(text))
        else None
        for language, text in zip(languages, openings, strict=True)
    ]
    root = next((op for op in ops if op and op[0] == MODULE), None)
    bare = {op[1] for op in ops if op and op[0] != MODULE}
    dumps, has_root = list[Dump](), False
    for stage, language, op in zip(stages, languages, ops, strict=True):
        dump = whole_dump(stage, language, library)
        has_root |= op == root is not None
        is_in_pieces = not by_hand and (len(bare) > 1 or (root and ops[1:2] != [root]))
        if op and op[1] and op != root and (has_root or (is_in_pieces and op[0] != MODULE)):
            dump = _as_part(dump, dumps, op[0])
        dumps.append(dump)
    return tuple(dumps)


def _as_part(dump: Dump, earlier: list[Dump], op: str) -> Dump:
    """Unless it holds several ops, or is the same module under another name."""
    node = dump.body.node
    if not isinstance(node, Container):
        return dump
    if op == MODULE:
        around = next((d.body.node for d in reversed(earlier) if d.top_level), None)
        path = next(_paths_to(node.name, around), None)
        return dump._replace(top_level=False, folders=path) if path else dump
    only, *others = node.children.values()
    return dump if others else dump._replace(body=Body(only), top_level=False, folders=None)


def _paths_to(name: str, node: Node | None) -> Iterator[Scope]:
    for child in node.children.values() if isinstance(node, Container) else ():
        yield from [(name,)] * (child.name == name)
        yield from ((child.name, *path) for path in _paths_to(name, child))


def opening(path: str, *, may_be_binary: bool = False) -> bytes:
    """The start of a file, unless that shows it to be something that irscope cannot read."""
    try:
        with open(path, "rb") as file:
            start = file.read(_OPENING_BYTES)
    except OSError:  # reported when the dump is loaded
        return b""
    try:
        refuse_binary(b"" if may_be_binary else start)
    except IrscopeError as error:
        raise IrscopeError(f"{path}: {error}") from error
    refuse_foreign(path, start := clean(start))
    return start


def _load(path: str, library: Library) -> Node:
    try:
        text = read_text(FileOpener(path), library.constants)
        if len(_BANNER.findall(text)) > 1:
            raise IrscopeError(
                "it is a log of several dumps; open it alone, or use `irscope compare`"
            )
        return library.outliner(language_of(text[:_OPENING_BYTES])).outline_file(text)
    except (OSError, IrscopeError) as error:
        raise IrscopeError(f"{path}: {getattr(error, 'strerror', error)}") from error
