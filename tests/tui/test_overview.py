"""The strip, the folded list, and names that stay apart."""

import random

import pytest

from irscope.render.names import Names, distinguishing
from irscope.render.text import plain, width
from irscope.tui import mouse
from tests.headless import Headless
from tests.support import FAULTS, call_json, dump_log


@pytest.fixture
def iree(real_dumps):
    with Headless(real_dumps("iree/small-log-st.log"), size=(120, 30)) as browser:
        yield browser


def strip_columns(browser, role):
    line = browser.frame.lines[browser.frame.strip_row]
    roles = [own.split() for text, own in line for _ in text]
    return [x for x, own in enumerate(roles) if role in own]


def test_a_click_on_the_heat_goes_to_the_pass_that_changed_the_count(iree, real_dumps):
    rows = call_json("who", "llvm.fadd", real_dumps("iree/small-log-st.log"))
    origin = next(row["index"] for row in rows if row["delta"])
    iree.type("/llvm.fadd")
    x = strip_columns(iree, "added")[0]
    assert abs(x / 120 - origin / len(rows)) < 0.03
    iree.mouse(mouse.click, x, iree.frame.strip_row, double=False)
    assert iree.selected == origin
    assert strip_columns(iree, "selected") == [x]


def test_the_strip_shows_a_failure_from_anywhere(real_dumps):
    with Headless(real_dumps("iree/failed.log"), size=(80, 24)) as browser:
        failed = browser.selected
        browser.press("g")
        x = plain(browser.frame.lines[browser.frame.strip_row]).index("✗")
        browser.mouse(mouse.click, x, browser.frame.strip_row, double=False)
        assert browser.selected == failed


def test_one_key_leaves_the_rows_that_change_the_count(iree, real_dumps):
    iree.submit("/", "llvm.fmul")
    iree.press("U")
    for query in ("llvm.fmul", "vector.fma"):
        iree.submit("/", query)
        rows = call_json("who", query, real_dumps("iree/small-log-st.log"))
        listed = [entry.step.index for entry in iree.state.passes.entries]
        assert listed == [row["index"] for row in rows if row["delta"]]
    iree.press("escape")
    assert len(iree.listed) > 100


def test_runs_of_unchanged_passes_fold_and_open(iree):
    passes = iree.state.passes
    at, fold = next((at, e) for at, e in enumerate(passes.entries) if e.folded > 4)
    hidden = range(fold.step.index, passes.entries[at + 1].step.index)
    assert {iree.state.timeline.at(index).status for index in hidden} == {"unchanged"}
    assert f"⋯ {fold.folded} unchanged" in iree.press("g", *"j" * at)
    iree.press("enter")
    assert [e.folded for e in passes.entries if e.step.index in hidden][:3] == [0] * 3
    inside = next(e for e in passes.entries[at:] if e.folded).step.index + 1
    iree.submit(":", str(inside))
    assert iree.selected == inside


def test_a_shared_prefix_goes_before_anything_is_cut(iree):
    fit = iree.state.passes.names.fit
    assert fit("iree-codegen-generic-vectorization", 30) == "…codegen-generic-vectorization"
    assert fit("iree-codegen-generic-vectorization", 22) == "…generic-vectorization"
    assert fit("iree-codegen-generic-vectorization", 20) == "…generic-vectorizat…"


@pytest.mark.parametrize("size", [12, 18, 25])
def test_no_two_names_of_a_real_compile_read_the_same(size, iree):
    timeline = iree.state.timeline
    scopes = {step.scope_label(scope) for step in timeline for scope in step.scopes}
    for real in ({step.name for step in timeline}, scopes):
        names = Names(real)
        labels = [names.fit(name, size) for name in real]
        assert len(set(labels)) == len(real)
        assert max(map(width, labels)) <= size


@pytest.mark.parametrize("seed", range(20))
def test_names_that_differ_anywhere_stay_apart(seed):
    rng = random.Random(seed)
    parts = ["dispatch", "1", "12", "matmul", "128x128", "f32", "世界"]
    real = {"_".join(rng.choices(parts, k=rng.randrange(3, 8))) for _ in range(80)}
    names = Names(real)
    assert len({names.fit(name, 10 + seed) for name in real}) == len(real)


def test_namesakes_in_different_modules_get_different_labels(tmp_path):
    assert distinguishing(["@a › @f", "@b › @f", "@b › @g"]) == ["@a › @f", "@b › @f", "@g"]
    pipeline = "builtin.module(cse,builtin.module(func.func(canonicalize)))"
    flags = ("--mlir-print-ir-after-all", "--mlir-disable-threading")
    with Headless(dump_log(tmp_path / "log", FAULTS / "twins.mlir", pipeline, *flags)) as browser:
        browser.press("G", "enter")
        labels = [entry.label for entry in browser.state.passes.entries if entry.is_child]
        assert len(set(labels)) == len(labels) == 2
