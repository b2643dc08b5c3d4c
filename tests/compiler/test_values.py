"""irscope values, against the real mlir-opt and mlir-runner."""

import os

import pytest

from irscope.compiler.values import ValueOptions, probe
from irscope.errors import Cancelled
from irscope.progress import unattended
from irscope.render.text import line_width, plain
from irscope.render.values import probe_line
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request
from tests.support import CASES, dump_log, irscope, irscope_json, tool

DRIFT = "cse,canonicalize,math-expand-ops,cse,convert-linalg-to-loops"
TO_LLVM = (
    "convert-linalg-to-loops,expand-strided-metadata,convert-scf-to-cf,convert-math-to-llvm,"
    "convert-arith-to-llvm,finalize-memref-to-llvm,convert-func-to-llvm,convert-cf-to-llvm,"
    "reconcile-unrealized-casts"
)
# %y is 0.10016675 before math-expand-ops, and differs in its last digits after.
SINH = """
memref.global constant @input : memref<f32> = dense<0.1>
func.func @main() {results} {{
  %in = memref.get_global @input : memref<f32>
  %x = memref.load %in[] : memref<f32>
  %y = math.sinh %x : f32
  {ending}
}}
"""


@pytest.fixture(autouse=True)
def _needs_the_runner():
    tool("mlir-runner-22")


def compiling(case, passes="cse"):
    return ["--", tool("mlir-opt-22"), CASES / case, f"--pass-pipeline=builtin.module({passes})"]


def written(tmp_path, text):
    (tmp_path / "in.mlir").write_text(text)
    return tmp_path / "in.mlir"


def sinh(tmp_path, ending, results=""):
    return written(tmp_path, SINH.format(results=results, ending=ending))


def data_at(answer, text):
    return [found["data"] for found in answer["probes"] if text in found["op"]]


def statuses(answer):
    return [row["status"] for row in answer["rows"]]


def opened(case):
    source = source_for(Request(command=tuple(map(str, compiling(case)[1:]))))
    return load(source, unattended).find(1), source.tool("testing")


def test_arguments_reshapes_and_copies():
    answer = irscope_json("values", 0, *compiling("values.mlir"))
    assert data_at(answer, "memref.expand_shape") == [[[1, 0, -1], [-2, -3, -4]]]
    assert data_at(answer, "memref.copy") == [[[2, 1, 2], [5, 10, 17]]]
    assert data_at(answer, "func.func") == [[1, 0, -1, -2, -3, -4], [[None] * 3] * 2]
    assert answer["probes"][-1]["shape"] == [2, 3]
    assert answer["first_change"] is None


def test_every_element_type_layout_and_bound():
    answer = irscope_json("values", 0, *compiling("element_types.mlir"))
    assert data_at(answer, "@peek") == data_at(answer, "memref.cast") == [[0.1] * 3]
    assert data_at(answer, "memref<i64>") == [9007199254740993]
    assert data_at(answer, "strided") == [[-7, -7]]
    assert data_at(answer, "collapse_shape") == [[None, -7, None, None, -7, None]]
    [large] = data_at(answer, "100x100")
    assert large == [[0.33333334] * size for size in (100, 100, 56)]
    assert data_at(answer, "1xindex") == [[0], [1], [2]]
    assert answer["probes"][-1]["visits"] == 1_000_000


def test_tensors_are_bufferized():
    answer = irscope_json("values", 0, *compiling("tensors.mlir"))
    assert data_at(answer, "linalg.matmul") == [[[7, 10], [15, 22]]]
    assert data_at(answer, "tensor.collapse_shape") == [[7, 10, 15, 22]]


def test_at_scope_and_visits_choose_what_is_shown():
    source = compiling("values.mlir", "convert-linalg-to-loops")
    answer = irscope_json("values", 1, "--at", r"memref\.st.re", "--visits", 2, *source)
    assert data_at(answer, "memref.store") == [
        [[2, None, None], [None] * 3],
        [[2, 1, None], [None] * 3],
    ]
    assert data_at(answer, "memref.copy") == []
    scoped = irscope("values", 1, "--scope", "main", *source).out
    assert "[[2, 1, 2], [5, 10, 17]]" in scoped
    assert "expand_shape" not in scoped


def test_a_buffer_is_read_before_it_is_freed():
    source = compiling("element_types.mlir")
    answer = irscope_json("values", 0, "--at", "dealloc", "--elements", 2, *source)
    assert data_at(answer, "dealloc") == [[[0.33333334] * 2]]


