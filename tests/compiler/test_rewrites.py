"""irscope rewrites, against the real mlir-opt."""

import os
from dataclasses import replace
from itertools import pairwise

import pytest

from irscope.analysis.diff import Diff
from irscope.compiler.process import run
from irscope.compiler.rewrites import RewriteKind, iter_rewrites
from irscope.compiler.rewrites.actions import short_name
from irscope.compiler.rewrites.finder import Finder
from irscope.compiler.rewrites.parallel import in_parallel
from irscope.compiler.tool import Tool
from irscope.errors import Cancelled, IrscopeError
from irscope.ir.wiring import equivalent
from irscope.progress import unattended
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request
from tests.support import CASES, MATMUL, dump_log, irscope, irscope_json, tool

FOLDING = "(folding and dead code)"
BOTH = ["--mlir-print-ir-before-all", "--mlir-print-ir-after-all"]


def compiling(case, passes, version=22):
    pipeline = passes if passes == MATMUL else f"builtin.module({passes})"
    return ["--", tool(f"mlir-opt-{version}"), CASES / case, f"--pass-pipeline={pipeline}"]


def opened(case, passes):
    source = source_for(Request(command=tuple(map(str, compiling(case, passes)[1:]))))
    timeline = load(source, unattended)
    return timeline.find(1), source.tool("testing"), timeline.library


def column(rows, *keys):
    return [tuple(row[key] for key in keys) if keys[1:] else row[keys[0]] for row in rows]


def test_grep_names_the_patterns_that_made_the_allocas():
    source = compiling("matmul.mlir", MATMUL)
    rows = irscope_json("rewrites", "--grep", "memref.alloca", "convert-vector-to-scf", *source)
    assert column(rows, "pattern", "op", "count", "delta") == [
        ("PrepareTransferWriteConversion", "vector.transfer_write", 1, 1),
        ("PrepareTransferReadConversion", "vector.transfer_read", 2, 1),
        ("PrepareTransferReadConversion", "vector.transfer_read", 3, 1),
        ("PrepareTransferReadConversion", "vector.transfer_read", 4, 1),
    ]


def test_grep_finds_text_that_exists_only_inside_the_pass():
    source = compiling("three_functions.mlir", "convert-vector-to-scf")
    rows = irscope_json("rewrites", "--grep", "__vector_to_scf_lowering__", 1, *source)
    assert column(rows, "delta") == [1, -1, 1, -1]


def test_a_long_pass_is_bisected_and_says_so():
    source = compiling("matmul.mlir", "convert-vector-to-llvm")
    result = irscope("rewrites", "--grep", "vector.contract", 1, *source)
    assert result.out.split() == ["1", "−1", "0", "ContractionOpLowering", "vector.contract"]
    assert "--exhaustive" in result.err


@pytest.mark.parametrize(
    ("passes", "version"),
    [("canonicalize", 22), ("func.func(canonicalize)", 22), ("canonicalize", 19)],
)
def test_canonicalize_keeps_folding_apart_from_patterns(passes, version):
    rows = irscope_json("rewrites", 1, *compiling("patterns.mlir", passes, version))
    assert column(rows, "index", "pattern", "op") == [
        (1, FOLDING, ""),
        (2, "AddIAddConstant", "arith.addi"),
        (3, FOLDING, ""),
        (4, "ConvertTrivialIfToSelect", "scf.if"),
        (5, FOLDING, ""),
    ]


@pytest.mark.parametrize("op", ["arith.ori", "arith.muli", "arith.addi", "arith.subi"])
def test_no_pattern_is_credited_with_what_the_driver_removed(op):
    rows = irscope_json("rewrites", "--grep", op, 1, *compiling("patterns.mlir", "canonicalize"))
    assert column(rows, "pattern", "kind", "delta") == [(FOLDING, "folding", -1)]


def test_a_change_beyond_the_matched_op_is_labelled_mixed():
    source = compiling("fusion.mlir", "linalg-fuse-elementwise-ops")
    [row] = irscope_json("rewrites", 1, *source)
    assert (row["pattern"], row["kind"]) == ("FuseElementwiseOps (with other work)", "mixed")
    assert "tensor.empty" in row["note"]


