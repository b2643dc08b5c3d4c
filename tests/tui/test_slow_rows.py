"""Rows whose diff takes long to work out."""

import random
import threading

import pytest

from irscope import forked
from irscope.ir.store import Store
from irscope.render.piece_lines import PieceLines
from irscope.tui import pager
from irscope.tui.pages import pages
from tests import support, workloads
from tests.headless import Headless


@pytest.fixture(scope="module", params=["wide", "deep"])
def tree(request, tmp_path_factory):
    out = tmp_path_factory.mktemp(request.param)
    workloads.write(request.param, out, seed=3, scale=0.08, mlir_opt=support.tool("mlir-opt-22"))
    return out / "tree"


@pytest.fixture
def gate(monkeypatch):
    """While it is clear, no page can be worked out."""
    is_open = threading.Event()
    is_open.set()

    def gated(*arguments, **options):
        is_open.wait()
        return pages(*arguments, **options)

    monkeypatch.setattr(pager, "pages", gated)
    yield is_open
    is_open.set()


@pytest.mark.parametrize("keys", ["", "s"])
def test_a_slow_row_looks_finished_at_once(tree, gate, keys):
    with Headless(tree, size=(200, 50)) as browser:
        browser.press(*keys)
        for row in (28, 23):
            gate.clear()
            browser.browser.select(browser.state.timeline.at(row))
            browser.draw()
            at_once, page = browser.frame.lines, browser.state.page
            assert (page.spec.entry.step.index, page.is_whole) == (row, False)
            gate.set()
            browser.wait(lambda _: browser.state.page.is_whole)
            assert len(browser.state.page.document) > len(page.document)
            assert browser.frame.lines == at_once


def test_the_place_in_the_code_survives_stepping_to_a_slow_row(tree):
    with Headless(tree) as browser:
        browser.submit(":", "27")
        browser.press("tab", "G", *["b"] * 3, "]")
        before = browser.state.view.row_near
        browser.browser.pager._cache = type(browser.browser.pager._cache)(1)
        browser.press("J")
        after = browser.state.view.row_near
        assert after.section.label == before.section.label
        assert after.side.line + after.line > 500


def test_work_done_in_a_child_gives_the_same_screens(tree, monkeypatch):
    def screens():
        monkeypatch.setattr("irscope.analysis.piece_diff._alignments", pager.BoundedCache(10**6))
        monkeypatch.setattr("irscope.analysis.diff._op_counts", pager.BoundedCache(10**6))
        with Headless(tree, size=(200, 12)) as browser:
            return [browser.submit(":", row) for row in ("15", "28")]

    in_threads, children, fork = screens(), [], forked._fork
    monkeypatch.setattr(forked, "_STALLING_BYTES", 60_000)
    monkeypatch.setattr(forked, "_fork", lambda *work: children.append(work) or fork(*work))
    assert screens() == in_threads
    assert children


@pytest.mark.parametrize(
    "keys", [["G"], ["G", "g"], ["G", "J"], ["j", "enter"], ["]", "Y"], ["G", "k", "j", "]"]]
)
def test_keys_do_not_take_the_start_of_a_page_for_all_of_it(tree, gate, keys):
    def outcome(is_ready):
        with Headless(tree) as browser:
            browser.press("tab")
            if not is_ready:
                gate.clear()
            browser.browser.select(browser.state.timeline.at(28))
            for key in keys:
                browser.wait() if is_ready else browser.draw()
                browser.hit(key)
            gate.set()
            browser.wait(lambda _: browser.state.page.is_whole)
            view = browser.state.view
            return browser.state.dialog.toast, browser.copied, len(view.document), view.cursor

    early, late = outcome(False), outcome(True)
    if keys[-1] == "]":
        assert early[0] is None
        assert early[3] > 100
    elif keys[-1] == "J":
        assert early[3] < early[2] - 1
    else:
        assert early == late


@pytest.mark.parametrize("seed", range(10))
def test_any_line_of_a_piece_in_any_order(monkeypatch, seed):
    monkeypatch.setattr("irscope.render.piece_lines._BLOCK", 50)
    rng = random.Random(seed)
    lines = [b"%d" % rng.randrange(10) * rng.choice([0, 1, 9, 49, 50, 700]) for _ in range(60)]
    piece = PieceLines(Store(budget=seed % 2 * 10**6).intern(b"\n".join(lines)))
    for at in rng.sample(range(60), 60):
        assert (piece.raw(at), piece.size(at)) == (lines[at], len(lines[at]))
        assert piece.raw(at, 3, 20) == lines[at][3:23]
