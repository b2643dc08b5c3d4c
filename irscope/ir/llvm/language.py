"""The syntax of LLVM IR and machine IR, as far as irscope needs it."""

import re
from collections.abc import Iterator

from irscope.ir.language import MASK, SKIP_STRINGS, Extent, Language, LineRole, Outliner
from irscope.ir.library import Library
from irscope.ir.llvm import layout, machine, metadata, printing
from irscope.ir.llvm.module import MODULE, Numbering, program_of
from irscope.ir.llvm.outline import LlvmOutliner
from irscope.ir.node import Container
from irscope.ir.store import Text

_STRING = r'"[^"\n]*"?'
# A named type looks like a value, so it is told by clang's prefixes or by where it stands.
_NAMED_TYPE = (
    rb"%(?:struct|class|union)\.[\w$.-]++(*SKIP)(*F)"
    rb"|(?:= (?:alloca|load|getelementptr(?: inbounds| nusw| nuw)*+) |\d x |(?:sret|byval)\()"
    rb"%[\w$.-]++(*SKIP)(*F)|"
)
_OPCODE = re.compile(
    rb"^(?:  (?:[%\0][^=\n]* = )?(?:(?:must|no)?tail )?|(?=define |declare ))([a-z_]\w*)\b(?!:)",
    re.MULTILINE,
)
_INSTRUCTIONS = (
    "ret br switch indirectbr invoke callbr resume catchswitch catchret cleanupret unreachable "
    "fneg add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or xor "
    "extractelement insertelement shufflevector extractvalue insertvalue alloca load store fence "
    "cmpxchg atomicrmw getelementptr trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp "
    "ptrtoint ptrtoaddr inttoptr bitcast addrspacecast icmp fcmp phi select freeze call va_arg "
    "landingpad catchpad cleanuppad"
)


class _Llvm(Language):
    name = "LLVM IR"
    suffix = ".ll"
    comment = ";"
    branching = rb"label %|successors: "
    root_op = MODULE
    locations_flag = "-g and -print-module-scope"
    after_all_flag = "-print-after-all"
    names = (
        SKIP_STRINGS
        + _NAMED_TYPE
        + rb"(?m)(?|%([\w$.-]++)|^([\w$.-]++)(?=:))|(?<=[#!])\d++|(?<=:) ++; .*+"
        + rb"|^source_filename = \K.*+"
    )
    tokens: tuple[tuple[str, str], ...] = (
        ("comment", r";.*"),
        ("constant", r"⟨[^⟩]*⟩"),
        ("string", rf"c?{_STRING}"),
        ("type", rf"%(?:(?:struct|class|union)\.[\w$.-]+|{_STRING})"),
        ("label", r"(?<=label )%[\w$.-]+|^[\w$.-]+(?=:)"),
        ("value", r"%[\w$.-]+"),
        ("symbol", rf"[@$](?:[\w$.-]+|{_STRING})"),
        ("attribute", r"[#!][\w$.-]+"),
        ("type", r"(?:i\d+|ptr|void|half|bfloat|float|double|\w*fp\d+|label|token|metadata)\b"),
        (
            "number",
            r"-?(?:0x[0-9A-Za-z]+|\d+(?:\.\d*(?:[eE][-+]?\d+)?)?)"
            r"|(?:true|false|null|undef|poison|zeroinitializer)\b",
        ),
        ("op", rf"(?:{_INSTRUCTIONS.replace(' ', '|')})\b"),
        (
            "keyword",
            r"(?:define|declare|global|constant|attributes|type|target|distinct|private|internal"
            r"|external|tail|to|align|inbounds|nuw|nsw|exact|volatile|unwind)\b",
        ),
        ("word", r"[A-Za-z_][\w$.]*"),
    )

    def __reduce__(self) -> str:
        return "LLVM"

    def extent(self, data: bytes) -> Extent | None:
        found = layout.layout(data)
        return found and layout.extent(data, found)

    def outliner(self, library: Library) -> Outliner:
        return LlvmOutliner(LLVM, MACHINE, library)

    def role(self, masked_line: bytes) -> LineRole:
        if masked_line.startswith(b"define "):
            return LineRole(masked_line.count(MASK))
        return LineRole(int(masked_line.startswith((MASK + b" = ", MASK + b":"))))

    def op_names(self, text: bytes) -> list[bytes]:
        return _OPCODE.findall(text)

    def source_lines(self, located_line: bytes) -> Iterator[tuple[str, int, int]]:
        return metadata.source_lines(located_line)

    def indented(self, dump: bytes) -> bytes:
        return layout.indented(dump)

    def program_name(self, root: Container) -> str:
        return program_of(root) or super().program_name(root)

    def spells_out_locations(self, located: Text) -> bool:
        text = located.read()
        return not text.endswith(b"}") or metadata.is_annotated(text)

    def printed(self, root: Container, *, locations: bool) -> Iterator[bytes]:
        return printing.printed(root, locations=locations)

    def stands_alone(self, root: Container) -> bool:
        return printing.stands_alone(root)

    def numbered_like(self, root: Container, dumped: Container) -> Container:
        if root.head is dumped.head or not isinstance(root.head, Numbering):
            return root
        return Container(
            dumped.head, root.children, root.tail, seen=root.seen, partial=root.partial
        )


class _Machine(_Llvm):
    """Functions turn into it one at a time, inside a module of LLVM IR."""

    name = "machine IR"
    names = machine.NAMES
    tokens = machine.TOKENS

    def __reduce__(self) -> str:
        return "MACHINE"

    def role(self, masked_line: bytes) -> LineRole:
        return LineRole(int(masked_line.startswith(MASK)))

    def op_names(self, text: bytes) -> list[bytes]:
        return machine.OPCODE.findall(text)


LLVM: Language = _Llvm()
MACHINE: Language = _Machine()
