"""Branches in the gutter, the map of blocks, and a failure's op."""

import re

from irscope.workspace.labs import DEMO
from tests.headless import Headless
from tests.support import CASES, call_json, dump_log, tool

UNBUFFERIZABLE = (CASES / "unbufferizable.mlir", "builtin.module(cse,one-shot-bufferize)")
UNKNOWN_OPS = "--allow-unregistered-dialect"


def test_blocks_show_their_loop_depth_and_the_branches_to_them():
    blocks = call_json("cfg", "5", "--scope", "matmul", DEMO)["blocks"]
    with Headless(DEMO, size=(160, 200)) as browser:
        text = browser.press("G", "v")
    labels = re.findall(r"[ +] ([ \d])[ │╭╰├┬┴┼─]{4}([▸↑↓↕ ]) +(\^bb\d+)[(:]", text)
    depths = {label: int(depth.strip() or 0) for depth, _, label in labels}
    assert sum(tip == "▸" for _, tip, _ in labels) > 25
    assert depths == {block["label"]: block["loop_depth"] for block in blocks[1:]}


def test_the_map_marks_new_blocks_and_goes_to_one():
    with Headless(DEMO, size=(120, 60)) as browser:
        text = browser.press("G", "D")
        assert len(re.findall(r"\+ +\^bb\d+", text)) > 30
        browser.press("g", "j", "j", "enter")
        assert "^bb2:" in browser.cursor_line


def test_a_failure_opens_on_its_op_with_the_error_below(real_dumps):
    with Headless(real_dumps("iree/failed.log"), size=(120, 30)) as browser:
        op, error = browser.cursor_line.split("\n")
        assert '%0 = "hal.element_type"()' in op
        assert "unsupported element type" in error
        assert "[failed]" in browser.text
        assert "│ @unsupported " in browser.text  # its function, and not the one above it


def test_a_failure_without_a_message_names_its_functions(tmp_path):
    pipeline = "builtin.module(func.func(canonicalize{max-iterations=1 test-convergence=true}))"
    source = tmp_path / "in.mlir"
    body = "{ %0 = arith.constant 1 : i32  return }"
    source.write_text(f"func.func @fine() {{ return }} func.func @stuck() {body}")
    with Headless(dump_log(tmp_path / "log", source, pipeline, check=False)) as browser:
        assert "it failed on @stuck" in browser.text
        assert "[failed]" in browser.text


def test_enter_on_an_error_finds_its_op_in_a_log_without_locations(tmp_path):
    flags = (UNKNOWN_OPS, "--mlir-print-ir-after-all")
    with Headless(dump_log(tmp_path / "log", *UNBUFFERIZABLE, *flags, check=False)) as browser:
        browser.press("M")
        browser.go_to_line("error:")
        assert "this is the op that failed" in browser.press("enter")
        assert "arith.mulf" in browser.cursor_line


def test_enter_on_an_error_in_our_own_run_follows_its_location(tmp_path):
    source, pipeline = UNBUFFERIZABLE
    words = (str(source), f"--pass-pipeline={pipeline}", UNKNOWN_OPS, "-o", str(tmp_path / "out"))
    with Headless(command=(tool("mlir-opt-22"), *words)) as browser:
        browser.press("M")
        browser.go_to_line("error:")
        browser.hit("enter")
        browser.wait(lambda text: "no matches" in text or "1 line here" in text)
        assert "1 line here" in browser.text
        assert "arith.mulf" in browser.cursor_line
