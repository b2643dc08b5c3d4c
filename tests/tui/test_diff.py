"""The centre pane, and what can be asked of a line."""

import random
import re

import pytest

from irscope.tui import mouse
from irscope.workspace.labs import BUNDLED, DEMO
from tests.headless import Headless
from tests.support import CASES, MATMUL, dump_log, dump_tree, tool

BOTH = ("--mlir-print-ir-before-all", "--mlir-print-ir-after-all")


@pytest.fixture
def demo():
    with Headless(DEMO, size=(200, 50)) as browser:
        yield browser


def browse_source(tmp_path, text, pipeline, **options):
    source = tmp_path / "input.mlir"
    source.write_text(text)
    return Headless(
        dump_log(tmp_path / "log", source, f"builtin.module({pipeline})", *BOTH), **options
    )


def test_only_the_rewired_operand_is_marked_and_t_shows_the_noise(tmp_path):
    tree = dump_tree(tmp_path / "t", CASES / "renumber.mlir", "builtin.module(symbol-dce,cse)")
    with Headless(tree) as browser:
        assert "−1 1 rewired" in browser.text
        assert browser.styled("rewired_word") == ["%0"]
        assert "+4 −5" in browser.press("t")


def test_a_repeated_edit_is_shown_once_after_the_odd_one(tmp_path):
    template = """func.func @f{n}(%a: i32) -> i32 {{
        %p = arith.{op} %a, %a : i32
        %q = arith.{op} %a, %a : i32
        %r = arith.addi %p, %q : i32
        return %r : i32
    }}"""
    functions = [template.format(n=n, op="xori" if n == 200 else "muli") for n in range(301)]
    with browse_source(tmp_path, "\n".join(functions), "cse") as browser:
        assert re.findall(r"│ ?(@f\d+)  −1", browser.text) == ["@f200", "@f0"]
        assert "the same edit in 300 scopes" in browser.text
        assert "299 more" in browser.text
        assert "@f2 " in browser.press("a")


def test_removals_stand_out_among_thousands_of_rewired_uses(tmp_path):
    uses = "\n".join("memref.store %q, %m[] : memref<i32>" for _ in range(2000))
    text = f"""func.func @f(%a: i32, %m: memref<i32>) {{
        %p = arith.muli %a, %a : i32
        memref.store %p, %m[] : memref<i32>
        %q = arith.muli %a, %a : i32
        {uses}
        %dead = arith.subi %a, %a : i32
        return
    }}"""
    with browse_source(tmp_path, text, "cse") as browser:
        assert "1,994 lines, 1,994 rewired" in browser.text
        browser.press("]", "]")
        assert "arith.subi" in browser.cursor_line


def test_constants_fold_and_enter_previews_them(tmp_path):
    data = random.Random(1).randbytes(4000).hex().upper()
    text = f'memref.global "private" @w : memref<1000xi32> = dense<"0x{data}">'
    with browse_source(tmp_path, text, "cse", size=(220, 40)) as browser:
        assert re.search(r'dense<"0x⟨3.906 KiB, \w{12}⟩">', browser.text)
        browser.go_to_line("memref.global")
        assert data[:60] in browser.press("enter")
        assert data[-60:] not in browser.text


def test_long_values_show_as_aliases_that_enter_spells_out(tmp_path):
    value = "affine_map<(d0, d1, d2) -> (d0 * 4096 + d1 * 64 + d2 + 100000)>"
    text = f"""func.func @f(%i: index) -> index {{
        %r = affine.apply {value}(%i, %i, %i)
        return %r : index
    }}"""
    with browse_source(tmp_path, text, "cse") as browser:
        browser.go_to_line("affine.apply #map(")
        assert value in browser.press("enter")


def test_from_a_use_to_its_definition_and_back(demo):
    demo.go_to_line("memref.store %cst")
    assert re.search(r"defined +8 +%cst = arith.constant", demo.press("enter"))
    demo.press("enter")
    assert "%cst = arith.constant" in demo.cursor_line
    demo.press("ctrl+o")
    assert "memref.store %cst" in demo.cursor_line


def test_views(demo):
    assert "unchanged lines" in demo.text
    assert "vector.contract" in demo.press("}", "}", "}")
    assert "vector.contract" not in demo.press("{", "{", "{")
    assert "linalg.fill ins" not in demo.press("v")
    assert "vector.contract" in demo.text
    assert 'loc("matmul.mlir":12:3)' in demo.press("L")
    assert "↪" in demo.press("w")
    assert re.search(r"6 +%c16 = arith.constant.*│ +6 +%c16", demo.press("v", "w", "L", "s"))


