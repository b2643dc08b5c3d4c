"""What each kind of source proves, and the dumps that could mislead."""

import pytest

import irscope
from tests.frontends.test_faults import dumped
from tests.frontends.test_llvm import opt_log
from tests.oracle import AFTER, BEFORE, ON_CHANGE
from tests.support import (
    CASES,
    MATMUL,
    call,
    call_json,
    column,
    dump_log,
    dump_tree,
    printed_by,
    refusal,
)

DEBUG = "--mlir-print-debuginfo"
BLOBS = """
func.func @f() -> tensor<2xi32> {
  %dead = arith.constant dense_resource<first> : tensor<2xi32>
  %kept = arith.constant dense_resource<second> : tensor<2xi32>
  return %kept : tensor<2xi32>
}
{-# dialect_resources: { builtin: {
  first: "0x040000000100000002000000", second: "0x040000000300000004000000" } } #-}
"""
LOCATED = """
func.func @f(%a: i32 loc("x"("a b.py":1:2)), %b: i32 loc(unknown)) -> i32
    attributes {at = [loc("q":1:1)]} {
  %0 = arith.addi %a, %a : i32 loc(callsite("f"("a.py":1:2) at "b.py":3:4))
  %1 = arith.addi %a, %0 : i32 loc(fused<"m">["a.py":1:2, "b.py":5:4 to :9])
  %2 = arith.addi %a, %1 : i32 loc("n")
  %3 = arith.addi %a, %2 : i32 loc(callsite("a.py":7:2 at callsite("f"("b.py":3:4) at "c":1:1)))
  return %3 : i32 loc(unknown)
}
"""


def written(folder, text, name="in.mlir"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    ("flags", "certainty", "story"),
    [
        ([AFTER], "adjacent", "first appears after 4"),
        ([BEFORE], "adjacent", "first appears after 4"),
        ([BEFORE, AFTER], "proven", "introduced by 4"),
        ([BEFORE, AFTER, ON_CHANGE], "proven", "introduced by 4"),
        ([AFTER, "--dump-pass-pipeline"], "proven", "introduced by 4"),
        (
            ["--mlir-print-ir-after=canonicalize,convert-vector-to-scf", "--dump-pass-pipeline"],
            "adjacent",
            "first appears after 2",
        ),
    ],
)
def test_the_answer_is_worded_from_the_evidence(tmp_path, flags, certainty, story):
    log = dump_log(tmp_path / "log", CASES / "matmul.mlir", MATMUL, *flags)
    passes = irscope.load(log)
    assert passes.who("memref.alloca") == f"{story} convert-vector-to-scf"
    assert passes["convert-vector-to-scf"].certainty == certainty
    assert passes.who("memref.alloca") in call("who", "memref.alloca", log).out
    listed = column(call_json("list", log), "certainty")
    assert listed == column(call_json("who", "alloca", log), "certainty")
    assert listed == [count.certainty for count in passes.counts("alloca")]


def test_first_last_and_failed(matmul_tree):
    passes = irscope.load(matmul_tree)
    assert (passes["first"].index, passes["last"].index, passes[1].certainty) == (1, 5, "unknown")
    assert "no pass failed" in refusal("diff", "failed", matmul_tree)


def test_a_function_whose_last_file_is_gone(tmp_path):
    pipeline = "builtin.module(cse,func.func(cse,convert-vector-to-scf),symbol-dce)"
    tree = dump_tree(tmp_path, CASES / "matmul.mlir", pipeline)
    next(tree.rglob("*convert-vector-to-scf.mlir")).unlink()
    assert irscope.load(tree).who("memref.alloca") == "first appears after 3 symbol-dce"


def test_two_pipelines_on_one_program(tmp_path):
    pipelines = ("builtin.module(cse,convert-vector-to-scf)", "builtin.module(symbol-dce)")
    logs = [
        dump_log(tmp_path / "log", CASES / "matmul.mlir", text).read_text() for text in pipelines
    ]
    story = irscope.load(written(tmp_path, "".join(logs), "log")).who("memref.alloca")
    assert story.endswith("is gone after 3 symbol-dce")


