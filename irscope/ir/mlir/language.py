"""MLIR's syntax, as far as irscope needs it."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from types import MappingProxyType

from irscope import lazy_re, pcre
from irscope.ir.language import MASK, SKIP_STRINGS, Extent, Language, LineRole, Outliner
from irscope.ir.library import Library
from irscope.ir.mlir import embedding, layout, resources
from irscope.ir.mlir.ops import MODULE
from irscope.ir.mlir.outline import MlirOutliner
from irscope.ir.node import NAMELESS, Container, Node, Piece, key_name
from irscope.ir.store import decode, encode, unshared

_RESULTS = lazy_re.compile(rb"\0(?::\d+)?(?:, \0(?::\d+)?)* = ")
_OP_NAME = lazy_re.compile(
    rb'^ *(?:[%\0][^=\n]*= )?"?([A-Za-z_]\w*\.[\w.$]+|(?:module|return|call)\b)', re.MULTILINE
)
# Ops print without their dialect inside an op of the same dialect.
_FULL_NAMES = {b"module": b"builtin.module", b"return": b"func.return", b"call": b"func.call"}
_SOURCE_LINE = lazy_re.compile(rb'"((?:[^"\\]|\\.)*)":(\d+)(?::\d+(?: to (\d*):\d+)?)?')
_NUMBERED_PER_DUMP = pcre.compile(rb"distinct\[|dense_resource<")
_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'


class _Mlir(Language):
    name = "MLIR"
    suffix = ".mlir"
    comment = "//"
    branching = rb"\^(?!bb0[(:])"  # nothing branches to an entry block
    root_op = MODULE
    short_names = MappingProxyType(
        {decode(full): decode(short) for short, full in _FULL_NAMES.items()}
    )
    locations_flag = "--mlir-print-debuginfo"
    after_all_flag = "--mlir-print-ir-after-all"
    names = SKIP_STRINGS + rb"([%^][\w$.-]++(?:#\d++)?|\[(?<=distinct\[)\d++\])|//.*+"
    tokens = (
        ("value", r"%[\w$.-]+(?:#\d+)?"),
        ("comment", r"//.*|\{-#|#-\}"),
        ("constant", r'(?:"0x)?⟨[^⟩]*⟩"?'),
        ("op", r'"\w+\.[\w.$]+"(?=\()'),
        ("string", _STRING),
        ("label", r"\^[\w$.-]+"),
        ("symbol", rf"@(?:[\w$.-]+|{_STRING})"),
        ("attribute", r"#[\w$.-]+|[A-Za-z_][\w.$]*(?= = )"),
        (
            "type",
            r"![\w$.-]+|(?:(?:\d+|[?*]|\[\d+\])x)+(?![0-9A-F]+\b)\w*"
            r"|(?:[su]?i\d+|b?f\d+\w*|tf32|index|none|memref|tensor|vector|complex|tuple)(?![\w.])",
        ),
        ("number", r"-?(?:0x[0-9A-Fa-f]+|\d+(?:\.\d*(?:[eE][-+]?\d+)?)?)|(?:true|false)\b"),
        ("op", r"[A-Za-z_]\w*\.[\w.$]+|(?:module|return|call|call_indirect)\b"),
        (
            "keyword",
            r"(?:affine_map|affine_set|array|attributes|dense|dense_resource|else|ins|into"
            r"|iter_args|loc|outs|private|public|step|strided|to)\b",
        ),
        ("word", r"[A-Za-z_][\w$]*"),
    )

    def __reduce__(self) -> str:
        return "MLIR"

    def extent(self, data: bytes) -> Extent | None:
        found = layout.layout(data)
        return found and layout.extent(data, found)

    def outliner(self, library: Library) -> Outliner:
        return MlirOutliner(self, library)

    @lru_cache(maxsize=1024)  # noqa: B019 - there is one instance
    def unseen(self, name: str) -> Container:
        # A folder name cannot be split for certain, so anything but a module is left as it is.
        symbol = key_name(name).removeprefix("builtin_module_").removesuffix(NAMELESS) or None
        bare = symbol and re.fullmatch(r"[A-Za-z_][\w$.]*", symbol, re.ASCII)
        spelled = "" if not symbol else f"@{symbol} " if bare else f'@"{symbol}" '
        head, tail = (
            Piece(self, MODULE, symbol, unshared(encode(line)), None)
            for line in (f"module {spelled}{{", "}")
        )
        return Container(head, {}, tail, seen=False)

    def role(self, masked_line: bytes) -> LineRole:
        closes, opens = masked_line.startswith(b"}"), masked_line.endswith(b"{")
        if not masked_line.startswith(MASK):
            return LineRole(0, closes, opens)
        if masked_line.endswith(b":"):
            return LineRole(masked_line.count(MASK))
        results = _RESULTS.match(masked_line)
        return LineRole(results[0].count(MASK) if results else 0, closes, opens)

    def op_names(self, text: bytes) -> list[bytes]:
        names = _OP_NAME.findall(text)
        return list(map(_FULL_NAMES.get, names, names))

    def source_lines(self, located_line: bytes) -> Iterator[tuple[str, int, int]]:
        for file, first, last in _SOURCE_LINE.findall(located_line):
            yield decode(file), int(first), int(last or first)

    def indented(self, dump: bytes) -> bytes:
        return layout.indented(dump)

    def inner(self, piece: Piece) -> Mapping[str, Node]:
        return {key: op for key, (op, _) in embedding.inner_ops(piece).items()}

    def with_inner(self, piece: Piece, key: str, node: Node) -> Piece:
        return embedding.with_inner(piece, key, node)

    def fitted(self, new: Piece, old: Piece) -> Piece:
        if old.symbol is None and embedding.same_but_for_operands(new, old):
            return old
        if not _NUMBERED_PER_DUMP.search((new.located or new.text).read()):
            return new
        return resources.flagged_if_unprinted(embedding.with_ids_of(new, old), old)

    def caught_up(self, known: Container, dumped: Container) -> Container:
        return resources.with_blobs_of(known, dumped)

    def form(self, node: Node) -> str:
        """The printer falls back on the generic form for IR that does not verify."""
        text = (node.head if isinstance(node, Container) else node).text
        return "MLIR in generic form" if text.part(0, 1) == b'"' else self.name

    def printed(self, root: Container, *, locations: bool) -> Iterator[bytes]:
        return embedding.printed(root, locations)

    def stands_alone(self, root: Container) -> bool:
        return all(
            self.stands_alone(child) if isinstance(child, Container) else not child.approximate
            for child in root.children.values()
        )


MLIR: Language = _Mlir()
