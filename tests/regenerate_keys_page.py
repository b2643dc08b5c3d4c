"""Rewrites docs/keys.md from the browser's table: python -m tests.regenerate_keys_page"""

from irscope.tui.keys import KEYS, SIGNS
from tests.support import ROOT

PAGE = ROOT / "docs" / "keys.md"
ENDING = """
## Good to know

- The strip above the panes is the whole pipeline: bars where passes changed something, `✗` for a
  failure and `▼` where you are. With a search, the height is the count, green where a pass raised
  it and red where one lowered it. A click goes there.
- A changed or matching line that is too long wraps, and `…` stands for unchanged text that was
  folded to keep the change in sight. Each hunk drops the indentation that its lines share.
- A list of over 60 rows folds each run of three or more unchanged passes. Enter opens one.
- A failed pass opens on the op that its error is about, if the dumps leave only one that it can be.
- Pasting anywhere searches. A pasted diagnostic narrows every view to the ops from its location, as
  does Enter on one in the messages. A command that irscope ran is run again for the locations.
- In a prompt, Tab completes op names, passes or paths, the up arrow recalls what you typed before,
  and Ctrl or Alt with an arrow moves by words. Ctrl+A, E, K, U and W work as in a shell.
- Once you have moved in the diff, the next pass opens at the same code. `g` or Esc lets go.
- `V` shows the ops that the search matches, if there is one. With a mark, it names the first pass
  that changed the results.
- Below 100 columns the diff takes the whole width while it has the keys. From 190 columns the
  details pane appears for a pass that changed many ops or scopes. `I` asks for it from 150, and `i`
  shows it at any width.
- A click selects, a double click is Enter, the wheel scrolls, and dragging over code copies it.
  `--no-mouse` leaves the mouse to the terminal.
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