def test_what_is_computed_from_unwritten_memory_is_unknown_and_json_stays_valid(tmp_path):
    program = """
    memref.global constant @odd : memref<2xf32> = dense<[0x7FC00000, 0xFF800000]>
    func.func @main() {
      %odd = memref.get_global @odd : memref<2xf32>
      %fresh = memref.alloc() : memref<2xf32>
      %out = memref.alloc() : memref<2xf32>
      linalg.exp ins(%fresh : memref<2xf32>) outs(%out : memref<2xf32>)
      memref.copy %odd, %out : memref<2xf32> to memref<2xf32>
      return
    }"""
    answer = irscope_json("values", 0, *compiling(written(tmp_path, program)))
    assert data_at(answer, "") == [[None, None], ["nan", "-inf"]]


@pytest.mark.parametrize(
    ("entry", "problem"), [("crashes", "crashed with SIGSEGV"), ("never_ends", "did not end")]
)
def test_a_program_that_goes_wrong_shows_its_values_until_then(entry, problem):
    source = compiling("misbehaving.mlir")
    answer = irscope_json("values", 0, "--entry", entry, "--timeout", 2, *source)
    assert data_at(answer, "linalg.fill") == [[5, 5]]
    assert len(answer["probes"]) <= 4
    assert problem in answer["problem"]


def test_a_range_names_the_pass_that_changed_the_results():
    answer = irscope_json("values", "0..5", *compiling("drift.mlir", DRIFT))
    assert answer["first_change"] == {"index": 3, "pass": "math-expand-ops"}
    assert statuses(answer) == ["baseline", "same", "same", "changed"]
    [difference] = answer["rows"][-1]["differences"]
    assert difference["buffer"].endswith("drift.mlir:6:10")
    assert (difference["before"], difference["after"]) == (1e-9, 0)


def test_buffers_are_followed_through_inlining_and_lowering():
    passes = "inline,func.func(promote-buffers-to-stack),convert-linalg-to-loops,convert-scf-to-cf"
    answer = irscope_json("values", "0..", *compiling("values.mlir", passes))
    assert set(statuses(answer)[1:]) == {"same"}
    assert answer["verdict"] == "No pass changed the results."


def test_results_are_compared_exactly_or_within_rtol(tmp_path):
    source = compiling(sinh(tmp_path, "return %y : f32", "-> f32"), "math-expand-ops")
    assert irscope_json("values", "0..1", *source)["first_change"]["index"] == 1
    assert statuses(irscope_json("values", "0..1", "--rtol", 1e-4, *source))[1] == "same"


def test_scalar_results_are_compared_in_the_llvm_dialect_too(tmp_path):
    source = compiling(sinh(tmp_path, "return %y : f32", "-> f32"), TO_LLVM)
    assert set(statuses(irscope_json("values", "5..9", *source))[1:]) == {"same"}


def test_a_freed_buffer_keeps_its_final_contents(tmp_path):
    ending = """%out = memref.alloc() : memref<f32>
      memref.store %y, %out[] : memref<f32>
      memref.dealloc %out : memref<f32>
      return"""
    answer = irscope_json("values", "0..1", *compiling(sinh(tmp_path, ending), "math-expand-ops"))
    assert answer["rows"][1]["differences"][0]["before"] == pytest.approx(0.10016675)


def test_a_global_is_compared_where_it_was_written(tmp_path):
    ending = """%c1 = arith.constant 1 : index
      %out = memref.get_global @out : memref<2xf32>
      memref.store %y, %out[%c1] : memref<2xf32>
      return
    }
    memref.global @out : memref<2xf32> = uninitialized
    module {"""
    source = compiling(sinh(tmp_path, ending), "math-expand-ops")
    [difference] = irscope_json("values", "0..1", *source)["rows"][1]["differences"]
    assert (difference["buffer"], difference["position"]) == ("@out", [1])
    assert data_at(irscope_json("values", 0, "--at", "store", *source), "store")[0][0] is None


def test_what_the_program_prints_is_compared(tmp_path):
    ending = """%scale = arith.constant 0.10016675 : f32
      %error = arith.subf %y, %scale : f32
      vector.print %error : f32
      return"""
    answer = irscope_json(
        "values", "0..2", *compiling(sinh(tmp_path, ending), "cse,math-expand-ops")
    )
    assert "rounded" in answer["rows"][1]["note"]
    assert answer["rows"][2]["differences"][0]["buffer"] == "the printed output"


def test_unwritten_memory_is_never_found_equal(tmp_path):
    program = sinh(tmp_path, "%out = memref.alloc() : memref<4xi32>\n return")
    answer = irscope_json("values", "0..1", *compiling(program, "math-expand-ops"))
    assert (statuses(answer)[1], answer["first_change"]) == ("not comparable", None)