def test_a_pipeline_that_repeats_itself_is_one_compile(tmp_path):
    pipeline = "canonicalize,cse,canonicalize,cse"
    text = "func.func @f(%a: i32) -> i32 {\n%0 = arith.muli %a, %a : i32\n"
    text += "%1 = arith.muli %a, %a : i32\n%2 = arith.subi %0, %1 : i32\nreturn %2 : i32\n}"
    log = dumped(tmp_path, "log", "mlir-opt-22", written(tmp_path, text), pipeline)
    assert column(call_json("who", "arith.subi", log), "delta") == [None, 0, -1, 0]


@pytest.mark.parametrize("kind", ["tree", "log", "command"])
def test_a_blob_goes_with_the_op_that_uses_it(tmp_path, kind):
    source = dumped(
        tmp_path,
        kind,
        "mlir-opt-22",
        written(tmp_path, BLOBS),
        "symbol-dce,func.func(cse),symbol-privatize{exclude=f}",
    )
    *_, function, module = irscope.load(source)
    assert (function.status, module.status, module.notes) == ("changed", "unchanged", [])


def test_a_blob_that_a_function_pass_made(tmp_path):
    before = written(tmp_path, BLOBS.replace("dense_resource<second>", "dense<0>"))
    first = dump_log(tmp_path / "log", before, "builtin.module(symbol-dce)").read_text()
    rest = dump_log(
        tmp_path / "log", written(tmp_path, BLOBS), "builtin.module(func.func(sccp),inline)"
    ).read_text()
    _, function, *_, module = irscope.load(written(tmp_path, first + rest, "log"))
    assert (function.status, function.complete) == ("changed", False)
    assert not any("0x04" in line for line in module.diff().added_lines)


@pytest.mark.parametrize("kind", ["tree", "log"])
def test_pretty_locations_are_locations(tmp_path, kind):
    path, pipeline = written(tmp_path, LOCATED), "cse,func.func(cse),symbol-dce"
    pretty = irscope.load(
        dumped(tmp_path, kind, "mlir-opt-22", path, pipeline, DEBUG, "--mlir-pretty-debuginfo")
    )
    assert [row.status for row in pretty] == ["unknown", "unchanged", "unchanged"]
    assert column(call_json("who", "--loc", "b.py:3", "addi", tmp_path / kind), "count") == [
        2,
        2,
        2,
    ]
    true = printed_by("mlir-opt-22", path, DEBUG).stdout
    for row in pretty:
        assert printed_by("mlir-opt-22", DEBUG, text=row.program(locations=True)).stdout == true


def test_a_function_pass_that_changes_only_an_attribute_group(tmp_path):
    text = (
        'target triple = "x86_64-unknown-linux-gnu"\ndeclare double @sin(double) #0\n'
        "define double @f(double %x) {\n  %y = call double @sin(double %x) #0\n  ret double %y\n}\n"
        "attributes #0 = { nounwind memory(none) }\n"
    )
    flags = ["-print-changed", "-vector-library=SVML"]
    program = written(tmp_path, text, "a.ll")
    row = irscope.load(opt_log(tmp_path / "log", program, *flags, passes="inject-tli-mappings"))[-1]
    assert (row.status, row.certainty) == ("unknown", "unknown")
    assert "attributes or metadata" in row.notes[0]


def test_a_function_that_the_inliner_removed_unseen(tmp_path):
    text = (
        "define internal i32 @leaf(i32 %x) {\n  %y = mul i32 %x, 3\n  ret i32 %y\n}\n"
        "define i32 @main(i32 %x) {\n  %y = call i32 @leaf(i32 %x)\n  ret i32 %y\n}\n"
    )
    log = opt_log(
        tmp_path / "log", written(tmp_path, text, "a.ll"), "-print-changed", passes="cgscc(inline)"
    )
    row = irscope.load(log)[-1]
    assert (row.name, row.status, row.complete) == ("InlinerPass", "changed", False)
    assert "whether that is gone" in row.notes[0]


def test_chosen_llvm_passes(tmp_path):
    text = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}\n"
    log = opt_log(
        tmp_path / "log",
        written(tmp_path, text, "a.ll"),
        "-print-after=sroa,dce",
        passes="sroa,instcombine,dce",
    )
    assert irscope.load(log).who("shl") == "first appears after 2 DCEPass"
