"""Reducing and reporting without leaving the browser."""

import threading
import time
from dataclasses import replace

from irscope.compiler import reduce as reducing
from irscope.workspace.labs import DEMO
from tests.headless import Headless
from tests.support import CASES, printed_by, tool

ANY_DIALECT = "--allow-unregistered-dialect"


def failing():
    source = str(CASES / "unbufferizable.mlir")
    return tool("mlir-opt-22"), source, "--cse", "--one-shot-bufferize", ANY_DIALECT


def test_from_a_failure_to_a_report_with_the_reduced_reproducer(tmp_path):
    with Headless(command=failing()) as browser:
        assert "- reduce" in browser.text
        assert "reduced from" in browser.press("-")
        browser.press("enter", "ctrl+u")
        browser.type(str(saved := tmp_path / "small.mlir"))
        browser.press("enter", "E")
    again = printed_by("mlir-opt-22", ANY_DIALECT, "--run-reproducer", saved)
    assert b"op was not bufferized" in again.stderr
    assert "vendor.fft" not in saved.read_text()
    assert saved.read_text().strip() in browser.copied[0]


def test_with_a_search_it_keeps_the_text_and_escape_gives_the_best_so_far(monkeypatch):
    tool("mlir-opt-22")
    real, has_result = reducing.reduce, threading.Event()

    def endless(*arguments, **options):
        *_, checkpoint, on_better = arguments
        on_better(replace(real(*arguments, **options), finished=False))
        has_result.set()
        while not time.sleep(0.01):
            checkpoint("")

    monkeypatch.setattr(reducing, "reduce", endless)
    with Headless(DEMO) as browser:
        browser.submit("/", "memref.alloca")
        browser.hit("-")
        browser.browser.lanes.frame_painted()
        assert has_result.wait(60)
        browser.hit("escape")
        assert "so far" in browser.wait("reduced from")
        [reduced] = browser.state.results.reduced.values()
    assert (
        b"memref.alloca" in printed_by("mlir-opt-22", "--run-reproducer", text=reduced.text).stdout
    )


def test_the_page_and_the_report_follow_the_search(tmp_path):
    with Headless(DEMO) as browser:
        browser.submit("/", "memref.alloca")
        assert "saved" in browser.submit("#", str(tmp_path / "page.html"))
        browser.press("E")
    assert "introduced by 4 `convert-vector-to-scf`" in browser.copied[0]
    assert "<title>memref.alloca: introduced by 4" in (tmp_path / "page.html").read_text()


def test_an_edited_run_is_not_reported_as_the_commands_work():
    tool("mlir-opt-22")
    with Headless(DEMO) as browser:
        browser.press("x", "tab", "]", "Y")
        assert "to report an edited run" in browser.press("E")
    [lines] = browser.copied
    assert "canonicalize" not in lines
