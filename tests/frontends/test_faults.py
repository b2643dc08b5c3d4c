"""Each small input in tests/faults, through every kind of source, against the compiler."""

import lzma
import re

import pytest

import irscope
from irscope.analysis.compare import compare
from tests.headless import Headless
from tests.oracle import AFTER, BEFORE, MODULE_SCOPE, ONE_THREAD, timeline_of
from tests.support import CASES, FAULTS, call, call_json, column, printed_by, tool
from tests.workloads import NO_DEADLOCK

GENERIC, UNREGISTERED = "--mlir-print-op-generic", "--allow-unregistered-dialect"
SOURCES = ["tree", "log", "command"]
# The input, its pipeline, the passes that change it, and its compiler.
CASES_BY_NAME = {
    "distinct": ("sccp,llvm.func(cse),symbol-dce", []),
    "pdl": ("cse,convert-pdl-to-pdl-interp", ["convert-pdl-to-pdl-interp"]),
    "locattr": ("sccp,func.func(cse)", []),
    "topvalues": ("symbol-dce,func.func(cse)", []),
    "order": ("symbol-privatize,symbol-dce", ["symbol-privatize", "symbol-dce"]),
    "inner": ("sccp,func.func(emitc.expression(cse)),symbol-dce", []),
    "emitc": ("sccp,emitc.file(emitc.func(cse)),cse", []),
    "private": ("strip-debuginfo,any(cse),symbol-dce", ["cse"]),
    "header": ("cse,any(cse),symbol-dce", [], "iree-opt"),
    "prefix": ("sccp,func.func(cse),symbol-dce", [], "heir-opt"),
    "empty": ("symbol-dce,cse", ["symbol-dce"]),
    "decl": ("func.func(cse,canonicalize),symbol-dce", ["canonicalize", "symbol-dce"]),
    "rename": ("cse,external-name-interop,canonicalize", ["external-name-interop"], "fir-opt-22"),
    "twins": ("cse,builtin.module(func.func(canonicalize)),symbol-dce", ["canonicalize"]),
    "slash": ("symbol-dce,func.func(cse,canonicalize),symbol-dce", ["cse", "canonicalize"]),
    "topmodule": ("strip-debuginfo,builtin.module(cse)", []),
    "lastdump": ("cse,canonicalize", ["canonicalize"]),
}


def dumped(folder, kind, compiler, path, pipeline, *flags):
    """A source of that kind. With no flags that say what to print, it is every After dump."""
    command = [
        tool(compiler),
        path,
        UNREGISTERED,
        f"--pass-pipeline=builtin.module({pipeline})",
        *flags,
    ]
    source = folder / kind
    if kind == "command":
        assert call("list", "--keep", source, "--", *command).returncode == 0
        return source
    command += [NO_DEADLOCK, *[AFTER] * (not any("print-ir" in flag for flag in flags))]
    done = printed_by(*command, *[f"--mlir-print-ir-tree-dir={source}"] * (kind == "tree"))
    if kind == "log":
        source.write_bytes(done.stderr)
    return source


def unpacked(folder, name):
    (folder / name).write_bytes(lzma.decompress((FAULTS / f"{name}.xz").read_bytes()))
    return folder / name


@pytest.mark.parametrize("style", [[], [GENERIC], ["--mlir-print-debuginfo"]], ids=str)
@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("name", CASES_BY_NAME)
def test_rows_are_the_pipeline_and_the_last_is_its_result(tmp_path, name, kind, style):
    pipeline, changers, compiler = (*CASES_BY_NAME[name], "mlir-opt-22")[:3]
    path = FAULTS / f"{name}.mlir"
    rows = [
        r for r in irscope.load(dumped(tmp_path, kind, compiler, path, pipeline, *style)) if r.index
    ]
    assert [row.name for row in rows] == re.findall(r"([\w-]+)(?=[,)]|$)", pipeline)
    assert {row.compile for row in rows} == {1}
    loses_files = kind == "tree" and name in ("twins", "slash")
    for row in rows:
        may_be_unknown = loses_files or (
            kind != "command" and (row is rows[0] or not rows[0].complete)
        )
        true = "changed" if row.name in changers else "unchanged"
        assert row.status == true or (may_be_unknown and row.status == "unknown"), row
    assert not loses_files or "dumps are missing" in str(rows[1].notes)
    assert kind != "command" or {(r.certainty, r.complete, *r.notes) for r in rows} == {
        ("proven", True)
    }
    result = printed_by(
        compiler, path, UNREGISTERED, GENERIC, f"--pass-pipeline=builtin.module({pipeline})"
    )
    for locations in (False, True):
        shown = printed_by(
            compiler, UNREGISTERED, GENERIC, text=rows[-1].program(locations=locations)
        )
        assert (shown.stdout, shown.stderr) == (result.stdout, b"")


