"""What `reduce` gives is small, and the compiler still does the same thing to it."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

from irscope.compiler.reduce import Failure, reduce
from irscope.compiler.tool import Tool
from irscope.errors import Cancelled
from tests.benchmarks.reducing import ERROR, PIPELINE, buried
from tests.oracle import timeline_of
from tests.support import (
    CASES,
    FAULTS,
    call,
    call_json,
    compile_command,
    dump_log,
    printed_by,
    refusal,
    tool,
)

CRASH = "builtin.module(cse,generate-runtime-verification,canonicalize)"
EXACT = ("--mlir-print-ir-before-all", "--mlir-print-ir-after-all", "--mlir-disable-threading")


def rerun(reduced, *flags, name="mlir-opt-22"):
    return printed_by(name, "--run-reproducer", *flags, text=reduced["text"])


def program(reduced):
    return reduced["text"].partition("{-# external")[0]


def written(folder, text, name="input.mlir"):
    (folder / name).write_text(text)
    return folder / name


@pytest.fixture(scope="module")
def failure(tmp_path_factory):
    """A log of a smaller buried.mlir."""
    folder = tmp_path_factory.mktemp("failure")
    source = written(folder, buried(5, kernels=6))
    return dump_log(folder / "log", source, PIPELINE, *EXACT, check=False)


def test_a_buried_failure():
    command = compile_command(FAULTS / "buried.mlir", PIPELINE)
    reduced = call_json("reduce", "failed", *command)
    assert reduced["pipeline"] == "builtin.module(one-shot-bufferize)"
    assert reduced["finished"]
    assert reduced["text"].count("\n") <= 17
    assert 1 < reduced["tests_run"] < 150
    assert f"error: Yield operand #0 {ERROR}" in rerun(reduced).stderr.decode()


def test_an_illegal_op_in_one_of_irees_dispatches():
    flags = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    command = [tool("iree-compile"), FAULTS / "illegal-op.mlir", *flags, "-o", os.devnull]
    reduced = call_json("reduce", "failed", "--", *command)
    assert reduced["text"].count("\n") < 40
    said = rerun(reduced, name="iree-opt").stderr.decode()
    assert "error: failed to legalize operation 'math.clampf'" in said


def test_the_error_does_not_drift(tmp_path):
    """Either op fails the pass, and the second is the cheaper to keep."""
    source = written(
        tmp_path,
        """func.func @f(%a: f32, %n: i32, %m: memref<4xf32>, %v: vector<4xf32>) -> f32 {
          %0 = arith.addf %a, %a : f32
          %1 = arith.maximumf %0, %a : f32
          %2 = arith.minimumf %1, %1 : f32
          return %2 : f32
        }
        func.func @g(%a: f32) { %0 = arith.minnumf %a, %a : f32  return }""",
    )
    command = compile_command(source, "builtin.module(convert-arith-to-emitc)")
    reduced = call_json("reduce", "failed", *command)
    assert program(reduced).count("arith.") == 1
    assert b"failed to legalize operation 'arith.maximumf'" in rerun(reduced).stderr


@pytest.mark.parametrize("is_named", [True, False], ids=["named", "after dumps only"])
def test_a_crash(tmp_path, is_named):
    text = (CASES / "crash.mlir").read_text() + "func.func @g() { return }\n"
    source = written(
        tmp_path, text + "// a large input is dumped as a tree\n" * 2000 * (not is_named)
    )
    result = call("reduce", "failed", *compile_command(source, CRASH))
    assert "it still crashes with SIGSEGV" in result.err
    assert ("names no pass" in result.err) != is_named
    assert 'pipeline: "builtin.module(generate-runtime-verification)"' in result.out
    assert result.out.count("func.func") == 1
    assert rerun({"text": result.out}).returncode == -signal.SIGSEGV


def test_a_part_of_a_pass_stands_for_all_of_it():
    command = compile_command(FAULTS / "inline.mlir", "builtin.module(inline)")
    reduced = call_json("reduce", "--grep", "math.sqrt", "inline:1", *command)
    assert reduced["pipeline"] == "builtin.module(inline)"
    assert rerun(reduced).stdout.count(b"math.sqrt") > program(reduced).count("math.sqrt")


def test_grep_keeps_the_passes_that_it_needs(tmp_path):
    source = written(tmp_path, "func.func @f() { affine.for %i = 0 to 8 {} return }")
    command = compile_command(
        source, "builtin.module(symbol-dce,lower-affine,strip-debuginfo,convert-scf-to-cf)"
    )
    reduced = call_json("reduce", "--grep", r"cf\.cond_br", "0..last", *command)
    assert reduced["pipeline"] == "builtin.module(lower-affine,convert-scf-to-cf)"
    assert "cf.cond_br" not in program(reduced)
    assert b"cf.cond_br" in rerun(reduced).stdout


SHAPES = {
    "branches": """func.func @f(%c: i1, %a: f32, %n: i32) -> f32 {
        cf.cond_br %c, ^left(%a, %n : f32, i32), ^right
      ^left(%x: f32, %k: i32):
        %y = arith.addf %x, %x : f32
        cf.br ^end(%y : f32)
      ^right:
        %z = math.absi %n : i32
        cf.br ^end(%a : f32)
      ^end(%r: f32):
        %t = math.tan %r : f32
        return %t : f32
      }""",
    "loops and calls": """func.func private @g(i32, f32) -> (f32, i32)
      func.func @f(%c: i1 {x.y}, %a: f32, %n: index, %k: i32) -> (f32 {x.z}, i32) attributes {x.w} {
        %r:2 = scf.for %i = %n to %n step %n iter_args(%p = %a, %q = %k) -> (f32, i32) {
          %u:2 = func.call @g(%q, %p) : (i32, f32) -> (f32, i32)
          %v = scf.if %c -> f32 {
            %t = math.tan %u#0 {x.note = "a > b"} : f32
            scf.yield %t : f32
          } else {
            scf.yield %p : f32
          }
          scf.yield %v, %u#1 : f32, i32
        }
        return %r#0, %r#1 : f32, i32
      }""",
    "the llvm dialect": """llvm.func @f(%p: !llvm.ptr, %n: i64) -> i32 {
        %q = llvm.getelementptr %p[%n] : (!llvm.ptr, i64) -> !llvm.ptr, f32
        %x = llvm.load %q : !llvm.ptr -> f32
        %t = math.tan %x : f32
        %i = llvm.fptosi %t : f32 to i32
        llvm.return %i : i32
      }""",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_whatever_surrounds_an_op_goes(tmp_path, shape):
    command = compile_command(
        written(tmp_path, SHAPES[shape]), "builtin.module(convert-math-to-llvm)"
    )
    lines = program(call_json("reduce", "--grep", "llvm.intr.", 1, *command)).splitlines()
    assert lines[1].endswith(("@f(%arg0: f32) {", "@f(%arg0: i32) {"))
    assert lines[2].strip() in ("%0 = math.tan %arg0 : f32", "%0 = math.absi %arg0 : i32")
    assert len(lines) == 6


def test_outside_a_function_a_cast_cuts_the_chain(tmp_path):
    text = """%a = "x.source"() : () -> i32
      %b = "x.first"(%a) : (i32) -> i64
      %c = "x.second"(%b) : (i64) -> f32
      %t = math.tan %c : f32"""
    flag = "--allow-unregistered-dialect"
    command = compile_command(written(tmp_path, text), "builtin.module(convert-math-to-llvm)", flag)
    reduced = call_json("reduce", "--grep", "llvm.intr.", 1, *command)
    assert reduced["text"].startswith(f"// RUN: mlir-opt-22 {flag} --run-reproducer")
    assert program(reduced).count(" = ") == 2
    assert b"llvm.intr." in rerun(reduced, flag).stdout


def test_a_needed_option_stays_and_a_needed_constant_is_zeroed(tmp_path):
    text = """func.func @f(%m: memref<4x4xf32>, %i: index) {
      %v = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : vector<2x2xf32>
      vector.transfer_write %v, %m[%i, %i] : vector<2x2xf32>, memref<4x4xf32>
      return
    }"""
    pipeline = "builtin.module(convert-vector-to-scf{full-unroll})"
    test = "grep -q 'constant dense' {} && grep -q 'vector<2xf32>' {} && ! grep -q alloca {}"
    command = compile_command(written(tmp_path, text), pipeline)
    reduced = call_json("reduce", "--test", test, 1, *command)
    assert reduced["pipeline"] == "builtin.module(convert-vector-to-scf{full-unroll=true})"
    assert "dense<0.000000e+00>" in reduced["text"]


def test_a_failing_test_keeps_failing_because_of_the_pass(tmp_path, monkeypatch):
    (tmp_path / "a b'c").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a b'c"))
    text = """func.func @f(%m: memref<4x4xf32>, %i: index, %v: vector<2x2xf32>) {
      %t = memref.alloca() : memref<4x4xf32>
      vector.transfer_write %v, %m[%i, %i] : vector<2x2xf32>, memref<4x4xf32>
      return
    }"""
    command = compile_command(written(tmp_path, text), "builtin.module(convert-vector-to-scf)")
    result = call("reduce", "--test", "! grep -q 'alloca.*vector' {}", 1, *command)
    assert "exit status 1 after the passes, and 0 before" in result.err
    assert "alloca" not in result.out
    assert b"alloca" in rerun({"text": result.out}).stdout


def test_the_time_limit_gives_the_best_so_far(failure):
    test = "sleep 0.2; grep -q scf.for {}"
    result = call("reduce", "--timeout", 2.5, "--test", test, "failed", failure)
    assert result.returncode == 0
    assert "stopped after 2.5 seconds" in result.err
    assert "scf.for" in result.out
    assert rerun({"text": result.out}).returncode == 1


def test_an_interrupt_gives_the_best_so_far(failure, tmp_path):
    """The test hangs once the other functions are gone and the chain is being cut."""
    (temporary := tmp_path / "tmp").mkdir()
    mark = tmp_path / "hung"
    test = (
        "grep -q scf.for {} || exit 1; "
        f"grep -q 'linalg.generic.*' {{}} || {{ echo $$ >> {mark}; exec sleep 60; }}"
    )
    command = [sys.executable, "-m", "irscope", "reduce", "--test", test, "failed", str(failure)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}, **pipes) as child:
        while not mark.exists() and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        out, err = child.communicate(timeout=30)
    assert (child.returncode, out.count("func.func")) == (130, 1), err
    assert "interrupted" in err
    assert list(temporary.iterdir()) == []
    assert not any(Path("/proc", pid).exists() for pid in mark.read_text().split())


def test_a_worker_thread_can_watch_it_and_cancel_it(failure, tmp_path, monkeypatch):
    timeline, opt = timeline_of(failure), Tool(tool("mlir-opt-22"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    better, progress, ends = [], [], []

    def checkpoint(text):
        progress.append(text)
        if len(better) > 1:
            raise Cancelled

    def work():
        try:
            reduce(
                timeline,
                None,
                timeline.failure,
                lambda _: opt,
                Failure(),
                checkpoint,
                better.append,
            )
        except Cancelled:
            ends.append("cancelled")

    threads = threading.active_count()
    (worker := threading.Thread(target=work)).start()
    worker.join()
    assert ends == ["cancelled"]
    assert better[1].lines < better[0].lines == better[0].original_lines
    assert ERROR in rerun({"text": better[1].text}).stderr.decode()
    assert any(text.startswith("dropping ops: ") for text in progress)
    assert (list(tmp_path.iterdir()), threading.active_count()) == ([], threads)


def test_without_a_compiler(failure, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "reducing a program needs mlir-opt" in refusal("reduce", "failed", failure)


def test_a_pass_that_cannot_be_replayed(tmp_path):
    assert "no command-line name" in refusal("reduce", "failed", FAULTS / "anonymous-failed.log")
    pipeline = "builtin.module(flatten-memref)"  # newer than release 19
    log = dump_log(tmp_path / "log", CASES / "loop.mlir", pipeline, *EXACT)
    said = refusal("reduce", "--grep", "x", 1, "--mlir-opt", tool("mlir-opt-19"), log)
    assert "mlir-opt-19 cannot replay" in said
    assert "'flatten-memref' does not refer to a registered pass" in said


def test_a_failure_that_does_not_reproduce(tmp_path):
    """A log does not record the option that made the pass fail."""
    pipeline = "builtin.module(cse,func.func(affine-loop-unroll{unroll-factor=0}))"
    source = written(tmp_path, "func.func @f() { affine.for %i = 0 to 8 {} return }")
    log = dump_log(tmp_path / "log", source, pipeline, *EXACT, check=False)
    said = refusal("reduce", "failed", log)
    assert "the failure does not reproduce" in said
    assert "do not record pass options" in said


def test_another_failure_is_not_taken_for_it(failure, tmp_path):
    log = written(tmp_path, failure.read_text().replace(ERROR, "is out of range"), "log")
    assert "instead fails: Yield operand #0 is not" in refusal("reduce", "failed", log)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([1], "row 1 cse did not fail; say what to keep"),
        (["--grep", "no.such.op", 1], "does not introduce no.such.op: no line matches"),
        (["--grep", "func.func", 1], "7 lines match before it, and 7 after it"),
        (["--grep", "(", "-E", 1], "not a valid regex"),
        (["--grep", "", 1], "the query is empty"),
        (["--grep", "x", "failed"], "--grep needs a result to search"),
        (["--grep", "x", "--test", "true {}", 1], "not allowed with"),
        (["--grep", "x", 0], "not a known pass"),
        (["--grep", "x", "3..2"], "no pass runs after row 3"),
        (["--test", "true", 1], "the test needs {}"),
        (["--test", "no-such-command {}", 1], "the test cannot be run"),
        (["--test", "exit 125; {}", 1], "the test skips"),
        (["--test", "sleep 9; : {}", "--timeout", 0.2, 1], "not replayed within 0.2 seconds"),
    ],
)
def test_bad_input(failure, options, cause):
    assert cause in refusal("reduce", *options, failure)
