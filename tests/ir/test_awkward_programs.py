"""Outlined kernels of one name, ops outside any function, and passes that run passes."""

import random

import pytest

import irscope
from tests.support import (
    CASES,
    call,
    call_json,
    column,
    compile_command,
    dump_log,
    dump_tree,
    refusal,
)

LOOSE_OPS = """
%c = arith.constant 2 : i32
memref.global "private" constant @dead : memref<2xi32> = dense<[1, 2]>
vector.print %c : i32
"""
CALLS = """
func.func private @leaf(%a: i32) -> i32 {
  %square = arith.muli %a, %a : i32
  return %square : i32
}
func.func @main(%a: i32) -> i32 {
  %r = call @leaf(%a) : (i32) -> i32
  return %r : i32
}
"""


def written(tmp_path, text):
    (tmp_path / "input.mlir").write_text(text)
    return tmp_path / "input.mlir"


def launch(rng):
    lines, last = ["%v = memref.load %m[%tx] : memref<32xf32>"], "%v"
    for at in range(rng.randint(1, 4)):
        op = rng.choice(
            ["math.exp {0}", "math.sin {0}", "arith.mulf {0}, %v", "arith.addf {0}, %v"]
        )
        lines += [f"%{name}{at} = {op.format(last)} : f32" for name in "wx"[: rng.randint(1, 2)]]
        last = lines[-1].split()[0]
    return f"""gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {{
        {chr(10).join(lines)}
        memref.store {last}, %m[%tx] : memref<32xf32>
        gpu.terminator
    }}"""


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("nested", ["cse", "cse,canonicalize"])
def test_outlined_kernels_share_a_name_and_keep_their_own_dumps(tmp_path, seed, nested):
    rng = random.Random(seed)
    launches = "\n".join(launch(rng) for _ in range(rng.randint(2, 4)))
    text = f"""func.func @a(%m: memref<32xf32>) {{
        %c1 = arith.constant 1 : index
        {launches}
        return
    }}"""
    pipeline = (
        f"builtin.module(gpu-kernel-outlining,gpu.module(gpu.func({nested}),canonicalize,"
        "convert-gpu-to-nvvm),symbol-dce)"
    )
    source, flags = (
        written(tmp_path, text),
        ["--mlir-print-ir-after-all", "--mlir-print-assume-verified"],
    )
    tree = irscope.load(dump_tree(tmp_path / "tree", source, pipeline, *flags))
    log = irscope.load(dump_log(tmp_path / "log", source, pipeline, *flags))
    for query in ("math.exp", "arith.mulf", "gpu.block_id"):
        assert log.counts(query) == tree.counts(query)


@pytest.mark.parametrize("rest", ["", "func.func @f() { return }"])
def test_ops_outside_any_function_are_untouched_by_symbol_dce(tmp_path, rest):
    command = compile_command(written(tmp_path, LOOSE_OPS + rest), "builtin.module(symbol-dce)")
    rows = call_json("list", "--stat", *command)
    assert [(row["status"], row["added"], row["removed"], row["moved"]) for row in rows[1:]] == [
        ("changed", 0, 1, 0)
    ]
    assert set(column(call_json("blame", "1", *command), "index")) == {0}


def test_a_pass_that_runs_others_is_replayed_from_its_start(tmp_path):
    command = compile_command(written(tmp_path, CALLS), "builtin.module(inline)")
    part, last = (row["index"] for row in call_json("list", *command) if row["pass"] == "inline")
    assert "only a part of inline" in refusal("repro", part, *command)
    reproducer = call_json("repro", last, *command)
    assert "call @leaf" in reproducer["text"]
    assert reproducer["pipeline"].startswith("builtin.module(inline{")
    assert "inside inline" in call("list", *command).out
    tree = dump_tree(tmp_path / "tree", tmp_path / "input.mlir", "builtin.module(cse,inline)")
    assert "do not show where it began" in refusal("repro", "inline", tree)


def test_a_closing_brace_goes_with_its_op(tmp_path):
    text = """func.func @f(%m: memref<4x4xf32>, %x: f32, %n: index) {
      scf.for %i = %n to %n step %n {
        linalg.fill ins(%x : f32) outs(%m : memref<4x4xf32>)
      }
      return
    }"""
    command = compile_command(written(tmp_path, text), "builtin.module(convert-linalg-to-loops)")
    lines = call_json("blame", "1", *command)
    assert [line["index"] for line in lines if line["text"].strip() == "}"] == [1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("query", "hint"), [("func.return", "printed as `return`"), ("#lhs", "renames aliases")]
)
def test_a_query_that_cannot_match_says_why(query, hint):
    assert (
        hint
        in call("who", query, *compile_command(CASES / "matmul.mlir", "builtin.module(cse)")).out
    )
