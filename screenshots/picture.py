"""Draws a terminal screen as an image."""

from functools import cache

from PIL import Image, ImageDraw, ImageFont

CELL = (9, 19)
_FONT_SIZE = 15
# A common dark palette, for the themes that leave colours to the terminal.
_NAMED = {
    "black": "1d1f21",
    "red": "e06c75",
    "green": "98c379",
    "brown": "e5c07b",
    "blue": "61afef",
    "magenta": "c678dd",
    "cyan": "56b6c2",
    "white": "ffffff",
}
_INK, _GROUND = "d0d0d0", "1d1f21"
_LINES = {"─": ("lr", 1), "━": ("lr", 2), "│": ("ud", 1), "┬": ("lrd", 1)}
_LINES |= {"╭": ("rd", 1), "╰": ("ru", 1), "├": ("udr", 1), "┴": ("lru", 1), "┼": ("lrud", 1)}
_BLOCKS = " ▁▂▃▄▅▆▇█"


@cache
def _font(bold):
    return ImageFont.truetype(f"DejaVuSansMono{'-Bold' if bold else ''}.ttf", _FONT_SIZE)


def _colour(name, default):
    return "#" + (default if name == "default" else _NAMED.get(name.removeprefix("bright"), name))


def picture(screen):
    width, height = CELL
    image = Image.new("RGB", (screen.columns * width, screen.lines * height))
    draw = ImageDraw.Draw(image)
    for y in range(screen.lines):
        for x in range(screen.columns):
            cell = screen.buffer[y][x]
            ink, ground = _colour(cell.fg, _INK), _colour(cell.bg, _GROUND)
            has_cursor = not screen.cursor.hidden and (x, y) == (screen.cursor.x, screen.cursor.y)
            ink, ground = (ground, ink) if cell.reverse or has_cursor else (ink, ground)
            box = (x * width, y * height, (x + 1) * width - 1, (y + 1) * height - 1)
            draw.rectangle(box, ground)
            _glyph(draw, cell, box, ink)
    return image


def _glyph(draw, cell, box, ink):
    """Like a terminal, draw lines and blocks to fill their cells, which a font does not."""
    left, top, right, bottom = box
    middle = ((left + right) // 2, (top + bottom) // 2)
    if cell.data in _LINES:
        arms, thickness = _LINES[cell.data]
        ends = {
            "l": (left, middle[1]),
            "r": (right, middle[1]),
            "u": (middle[0], top),
            "d": (middle[0], bottom),
        }
        for arm in arms:
            draw.line(sorted([middle, ends[arm]]), ink, thickness)
    elif cell.data.strip() and cell.data in _BLOCKS:
        draw.rectangle(
            (left, bottom - (bottom - top) * _BLOCKS.index(cell.data) // 8, right, bottom), ink
        )
    elif cell.data in ("▌", "▐"):
        draw.rectangle(
            (left, top, middle[0], bottom) if cell.data == "▌" else (middle[0], top, right, bottom),
            ink,
        )
    elif cell.data.strip():
        draw.text((left, top), cell.data, ink, _font(cell.bold))
    if cell.underscore:
        draw.line((left, bottom - 1, right, bottom - 1), ink)
