"""A reproducer, run by the compiler, gives the program after its row."""

import subprocess

import pytest

import irscope
from tests.oracle import Workload, reparsed
from tests.support import CASES, call, call_json, compile_command, dump_tree, refusal, tool


def replayed(source, row):
    command = [tool("mlir-opt-22"), "--run-reproducer"]
    result = subprocess.run(command, input=call("repro", row, source).stdout, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.decode()


def kept(folder, source, pipeline):
    call_json("list", "--keep", folder / "kept", *compile_command(source, pipeline))
    return folder / "kept"


def test_nested_passes_replay_with_their_options(tmp_path):
    work = Workload.of(tmp_path, "nested", 1, 0.05)
    dumps = kept(tmp_path, work.input, f"builtin.module({','.join(work.passes[:10])})")
    rows = [1, 6, 9]
    passes = irscope.load(dumps)
    assert passes[9].name == "affine-loop-unroll"
    results = reparsed([replayed(dumps, row) for row in rows])
    assert results == reparsed([passes[row].program() for row in rows])


def test_resources_survive(real_dumps, tmp_path):
    dumps = kept(tmp_path, real_dumps("mlir-opt-22/odd.mlir"), "builtin.module(cse)")
    assert 'blob: "0x040000000100000002000000"' in replayed(dumps, 1)


def test_it_says_when_options_were_not_recorded(matmul_tree):
    assert "will run with its defaults" in call("repro", 4, matmul_tree).err
    assert replayed(matmul_tree, 4).count("memref.alloca") == 4


@pytest.mark.parametrize("row", [1, 2])
def test_an_unknown_input_is_refused(matmul_tree, row):
    assert "--input FILE" in refusal("repro", row, matmul_tree)


def test_a_pass_inside_the_inliner_runs_only_where_it_ran(tmp_path):
    dumps = kept(tmp_path, CASES / "values.mlir", "builtin.module(inline)")
    passes = irscope.load(dumps)
    assert passes[-1].name == "inline"
    assert reparsed([replayed(dumps, passes[-1].index)]) == reparsed([passes[-1].program()])


def test_row_0_and_milestones_cannot_be_run(real_dumps, tmp_path):
    assert "not a known pass" in refusal("repro", "mine", real_dumps("mlir-opt-22/printir.log"))
    flags = ["--mlir-print-ir-before-all"]
    tree = dump_tree(tmp_path, CASES / "matmul.mlir", "builtin.module(cse)", *flags)
    assert "not a known pass" in refusal("repro", 0, tree)
