"""What other compilers really wrote. Each attribution is checked against the raw files."""

import gzip
import os
import re
import shutil
import subprocess
from collections import Counter
from itertools import pairwise

import pytest

import irscope
from tests.headless import Headless
from tests.support import CASES, call, call_json, column, refusal
from tests.workspace.test_compilers import python_with


@pytest.fixture
def sample(real_dumps):
    return lambda name: real_dumps(f"others/{name}")


def changes(query, *source):
    return [(r["pass"], r["delta"]) for r in call_json("who", query, *source) if r["delta"]]


def raw_changes(files, text):
    """For each file that changes the count of the text, its name and by how much."""
    counts = [sum(text in line for line in file.read_text().splitlines()) for file in files]
    return [
        (f.name, b - a) for f, (a, b) in zip(files[1:], pairwise(counts), strict=True) if a != b
    ]


def pass_files(folder):
    return sorted(folder.glob("*module_*.[0-9][0-9][0-9][0-9].*.txt"))


def raw_hlo_changes(folder, text):
    names = (
        (name.lstrip("0123456789.").split("."), delta)
        for name, delta in raw_changes(pass_files(folder), text)
    )
    return [(n[4].removeprefix("after_") if n[6:] else n[3], delta) for n, delta in names]


@pytest.mark.parametrize("folder", ["A", "D"])
@pytest.mark.parametrize("opcode", ["fusion", "copy", "divide", "call", "broadcast"])
def test_hlo_passes(sample, folder, opcode):
    path, text = sample(f"xla-hlo/{folder}"), f" {opcode}("
    assert changes(text, "--compile", "jit_layer", path) == raw_hlo_changes(path, text) != []


def test_hlo_is_proven_and_scheduling_is_no_pass(sample):
    rows = call_json("list", sample("xla-hlo/A"))
    doubted = [(row["pass"], row["certainty"]) for row in rows if row["certainty"] != "proven"]
    assert doubted == [("(start of HLO_passes_after_scheduling)", "unknown")]
    assert " simplification " not in call("list", sample("xla-hlo/A")).out


def test_hlo_metadata_is_a_location(sample):
    folder = sample("xla-hlo/A")
    assert call("who", "op_name", folder).returncode == 1
    assert call_json("who", "--loc", "prog.py:3", "tanh(", folder)[0]["count"] == 1
    assert call_json("who", "--loc", "prog.py:6", "tanh(", folder)[0]["count"] == 1  # its caller
    assert call("who", "--loc", "prog.py:5", "tanh(", folder).returncode == 1


def test_hlo_diff_blame_and_compare(sample):
    folder = sample("xla-hlo/A")
    assert "multiply(" in call("diff", "algsimp:1", "--scope", "region_0.2", folder).out
    blamed = [row for row in call_json("blame", "last", folder) if " copy(" in row["text"]]
    assert column(blamed, "pass") == ["copy-insertion"]
    both = ["--compile", 1, folder, sample("xla-hlo/D")]
    assert call_json("compare", *both)["first_divergence"] is None


