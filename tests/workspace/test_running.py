"""`-- COMMAND` as the source: irscope adds the flags and runs the compiler."""

import json
import resource
import subprocess
import sys

import pytest

import irscope
from tests import support
from tests.support import (
    CASES,
    IRSCOPE,
    MATMUL,
    call,
    call_json,
    column,
    compile_command,
    counts,
    mlir_opt,
    refusal,
    tool,
)
from tests.terminal import Terminal

SOURCE = CASES / "matmul.mlir"
ALLOCAS = [0, 0, 0, 0, 4, 4]
CRASH = "builtin.module(cse,generate-runtime-verification,canonicalize)"


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("version", [19, 22])
def test_the_input_is_row_0(version):
    rows = call_json("who", "memref.alloca", *compile_command(SOURCE, MATMUL, version=version))
    assert (column(rows, "index"), column(rows, "count")) == (list(range(6)), ALLOCAS)
    assert all(column(rows, "complete"))


@pytest.mark.parametrize("dash", [[], ["-"]])
def test_input_from_stdin(dash):
    command = ["--", tool("mlir-opt-22"), *dash, f"--pass-pipeline={MATMUL}"]
    rows = support.irscope_json("who", "memref.alloca", *command, stdin=SOURCE.read_bytes())
    assert column(rows, "count") == ALLOCAS


