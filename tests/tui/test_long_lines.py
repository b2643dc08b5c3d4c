"""The change is on screen, however long its line."""

import random
import re

import pytest

from irscope.analysis.piece_diff import Kind
from irscope.ir.mlir.language import MLIR
from irscope.render.code import highlighted
from irscope.render.fitting import fitted
from irscope.render.piece_lines import lines_of
from irscope.render.rows import Painter
from irscope.render.text import line_width, plain
from irscope.tui.panes.code_rows import RowDrawer
from tests.headless import Headless
from tests.support import FAULTS

ATTENTION = FAULTS / "attention-2.log.xz"


def emphasised(lines, role="_word"):
    return "".join(text for line in lines for text, roles in line if role in roles)


def first_changes(browser):
    """For each edited line of each pass: its first changed token, and all that are in sight."""
    state = browser.state
    browser.press("u", "g")
    for _ in state.passes.entries:
        drawer = RowDrawer(state, state.page, len(browser.frame.code_columns) - 1)
        painter = Painter(1, shortener=state.shortener)
        for at, row in enumerate(state.view.document):
            if getattr(row, "kind", None) in (Kind.EDITED, Kind.REWIRED):
                words = emphasised([painter.gist(row, row.is_old)])
                yield re.match(r"\w*.?", words)[0][:20], emphasised(drawer.lines(at)), row
        browser.press("J")


@pytest.mark.parametrize("name", ["iree/small-log-st.log", "triton/cuda.log", ATTENTION])
def test_the_first_changed_token_of_every_edited_line_is_in_sight(name, real_dumps):
    with Headless(real_dumps(name) if isinstance(name, str) else name, size=(120, 30)) as browser:
        found = list(first_changes(browser))
    sizes = [lines_of(row.side.piece.text).size(row.line) for token, _, row in found if token]
    assert sum(size > 200 for size in sizes) > 50
    assert [(token, shown) for token, shown, _ in found if not shown.startswith(token)] == []


def test_the_layouts_that_a_pass_converts_to_are_spelled_out():
    with Headless(ATTENTION, size=(160, 44)) as browser:
        text = browser.submit(":", "19")
        assert (
            text.count("tensor<64x32xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 2}") > 1
        )
        assert "ttg.convert_layout +8" in text
        browser.size = (80, 50)
        assert (
            "#mma, kWidth = 2}>>" in re.sub(r"\s*▐?\n.*↪ *", " ", browser.wait()).split("tt.dot")[0]
        )
        assert "+ %9 = ttg.convert_layout" in text  # without the indentation of its function
        browser.size = (200, 50)
        assert "─ details" not in browser.wait()
        assert "─ details" in browser.submit(":", "convert-triton-gpu-to-llvm")
        assert "─ details" not in browser.press("I")


def test_a_key_gives_the_full_text_and_a_cut_on_the_left_is_marked():
    with Headless(ATTENTION, size=(120, 30)) as browser:
        browser.submit(":", "19")
        assert browser.styled("elided")
        browser.press("w")
        assert not browser.styled("elided")
        assert re.search(r"\+ ‹\w", browser.press("w", "l"))


@pytest.mark.parametrize("where", [10, 2500, 30_000])
def test_a_change_or_a_match_deep_in_a_huge_line(where, tmp_path):
    numbers = list(range(100_000, 140_000))
    for name in ("a", "b"):
        (tmp_path / f"{name}.mlir").write_text(f'"x.y"() {{v = {numbers}}} : () -> ()\n')
        numbers[where] = 77
    with Headless(tmp_path / "a.mlir", tmp_path / "b.mlir", size=(120, 30)) as browser:
        assert browser.styled("added_word") == ["77"]
        assert browser.styled("removed_word") == [str(100_000 + where)]
        browser.type("/135123")
        assert browser.styled("match") == ["135123"] * 2
        assert browser.styled("added_word") == ["77"] * (where == 10)


@pytest.mark.parametrize("seed", range(30))
def test_fitting_keeps_the_mark_and_invents_nothing(seed, real_dumps):
    rng = random.Random(seed)
    lines = [t for t in real_dumps("triton/cuda.log").read_text().split("\n") if len(t) > 150]
    for text in rng.sample(lines, 30):
        text = text.replace("x", "世", rng.randrange(3))
        word = rng.choice(list(re.finditer(r"[a-z]{2,8}", text)))
        size, rows = rng.randrange(30, 120), rng.randrange(1, 4)
        shown = fitted(highlighted(text, MLIR, [(*word.span(), "added_word")]), size, rows)
        assert {line_width(line) for line in shown} == {size}
        assert len(shown) <= rows + 1
        assert emphasised(shown) == word[0]
        kept = "".join(map(plain, shown)).replace(" ", "").replace("世", "").rstrip("›")
        pattern = ".*".join(map(re.escape, kept.split("…")))
        assert re.match(pattern, text.replace(" ", "").replace("世", ""))