@pytest.mark.parametrize("kind", SOURCES)
def test_the_function_rows_keep_two_alias_scopes_apart(tmp_path, kind):
    source = dumped(tmp_path, kind, "mlir-opt-22", FAULTS / "distinct.mlir", "sccp,llvm.func(cse)")
    ids = re.findall(r"alias_scope<id = distinct\[(\d+)", irscope.load(source)["cse"].program())
    assert len(set(ids)) == len(ids) == 2


def test_the_first_row_of_an_empty_module_is_unknown(tmp_path):
    source = dumped(
        tmp_path, "log", "mlir-opt-22", FAULTS / "empty.mlir", "symbol-dce,cse", GENERIC
    )
    assert column(call_json("list", source), "status") == ["unknown", "unchanged"]


@pytest.mark.parametrize("kind", SOURCES)
def test_a_pass_that_changes_an_op_inside_a_function_is_credited(tmp_path, kind):
    inner = (FAULTS / "decl.mlir").read_text()
    (tmp_path / "in.mlir").write_text(
        f"func.func @g(%x: i32) {{\nbuiltin.module {{\n{inner}}}\nreturn\n}}".replace("%a", "%b")
    )
    pipeline = "cse,func.func(builtin.module(func.func(canonicalize))),symbol-privatize{exclude=g}"
    passes = irscope.load(dumped(tmp_path, kind, "mlir-opt-22", tmp_path / "in.mlir", pipeline))
    assert [count.delta for count in passes.counts("arith.subi")][-2:] == [-1, 0]
    assert (
        printed_by("mlir-opt-22", text=passes[2].program()).stdout.decode().strip()
        == passes[3].program().strip()
    )


def test_two_symbols_of_one_folder_name_at_module_scope(tmp_path):
    flags = [AFTER, MODULE_SCOPE, ONE_THREAD]
    source = dumped(
        tmp_path, "log", "mlir-opt-22", FAULTS / "slash.mlir", CASES_BY_NAME["slash"][0], *flags
    )
    assert column(call_json("who", "arith.subi", source), "delta") == [None, 0, -1, 0]


@pytest.mark.parametrize("kind", ["log", "command"])
def test_split_input_is_two_compiles(tmp_path, kind):
    source = dumped(
        tmp_path,
        kind,
        "mlir-opt-22",
        FAULTS / "split.mlir",
        "cse,canonicalize",
        "--split-input-file",
    )
    rows = [row for row in call_json("who", "arith.muli", source) if row["index"]]
    assert column(rows, "compile") == [1, 1, 2, 2]
    assert not any(column(rows, "delta"))


@pytest.mark.parametrize("kind", ["tree", "log"])
def test_a_model_with_weights(tmp_path, kind):
    source = tmp_path / kind
    flags = [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=vmvx",
        AFTER,
    ]
    flags += [f"--mlir-print-ir-tree-dir={source}"] * (kind == "tree")
    done = printed_by("iree-compile", FAULTS / "weights.mlir", "-o", tmp_path / "out", *flags)
    if kind == "log":
        source.write_bytes(done.stderr)
    passes = irscope.load(source)
    assert all(
        row.complete or "dumps are missing" in str(row.notes) or kind == "tree" for row in passes
    )
    assert not any("cut off" in str(row.notes) for row in passes)
    assert (
        next(row.name for row in passes.counts("#util.composite") if row.delta)
        == "iree-stream-pack-constants"
    )
    with Headless(source) as browser:
        assert "iree-stream-pack-constants" in browser.submit("/", "#util.composite")