def test_a_pass_without_patterns():
    rows = irscope_json("rewrites", 1, *compiling("renumber.mlir", "cse"))
    assert column(rows, "pattern", "kind") == [("(outside patterns)", "pass")]


def test_a_pass_that_changed_nothing():
    result = irscope("rewrites", 1, *compiling("drift.mlir", "canonicalize"))
    assert result.out == "Nothing in 1 canonicalize changed the IR.\n"


def test_a_conversion_is_seen_half_finished_where_rollback_can_be_switched_off():
    source = compiling("matmul.mlir", "convert-scf-to-cf")
    rows = irscope_json("rewrites", "--grep", "scf.for", 1, *source)
    assert column(rows, "op", "count") == [("scf.for", 2), ("scf.for", 1), ("scf.for", 0)]
    assert rows[0]["pattern"] == "ForLowering"
    assert "may not verify" in rows[0]["note"]


def test_a_conversion_that_rolls_back_is_not_credited_to_its_last_pattern():
    [row] = irscope_json("rewrites", 1, *compiling("matmul.mlir", "convert-scf-to-cf", 19))
    assert (row["pattern"], row["kind"]) == ("(inseparable rewrites)", "conversion")
    assert "ForLowering ×3" in row["note"]


def test_a_pass_that_crashes():
    rows = irscope_json("rewrites", 1, *compiling("crash.mlir", "generate-runtime-verification"))
    assert column(rows, "pattern", "kind") == [("(the pass crashed)", "failure")]


def test_scope_and_diff():
    source = compiling("patterns.mlir", "canonicalize")
    shown = irscope("rewrites", "--scope", "branch", "--diff", 1, *source).out
    assert "ConvertTrivialIfToSelect" in shown
    assert "+     %0 = arith.select" in shown or "+   %0 = arith.select" in shown
    assert "AddIAddConstant" not in shown


def test_existing_dumps_are_replayed_with_the_named_tool(tmp_path):
    log = dump_log(tmp_path / "log", CASES / "patterns.mlir", "builtin.module(canonicalize)", *BOTH)
    rows = irscope_json("rewrites", "--mlir-opt", tool("mlir-opt-22"), 1, log)
    assert rows[1]["pattern"] == "AddIAddConstant"
    missing = irscope("rewrites", 1, log, env={"PATH": str(tmp_path)})
    assert missing.returncode == 2
    assert "install it" in missing.err


def test_a_replay_that_ends_elsewhere_is_refused(tmp_path):
    pipeline = "builtin.module(convert-vector-to-scf{full-unroll})"
    log = dump_log(tmp_path / "log", CASES / "matmul.mlir", pipeline, *BOTH)
    result = irscope("rewrites", "--mlir-opt", tool("mlir-opt-22"), 1, log)
    assert (result.returncode, result.out) == (2, "")
    assert "do not record pass options" in result.err


def test_the_rewrites_lead_from_the_pass_s_input_to_its_result():
    step, opt, library = opened("patterns.mlir", "canonicalize")
    rewrites = list(iter_rewrites(step, opt, library, unattended))
    assert equivalent(rewrites[0].before, step.before.root)
    assert all(equivalent(one.after, two.before) for one, two in pairwise(rewrites))
    assert equivalent(rewrites[-1].after, step.after.root)
    assert rewrites[1].kind is RewriteKind.PATTERN
    assert Diff(rewrites[1].before, rewrites[1].after).stats() == (1, 0, 1, 0)


def test_rewrites_are_lazy_and_can_be_cancelled():
    cancelled = []

    def checkpoint(_progress):
        if cancelled:
            raise Cancelled

    rewrites = iter_rewrites(*opened("patterns.mlir", "canonicalize"), checkpoint)
    assert next(rewrites).pattern == FOLDING
    cancelled.append(True)
    with pytest.raises(Cancelled):
        next(rewrites)


def test_large_constants_survive_the_replay(tmp_path):
    weights = ", ".join(str(n) for n in range(400))
    program = (CASES / "patterns.mlir").read_text()
    program += f"memref.global @weights : memref<400xi32> = dense<[{weights}]>\n"
    (tmp_path / "in.mlir").write_text(program)
    rows = irscope_json("rewrites", 1, *compiling(tmp_path / "in.mlir", "canonicalize"))
    assert column(rows, "kind") == ["folding", "pattern", "folding", "pattern", "folding"]