@pytest.mark.parametrize(
    "flags",
    [
        ["--mlir-print-ir-after-all", "--mlir-print-ir-after-change", "--mlir-disable-threading"],
        ["-mlir-print-ir-after", "cse", "--mlir-print-ir-module-scope", "--mlir-timing"],
        ["--mlir-print-ir-before-all", "--mlir-print-ir-tree-dir", "dumps.d"],
        ["--mlir-print-op-generic"],
        ["--mlir-print-debuginfo"],
    ],
)
def test_printing_flags_already_in_the_command(flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = call_json("list", *compile_command(SOURCE, MATMUL, *flags))
    assert column(rows, "status")[:4] == ["input", "changed", "unchanged", "unchanged"]
    assert not any(column(rows, "messages") + column(rows, "notes"))
    assert [path.name for path in tmp_path.iterdir()] == [f for f in flags if f == "dumps.d"]


@pytest.mark.parametrize("ours", [[], ["--loc", "matmul.mlir:12"]])
def test_the_command_still_writes_its_own_output(tmp_path, ours):
    call_json("list", *ours, *compile_command(SOURCE, MATMUL, "-o", tmp_path / "out.mlir"))
    assert (tmp_path / "out.mlir").read_bytes() == mlir_opt(SOURCE, MATMUL).stdout


def test_options_and_times_are_recorded():
    pipeline = "builtin.module(func.func(canonicalize{max-iterations=3}),cse,canonicalize)"
    rows = call_json("list", *compile_command(SOURCE, pipeline))[1:]
    assert "max-iterations=3 " in rows[0]["options"]
    assert rows[1]["options"] == ""
    assert "max-iterations=10 " in rows[2]["options"]
    assert None not in column(rows, "seconds")


def test_what_ran_inside_inline_is_told_apart():
    command = compile_command(CASES / "values.mlir", "builtin.module(inline)")
    rows = call_json("who", "call @square_plus_one", *command)
    assert [(row["pass"], row["delta"]) for row in rows if row["delta"]] == [("inline", -1)]


def test_keep_reopens_with_everything_captured(tmp_path):
    first = call_json("list", "--keep", tmp_path / "kept", *compile_command(SOURCE, MATMUL))
    assert call_json("list", tmp_path / "kept") == first
    assert (tmp_path / "kept" / "stdout").read_bytes() == mlir_opt(SOURCE, MATMUL).stdout
    call_json("list", "--keep", tmp_path / "kept", *compile_command(SOURCE, "builtin.module(cse)"))
    assert column(call_json("list", tmp_path / "kept"), "pass") == ["(input)", "cse"]


def test_keep_overwrites_nothing_of_the_users(tmp_path):
    (tmp_path / "input.mlir").write_text("mine")
    assert "other files" in refusal("list", "--keep", tmp_path, *compile_command(SOURCE, MATMUL))
    assert (tmp_path / "input.mlir").read_text() == "mine"


def test_keep_does_not_delete_the_input_that_it_is_given(tmp_path):
    call_json("list", "--keep", tmp_path, *compile_command(SOURCE, MATMUL))
    kept = tmp_path / "input.mlir"
    text = kept.read_text()
    assert "overwrite" in refusal("list", "--keep", tmp_path, *compile_command(kept, MATMUL))
    assert kept.read_text() == text


def test_a_damaged_manifest(tmp_path):
    (tmp_path / "irscope-run.json").write_text("[1")
    assert "irscope-run.json is damaged" in refusal("list", tmp_path)


def test_input_gives_a_tree_its_row_0(matmul_tree):
    flags = ["--input", SOURCE, "--mlir-opt", tool("mlir-opt-22"), matmul_tree]
    rows = call_json("who", "linalg.fill", *flags)
    assert [(row["index"], row["delta"]) for row in rows[:2]] == [(0, None), (1, -1)]
    assert "No such file" in refusal("list", "--input", "none.mlir", matmul_tree)


def test_a_crash_and_its_reproducer(tmp_path):
    command = ["--keep", tmp_path / "kept", *compile_command(CASES / "crash.mlir", CRASH)]
    last = call_json("list", *command)[-1]
    assert (last["pass"], last["status"]) == ("generate-runtime-verification", "crashed")
    assert "SIGSEGV" in last["notes"][0]
    assert "Stack dump" in irscope.load(tmp_path / "kept")[-1].messages
    reproducer = call("repro", last["index"], tmp_path / "kept").stdout
    replay = [tool("mlir-opt-22"), "--run-reproducer"]
    assert subprocess.run(replay, input=reproducer, capture_output=True).returncode == -11


def test_a_failed_pass(real_dumps):
    pipeline = "builtin.module(canonicalize,one-shot-bufferize,cse)"
    source = real_dumps("mlir-opt-22/fail.mlir")
    result = call("list", *compile_command(source, pipeline, "--allow-unregistered-dialect"))
    assert result.returncode == 0
    assert "row 2 (one-shot-bufferize) failed" in result.err


def test_iree_compile(tmp_path):
    source = tmp_path / "abs.mlir"
    source.write_text(
        "func.func @abs(%x: tensor<4xf32>) -> tensor<4xf32> {\n"
        "  %y = math.absf %x : tensor<4xf32>\n  return %y : tensor<4xf32>\n}\n"
    )
    command = ["--", tool("iree-compile"), source, "--compile-to=flow", "-o", tmp_path / "out"]
    rows = call_json("who", "flow.executable private", *command)
    assert rows[0]["index"] == 0
    assert [row["pass"] for row in rows if row["delta"]] == ["iree-flow-outline-dispatch-regions"]
    assert "flow.executable" in (tmp_path / "out").read_text()


def test_commands_that_give_no_dumps(tmp_path):
    mlir = tool("mlir-opt-22")
    (tmp_path / "bad.mlir").write_text("func.func @f( {")
    assert "no such command" in refusal("list", "--", tmp_path / "none", SOURCE)
    assert "Permission denied" in refusal("list", "--", tmp_path / "bad.mlir", SOURCE)
    assert "dumped nothing" in refusal("list", "--", mlir, SOURCE)
    assert "bad.mlir:1:" in refusal("list", "--", mlir, tmp_path / "bad.mlir", "--cse")
    assert "'--no-such-pass'" in refusal("list", "--", mlir, SOURCE, "--no-such-pass")
    assert "assertions" in refusal("list", "--", mlir, SOURCE, "--cse", "-debug-only=x")


def test_a_wrapper_script(tmp_path):
    wrapper = script(tmp_path / "my-opt", f'exec {tool("mlir-opt-22")} "$@"')
    assert counts("memref.alloca", "--", wrapper, SOURCE, f"--pass-pipeline={MATMUL}") == ALLOCAS


def test_running_out_of_room_names_the_place(tmp_path):
    result = subprocess.run(
        [IRSCOPE, "list", "--keep", tmp_path / "kept", *compile_command(SOURCE, MATMUL)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert "no space is left" in result.stderr


def test_no_temporary_file_is_left(tmp_path):
    command = compile_command(SOURCE, MATMUL)
    support.irscope("bisect", "--test", "test -s {}", *command, env={"TMPDIR": str(tmp_path)})
    assert list(tmp_path.iterdir()) == []


def test_input_from_process_substitution():
    line = '"$0" who --json memref.alloca -- "$1" <(cat "$2") "--pass-pipeline=$3"'
    result = subprocess.run(
        ["bash", "-c", line, IRSCOPE, tool("mlir-opt-22"), SOURCE, MATMUL], capture_output=True
    )
    assert column(json.loads(result.stdout), "count") == ALLOCAS


def test_a_wrapper_that_leaves_a_daemon_holding_stderr(tmp_path):
    daemon = f"{sys.executable} -c 'import os, time; os.setsid(); time.sleep(600)' &"
    body = f'{daemon}\necho $! >> {tmp_path}/pids\nexec {tool("mlir-opt-22")} "$@"'
    command = [script(tmp_path / "wrapper", body), SOURCE, f"--pass-pipeline={MATMUL}"]
    try:
        rows = support.irscope_json("who", "memref.alloca", "--", *command)
    finally:
        subprocess.run(["kill", *(tmp_path / "pids").read_text().split()], capture_output=True)
    assert column(rows, "count") == ALLOCAS


def test_a_slow_command_shows_progress_and_then_clears_it(tmp_path):
    body = f'while [ ! -e {tmp_path}/go ]; do sleep 0.05; done\nexec {tool("mlir-opt-22")} "$@"'
    command = [script(tmp_path / "slow", body), SOURCE, f"--pass-pipeline={MATMUL}"]
    with Terminal("list", "--", *command) as terminal:
        terminal.wait("read 0 B…")
        (tmp_path / "go").touch()
        assert terminal.exit_status() == 0
        assert terminal.text.startswith("row  pass")
        assert "…" not in terminal.text
