"""A reproducer, run by the compiler, gives the program after its row."""

import subprocess

import pytest

import irscope
from tests.oracle import Workload, reparsed
from tests.support import (
    CASES,
    FAULTS,
    MATMUL,
    call,
    call_json,
    compile_command,
    dump_log,
    dump_tree,
    refusal,
    tool,
)


def replayed(source, row, *options):
    command, written = (
        [tool("mlir-opt-22"), "--run-reproducer"],
        call("repro", row, *options, source),
    )
    assert written.returncode == 0, written.err
    result = subprocess.run(command, input=written.stdout, capture_output=True)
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


CALLS = """
memref.global constant @table : memref<2xi32> = dense<[1, 2]>
memref.global constant @unused : memref<2xi32> = dense<[3, 4]>
func.func private @load(%i: index) -> i32 {
  %t = memref.get_global @table : memref<2xi32>
  %v = memref.load %t[%i] : memref<2xi32>
  return %v : i32
}
func.func @twice(%i: index) -> i32 {
  %a = call @load(%i) : (index) -> i32
  %b = arith.addi %a, %a : i32
  %c = arith.addi %a, %a : i32
  %d = arith.muli %b, %c : i32
  return %d : i32
}
func.func @other() { return }
"""


@pytest.fixture
def calls(tmp_path):
    (tmp_path / "calls.mlir").write_text(CALLS)
    return tmp_path / "calls.mlir"


def test_a_range_gives_the_program_after_its_last_row(tmp_path):
    dumps = kept(tmp_path, CASES / "matmul.mlir", MATMUL)
    passes, spans = irscope.load(dumps), {"0..5": 5, "1..4": 4, "cse..": 5, "..2": 2}
    results = reparsed([replayed(dumps, span) for span in spans])
    assert results == reparsed([passes[row].program() for row in spans.values()])
    assert "convert-linalg-to-loops" not in call_json("repro", "1..4", dumps)["pipeline"]
    assert "no pass runs after row 4" in refusal("repro", "4..2", dumps)


def test_a_range_runs_a_wrapper_and_not_its_passes(tmp_path, calls):
    dumps = kept(tmp_path, calls, "builtin.module(cse,inline,print-ir,symbol-dce)")
    passes = irscope.load(dumps)
    for span in ("0..last", "2..last"):
        pipeline = call_json("repro", span, dumps)["pipeline"]
        assert (pipeline.count("inline{"), pipeline.count("func.func(")) == (1, 0)
        assert reparsed([replayed(dumps, span)]) == reparsed([passes[-1].program()])
    assert "only a part of inline" in refusal("repro", "0..inline:1", dumps)


def test_a_range_of_a_log_says_that_passes_may_be_missing(tmp_path):
    flags = ["--mlir-print-ir-after=canonicalize,convert-vector-to-scf,convert-scf-to-cf"]
    log = dump_log(tmp_path / "log", CASES / "matmul.mlir", MATMUL, *flags)
    said = call("repro", "1..3", log).err
    assert "unprinted before row 3" in said
    assert said.count("defaults") == 1


def test_a_scope_brings_what_it_refers_to(tmp_path, calls):
    result = replayed(kept(tmp_path, calls, "builtin.module(cse)"), 1, "--scope", "twice")
    assert result.count("arith.addi") == 1
    symbols = ["@table", "@load", "@twice", "@unused", "@other"]
    assert [symbol for symbol in symbols if symbol in result] == symbols[:3]


def test_a_scope_keeps_the_modules_around_it(tmp_path):
    work = Workload.of(tmp_path, "nested", 1, 0.05)
    dumps = kept(tmp_path, work.input, f"builtin.module({','.join(work.passes[:6])})")
    symbol = irscope.load(dumps)[0].program().rpartition("func.func @")[2].partition("(")[0]
    result = replayed(dumps, "0..last", "--scope", symbol)
    assert (result.count("module @unit"), result.count("func.func")) == (1, 1)
    assert "affine.for" in result


def test_a_pass_without_a_command_line_name_is_refused():
    assert "(Tidy) has no command-line name" in refusal(
        "repro", "failed", FAULTS / "anonymous-failed.log"
    )


def test_it_warns_of_elided_constants(tmp_path, calls, real_dumps):
    command = compile_command(calls, "builtin.module(cse)")
    assert "elided" in call("repro", 1, *command, "--mlir-elide-elementsattrs-if-larger=1").err
    assert call("repro", 1, *command).err == ""
    command = compile_command(real_dumps("mlir-opt-22/odd.mlir"), "builtin.module(cse)")
    assert "elided" in call("repro", 1, *command, "--mlir-elide-resource-strings-if-larger=1").err
    assert call("repro", 1, *command).err == ""
