"""Machine IR, as the code generator prints one function of it."""

import re

from irscope import pcre
from irscope.ir.language import SKIP_STRINGS
from irscope.ir.llvm import metadata

_SLOT_INDEX = pcre.compile(rb"(?m)^(?:\d++B)?\t")
_DEBUG_INSTRUCTIONS = pcre.compile(rb"(?m)^( ++DBG_.*+)\n")
_DEBUG_OPERAND = pcre.compile(
    SKIP_STRINGS + rb"(?m),? debug-instr-number \d++|,? debug-location !\d++"
    rb"|; [^;\n]+?:\d++(?::\d++)?(?: @\[.*+)?$"
)
_FLAGS = (
    r"frame-setup|frame-destroy|nnan|ninf|nsz|arcp|contract|afn|reassoc|nuw|nsw|nusw|exact|nneg"
    r"|disjoint|samesign|inbounds|nofpexcept|nomerge|unpredictable|noconvergent"
)
OPCODE = re.compile(
    rb"^ +(?:[^=\n:]*[%$\0][^=\n]* = )?(?:(?:" + _FLAGS.encode() + rb") )*"
    rb"([A-Za-z]\w*)(?=$| [^=]|;)",
    re.MULTILINE,
)
# Blocks are renumbered. A virtual register keeps its number, and may be assigned many times.
# Analyses, which are never dumped, add to the properties on the first line.
NAMES = SKIP_STRINGS + rb"%?\b(bb\.\d++)|(?<=!)\d++|^# Machine code for function .*\K: .*+"
TOKENS = (
    ("comment", r";.*|^# .*"),
    ("string", r'"[^"\n]*"?'),
    ("label", r"%?bb\.\d+[\w.$-]*|%ir-block\.[\w.$-]+"),
    ("value", r"%[\w.$-]+|\$\w+"),
    ("symbol", r'[@&](?:[\w$.-]+|"[^"\n]*")'),
    ("attribute", r"![\w.-]+"),
    ("type", r"(?<=:)[A-Za-z_]\w*|[sp]\d+\b"),
    ("number", r"-?(?:0x[0-9A-Fa-f]+|\d+(?:\.\d+)?)"),
    (
        "keyword",
        r"(?:implicit-def|implicit|killed|dead|undef|renamable|early-clobber|tied-def|internal"
        rf"|successors|liveins|load|store|from|into|align|{_FLAGS})\b",
    ),
    ("op", r"[a-z]?\d?[A-Z][A-Z0-9_]\w*"),
    ("word", r"[A-Za-z_]\w*"),
)


def plain_and_located(text: bytes) -> tuple[bytes, bytes | None]:
    """Only some passes keep slot indexes, so they are dropped."""
    if b"\t" in text:
        text = _SLOT_INDEX.sub(b"", text)
    if b"debug-" not in text and b"DBG_" not in text:
        return text, None
    plain = _DEBUG_OPERAND.sub(b"", _DEBUG_INSTRUCTIONS.sub(b"", text))
    return plain, _DEBUG_INSTRUCTIONS.sub(b"$1" + metadata.RECORD_END, text)
