"""The blocks of MLIR. In every dialect and in the generic form, a successor is a `^label`."""

from irscope import pcre
from irscope.ir.flow import Jump, TextBlock
from irscope.ir.language import SKIP_STRINGS

_TOKEN = pcre.compile(
    SKIP_STRINGS + rb"(?m)//.*+(*SKIP)(*F)|^ *+\}|^ *+\^[\w$.-]++(?:\(.*\))?:(?= *+(?://|$))"
    rb"|\^[\w$.-]++|\{(?= *+(?://|$))"
)
_ENTRY = b"^bb0"


def blocks(text: bytes) -> list[TextBlock]:
    """Those of the op's body, and of each region inside that has several."""
    found: list[TextBlock] = []
    body: list[TextBlock] = []
    regions: list[list[TextBlock]] = []
    line = position = 0
    for match in _TOKEN.finditer(text):
        line += text.count(b"\n", position, match.start())
        position, token = match.start(), match[0].lstrip()
        if token == b"{":
            regions.append([TextBlock(_ENTRY, line + 1, region=line)])
            continue
        if not regions:
            continue
        last = regions[-1][-1]
        if token == b"}":
            last.end, closed = line, regions.pop()
            if closed[1:] or last.jumps:
                found += closed
            if not regions and closed[0].line < line:
                body = closed
        elif token.endswith(b":"):
            label = token[:-1].partition(b"(")[0]
            if last.line == line:
                last.label = label
            else:
                last.end = line
                regions[-1].append(TextBlock(label, line, region=last.region))
        else:
            last.jumps.append(Jump(line, token))
    return sorted(dict.fromkeys([*body, *found]), key=lambda block: block.line)