def test_a_switch_to_generic_form_is_no_change():
    found = call_json("diff", "failed", FAULTS / "failed-generic.log")
    assert (found["status"], found["added"], found["removed"]) == ("failed", 0, 0)
    assert "cannot lower this op" in found["messages"][0]
    text = call("diff", "last", FAULTS / "failed-generic.log").out
    assert ("failed" in text, "cannot lower this op" in text, "no changes" in text) == (
        True,
        True,
        False,
    )


def test_indentation_is_not_matched(tmp_path):
    source = dumped(tmp_path, "log", "mlir-opt-22", FAULTS / "decl.mlir", "cse")
    for pattern, lines in (
        ("^return", 1),
        (r"^\s+return", 1),
        ("^[^f}m]", 2),
        ("^(?!return|%)", 5),
    ):
        assert column(call_json("who", "-E", pattern, source), "count") == [lines]


def test_whole_dumps_between_a_banner_and_its_body(tmp_path):
    passes = irscope.load(unpacked(tmp_path, "nested-dumps.log"))
    assert len(passes) == 33
    assert all(row.complete for row in passes)


def test_namesakes_of_which_some_are_lowered_before_others_begin(tmp_path):
    passes = irscope.load(unpacked(tmp_path, "lowered-namesakes.log"))
    assert [row.delta for row in passes.counts("math.sin")] == [None, -1, 0, -2, 0]


def test_a_sibling_s_files_do_not_make_a_pass_a_wrapper(tmp_path):
    busy = """func.func @f(%x: i32) -> i32 {
      %0 = arith.constant 0 : i32
      %dead = arith.constant 1 : i32
      %1 = arith.addi %x, %0 : i32
      return %1 : i32
    }"""
    idle = "func.func @f(%x: i32) -> i32 { %1 = arith.addi %x, %x : i32 return %1 : i32 }"
    (tmp_path / "in.mlir").write_text(f"module {{ {busy} }} module {{ {idle} }}")
    flags = [BEFORE, AFTER, "--mlir-print-ir-after-change", ONE_THREAD]
    pipeline = "strip-debuginfo,builtin.module(cse,canonicalize,symbol-dce)"
    tree = dumped(tmp_path, "tree", "mlir-opt-22", tmp_path / "in.mlir", pipeline, *flags)
    assert not any(run.inside for step in timeline_of(tree) for run in step.runs)


def test_flang_converts_to_llvm_before_it_runs_a_pass_of_its_own(tmp_path):
    flags = ["-O1", "-S", "-emit-llvm", "-mmlir", AFTER, "-o", tmp_path / "out"]
    (tmp_path / "log").write_bytes(printed_by("flang-22", FAULTS / "wrapper.f90", *flags).stderr)
    story = irscope.load(tmp_path / "log").who("llvm.func")
    assert re.fullmatch(r"introduced by \d+ fir-to-llvm-ir, or a pass that it ran", story)
    assert " fir-to-llvm-ir " in call("list", tmp_path / "log").out


@pytest.mark.parametrize(
    ("kind", "story"),
    [
        ("tree", "added by 4 inline, or a pass that it ran (+2)"),
        ("command", "added by 3 inline (+2)"),
    ],
)
def test_the_inliner_is_named_before_the_passes_that_it_runs(tmp_path, kind, story):
    source = dumped(tmp_path, kind, "mlir-opt-22", FAULTS / "inline.mlir", "cse,inline,symbol-dce")
    assert story in call("who", "math.sqrt", source).out


@pytest.mark.parametrize("kind", ["tree", "log"])
def test_chosen_passes_are_not_said_to_introduce_what_ran_between(tmp_path, kind):
    pipeline, flag = (
        "canonicalize,convert-vector-to-scf,cse",
        "--mlir-print-ir-after=canonicalize,cse",
    )
    source = dumped(tmp_path, kind, "mlir-opt-22", CASES / "matmul.mlir", pipeline, flag)
    assert irscope.load(source).who("memref.alloca") == "first appears after 2 cse"


