"""IREE: deep nesting, wrapper passes and a pipeline for each dispatch."""

from collections import defaultdict, deque
from functools import cache

import pytest

from irscope.analysis.diff import Diff
from irscope.frontends.mlir.tree import TreeReader
from irscope.ir.node import find
from irscope.ir.wiring import equivalent
from irscope.readers.listing import list_folder
from irscope.timeline.step import Status
from tests.oracle import timeline_of
from tests.support import call, call_json, column


@pytest.fixture(scope="module")
def iree(real_dumps):
    return cache(lambda name: timeline_of(real_dumps(f"iree/{name}")))


@pytest.mark.parametrize("name", ["small-log-st.log", "small-log-both.log", "small-tree-mt"])
def test_who_introduced_the_contraction(real_dumps, name):
    rows = call_json("who", "vector.contract", real_dumps(f"iree/{name}"))
    assert [(row["pass"], row["delta"]) for row in rows if row["delta"]] == [
        ("iree-codegen-generic-vectorization", 3),
        ("iree-llvmcpu-virtual-vector-lowering", -3),
    ]


@pytest.mark.parametrize("name", ["small-log-mt.log", "small-tree-st"])
def test_every_source_of_one_compile_gives_the_same_rows(iree, name):
    for ours, theirs in zip(iree(name), iree("small-log-st.log"), strict=True):
        assert (ours.name, ours.scopes, ours.status) == (theirs.name, theirs.scopes, theirs.status)
        assert equivalent(ours.after.root, theirs.after.root), ours


def test_each_scope_keeps_its_true_order(iree, real_dumps):
    tree = real_dumps("iree/small-tree-st")
    true_order = real_dumps("iree/small-tree-st.true-order.txt").read_text().split()
    rank = {str(tree / path): at for at, path in enumerate(true_order)}
    dumps = TreeReader(str(tree)).read(list_folder(str(tree))).dumps
    ranks = {
        (step.index, run.scope): rank[dumps[run.order].origin]
        for step in iree("small-tree-st")
        for run in step.runs
    }
    assert len(ranks) == len(true_order)
    for leaf in {scope for _, scope in ranks}:
        with_ancestors = [at for (_, scope), at in ranks.items() if leaf[: len(scope)] == scope]
        assert with_ancestors == sorted(with_ancestors)


def test_each_reconstructed_input_is_the_true_one_or_is_flagged(iree):
    true_runs = defaultdict(deque)
    for run in (run for step in iree("small-log-both.log") for run in step.runs):
        if run.before and run.after:
            true_runs[run.scope, run.name].append(run)
    checked, wrong = 0, []
    for step in iree("small-log-st.log"):
        for run in step.runs:
            true_input = true_runs[run.scope, run.name].popleft().before.node
            if step.index == 1 or step.is_wrapper or step.wrapper:
                continue
            root, checked = step.before.root, checked + 1
            if not equivalent(find(root, run.scope), true_input):
                wrong.append(step)
    assert checked > 800
    assert wrong == []


def test_a_pass_that_only_runs_others_never_changes_anything(iree):
    adaptors = [s for s in iree("small-log-both.log") if s.name == "iree-op-pipeline-adaptor"]
    assert len(adaptors) > 30
    assert [step for step in adaptors if step.status is not Status.UNCHANGED] == []


def test_code_generation_is_not_blamed_on_the_next_module_pass(real_dumps):
    rows = call_json("who", "llvm.func", real_dumps("iree/small-log-st.log"))
    assert next(row["pass"] for row in rows if row["delta"]) == "iree-convert-to-llvm"
    assert [row["delta"] for row in rows if row["pass"] == "iree-hal-conversion"] == [0]


def test_idle_wrappers_stay_out_of_the_list(real_dumps):
    log = real_dumps("iree/small-log-both.log")
    assert "iree-op-pipeline-adaptor" not in call("list", log).out
    assert "iree-op-pipeline-adaptor" in call("list", "--all", log).out


def test_overwritten_files_are_reported_and_no_pass_is_blamed_for_them(iree):
    lossy = iree("small-tree-mt")
    assert any("dumps are missing for 1 util.initializer" in n for s in lossy for n in s.notes)
    for ours, true in zip(lossy, iree("small-log-st.log"), strict=True):
        assert ours.status in (true.status, Status.UNKNOWN), ours
        if ours.outcome.missing or ours.has_unexplained():
            stats = (Diff.of_step(step).stats() for step in (ours, true))
            assert all(map(int.__le__, *stats)), ours


@pytest.mark.parametrize("name", ["failed.log", "failed-tree"])
def test_a_failed_compile(iree, name):
    failure = iree(name).failure
    assert (failure.name, failure.status) == ("iree-stream-conversion", Status.FAILED)
    assert failure is iree(name).steps[-1]


def test_phases_are_in_numeric_order(real_dumps):
    names = column(call_json("list", real_dumps("iree/small-phases")), "pass")
    assert (len(names), names[:3], names[-2:]) == (
        12,
        ["input", "abi", "preprocessing"],
        ["hal", "vm"],
    )


def test_plain_files_in_the_order_given(real_dumps):
    phases = real_dumps("iree/small-phases")
    files = [next(phases.glob(f"*.{name}.mlir")) for name in ("flow", "input")]
    rows = call_json("who", "flow.executable private", *files)
    assert [(row["count"], row["delta"]) for row in rows] == [(3, None), (0, -3)]
