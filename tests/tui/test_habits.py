"""Prompts, the palette, selection and structure."""

import re

import pytest

from irscope.tui import mouse
from irscope.workspace.labs import BUNDLED
from tests.headless import Headless
from tests.terminal import Terminal


@pytest.fixture
def demo():
    with Headless(BUNDLED / "dumps" / "matmul", size=(140, 40)) as browser:
        yield browser


def test_each_prompt_has_its_own_history(demo):
    for query in ("scf.for", "memref.load"):
        demo.submit("/", query)
    demo.submit(":", "3")
    demo.type("/draft")
    seen = [demo.press(key) and demo.state.search.query.text for key in ["up"] * 3 + ["down"] * 2]
    assert seen == ["memref.load", "scf.for", "scf.for", "memref.load", "draft"]


def test_word_motion(demo):
    demo.type("/arith.addi %a")
    demo.press("ctrl+left", "ctrl+left", "alt+d")
    demo.type("muli")
    demo.press("home", "ctrl+right", "alt+backspace")
    assert demo.state.dialog.prompt.halves == ("", ".muli %a")


def test_tab_completes_ops_passes_and_paths(demo, tmp_path):
    demo.type("/%0 = transfer_")
    assert "1 of 2" in demo.press("tab")
    first = demo.state.search.query.text
    demo.press("tab")
    offered = {first, demo.state.search.query.text}
    assert offered == {"%0 = vector.transfer_read", "%0 = vector.transfer_write"}
    demo.press("escape")
    demo.type(":convert-v")
    demo.press("tab", "enter")
    assert demo.selected == 4
    (tmp_path / "a [run]").mkdir()
    (tmp_path / "a [run]" / "x.log").touch()
    demo.type(f"C{tmp_path}/a")
    demo.press("tab", "tab")
    assert demo.state.dialog.prompt.text == f"{tmp_path}/a [run]/x.log"


def test_the_palette_finds_a_key_by_what_it_does(demo):
    demo.press("ctrl+p")
    assert "blame" not in demo.type("side by")
    demo.press("enter")
    assert demo.state.display.layout.split
    demo.press("ctrl+p")
    demo.type("go pass")
    assert "go to pass (number" in demo.press("enter")


def test_dragging_copies_code_without_the_gutter(demo):
    demo.submit(":", "4")
    x, y = demo.find("memref.alloca")
    demo.mouse(mouse.click, x, y, double=False)
    demo.mouse(mouse.drag, x + 12, y)
    demo.mouse(mouse.release)
    demo.mouse(mouse.click, x, y, double=False)
    demo.mouse(mouse.drag, x, y + 1)
    demo.mouse(mouse.release)
    demo.mouse(mouse.click, x, y, double=False)
    demo.mouse(mouse.release)
    word, lines = demo.copied
    assert word == "memref.alloca"
    assert re.fullmatch(r"(%\w+ = memref.alloca\(\) : memref<[\w<>]+\n?){2}", lines)


def test_the_terminal_shows_its_cursor_only_in_a_prompt_and_reports_drags():
    with Terminal("demo") as terminal:
        terminal.wait("3 of 5 changed")
        cursor = terminal.screen.cursor
        terminal.press("/abc\x1b[D", lambda _: (cursor.x, cursor.y, cursor.hidden) == (5, 0, False))
        terminal.press("\x1b", lambda _: cursor.hidden)
        terminal.press("\x1b[<0;60;7M\x1b[<32;60;8M\x1b[<0;60;8m", "copied 2 lines")


def test_a_dumb_terminal_gets_no_colour():
    with Terminal("demo", env={"TERM": "dumb"}) as terminal:
        terminal.wait("3 of 5 changed")
        terminal.press("/scf.for\r", "lines here")
        terminal.settle()
    codes = {c for s in re.findall(rb"\x1b\[([\d;]*)m", terminal.output) for c in s.split(b";")}
    assert codes <= {b"", b"0", b"1", b"2", b"3", b"4", b"7"}


def test_fold_a_region_and_go_to_its_parent(demo):
    demo.submit(":", "3")
    demo.go_to_line("vector.contract")
    parents = [demo.press("^") and demo.cursor_line for _ in range(5)]
    assert [re.search(r"scf.for %\w+|func.func|module", line)[0] for line in parents] == [
        *("scf.for %arg5", "scf.for %arg4", "scf.for %arg3", "func.func", "module")
    ]
    assert "vector.contract" not in demo.press("z")
    demo.press("z", "ctrl+o", "ctrl+o", "ctrl+o", "ctrl+o", "ctrl+o")
    assert "vector.contract" in demo.cursor_line
    text = demo.press("z")
    assert "5 lines folded" in text
    assert "vector.transfer" not in text
    assert "vector.transfer" in demo.press("z")


def test_a_folded_region_of_a_diff_counts_its_changes(demo):
    demo.submit(":", "4")
    demo.go_to_line("scf.for %arg6")
    assert re.search(r"(\d+) lines folded, \1 changed", demo.press("z"))


def test_go_to_a_function_that_the_pass_left_alone(real_dumps):
    with Headless(real_dumps("iree/small-log-st.log"), size=(120, 30)) as browser:
        browser.submit(":", "iree-codegen-generic-vectorization")
        browser.press("d")
        browser.type("forward")
        browser.press("enter")
        assert "@forward(" in browser.cursor_line
