"""Where two runs part ways."""

import pytest

from tests.oracle import AFTER, BEFORE, ONE_THREAD, Workload
from tests.support import CASES, MATMUL, call, call_json, compile_command, dump_tree, refusal


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    work = Workload.of(tmp_path_factory.mktemp("wide"), "wide", 1, 0.01)
    work.tree(work.folder / "tree", AFTER)
    return work


def divergence(*sources):
    found = call_json("compare", *sources)["first_divergence"]
    return found and (found["index"], found["pass"])


def variant(work, folder, passes):
    return Workload(folder, work.input.read_text(), passes).tree(folder / "tree", AFTER)


@pytest.mark.parametrize("flags", [[AFTER, ONE_THREAD], [BEFORE, AFTER]])
def test_threads_and_dump_modes_do_not_diverge(wide, tmp_path, flags):
    result = call("compare", wide.folder / "tree", wide.tree(tmp_path, *flags))
    assert (result.returncode, result.out) == (0, "The runs do not diverge.\n")


def test_another_unroll_factor(wide, tmp_path):
    other = variant(wide, tmp_path, [entry.replace("=4", "=2") for entry in wide.passes])
    assert divergence(wide.folder / "tree", other) == (8, "affine-loop-unroll")
    assert call("compare", wide.folder / "tree", other).returncode == 1


def test_inserted_passes_that_change_nothing(wide, tmp_path):
    passes = [*wide.passes[:10], "func.func(cse)", "symbol-dce", *wide.passes[10:]]
    other = variant(wide, tmp_path, passes)
    assert divergence(wide.folder / "tree", other) is None
    assert divergence(other, wide.folder / "tree") is None


def test_runs_that_meet_again(tmp_path):
    source, lowering = CASES / "three_functions.mlir", "convert-linalg-to-loops"
    first, second = (
        dump_tree(tmp_path / name, source, f"builtin.module(cse,{passes})")
        for name, passes in [("a", f"linalg-generalize-named-ops,{lowering}"), ("b", lowering)]
    )
    assert divergence(first, second) == (2, "linalg-generalize-named-ops")
    assert (
        f"only the first has, and meet again at 3 {lowering}" in call("compare", first, second).out
    )


def test_only_the_scopes_that_differ_are_named(tmp_path):
    source, edited = CASES / "three_functions.mlir", tmp_path / "edited.mlir"
    edited.write_text(source.read_text().replace("arith.addf", "arith.mulf"))
    trees = [
        dump_tree(tmp_path / name, path, "builtin.module(cse)")
        for name, path in [("a", source), ("b", edited)]
    ]
    assert call_json("compare", *trees)["first_divergence"]["scopes"] == ["@alpha"]
    assert divergence("--scope", "zeta", *trees) is None


def test_a_path_against_a_command(matmul_tree):
    assert divergence(matmul_tree, *compile_command(CASES / "matmul.mlir", MATMUL)) is None
    assert "two sources" in refusal("compare", matmul_tree)


@pytest.mark.parametrize("other", ["small-log-mt.log", "small-tree-mt", "small-log-both.log"])
def test_one_iree_compile_in_two_forms(real_dumps, other):
    assert divergence(real_dumps("iree/small-log-st.log"), real_dumps(f"iree/{other}")) is None


@pytest.mark.parametrize("other", ["before", "both-mt", "debuginfo", "scope"])
def test_one_mlir_opt_compile_in_two_forms(real_dumps, other):
    logs = [real_dumps(f"mlir-opt-22/{name}.log") for name in ("after", other)]
    assert divergence(*logs) is None
