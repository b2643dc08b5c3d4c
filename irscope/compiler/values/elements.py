"""The types whose data can be read, and how their bytes become numbers."""

import re
import struct
from dataclasses import dataclass

Number = int | float

# As `struct` spells them. A bf16 is the upper half of an f32.
_CODES = {
    "f16": "e",
    "bf16": "H",
    "f32": "f",
    "f64": "d",
    "i1": "B",
    "i8": "b",
    "i16": "h",
    "i32": "i",
    "i64": "q",
    "index": "q",
}
_BUFFER = re.compile(r"(memref|tensor)<((?:(?:\d+|[?*])x)*)(\w+)(, strided<[^<>]*>)?>")
_F32_DIGITS = 9


@dataclass(frozen=True, slots=True)
class BufferType:
    text: str
    is_tensor: bool
    dimensions: str  # "2x?x", or "*x" if it is unranked
    element: str

    @classmethod
    def parse(cls, text: str) -> "BufferType | None":
        found = _BUFFER.fullmatch(text)
        if not found or found[3] not in _CODES:
            return None
        return cls(text, found[1] == "tensor", found[2], found[3])

    @property
    def as_memref(self) -> str:
        """For a tensor, the layout that fits whichever buffer it is given."""
        if not self.is_tensor:
            return self.text
        strides = ", ".join("?" * self.dimensions.count("x"))
        layout = "" if self.dimensions == "*x" else f", strided<[{strides}], offset: ?>"
        return f"memref<{self.dimensions}{self.element}{layout}>"


def is_shaped(type_text: str) -> bool:
    return type_text.startswith(("memref<", "tensor<"))


def is_element(type_text: str) -> bool:
    return type_text in _CODES


def width(element: str) -> int:
    return struct.calcsize(_CODES[element])


def numbers(data: bytes, element: str) -> list[Number]:
    values = struct.unpack(f"={len(data) // width(element)}{_CODES[element]}", data)
    if element == "bf16":
        return [struct.unpack("=f", struct.pack("=I", bits << 16))[0] for bits in values]
    return [bit & 1 for bit in values] if element == "i1" else list(values)


def shortest(value: Number, element: str) -> Number:
    """An f32 in the fewest digits that still tell it from every other: 0.1, not 0.100000001."""
    if element != "f32":
        return value
    for digits in range(1, _F32_DIGITS + 1):
        short = float(f"{value:.{digits}g}")
        try:
            if struct.unpack("=f", struct.pack("=f", short))[0] == value:
                return short
        except OverflowError:  # rounded up beyond the largest f32
            continue
    return value
