"""Rewrites docs/keys.md from the browser's table: python -m tests.regenerate_keys_page"""

from irscope.tui.keys import KEYS, SIGNS
from tests.support import ROOT

PAGE = ROOT / "docs" / "keys.md"
ENDING = """
## Good to know

- Pasting anywhere searches. A pasted diagnostic narrows every view to the ops from its location, as
  does Enter on one in the messages.
- Once you have moved in the diff, the next pass opens at the same code. `g` or Esc lets go.
- `V` shows the ops that the search matches, if there is one. With a mark, it names the first pass
  that changed the results.
- Below 100 columns the diff takes the whole width while it has the keys. The details pane appears
  from 150 columns; `i` shows it at any width.
- A click selects, a double click is Enter, and the wheel scrolls. `--no-mouse` leaves the mouse to
  the terminal, for selecting text.
- Copying uses OSC 52, so it works over SSH, up to 700 KB. In tmux, `set -g set-clipboard on`.
"""


def page():
    tables = {
        group: [(binding.shown, binding.meaning) for binding in bindings]
        for group, bindings in KEYS.items()
    } | {"Signs": SIGNS.items()}
    text = "# Keys\n\n`?` shows these in the browser.\n"
    for title, rows in tables.items():
        text += f"\n## {title}\n\n| | |\n|---|---|\n"
        for keys, meaning in rows:
            text += f"| {' '.join(f'`{key}`' for key in keys.split())} | {meaning} |\n"
    return text + ENDING


if __name__ == "__main__":
    PAGE.write_text(page())
