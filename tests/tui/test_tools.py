"""Rewrites and values in the browser."""

import re

from irscope.workspace.labs import DEMO
from tests.headless import Headless
from tests.support import CASES, tool


def test_a_pass_opens_into_searchable_rewrites():
    with Headless(DEMO, mlir_opt=tool("mlir-opt-22"), size=(220, 60)) as browser:
        browser.submit("/", "memref.alloca")
        browser.press("p")
        credited = re.findall(r"● (\w+) +\+1 ", browser.text)
        assert (
            credited == ["PrepareTransferWriteConversion"] + ["PrepareTransferReadConversion"] * 3
        )
        browser.state.passes.selected = browser.listed.index("PrepareTransferWriteConversion")
        browser.wait()
        assert browser.state.page.ops["memref.alloca"] == 1
        browser.press("p")
        assert len(browser.listed) == 6


def test_values_appear_beside_their_ops():
    with Headless(command=(tool("mlir-opt-22"), str(CASES / "values.mlir"), "--cse")) as browser:
        assert re.search(
            r"expand_shape.*\n.*╰ .*\[\[1, 0, -1\], \[-2, -3, -4\]\]", browser.press("V")
        )
        assert "╰" not in browser.press("V")


def test_values_from_a_mark_find_the_pass_that_changed_the_results():
    passes = ["--cse", "--math-expand-ops", "--convert-linalg-to-loops"]
    command = (tool("mlir-opt-22"), str(CASES / "drift.mlir"), *passes)
    with Headless(command=command, locations=True) as browser:
        assert "1e-09 became 0" in browser.press("g", "m", "G", "V")
        assert browser.selected == 2


def test_a_missing_tool_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with Headless(DEMO) as browser:
        assert "needs mlir-opt; install it" in browser.press("p")