def test_a_buffer_that_was_read_in_part_is_never_found_equal():
    answer = irscope_json("values", "0..1", "--elements", 2, *compiling("values.mlir"))
    assert statuses(answer)[1] == "not comparable"


def test_rows_that_cannot_be_compared_share_the_blame(tmp_path):
    # With no lowering for arith.mulf, row 1 cannot run, so either pass may have done it.
    program = """
    func.func @sinh(%x: f32) -> f32 {
      %y = math.sinh %x : f32
      return %y : f32
    }
    func.func @main() -> f32 {
      %x = llvm.mlir.constant(0.1 : f32) : f32
      %y = call @sinh(%x) : (f32) -> f32
      return %y : f32
    }"""
    lower = "convert-math-to-llvm,convert-func-to-llvm,finalize-memref-to-llvm"
    source = compiling(written(tmp_path, program), "math-expand-ops,convert-arith-to-llvm")
    answer = irscope_json(
        "values", "0..2", "--lower", lower + ",reconcile-unrealized-casts", *source
    )
    assert statuses(answer) == ["baseline", "not comparable", "changed"]
    assert answer["suspects"] == [1]
    assert "1 math-expand-ops may be to blame" in answer["verdict"]


def test_a_row_that_cannot_be_lowered_is_not_comparable():
    lower = TO_LLVM.removeprefix("convert-linalg-to-loops,")
    source = compiling("drift.mlir", DRIFT + ",cse")
    answer = irscope_json("values", "4..6", "--lower", lower, *source)
    assert statuses(answer) == ["not comparable", "baseline", "same"]
    assert "cannot be lowered" in answer["rows"][0]["note"]


def test_dumps_need_locations_for_their_buffers_to_be_compared(tmp_path):
    flags = ["--mlir-print-ir-after-all"]
    arguments = CASES / "drift.mlir", f"builtin.module({DRIFT})"
    options = ["values", "2..3", "--mlir-opt", tool("mlir-opt-22")]
    bare = irscope(*options, dump_log(tmp_path / "bare", *arguments, *flags))
    assert "These rows are not comparable." in bare.out
    assert "--mlir-print-debuginfo" in bare.err
    located = dump_log(tmp_path / "located", *arguments, *flags, "--mlir-print-debuginfo")
    assert "results is 3 math-expand-ops" in irscope(*options, located).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1", "--entry", "nowhere"], "--entry can name @main"),
        (["0..1", "--entry", "square_plus_one"], "takes arguments"),
        (["1", "--lower", "no-such-pass"], "cannot be lowered"),
        (["1", "--mlir-runner", "no-such-runner"], "no such command"),
        (["1", "--runner-utils", "no-such.so"], "no such file"),
        (["1", "--at", "(("], "not a valid regex"),
        (["1", "--timeout", "0"], "more than 0"),
        (["1..0"], "does not come before"),
    ],
)
def test_bad_input(arguments, message):
    result = irscope("values", *arguments, *compiling("values.mlir"))
    assert (result.returncode, result.out) == (2, "")
    assert message in result.err


def test_a_missing_runner_says_what_to_install(tmp_path):
    wrapper = tmp_path / "my-opt"
    wrapper.write_text(f'#!/bin/sh\nexec {os.path.realpath(tool("mlir-opt-22"))} "$@"\n')
    wrapper.chmod(0o755)
    command = ["--mlir-opt", wrapper, "--", wrapper, CASES / "values.mlir", "--cse"]
    result = irscope("values", 1, *command, env={"PATH": str(tmp_path)})
    assert result.returncode == 2
    assert "needs mlir-runner; install it" in result.err


def test_probes_know_their_line_and_fit_on_one():
    step, opt = opened("element_types.mlir")
    probes = probe(step, opt).probes
    lines = step.after.text().split("\n")
    assert all(lines[found.line].strip() == found.op for found in probes)
    assert plain(probe_line(probes[0])) == "destination 3xf64 [0.1, 0.1, 0.1]"
    large = probe_line(next(found for found in probes if found.is_truncated), 50)
    assert (line_width(large), plain(large)[-1]) == (50, "…")


def test_a_program_that_never_ends_can_be_cancelled():
    calls = iter(range(300))

    def checkpoint(_progress):
        if next(calls, None) is None:
            raise Cancelled

    with pytest.raises(Cancelled):
        probe(*opened("misbehaving.mlir"), ValueOptions(entry="never_ends", seconds=60), checkpoint)