@pytest.mark.parametrize("locations", [[], ["--locations"]])
def test_xla_parses_what_show_prints(sample, locations):
    parse = "import sys, jaxlib._hlo as x; x.hlo_module_from_text(sys.stdin.read())"
    text = call("show", "last", *locations, sample("xla-hlo/A")).stdout
    done = subprocess.run([python_with("jax"), "-c", parse], input=text, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_modules_and_kernels_are_separate_programs(sample):
    folder = sample("xla-hlo/M")
    modules = [name for name in irscope.load(folder).compiles.values() if name.count(".") == 1]
    assert modules == ["module_0000.jit_iota", "module_0002.jit__lambda", "module_0004.jit__lambda"]
    rows = call_json("who", "iota(", folder)
    assert {row["compile"] for row in rows if row["count"] or row["delta"]} <= {1, 2}
    assert "gone" not in irscope.load(folder).who(" iota(")
    assert set(column(call_json("list", "--compile", "module_0004", folder), "compile")) == {5}
    assert "several compiles" in refusal("list", "--compile", "jit__lambda", folder)
    assert "across two compiles" in refusal("diff", f"0..{rows[-1]['index']}", folder)
    assert "--compile" in refusal("bisect", "--test", "test -s {}", folder)
    assert call("compare", folder, folder).returncode == 0


def test_a_kernel_goes_from_mlir_to_llvm(sample):
    kernel = ["--compile", "add_tanh", sample("xla-emitter/E")]
    names = column(call_json("list", *kernel), "pass")
    stages = ["(input)", "post-optimization", "post-lowering", "ir-no-opt", "ir-with-opt"]
    assert [name for name in names if name in stages] == stages
    assert re.search(r"removed by \d+ inline, or a pass", call("who", "xla.pure_call", *kernel).out)


def test_a_kernel_log_that_another_thread_wrote_into(sample, tmp_path):
    folder = shutil.copytree(sample("xla-emitter/E"), tmp_path / "E")
    first, second, *_ = sorted(folder.glob("*.log"))
    first.write_text(first.read_text() + second.read_text())
    passes = irscope.load(folder, compile="add_tanh")
    assert (len(passes), "other kernels" in passes.notices[-1]) == (5, True)


def test_passes_that_a_narrow_regex_left_out(sample, tmp_path):
    for file in sample("xla-hlo/A").iterdir():
        if re.search(r"\.0000\.|_fusion\.", file.name):
            shutil.copy(file, tmp_path)
    passes = irscope.load(tmp_path)
    assert "origin unknown" in passes.who(" multiply(")
    assert passes["fusion"].certainty == "proven"


def test_an_earlier_run_in_an_xla_folder(sample, tmp_path):
    for file in sample("xla-hlo/A").iterdir():
        os.utime(shutil.copy(file, tmp_path), (1, 1))
    shutil.copytree(sample("xla-hlo/D"), tmp_path, dirs_exist_ok=True)
    assert changes(" copy(", tmp_path) == changes(" copy(", sample("xla-hlo/D"))


def test_a_jax_script_needs_no_flags(tmp_path, monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    command = [python_with("jax"), CASES / "transformer.py", "3"]
    call_json("list", "--keep", tmp_path, "--", *command)
    assert pass_files(tmp_path / "dumps")[0].read_text().count(" = ") > 1000
    for text in (" fusion(", " transpose("):
        assert changes(text, "--compile", "jit_loss", tmp_path) == raw_hlo_changes(
            tmp_path / "dumps", text
        )


def test_the_browser_switches_between_programs(sample):
    with Headless(sample("xla-hlo/M"), size=(120, 30)) as browser:
        assert "jit__lambda" in browser.state.timeline.name
        browser.press("/", *"iota(", "enter")
        browser.wait("no matches in this program")
        browser.press("P")
        browser.wait("already in the input")
        browser.press("g", "enter")
        browser.wait(lambda _: browser.state.timeline.name == "module_0000.jit_iota")
        browser.wait("1 line here")


def test_jax_modules_are_not_stages(sample):
    passes = irscope.load(sample("jax-dump-ir/J2"))
    assert list(passes.compiles.values()) == ["jit_iota", "jit__lambda", "jit__lambda"]
    assert {row.status for row in passes} == {"input"}
    assert "XLA_FLAGS" in passes.notices[0]


def test_triton_stages(sample):
    (folder,) = sample("triton-stages/cache2").iterdir()
    files = [folder / f"mm.{stage}" for stage in ("source", "ttir", "ttgir")]
    ((name, delta),) = raw_changes(files, "ttg.local_load")
    for source in ([folder], [folder.parent], sorted(folder.iterdir())):
        assert column(call_json("list", *source), "pass")[1:] == ["ttir", "ttgir", "llir", "ptx"]
        assert changes("ttg.local_load", *source) == [(name.removeprefix("mm."), delta)]
    assert call("show", "ptx", folder).out.split() == (folder / "mm.ptx").read_text().split()
    assert len(irscope.load(sample("triton-stages")).compiles) == 2


def test_catalyst_passes_inside_stages(sample):
    folder = sample("catalyst/l2/circuit")
    files = [folder / "0_circuit.mlir", *(folder / "1_QuantumCompilationStage").glob("3_*")]
    ((_, delta),) = raw_changes(files, "Hadamard")
    assert changes("Hadamard", folder)[0] == ("transform_cancel-inverses", delta)
    assert changes("func.func public @jit_circuit", folder)[0][0] == "PBCConversionPass"


def test_before_and_after_files_of_single_functions(tmp_path):
    def function(name, *ops):
        return f"func.func @{name}() {{\n" + "".join(f"  a.{op}\n" for op in ops) + "}\n"

    whole = function("f", "x") + function("g", "y")
    texts = {
        "0_input": "module {\n" + re.sub(r"(?m)^(?=.)", "  ", whole) + "}\n",
        "1_fold.before": function("f", "x"),
        "1_fold.after": function("f"),
        "2_lower.before": function("g", "y"),
        "2_lower.after": function("g", "z"),
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.mlir").write_text(text)
    assert changes("a.x", tmp_path) == [("fold", -1)]
    assert changes("a.y", tmp_path) == [("lower", -1)]
    assert changes("func.func", tmp_path) == []


def test_xdsl_log(sample):
    log = sample("xdsl/out.log")
    counts = [part.count("cf.cond_br") for part in log.read_text().split("builtin.module")[1:]]
    assert column(call_json("who", "cf.cond_br", log), "count") == counts
    assert changes("cf.cond_br", log) == [("(last pass)", counts[-1])]


@pytest.mark.parametrize("name", ["mlir", "ba", "both"])
def test_flang_logs(sample, name):
    story = irscope.load(sample(f"flang/{name}.log.gz")).who("llvm.func")
    assert re.match(r"introduced by \d+ fir-to-llvm-ir", story)


def test_numba_runtime_and_module(sample):
    passes = irscope.load(sample("numba/llvm.log.gz"))
    text = gzip.decompress(sample("numba/llvm.log.gz").read_bytes()).decode()
    assert set(passes.compiles.values()) == set(re.findall(r"ModuleID = '(.*)'", text))
    assert not any(row.delta for row in passes.counts("^define.*@NRT_", regex=True))


def test_rustc_embeds_bitcode_between_passes(sample):
    log = sample("rustc/cgu1.log.gz")
    assert changes("module asm", log) == changes("^module asm.*_ZN", log) == []
    text = gzip.decompress(sample("rustc/two1.log.gz").read_bytes()).decode()
    first = next(dump for dump in text.split("IR Dump After ") if " phi " in dump)
    assert changes(" phi ", sample("rustc/two1.log.gz"))[0][0] == first.split()[0]


@pytest.mark.parametrize("tree", ["tree", "tree2"])
def test_two_pass_managers_in_one_tree(sample, tmp_path, tree):
    folder = shutil.copytree(sample("mlir-python"), tmp_path / "copy")
    for file in folder.rglob("*.mlir"):
        os.utime(file, (1, 1))
    assert "one for each PassManager" in refusal("list", folder / tree)
    for at, name in enumerate((folder / "mtimes.txt").read_text().split()):
        os.utime(folder / name, ns=(0, 10**18 + at * 10**6))
    passes = irscope.load(folder / tree)
    if tree == "tree":
        logged = column(call_json("list", folder / "log.txt"), "pass")
        assert [row.name for row in passes] == logged
        assert Counter(row.compile for row in passes) == {1: 3, 2: 3}
    else:  # the second overwrote some of the first's files
        assert ("PassManager" in passes.notices[0], len(passes)) == (True, 3)


@pytest.mark.parametrize(
    ("path", "name"),
    [("gcc/d", "GCC"), ("tvm/dumps", "TVM"), ("tvm/out.log", "TVM"), ("numba/ir.log", "Numba")],
)
def test_what_cannot_be_read_is_refused_by_name(sample, path, name):
    assert name in refusal("who", "x", sample(path))
    files = sorted(sample(path).iterdir())[:2] if sample(path).is_dir() else [sample(path)] * 2
    assert name in refusal("who", "x", *files)


def test_sass_and_bytecode_are_never_parsed_as_mlir(sample, tmp_path):
    (sass,) = sample("triton-stages").rglob("*.sass")
    assert "SASS" in refusal("list", sass)
    assert "SASS" in refusal("list", CASES / "matmul.mlir", sass)
    (tmp_path / "1.mlirbc").write_bytes(b"ML\xefR\0")
    assert "bytecode" in refusal("list", tmp_path)
    (tmp_path / "notes.txt").write_text("os.remove(path)\nreturn 1\n")
    assert "no MLIR" in call("list", CASES / "matmul.mlir", tmp_path / "notes.txt").err