def test_a_crash_while_printing_belongs_to_the_pass_that_failed():
    _, row = irscope.load(FAULTS / "crash-while-printing.log")
    assert (row.name, row.status) == ("one-shot-bufferize", "failed")
    assert "op was not bufferized" in row.messages
    assert "Stack dump" in row.messages
    assert "PLEASE" not in row.program()


def test_an_alias_on_the_line_of_its_banner():
    passes = irscope.load(FAULTS / "alias-on-banner.log")
    assert [row.status for row in passes] == ["unknown", "changed", "changed"]
    assert (passes.notices, passes.counts("affine_map")[-1].delta) == ([], -1)


def test_a_failed_pass_in_an_anonymous_namespace():
    row = irscope.load(FAULTS / "anonymous-failed.log")["failed"]
    assert (row.index, row.name) == (2, "Tidy")


def test_region_and_call_graph_passes_of_the_code_generator(tmp_path):
    flags = [
        "-mtriple=amdgcn-amd-amdhsa",
        "-mcpu=gfx942",
        "-print-after-all",
        "-o",
        tmp_path / "out",
    ]
    (tmp_path / "log").write_bytes(printed_by("llc-22", FAULTS / "amdgpu.ll", *flags).stderr)
    passes = irscope.load(tmp_path / "log")
    assert next(row.name for row in passes.counts("Flow:") if row.delta) == "structurizecfg"
    assert {row.status for row in passes if row.name == "DummyCGSCCPass"} == {"unchanged"}
    assert call("list", tmp_path / "log").err == ""


def test_a_deleted_function_under_a_filter():
    last = irscope.load(FAULTS / "ir-deleted.log").counts("@gone")[-1]
    assert (last.name, last.delta) == ("GlobalDCEPass", -1)


def test_a_loop_pass_that_is_never_printed(tmp_path):
    passes = irscope.load(unpacked(tmp_path, "llvm24-changed.log"))
    first = next(row for row in passes.counts("lsr.iv") if row.count)
    assert (first.delta or 0, first.certainty) == (0, "unknown")


def test_an_unprinted_result_is_not_the_same(tmp_path):
    attention = [unpacked(tmp_path, f"attention-{n}.log") for n in (2, 3)]
    for logs in (attention, [FAULTS / "meet-1.log", FAULTS / "meet-2.log"]):
        assert "never meet again" in call("compare", *logs).out
        assert call_json("compare", *logs)["rows"][-1]["differs"] is None


def test_who_json_with_changes_only(matmul_tree):
    rows = call_json("who", "--changes", "memref.alloca", matmul_tree)
    assert column(rows, "pass") == ["convert-vector-to-scf"]


def test_a_dot_is_every_op_from_a_location(tmp_path):
    source = dumped(
        tmp_path, "log", "mlir-opt-22", FAULTS / "decl.mlir", "cse", "--mlir-print-debuginfo"
    )
    assert column(call_json("who", "--loc", "decl.mlir:3", ".", source), "count") == [1]


def test_one_program_under_two_file_names(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.c").write_text("int twice(int x) { return x + x; }\n")
        flags = ["-O1", "-S", "-emit-llvm", "-mllvm", "-print-changed", "-o", tmp_path / "out"]
        (tmp_path / name).write_bytes(printed_by("clang-22", tmp_path / f"{name}.c", *flags).stderr)
    assert call_json("compare", tmp_path / "a", tmp_path / "b")["first_divergence"] is None


def test_blame_against_a_run_that_shows_more():
    with Headless(FAULTS / "function-only.log") as browser:
        other = timeline_of(FAULTS / "whole.log")
        rows = compare(other, browser.state.timeline).rows
        browser.state.other.rows = {row.right: row for row in rows}
        browser.state.other.is_shown = True
        assert "1 (first seen)" in browser.press("B")
        assert "memref.global" in browser.text


def test_blame_from_a_mark_in_before_dumps(tmp_path):
    source = dumped(
        tmp_path,
        "log",
        "mlir-opt-22",
        FAULTS / "decl.mlir",
        "func.func(cse,canonicalize),symbol-dce",
        BEFORE,
    )
    with Headless(source) as browser:
        assert "(input)" in browser.press("g", "m", "G", "B")
