"""However a compile was dumped, each row holds what the compiler prints if it stops there."""

from collections import Counter
from functools import cache
from itertools import pairwise

import pytest

import irscope
from tests import workloads
from tests.oracle import (
    AFTER,
    BEFORE,
    MODULE_SCOPE,
    ON_CHANGE,
    ONE_THREAD,
    Workload,
    matching_lines,
    reparsed,
    shuffle_write_times,
)
from tests.support import call, tool

SCALES = {"wide": 0.008, "nested": 0.05, "deep": 0.006, "weights": 0.0002}
NEEDLES = ["scf.for", "affine_map", "memref.load", "unrealized_conversion_cast", "llvm.fadd"]
MODES = {
    "after": [AFTER],
    "before": [BEFORE],
    "both": [BEFORE, AFTER],
    "before-and-changes": [BEFORE, AFTER, ON_CHANGE],
    "module-scope": [AFTER, MODULE_SCOPE, ONE_THREAD],
    "module-scope-before": [BEFORE, MODULE_SCOPE, ONE_THREAD],
    "generic": [AFTER, "--mlir-print-op-generic"],
    "debug-info": [AFTER, "--mlir-print-debuginfo"],
    "local-scope": [AFTER, "--mlir-print-local-scope"],
    "value-users": [AFTER, "--mlir-print-value-users"],
}


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    @cache
    def make(shape, seed=1):
        return Workload.of(tmp_path_factory.mktemp(shape), shape, seed, SCALES[shape])

    return make


def assert_true(path, work, *, needles=NEEDLES):
    truth, passes = work.truth, irscope.load(path)
    rows = [row for row in passes if row.index]
    assert [row.name for row in rows] == work.names
    whole = {row.index: row for row in rows if row.complete}
    assert len(whole) >= len(rows) - 1
    assert reparsed([row.program() for row in whole.values()]) == [truth[n] for n in whole]
    for row in rows:
        status = "unchanged" if truth[row.index] == truth[row.index - 1] else "changed"
        assert row.status == status or (row in (rows[0], rows[-1]) and row.status == "unknown"), row
    for needle in needles:
        found = {count.index: count for count in passes.counts(needle, regex=False)}
        for n, row in list(whole.items())[1:]:
            before, after = (matching_lines(text, needle) for text in truth[n - 1 : n + 1])
            assert (found[row.index].count, found[row.index].delta) == (after, after - before), row


@pytest.mark.parametrize(
    ("shape", "seed"),
    [("wide", 1), ("wide", 2), ("wide", 3), ("nested", 1), ("nested", 2), ("deep", 1)],
)
def test_a_tree_with_shuffled_write_times(workload, tmp_path, shape, seed):
    work = workload(shape, seed)
    shuffle_write_times(work.tree(tmp_path, AFTER), seed)
    assert_true(tmp_path, work)
    assert irscope.load(tmp_path).notices == []


def test_large_constants_are_written_back_exactly(workload, tmp_path):
    work = workload("weights")
    assert_true(work.tree(tmp_path, AFTER), work, needles=["llvm.mlir.global"])


@pytest.mark.parametrize("shape", ["wide", "nested"])
@pytest.mark.parametrize("mode", MODES)
def test_a_tree_in_every_mode(workload, tmp_path, shape, mode):
    work = workload(shape)
    # Generic form spells other words, but names each op once all the same.
    needles = ["memref.load", "llvm.fadd"] if mode == "generic" else NEEDLES
    assert_true(work.tree(tmp_path, *MODES[mode]), work, needles=needles)


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "local-scope"])
def test_a_log_in_every_mode(workload, tmp_path, mode):
    work = workload("wide")
    assert_true(work.log(tmp_path / "log", *MODES[mode]), work, needles=["memref.load"])


@pytest.mark.parametrize(
    ("shape", "flags", "merged"),
    [("wide", [ONE_THREAD], True), ("nested", [ONE_THREAD], False), ("nested", [], True)],
)
def test_threads_and_the_final_output_change_nothing(workload, tmp_path, shape, flags, merged):
    work = workload(shape, 2)
    assert_true(work.log(tmp_path / "log", AFTER, *flags, merged=merged), work)


@pytest.mark.parametrize("kind", ["tree", "log"])
def test_dumps_of_changes_only(workload, tmp_path, kind):
    work = workload("wide")
    passes = irscope.load(getattr(work, kind)(tmp_path / kind, AFTER, ON_CHANGE))
    assert reparsed([passes[-1].program()]) == work.truth[-1:]
    for needle in ("scf.for", "cf.cond_br", "llvm.fadd"):
        credited, true = Counter(), Counter()
        for count in passes.counts(needle):
            credited[count.name] += count.delta or 0
        for name, (before, after) in zip(work.names, pairwise(work.truth), strict=True):
            true[name] += matching_lines(after, needle) - matching_lines(before, needle)
        assert credited == true


def test_single_named_passes_are_not_blamed_for_what_ran_between(workload, tmp_path):
    work = workload("wide")
    passes = irscope.load(work.tree(tmp_path, "--mlir-print-ir-after=cse"))
    assert {row.name for row in passes} == {"cse"}
    counts = passes.counts("scf.for")
    assert max(count.count for count in counts) > 0
    assert not any(count.delta for count in counts)
    assert "only some passes were dumped" in passes.notices[0]


def test_one_named_pass_before_and_after_is_exact(workload, tmp_path):
    work, name = workload("wide"), "lower-affine"
    flags = [f"--mlir-print-ir-before={name}", f"--mlir-print-ir-after={name}"]
    count = irscope.load(work.tree(tmp_path, *flags)).counts("scf.for")[-1]
    at = work.names.index(name)
    before, after = (matching_lines(text, "scf.for") for text in work.truth[at : at + 2])
    assert (count.name, count.delta) == (name, after - before)


def test_a_subfolder_opened_alone_blames_no_pass_for_the_module_passes(workload, tmp_path):
    work = workload("wide")
    folder = min(work.tree(tmp_path, AFTER).glob("*/func_func_*"))
    symbol = folder.name.removeprefix("func_func_")
    alone = irscope.load(folder).counts("arith.constant")
    nested = [entry.startswith("func.func(") for entry in work.passes]
    whole = irscope.load(tmp_path, scope=symbol).counts("arith.constant")
    whole = [count for count, is_nested in zip(whole, nested, strict=True) if is_nested]
    assert [(c.name, c.count) for c in alone] == [(c.name, c.count) for c in whole]
    assert all(own.delta in (None, true.delta) for own, true in zip(alone, whole, strict=True))
    assert sum(count.delta is not None for count in alone) >= 10


def test_show_prints_the_program_before_and_after(workload, tmp_path):
    work = workload("nested")
    work.tree(tmp_path, AFTER)
    shown = [call("show", *flags, 9, tmp_path).out for flags in (["--before"], [])]
    assert reparsed(shown) == work.truth[8:10]


def test_the_workload_script_writes_the_same_truth(tmp_path, monkeypatch):
    monkeypatch.setattr(workloads, "PASSES", workloads.PASSES[:5])
    workloads.write("wide", tmp_path, scale=0.005, truth=True, mlir_opt=tool("mlir-opt-22"))
    truth = [(tmp_path / "truth" / f"{n}.mlir").read_text().strip() for n in range(6)]
    assert Workload.of(tmp_path, "wide", 1, 0.005).truth == truth
