"""The first pass after which a shell command fails."""

import shlex

import pytest

from tests.oracle import AFTER, Workload
from tests.support import call, call_json, refusal, tool


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    return Workload.of(folder, "wide", 1, 0.01).tree(folder / "tree", AFTER)


def test_it_finds_the_pass_in_a_few_tests(tree):
    found = call_json("bisect", "--test", "! grep -q cond_br {}", tree)
    assert (found["index"], found["pass"]) == (18, "convert-scf-to-cf")
    assert found["tests_run"] <= 8


@pytest.mark.parametrize(
    ("test", "verdict"),
    [("test -s {}", "passes at the last row"), ("test ! -s {}", "already fails at the first row")],
)
def test_no_pass_is_blamed_at_either_end(tree, test, verdict):
    found = call_json("bisect", "--test", test, tree)
    assert (found["index"], found["pass"]) == (None, None)
    assert verdict in found["verdict"]


def test_a_skipped_row_stays_a_suspect(tree):
    test = "grep -q cond_br {} || exit 0; grep -q llvm {} || exit 125; exit 1"
    found = call_json("bisect", "--test", test, tree)
    assert found["index"] > 18
    assert 18 in found["suspects"]


def test_skipped_last_rows_are_not_cleared(tree):
    found = call_json("bisect", "--test", "grep -q llvm.func {} && exit 125; true", tree)
    assert found["index"] is None
    assert 26 in found["suspects"]
    assert "no pass breaks it" not in found["verdict"]


def test_the_file_is_a_whole_program(matmul_tree):
    test = shlex.quote(tool("mlir-opt-22")) + " {} | grep -c alloca | grep -qx 0"
    assert "first fails after 4 convert-vector" in call("bisect", "--test", test, matmul_tree).out


def test_a_pass_that_another_ran_is_not_blamed_alone(real_dumps):
    log = real_dumps("triton/cuda.log")
    first = next(row for row in call_json("list", log) if "inline may" in str(row["notes"]))
    size = len(call("show", first["index"] - 1, log).stdout)
    found = call_json("bisect", "--test", f"test $(wc -c < {{}}) = {size}", log)
    assert found["index"] == first["index"]
    assert "inline" in found["verdict"]


@pytest.mark.parametrize(
    ("test", "cause"),
    [("true", "needs {}"), ("./none {}", "cannot be run"), ("exit 125 # {}", "skipped every row")],
)
def test_a_bad_test(matmul_tree, test, cause):
    assert cause in refusal("bisect", "--test", test, matmul_tree)