def test_short_names():
    assert short_name("mlir::(anonymous namespace)::Fold<a::B<c::D>, 2>") == "Fold"
    assert short_name("") == "(unnamed pattern)"


def test_a_replay_that_never_ends_is_stopped(tmp_path):
    step, opt, library = opened("patterns.mlir", "canonicalize")
    endless = tmp_path / "endless-opt"
    endless.write_text("#!/bin/sh\nsleep 600\n")
    endless.chmod(0o755)
    with pytest.raises(IrscopeError, match=r"endless-opt was stopped after 0\.1 seconds"):
        Finder(step, replace(opt, path=str(endless)), library, seconds=0.1)


# The vector dialect, which only the last function uses, has a pattern for every arith.addf.
FUNCTION = """func.func @f{n}(%a: i32, %x: f32) -> (i32, f32) {{
  %c = arith.constant {n} : i32
  %0 = arith.addi %a, %c : i32
  %1 = arith.addi %0, %c : i32
  %2 = func.call @outside(%1) : (i32) -> i32
  %3 = arith.subi %2, %c : i32
  %4 = arith.addi %3, %a : i32
  %y = arith.addf %x, %x : f32
  return %4, %y : i32, f32
}}
"""
OTHERS = """func.func private @outside(i32) -> i32
func.func @vectors(%x: f32) -> vector<2xf32> {
  %0 = vector.broadcast %x : f32 to vector<2xf32>
  return %0 : vector<2xf32>
}
"""


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    """A nested canonicalize, and the rewrites that plain bisection of the whole program finds."""
    path = tmp_path_factory.mktemp("functions") / "in.mlir"
    path.write_text("".join(FUNCTION.format(n=n) for n in range(1, 5)) + OTHERS)
    arguments = opened(path, "func.func(canonicalize)")
    return arguments, list(Finder(*arguments).rewrites(sparse=True))


def assert_same_rewrites(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert equivalent(ours.before, theirs.before)
        assert equivalent(ours.after, theirs.after)
        for field in ("index", "pattern", "kind", "note", "attempt", "op_text"):
            assert getattr(ours, field) == getattr(theirs, field)


def test_functions_are_replayed_alone_and_share_processes(functions, monkeypatch):
    arguments, expected = functions
    inputs, replay = [], Tool.replay

    def recorded(self, pipeline, program, *rest):
        inputs.append(program.read())
        return replay(self, pipeline, program, *rest)

    monkeypatch.setattr(Tool, "replay", recorded)
    assert_same_rewrites(iter_rewrites(*arguments), expected)
    assert sum(b"@vectors" in text for text in inputs) <= 6  # the trace, and between functions
    assert any(b"@f2" in text and b"@f4" in text and b"@vectors" not in text for text in inputs)


@pytest.mark.parametrize(
    ("where", "name", "sabotage"),
    [
        ("replayer", "_loading_dialects_of", lambda _: b""),
        ("isolation", "_symbols_used", lambda _: ()),
        ("bisection", "around_likely_rewrites", lambda stops: range(0, len(stops), 5)),
        ("replayer", "_SPLIT_MARKER", b"\n"),
    ],
    ids=["other attempts alone", "unparseable alone", "wrong hints", "failing batches"],
)
def test_a_shortcut_that_fails_changes_no_row(functions, monkeypatch, where, name, sabotage):
    arguments, expected = functions
    monkeypatch.setattr(f"irscope.compiler.rewrites.{where}.{name}", sabotage)
    assert_same_rewrites(iter_rewrites(*arguments), expected)


@pytest.mark.parametrize("error", [Cancelled, KeyboardInterrupt])
def test_cancelling_stops_every_process(tmp_path, error):
    def sleep(checkpoint):
        return run(["sh", "-c", f": > {tmp_path}/$$; exec sleep 600"], checkpoint=checkpoint)

    def cancel_once_two_run(_progress):
        if len(os.listdir(tmp_path)) > 1:
            raise error

    with pytest.raises(error):
        in_parallel([sleep] * 20, cancel_once_two_run)
    assert len(os.listdir(tmp_path)) < 20
    for pid in os.listdir(tmp_path):
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)
