"""The small programs in tests/cases, each of which a file-by-file count gets wrong."""

import pytest

from tests.support import CASES, call, call_json, column, counts, dump_log, dump_tree

FUSION = (
    "builtin.module(linalg-fuse-elementwise-ops,one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map},canonicalize)"
)
THREE_FUNCTIONS = (
    "builtin.module(symbol-dce,func.func(cse,convert-linalg-to-loops),canonicalize,"
    "func.func(convert-vector-to-scf),cse)"
)


@pytest.fixture(params=[dump_tree, dump_log])
def dump(request, tmp_path):
    return lambda case, pipeline: request.param(tmp_path / "dumps", CASES / case, pipeline)


def test_matmul_allocas(matmul_tree):
    assert counts("memref.alloca", matmul_tree) == [0, 0, 0, 4, 4]
    lines = call("who", "memref.alloca", matmul_tree).out.splitlines()
    assert lines[4].split() == ["4", "convert-vector-to-scf", "4", "+4"]
    assert lines[-1] == "memref.alloca: first appears after 4 convert-vector-to-scf."


def test_fusion_copy(dump):
    assert counts("memref.copy", dump("fusion.mlir", FUSION)) == [0, 1, 1]


def test_three_functions(dump):
    rows = call_json("who", "scf.for", dump("three_functions.mlir", THREE_FUNCTIONS))
    assert column(rows, "count") == [0, 0, 5, 5, 7, 7]
    assert column(rows, "delta") == [None, 0, 5, 0, 2, 0]


def test_scope_narrows_to_one_function(dump):
    dumps = dump("three_functions.mlir", THREE_FUNCTIONS)
    assert counts("scf.for", "--scope", "zeta", dumps) == [0, 0, 3, 3, 3, 3]
    assert counts("scf.for", "--scope", "@alpha", dumps) == [0, 0, 2, 2, 4, 4]
    assert call_json("list", "--scope", "zeta", dumps)[4]["status"] == "unchanged"
    assert call("show", "--scope", "zeta", 5, dumps).out.startswith("func.func @zeta(")


def test_a_global_first_seen_at_a_pass_is_not_its_work(dump):
    dumps = dump("drift.mlir", "builtin.module(func.func(cse,math-expand-ops),canonicalize)")
    rows = call_json("who", "memref.global", dumps)
    assert [(row["count"], row["delta"]) for row in rows] == [(0, None), (0, 0), (1, 0)]
    assert column(rows, "complete") == [False, False, True]
    assert "first seen at 3 canonicalize" in call("who", "memref.global", dumps).out
    assert "memref.global" not in str(call_json("diff", 3, dumps)["hunks"]).replace("same", "")
    (line,) = [row for row in call_json("blame", 3, dumps) if "memref.global" in row["text"]]
    assert (line["pass"], line["first_seen"]) == (None, True)
    assert "partial" in call("show", 2, dumps).err


def test_renumbering_is_not_a_change(dump):
    diff = call_json("diff", "cse", dump("renumber.mlir", "builtin.module(symbol-dce,cse)"))
    assert [diff[key] for key in ("removed", "added", "rewired", "moved")] == [1, 0, 1, 0]
    (hunk,) = diff["hunks"]
    (rewired,) = [line for line in hunk["lines"] if line["kind"] == "rewired"]
    assert (rewired["text"].strip(), rewired["operands"]) == ("%2 = arith.xori %0, %1 : i32", [1])


def test_the_raw_diff_shows_the_renumbering(dump):
    dumps = dump("renumber.mlir", "builtin.module(symbol-dce,cse)")
    diff = call_json("diff", "--raw", "cse", dumps)
    assert (diff["added"], diff["removed"]) == (4, 5)