def test_the_enclosing_function_stays_in_view():
    with Headless(DEMO, size=(80, 24)) as browser:
        browser.submit(":", "4")
        assert "@matmul › scf.for › scf.for › scf.for" in browser.press("tab", " ")


def test_stepping_keeps_the_same_code_in_view(demo):
    demo.press("v")
    demo.go_to_line("vector.contract")
    demo.press("v")
    for key in "JJJJKKKK":
        demo.press(key)
        assert "vector.contract" in demo.cursor_line


def test_diff_from_a_mark(demo):
    demo.press("g", "m", "G")
    assert "[from 0 to 5]" in demo.text
    assert re.search(r"- +linalg.fill", demo.text)


def test_details(demo):
    demo.submit(":", "4")
    assert re.search(r"memref.alloca +\+4", demo.text)
    assert "full-unroll = false" in demo.text
    assert "Perform full unrolling" in demo.press("i")


def test_blame_origin_and_history(demo):
    demo.press("G", "v", "B")
    demo.go_to_line("memref.alloca")
    assert "4 convert-vector-to-scf" in demo.cursor_line
    demo.press("o")
    assert demo.selected == 4
    assert "memref.alloca" in demo.cursor_line
    demo.submit(":", "1")
    demo.go_to_line("memref.store")
    assert re.search(r"0 \(input\) +input *\n +linalg.fill", demo.press("H"))


def test_the_chart_goes_to_a_pass(demo):
    assert re.search(r"linalg +0 ", demo.press("c"))
    assert re.search(r"linalg +1 ", demo.press("h"))
    demo.press("l", "l", "l", "l", "enter")
    assert demo.selected == 4


def test_compare_with_another_run(demo):
    demo.submit("C", str(BUNDLED / "dumps" / "unrolled"))
    assert demo.selected == 4
    assert "first diverge at 4 convert-vector-to-scf" in demo.text
    assert "[against the other run]" in demo.text
    assert len(demo.styled("warning")) >= 2
    assert demo.text.count("≠") == 2


def test_bisect(demo):
    assert "first fails after 4" in demo.submit("!", "! grep -q memref.alloca {}")
    assert demo.selected == 4


def test_copy_save_and_edit(demo, tmp_path, monkeypatch):
    demo.go_to_line("linalg.fill")
    demo.press("y", "Y", "W")
    line, hunk, whole = demo.copied
    assert line == "linalg.fill ins(%cst : f32) outs(%arg2 : memref<64x64xf32>)"
    assert "`convert-linalg-to-loops`" in hunk
    assert f"-     {line}\n+     %c1 = arith.constant 1 : index\n" in hunk.partition("```diff")[2]
    saved = tmp_path / "saved.mlir"
    demo.submit("S", str(saved))
    assert saved.read_text() == whole
    saved.write_text("precious")
    assert "left alone" in demo.submit("S", str(saved))
    assert saved.read_text() == "precious"
    demo.submit("X", str(tmp_path / "repro.mlir"))
    assert "func.func(convert-linalg-to-loops)" in (tmp_path / "repro.mlir").read_text()
    monkeypatch.setenv("VISUAL", "vim -R")
    demo.press("e")
    *editor, path = demo.commands[0]
    assert editor == ["vim", "-R"]
    with open(path) as file:
        assert file.read() == whole


def test_the_mouse(demo):
    top = demo.frame.body.start
    mouse.click(demo.browser, demo.frame, 5, top + 4, double=False)
    demo.wait()
    assert demo.selected == 4
    fold = next(y for y, line in enumerate(demo.text.splitlines()) if "9 unchanged" in line)
    mouse.click(demo.browser, demo.frame, 90, fold, double=False)
    assert "9 unchanged" not in demo.wait()
    mouse.wheel(demo.browser, demo.frame, 90, 1)
    assert demo.state.view.top == 3


def test_locations_are_fetched_without_touching_the_output_file(tmp_path):
    output = tmp_path / "out.mlir"
    command = (
        tool("mlir-opt-22"),
        str(CASES / "matmul.mlir"),
        f"--pass-pipeline={MATMUL}",
        "-o",
        str(output),
    )
    with Headless(command=command) as browser:
        browser.submit("@", "matmul.mlir:12")
        browser.wait("5 lines here")
    assert "loc(" not in output.read_text()
