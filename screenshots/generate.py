"""Rewrites screenshots/ from the real app: python -m screenshots.generate

It needs Pillow and the DejaVu Sans Mono font.
"""

import tarfile
import tempfile
from pathlib import Path

from PIL import Image

from screenshots.picture import picture
from tests.terminal import ENTER, Terminal

HERE = Path(__file__).parent
THEMES = ("dark", "light", "colourblind", "projector", "terminal")
QUERY = "memref.alloca"


def frames(keys, source="demo", *, size, env=None, cwd=None):
    """A picture after each group of keys."""
    with Terminal(source, size=size, env=env, cwd=cwd) as terminal:
        terminal.wait(" changed")
        for group in keys:
            terminal.send(group)
            terminal.settle(0.4)
            yield picture(terminal.screen)


def sheet(images, columns, gap=8):
    width, height = (size + gap for size in images[0].size)
    whole = Image.new(
        "RGB", (width * columns - gap, height * -(-len(images) // columns) - gap), "gray"
    )
    for at, image in enumerate(images):
        whole.paste(image, (at % columns * width, at // columns * height))
    return whole


def main():
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(HERE.parent / "tests" / "dumps" / "iree.tar.xz") as packed:
            packed.extractall(folder, filter="data")
        keys = ["/vector.transfer_read", ENTER]
        *_, iree = frames(keys, "iree/small-log-st.log", size=(150, 38), cwd=folder)
    iree.save(HERE / "iree.png", optimize=True)

    keys = ["", "/", *QUERY, ENTER, "n", "n"]
    first, *rest = frames(keys, size=(110, 22))
    pauses = [1200, 500, *[140] * (len(QUERY) - 1), 1500, 1500, 600, 2000]
    first.save(HERE / "search.gif", save_all=True, append_images=rest, duration=pauses, loop=0)

    looks = [{"IRSCOPE_THEME": theme} for theme in THEMES] + [{"NO_COLOR": "1"}]
    keys = [f"/scf.for{ENTER}"]
    themed = [image for env in looks for image in frames(keys, size=(100, 16), env=env)]
    sheet(themed, 2).save(HERE / "themes.png", optimize=True)


if __name__ == "__main__":
    main()
