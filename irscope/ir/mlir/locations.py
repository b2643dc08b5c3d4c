"""Source locations: which are debug information, and what the pretty form of one stands for."""

from irscope import lazy_re, pcre
from irscope.errors import IrscopeError
from irscope.ir.language import SKIP_STRINGS, STRING

_IN_PARENTHESES = rb'(\((?:[^()"\n]++|' + STRING + rb"|(?-1))*+\))"
_HAS_LOCATION = pcre.compile(rb" loc\(")
# One in a list, or after an equals sign, is an attribute's value or a part of an op's syntax.
_DEBUG = pcre.compile(SKIP_STRINGS + rb"(?<![=,]) loc(?!\([\[%])" + _IN_PARENTHESES)
_MAY_BE_VALUE = pcre.compile(rb"#(?<!\(#)loc")
_ALIAS_AS_VALUE = pcre.compile(
    SKIP_STRINGS + rb"\bloc" + _IN_PARENTHESES + rb"(*SKIP)(*F)|#loc\d*+(?![\w.<])"
)

_POSITION = rb"(?:/[^:\n]++|(?<=\"\()[^\"#():\n]++|[^\s\"#%([,:]++):\d++:\d++(?: to \d*+:\d++)?"
_FRAME = (
    rb"(?(DEFINE)(?<frame>\[unknown\]|#loc\d*+|" + _POSITION + rb"|" + STRING
    + rb"(?:\((?&loc)\))?|(?:<(?:[^<>\n]++|<[^<>\n]*+>)*+>)?\[(?&loc)(?:, (?&loc))*+\])"
    rb"(?<loc>(?&frame)(?: at (?&frame))*+))"
)  # fmt: skip
_ENDS_PRETTILY = lazy_re.compile(rb' (?:\[unknown\]|#loc\d*|\S+:\d+:\d+|"[^"]*"(?:\(.*\))?)$')
_PRETTY = pcre.compile(
    _FRAME + rb"(?m)^#loc\d*+ = \K(?:(?&loc)|[^\"#\[<\n]++)$"
    rb"|%[\w$.-]++: .+? \K(?&loc)(?=\)|, %)|(?<= )(?&loc)$|"
    + SKIP_STRINGS + rb"(?<=[\[ ])(?:\[unknown\]|" + _POSITION + rb")"
)  # fmt: skip
_CALL_SITE = pcre.compile(
    _FRAME + rb"(?<callee>(?&frame)) at (?<caller>(?&loc))|" + STRING + rb"(*SKIP)(*F)"
)
_PART = pcre.compile(
    SKIP_STRINGS
    + rb"\[unknown\]|(?:<.*?>)?\[|(?<![^ (\[])(?!at )[^\s\"#(\[][^\"():,\[\]]*+:\d++:\d++"
)


def without_locations(text: bytes) -> tuple[bytes, bytes | None]:
    """The text without debug information and, if it had any, the same lines with it."""
    if not _HAS_LOCATION.search(text):
        return text, None
    try:
        plain: bytes = _DEBUG.sub(b"", text)
    except pcre.LibraryError:
        raise IrscopeError("a location nests too deeply to read") from None
    return plain, text if len(plain) < len(text) else None


def with_values_wrapped(text: bytes) -> bytes:
    """A location's alias is spelled out without `loc(...)`, which an attribute's value needs."""
    return _ALIAS_AS_VALUE.sub(b"loc($0)", text) if _MAY_BE_VALUE.search(text) else text


def is_pretty(last_line: bytes) -> bool:
    """Whether an op was printed with --mlir-pretty-debuginfo, which no compiler parses."""
    ending = _ENDS_PRETTILY.search(last_line[-1000:])
    is_closing = last_line.startswith((b"}", b" at "))
    return bool(ending and (is_closing or b'"' not in ending[0]) and b" loc(" not in last_line)


def parseable(pretty: bytes) -> bytes:
    def spelled(location: pcre.Match) -> bytes:
        return b"loc(%s)" % _PART.sub(_part, _call_sites(location[0]))

    return bytes(_PRETTY.sub(spelled, pretty.replace(b"\n at ", b" at ")))


def _call_sites(location: bytes) -> bytes:
    def nested(site: pcre.Match) -> bytes:
        return b"callsite(%s at %s)" % (_call_sites(site["callee"]), _call_sites(site["caller"]))

    return bytes(_CALL_SITE.sub(nested, location))


def _part(part: pcre.Match) -> bytes:
    text: bytes = part[0]
    if text.endswith((b"[", b"]")):
        return b"unknown" if text.endswith(b"]") else b"fused" + text
    file, _, position = text.partition(b":")
    return b'"%s":%s' % (file, position)
