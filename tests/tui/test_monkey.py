"""Whatever is pressed, pasted, clicked or resized, the browser stays open and fills the screen."""

import os
import random
import threading
from dataclasses import MISSING, fields

import pytest

from irscope.tui import inputs, mouse
from irscope.tui.keys import ACTIONS
from irscope.tui.panes import code
from irscope.tui.state import State
from irscope.workspace.labs import BUNDLED
from tests.headless import Headless
from tests.support import CASES, FAULTS, MATMUL, tool
from tests.terminal import Terminal

SIZES = [(1, 1), (20, 5), (21, 6), (45, 9), (61, 12), (80, 24), (131, 17), (200, 50)]
PASTES = ["scf.for", "", "\n\n", "a.mlir:3:1: error: x", "\x1b[31m[/]世界", "(" * 300, "%0 = \t"]
EDITING = ["backspace", "up", "down", "ctrl+w", "ctrl+left", "alt+d", "shift+tab", *"scf(%*é世"]
SOURCES = {
    "labs": lambda _, rng: {"paths": [rng.choice(sorted((BUNDLED / "dumps").iterdir()))]},
    "triton": lambda *_: {"paths": [FAULTS / "attention-2.log.xz"]},
    "llvm": lambda *_: {
        "paths": [],
        "command": (tool("clang-22"), "-O1", "-S", str(CASES / "loops.c"), "-o", os.devnull),
    },
    "failure": lambda real, _: {"paths": [real("iree/failed.log")]},
    "two compiles": lambda real, _: {"paths": [real("triton/two.log")]},
    "before only": lambda real, _: {"paths": [real("mlir-opt-22/before.log")]},
    "crash": lambda real, _: {"paths": [real("mlir-opt-16/segv-both.log")]},
    "command": lambda *_: {
        "paths": [],
        "command": (tool("mlir-opt-22"), str(CASES / "matmul.mlir"), f"--pass-pipeline={MATMUL}"),
    },
}
SEEDS = range(int(os.environ.get("MONKEY_SEEDS", "2")))


def keep_harmless(prompt):
    """Random text must not run as a command, or name a file outside the test's folder."""
    if prompt and "shell" in prompt.label:
        prompt.text = "true"
    elif prompt and prompt.label.startswith(("save", "compare")):
        prompt.text = prompt.text.replace("/", "").replace("~", "").replace("..", "")


@pytest.fixture
def only_the_ui_thread_touches_the_state(monkeypatch):
    def guarded(self, name):
        assert threading.current_thread() is threading.main_thread(), f"a worker read {name}"
        return object.__getattribute__(self, name)

    for part in [State, *(field.default_factory for field in fields(State))]:
        if part is not MISSING:
            monkeypatch.setattr(part, "__getattribute__", guarded)


@pytest.mark.usefixtures("only_the_ui_thread_touches_the_state")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", SOURCES)
def test_random_input(kind, seed, real_dumps, tmp_path, monkeypatch):
    """`draw` checks that no bug was caught, and that every frame fills the screen exactly."""
    monkeypatch.chdir(tmp_path)
    rng = random.Random(f"{kind} {seed}")
    keys = [*ACTIONS, *EDITING, *["j", "J", "enter", "escape", "tab"] * 6]
    request = SOURCES[kind](real_dumps, rng)
    with Headless(*request.pop("paths"), **request) as headless:
        browser = headless.browser
        for _ in range(400):
            chance, frame = rng.random(), headless.frame
            x, y = (rng.randrange(size) for size in headless.size)
            keep_harmless(headless.state.dialog.prompt)
            if chance < 0.04:
                headless.size = rng.choice(SIZES)
            elif chance < 0.1:
                mouse.click(browser, frame, x, y, double=chance < 0.05)
            elif chance < 0.12:
                mouse.click(browser, frame, x, y, double=False)
                mouse.drag(browser, frame, rng.randrange(200), y + rng.choice([0, 0, 3, -9]))
                headless.draw()
                mouse.release(browser, headless.frame)
            elif chance < 0.14:
                mouse.wheel(browser, frame, x, rng.choice([1, -1]))
            elif chance < 0.15:
                inputs.paste(browser, rng.choice(PASTES))
            else:
                headless.hit(rng.choice(keys))
            headless.wait() if rng.random() < 0.4 and browser.lanes.tool.idle.is_set() else None
            headless.draw()
        headless.size = (80, 24)
        for key in ["escape"] * 10:
            headless.hit(key)
        assert "q quit" in headless.press(*["escape"] * 4, "g")


def test_a_pane_that_raises_shows_the_error_and_the_rest_carry_on(monkeypatch):
    with Headless(BUNDLED / "dumps" / "matmul") as headless:
        monkeypatch.setattr(code, "banner", lambda *_: [][0])
        headless.hit("j")
        with pytest.raises(AssertionError, match="IndexError"):
            headless.draw()
        text = "\n".join("".join(text for text, _ in line) for line in headless.frame.lines)
        assert "a bug in irscope: IndexError" in text
        assert "convert-scf-to-cf" in text


def test_a_bug_in_a_worker_leaves_the_browser_open_and_is_printed_at_the_end(tmp_path):
    broken = "import irscope.analysis.dialects as d; d.ops_by_dialect = None"
    (tmp_path / "sitecustomize.py").write_text(broken)
    with Terminal("demo", env={"PYTHONPATH": str(tmp_path)}) as terminal:
        terminal.wait("3 of 5 changed")
        terminal.press("c", "a bug in irscope: TypeError")
        terminal.press("G", "5 convert-scf-to-cf  +96")
        terminal.send("q")
        assert terminal.exit_status() == 0
        assert b"Traceback (most recent call last)" in terminal.output
