"""`-- COMMAND` with each kind of tool, and with inputs large enough for the quicker capture."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests import support
from tests.headless import Headless
from tests.support import CASES, FAULTS, MATMUL, call, call_json, column, refusal, tool
from tests.workspace.test_running import ALLOCAS, CRASH, SOURCE, script

AFTER = "--mlir-print-ir-after-all"
PADDING = "// This makes the input large.\n" * 2500


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python_with(package):
    if importlib.util.find_spec(package) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{package} is not installed")
    return sys.executable


def changers(query, *source):
    rows = call_json("who", "--changes", query, *source)
    return [(row["pass"], row["certainty"]) for row in rows if row["delta"]]


def test_flang_from_fortran_to_machine_code():
    command = ["--", tool("flang-22"), "-O1", "-c", FAULTS / "wrapper.f90", "-mmlir", AFTER]
    call_json("list", "--keep", "kept", *command)
    assert changers("llvm.func", "kept")[0] == ("fir-to-llvm-ir", "proven")
    assert "x86-isel" in column(call_json("list", "kept"), "pass") or os.uname().machine != "x86_64"


def test_rustc(tmp_path):
    (tmp_path / "a.rs").write_text("#[no_mangle]\npub fn f(x: u64) -> u64 { x / 8 }\n")
    command = ["--", tool("rustc"), "-O", "--crate-type=lib", "-C", "codegen-units=4", "a.rs"]
    assert changers("lshr i64", *command)[0] == ("InstCombinePass", "proven")


@pytest.mark.parametrize("output", [[], ["-o", "out.mlir"]])
def test_xdsl_names_its_last_pass(output):
    command = ["--", tool("xdsl-opt"), CASES / "loop.mlir", "-p", "cse,dce,convert-scf-to-cf"]
    assert changers(r"arith.addf|scf\.for", *command, *output) == [
        ("cse", "proven"),
        ("convert-scf-to-cf", "proven"),
    ]


def test_xdsl_with_one_pass_and_with_one_that_fails():
    command = ["--", tool("xdsl-opt"), CASES / "loop.mlir"]
    assert changers("arith.addf", *command, "--passes=cse") == [("cse", "proven")]
    rows = call_json("list", *command, "-p", 'cse,mlir-opt{executable="false"},dce')
    assert [(row["pass"], row["status"]) for row in rows[1:]] == [
        ("cse", "changed"),
        ("mlir-opt", "failed"),
    ]


@pytest.mark.parametrize("name", ["cc", "c++"])
def test_cc_where_it_is_clang(tmp_path, name):
    (tmp_path / name).symlink_to(tool("clang-22"))
    command = ["--", tmp_path / name, "-O2", "-c", "-xc", CASES / "loops.c"]
    assert changers("void @llvm.memset.p0.i64(ptr a", *command)[0][0] == "LoopIdiomRecognizePass"


@pytest.mark.parametrize(
    "prefix", ["env", "env -u HOME A=b", "nice -n 5", "time -o times", "timeout 60 nice env -i"]
)
def test_a_command_behind_another(prefix):
    tool(prefix.split()[0])
    command = ["--", *prefix.split(), tool("mlir-opt-22"), SOURCE, f"--pass-pipeline={MATMUL}"]
    rows = call_json("who", "memref.alloca", *command)
    assert (column(rows, "count"), all(column(rows, "complete"))) == (ALLOCAS, True)


def test_a_tool_that_is_known_only_to_be_built_on_mlir(tmp_path):
    real = Path(tool("mlir-opt-22")).resolve()
    shutil.copy(real, tmp_path / "lower")
    command = [
        "--",
        "env",
        f"LD_LIBRARY_PATH={real.parent.parent}/lib",
        "./lower",
        SOURCE,
        "--convert-vector-to-scf",
    ]
    assert changers("memref.alloca", *command) == [("convert-vector-to-scf", "proven")]


def test_triton_needs_no_variables(monkeypatch, tmp_path):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    command = ["--", python_with("triton"), CASES / "kernel.py"]
    for _cached in range(2):
        assert changers("nvidia_mma", *command)[0][0] == "tritongpu-accelerate-matmul"


@pytest.mark.parametrize("way", ["argument", "shebang"])
def test_a_script_with_the_bindings_gets_no_arguments(tmp_path, way):
    (path := tmp_path / "lower.py").write_text(
        f"#!{python_with('iree')}\n"
        "import argparse; argparse.ArgumentParser().parse_args()\n"
        "from iree.compiler import ir, passmanager\n"
        "with ir.Context() as context:\n"
        f"    module = ir.Module.parse(open('{CASES}/loop.mlir').read())\n"
        "    passes = passmanager.PassManager.parse('builtin.module(symbol-dce,cse)')\n"
        "    passes.enable_ir_printing()\n"
        "    passes.run(module.operation)\n"
    )
    path.chmod(0o755)
    command = ["--", *[sys.executable] * (way == "argument"), path]
    assert changers("arith.addf", *command) == [("cse", "adjacent")]


@pytest.mark.parametrize("runner", ["sh", "make", "ninja", "tree"])
def test_a_build_is_run_as_given_and_read_as_a_log(tmp_path, runner):
    line = f"{tool('mlir-opt-22')} {SOURCE} --cse --convert-vector-to-scf {AFTER} -o out"
    (tmp_path / "Makefile").write_text(f"out:\n\t{line}\n")
    (tmp_path / "build.ninja").write_text(f"rule lower\n  command = {line}\nbuild out: lower\n")
    lines = {"sh": line, "tree": f"{line} --mlir-print-ir-tree-dir=dumps"}
    command = ["sh", "-c", lines[runner]] if runner in lines else [tool(runner)]
    call_json("list", "--keep", "kept", "--", *command)
    shutil.rmtree("dumps", ignore_errors=True)
    assert changers("memref.alloca", "kept") == [("convert-vector-to-scf", "adjacent")]


def test_a_tool_that_we_do_not_know_gets_advice_that_fits(tmp_path):
    assert "does not know how to ask it" in refusal("list", "--", "cat", SOURCE)
    assert "GCC" in refusal("list", "--", tool("gcc"), "-c", CASES / "loops.c")
    assert (tmp_path / "loops.o").exists()
    assert "enable_ir_printing" in refusal("list", "--", sys.executable, "-c", "pass")
    assert "ran as given" in refusal("list", "--", "sh", "-c", "true")
    (tmp_path / "copy-opt").symlink_to(shutil.which("cp"))
    assert "rejects --mlir-print-ir-" in refusal("list", "--", "./copy-opt", SOURCE, "copied")
    assert (tmp_path / "copied").exists()


@pytest.mark.parametrize("name", ["iree-opt", "iree-compile"])
def test_rewrites_through_pips_launchers(tmp_path, name):
    (folder := tmp_path / "my-compiler").mkdir()
    for launcher in ("iree-opt", "iree-compile"):
        shutil.copy(tool(launcher), folder)
    (tmp_path / "in.mlir").write_text(
        "func.func @f(%x: i32) -> i32 {\n  %c = arith.constant 0 : i32\n"
        "  %y = arith.addi %x, %c : i32\n  return %y : i32\n}\n"
    )
    flags = ["--canonicalize"] if name == "iree-opt" else ["--compile-to=abi"]
    command = ["--", folder / name, "in.mlir", *flags]
    row = next(row for row in call_json("who", "arith.addi", *command) if row["delta"])
    assert "folding" in call("rewrites", row["index"], *command).out


def test_rewrites_never_runs_a_wrapper_again(tmp_path):
    wrapper = script(tmp_path / "wrap", f'echo >> runs\n{tool("mlir-opt-22")} "$@" > out.mlir')
    assert call_json("rewrites", 1, "--", wrapper, SOURCE, "--convert-vector-to-scf")
    assert (tmp_path / "runs").read_text() == "\n"


def large(tmp_path, source, pipeline, *flags, version=22):
    (tmp_path / "large.mlir").write_text(source.read_text() + PADDING)
    return support.compile_command(tmp_path / "large.mlir", pipeline, *flags, version=version)


@pytest.mark.parametrize("version", [19, 22])
def test_a_large_input_gives_the_same_rows(tmp_path, version):
    exact = call_json("list", "--stat", *support.compile_command(SOURCE, MATMUL, version=version))
    quick = call_json("list", "--stat", *large(tmp_path, SOURCE, MATMUL, version=version))
    assert all(row.pop("seconds") is not None for row in quick[1:])
    assert quick[1:] == [{k: v for k, v in row.items() if k != "seconds"} for row in exact[1:]]


def test_a_large_input_with_a_symbol_too_long_for_a_folder(tmp_path):
    (tmp_path / "in.mlir").write_text(SOURCE.read_text().replace("@matmul", "@" + "x" * 300))
    command = large(tmp_path, tmp_path / "in.mlir", MATMUL)
    assert changers("linalg.fill", *command) == [("convert-linalg-to-loops", "proven")]


def test_two_unrelated_programs_in_one_build(tmp_path):
    tools = f"{tool('mlir-opt-22')} {AFTER} -o out"
    line = f"{tools} {CASES}/loop.mlir --cse --sccp; {tools} {SOURCE} --symbol-dce --cse"
    assert changers("linalg.fill", "--", "sh", "-c", line) == []


def test_messages_of_a_large_input_are_given_to_no_pass(tmp_path):
    command = large(tmp_path, SOURCE, "builtin.module(cse,print-op-stats,canonicalize)")
    result = call("list", "--json", *command)
    assert "--mlir-print-ir-before-all" in result.err
    assert [bool(said) for said in column(call_json("list", *command), "messages")] == [1, 0, 0, 0]
    exact = call_json("list", *command, "--mlir-print-ir-before-all")
    assert [bool(said) for said in column(exact, "messages")] == [0, 0, 1, 0]


def test_a_large_input_that_fails_or_crashes(tmp_path, real_dumps, monkeypatch):
    monkeypatch.setenv("LLVM_DISABLE_SYMBOLIZATION", "1")
    source, pipeline = real_dumps("mlir-opt-22/fail.mlir"), "builtin.module(cse,one-shot-bufferize)"
    result = call("list", *large(tmp_path, source, pipeline, "--allow-unregistered-dialect"))
    assert "row 2 (one-shot-bufferize) failed: " in result.err
    last = call_json("list", *large(tmp_path, CASES / "crash.mlir", CRASH))[-1]
    assert (last["pass"], last["status"]) == ("(unknown pass)", "crashed")


def test_rows_of_a_large_input_appear_while_it_runs(tmp_path):
    os.mkfifo(tmp_path / "wait")
    pipeline = "builtin.module(cse,canonicalize,snapshot-op-locations{filename=wait})"
    with Headless(
        command=tuple(map(str, large(tmp_path, SOURCE, pipeline)[1:])), watch=True
    ) as view:
        view.wait(lambda _: view.listed == ["(input)", "cse", "canonicalize"])
        assert not view.state.timeline.finished


def test_a_large_model_through_iree_compile(tmp_path):
    (tmp_path / "in.mlir").write_text((FAULTS / "one-dispatch.mlir").read_text() + PADDING)
    command = ["--", tool("iree-compile"), "in.mlir", "--compile-to=flow", "-o", "out"]
    rows = call_json("who", "flow.executable private", *command)
    assert rows[0]["index"] == 0
    assert [row["pass"] for row in rows if row["delta"]] == ["iree-flow-outline-dispatch-regions"]
