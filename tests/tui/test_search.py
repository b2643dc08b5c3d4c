"""The pass list and the search bar."""

import random
import re

import pytest

from irscope import limits
from irscope.analysis.ledger import Ledger
from irscope.analysis.query import Mode, Query
from irscope.analysis.search import search
from irscope.errors import IrscopeError
from irscope.tui import inputs
from irscope.workspace.labs import BUNDLED, DEMO
from tests.headless import Headless
from tests.oracle import timeline_of
from tests.support import CASES, dump_tree

THREE = (
    "builtin.module(symbol-dce,func.func(cse,convert-linalg-to-loops),canonicalize,"
    "func.func(convert-vector-to-scf),cse)"
)


@pytest.fixture
def demo():
    with Headless(DEMO) as browser:
        yield browser


@pytest.fixture
def three(tmp_path):
    with Headless(dump_tree(tmp_path / "t", CASES / "three_functions.mlir", THREE)) as browser:
        yield browser


def counts(browser):
    rows = browser.text.splitlines()[browser.frame.body.start :][: len(browser.listed)]
    return [int(row.partition("│")[0].split()[-1]) for row in rows]


def test_opens_on_the_first_diff_with_line_counts(demo):
    assert demo.selected == 1
    assert "3 of 5 changed" in demo.text
    assert re.search(r"convert-vector-to-scf +\+57 −4", demo.text)
    assert re.search(r"- +linalg.fill", demo.text)


def test_opens_on_the_failed_pass_with_its_error():
    with Headless(BUNDLED / "dumps" / "failure") as browser:
        assert browser.selected == 4
        assert "unbufferizable.mlir:7:11: error: op was not bufferized" in browser.text


def test_typing_recolours_the_list_and_names_the_pass(demo):
    demo.type("/memref.alloca")
    assert counts(demo) == [0, 0, 0, 0, 4, 4]
    assert "introduced by 4 convert-vector-to-scf" in demo.text
    assert [text.strip() for text in demo.styled("heat5")][-1] == "4"
    demo.press("enter")
    assert demo.selected == 4
    assert demo.styled("current_match") == ["memref.alloca"]


def test_names_the_pass_that_removed_the_last(demo):
    assert "last removed by 5 convert-scf-to-cf" in demo.type("/scf.for")


def test_an_unfinished_regex_keeps_the_last_result(demo):
    demo.type("/alloca|fill")
    before = counts(demo)
    assert "missing closing parenthesis" in demo.type("(")
    assert counts(demo) == before
    assert before[:4] == [1, 0, 0, 0]


def test_the_mode_is_shown_and_can_be_forced(demo):
    assert "literal ·" in demo.type("/[%arg3, %arg4]")
    literal = counts(demo)
    assert "regex (forced)" in demo.press("ctrl+r", "ctrl+r")
    assert counts(demo)[0] > literal[0]


def test_a_runaway_regex_is_stopped_with_a_message(demo, monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_SECONDS", 0.5)
    assert "was stopped" in demo.type(r"/(.*.*)*(.+)+\x01|(\S+\s?)*$^x")


def test_n_opens_folds_and_goes_on_into_the_next_pass(demo):
    demo.submit("/", "scf.for")
    assert demo.selected == 1
    seen = []
    while demo.selected == 1:
        seen.append(demo.cursor_line)
        demo.press("n")
    assert len(seen) == 5
    assert all("scf.for" in line for line in seen)
    assert demo.selected == 4
    demo.press("N")
    demo.submit("/", "vector.contract")
    assert "vector.contract" in demo.cursor_line


def test_a_match_off_the_right_edge_is_brought_into_sight():
    with Headless(DEMO, size=(80, 24)) as browser:
        browser.submit("/", '"reduction"')
        assert '"reduction"' in browser.cursor_line


def test_hide_filter_and_go_to(demo):
    demo.press("u")
    assert demo.listed == [
        "(input)",
        "convert-linalg-to-loops",
        "convert-vector-to-scf",
        "convert-scf-to-cf",
    ]
    demo.press("u")
    demo.submit("&", "scf")
    assert demo.listed == ["convert-vector-to-scf", "convert-scf-to-cf"]
    demo.press("escape")
    demo.submit(":", "cse")
    assert demo.selected == 3
    demo.submit(":", "to-cf")
    assert demo.selected == 5
    assert "there is no row 9" in demo.submit(":", "9")


def test_a_row_expands_into_its_functions(three):
    three.submit(":", "convert-linalg-to-loops")
    three.press("enter")
    assert three.listed[3:5] == ["@zeta", "@alpha"]
    three.type("/scf.for")
    assert counts(three) == [0, 0, 5, 3, 2, 5, 7, 7]
    three.press("escape", "j", "j")
    assert "@alpha" in three.text.splitlines()[2]
    assert "linalg.matmul" not in three.text


def test_a_pasted_error_finds_its_ops(demo):
    inputs.paste(demo.browser, 'ERROR: failed\n%9 = x\n^ Location: loc("/far/matmul.mlir":12:3)\n')
    demo.wait("from /far/matmul.mlir:12")
    assert counts(demo) == [1, 5, 5, 5, 5, 13]
    assert "vector.transfer_read" not in demo.text
    assert "from /far" not in demo.press("escape")


def test_a_location_names_the_flag_that_dumps_lack(three):
    assert "--mlir-print-debuginfo" in three.submit("@", "three_functions.mlir:4")


def test_messages_are_searched_on_their_own():
    with Headless(BUNDLED / "dumps" / "failure") as browser:
        assert "no matches" in browser.submit("/", "not bufferized")
        assert "in the messages of 1 pass" in browser.press("M")
        assert counts(browser) == [0, 0, 0, 0, 1]
        browser.press("escape", "tab", "g", "enter")
        assert "from unbufferizable.mlir:7" in browser.text
        assert "vendor.fft" in browser.text


def test_markup_and_escapes_in_a_query_stay_text(demo):
    inputs.paste(demo.browser, "[/bold][s0]\x1b[31m\u202e")
    assert r"[/bold][s0]\x1b[31m\u202e" in demo.wait()


@pytest.mark.parametrize("seed", range(6))
def test_a_search_narrowed_by_the_one_before_finds_the_same(real_dumps, seed):
    rng, ledger = random.Random(seed), Ledger(timeline_of(real_dumps("mlir-opt-22/after.log")))
    lines = [line.strip() for p in ledger.pieces for line in p.text.read().decode().splitlines()]
    last = None
    for line in rng.sample(lines, 8):
        typed = "".join(rng.choices([c, ".", c.upper(), "+"], [30, 5, 1, 1])[0] for c in line)
        start = rng.randrange(len(typed))
        for end in range(start + 1, min(len(typed), start + 12) + 1):
            query = Query(typed[start:end], rng.choices(list(Mode), [6, 1, 1])[0])
            try:
                fresh = search(ledger, query)
            except IrscopeError:
                continue
            last = search(ledger, query, last=last)
            assert last.per_piece == fresh.per_piece, query
