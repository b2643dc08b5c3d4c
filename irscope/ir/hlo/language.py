"""The syntax of HLO, as far as irscope needs it."""

import re
from collections.abc import Iterator

from irscope.ir.hlo.outline import MODULE, HloOutliner, end_of_module, source_lines
from irscope.ir.language import MASK, SKIP_STRINGS, Extent, Language, LineRole, Outliner
from irscope.ir.library import Library

_OPCODE = re.compile(rb"^  (?:ROOT )?\S+ = .*?[\]})] ([a-z][\w-]*)\(", re.MULTILINE)
_TYPE = r"(?:pred|token|opaque|[suc]\d+|b?f\d+\w*)\[[^\]]*\](?:\{[^}]*\})?"


class _Hlo(Language):
    name = "HLO"
    suffix = ".hlo"
    comment = "/*"
    root_op = MODULE
    symbol_use = b"=%"
    locations_flag = "metadata on its instructions"
    after_all_flag = "--xla_dump_hlo_pass_re=.+"
    # Computations have the same sigil as values. A signature names its parameters without one.
    names = (
        SKIP_STRINGS
        + rb"(?m)(?:^(?:ENTRY )?|=|computations=\{[^}]*?)%[\w.-]++(?:, %[\w.-]++)*+(*SKIP)(*F)"
        + rb"|(?|%([\w.-]++)|(?<=\(|, |/)([\w.-]++)(?=: ))"
    )
    tokens = (
        ("comment", r"/\*.*?\*/"),
        ("string", r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'),
        ("symbol", r"(?:^|(?<==)|(?<=ENTRY ))%[\w.-]+(?! = )"),
        ("value", r"%[\w.-]+|[A-Za-z_][\w.-]*(?=: )"),
        ("type", _TYPE),
        ("keyword", r"(?:HloModule|ENTRY|ROOT)\b"),
        ("op", r"[a-z][\w-]*(?=\()"),
        ("attribute", r"[A-Za-z_][\w-]*(?==)"),
        ("number", r"-?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|inf\b|nan\b)|(?:true|false)\b"),
        ("word", r"[A-Za-z_][\w.]*"),
    )

    def __reduce__(self) -> str:
        return "HLO"

    def extent(self, data: bytes) -> Extent | None:
        end = end_of_module(data)
        return Extent(end, top_level=True, settled=True) if end else None

    def outliner(self, library: Library) -> Outliner:
        return HloOutliner(self, library)

    def role(self, masked_line: bytes) -> LineRole:
        return LineRole(int(masked_line.removeprefix(b"ROOT ").startswith(MASK + b" = ")))

    def op_names(self, text: bytes) -> list[bytes]:
        return _OPCODE.findall(text)

    def source_lines(self, located_line: bytes) -> Iterator[tuple[str, int, int]]:
        return source_lines(located_line)


HLO: Language = _Hlo()
