"""Control flow, held against what the compilers say of the same programs."""

import json
import random
import re
import subprocess
import time
from itertools import pairwise

import pytest

from irscope.analysis.cfg import graph
from irscope.analysis.loops import natural_loops
from irscope.ir.node import pieces
from tests.flows import functions_in, llvm_module, mlir_blocks, output_of, random_edges, timeline_of
from tests.support import CASES, call, call_json, column, printed_by, refusal, tool

EXCEPTIONS = """
struct Guard { ~Guard(); };
int risky(int);
int unwinding(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    try { Guard g; sum += risky(i); } catch (int e) { sum -= e; }
  }
  return sum;
}
int jumping(int n) {
  static void *where[] = {&&again, &&out};
again:
  asm goto("# label %%nowhere %l0" :::: out);
  n = risky(n);
  goto *where[n & 1];
out:
  switch (n) { case 0: risky(1); case 1: risky(7); case 2: risky(9); case 3: risky(2);
    case 4: risky(5); }
  return n;
}
"""


def llvm_program(which):
    if isinstance(which, int):
        return output_of("opt-22", "-S", text=llvm_module(which, named=which % 2))
    source = EXCEPTIONS if "c++" in which else (CASES / "loops.c").read_text()
    return output_of("clang-22", "-S", "-emit-llvm", "-o-", "-x", *which.split(), "-", text=source)


PROGRAMS = [*range(4), "c -O1", "c -O3", "c++ -O1", "c++ -O1 -fno-discard-value-names"]


def edges_of(blocks):
    return {(block.label, blocks[to].label) for block in blocks for to in block.successors}


@pytest.mark.parametrize("which", PROGRAMS)
def test_llvm_loops_and_edges_are_those_that_opt_finds(which):
    text = llvm_program(which)
    report = printed_by("opt-22", "-passes=print<loops>", "-disable-output", text=text.decode())
    _, *parts = re.split(r"Loop info for function '(.*)':", report.stderr.decode())
    loops, functions = dict(zip(parts[::2], parts[1::2], strict=True)), functions_in(text)
    assert loops.keys() == functions.keys()
    assert "at depth" in "".join(loops.values())
    name = r'%("[^"]*"|[\w.]+)'
    for symbol, piece in functions.items():
        blocks, lines = graph(piece).blocks, piece.text.read().decode().split("\n")
        depths = {
            label: int(depth)
            for depth, members in re.findall(r"at depth (\d+) containing: (.*)", loops[symbol])
            for label in re.findall(name, members)
        }
        assert {block.label: block.loop_depth for block in blocks if block.loop_depth} == depths
        assert edges_of(blocks) == {
            (source, block.label)
            for block in blocks
            for source in re.findall(name, lines[block.line].partition("; preds = ")[2])
        }
        for branch in (branch for block in blocks for branch in block.branches):
            assert f"label %{blocks[branch.target].label}" in lines[branch.line]


@pytest.mark.parametrize("which", PROGRAMS)
def test_machine_loops_and_edges_are_those_that_llc_prints(which, tmp_path):
    flags = ["-mtriple=x86_64", "-print-after=finalize-isel,greedy,unpack-mi-bundles"]
    result = printed_by("llc-22", *flags, text=llvm_program(which).decode())
    (tmp_path / "log").write_bytes(result.stderr)
    steps = timeline_of(tmp_path / "log").steps
    functions = [[piece for piece, _ in pieces(step.after.root) if piece.symbol] for step in steps]
    for piece in (piece for own in functions for piece in own):
        blocks, lines = graph(piece).blocks, piece.text.read().decode().split("\n")
        assert edges_of(blocks) == {
            (source, block.label)
            for block in blocks
            for source in re.findall(r"bb\.\d+", lines[block.line + 1].partition("predecessors")[2])
        }
        assert not [
            b
            for block in blocks
            for b in block.branches
            if "PHI" in lines[b.line][:40] and b.line < block.end - 1
        ]
    assembly = re.findall(r"(?s)# -- Begin function (\S+)(.*?)# -- End", result.stdout.decode())
    last = {piece.symbol: piece for piece in functions[-1]}
    assert last.keys() == dict(assembly).keys()
    for symbol, code in assembly:
        _, *parts = re.split(r"(?m)^(?:\.LBB\d+_|# %bb\.)(\d+):", code)
        depths = (re.search(r"(?:Loop Header:|Header=\S+) Depth=(\d+)", own) for own in parts[1::2])
        assert {block.label: block.loop_depth for block in graph(last[symbol]).blocks} == {
            f"bb.{number}": int(depth[1]) if depth else 0
            for number, depth in zip(parts[::2], depths, strict=True)
        }


@pytest.mark.parametrize("flags", [[], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"]])
def test_mlir_regions_have_labels_of_their_own(flags):
    rng = random.Random(5)
    cases = [[random_edges(rng, rng.randint(2, 12)) for _ in range(2)] for _ in range(20)]
    source = "".join(
        f"func.func @f{at}(%n: i32, %c: i1) {{\nscf.if %c {{\nscf.execute_region {{\n"
        f"{mlir_blocks(inner, 'scf.yield')}\n}}\n}}\n{mlir_blocks(outer, 'return')}\n}}\n".replace(
            "^b", "^x", mlir_blocks(inner, "").count("^b")
        )
        for at, (outer, inner) in enumerate(cases)
    )
    printed = output_of("mlir-opt-22", "--allow-unregistered-dialect", *flags, text=source)
    functions = functions_in(printed)
    for at, (outer, inner) in enumerate(cases):
        blocks = graph(functions[f"f{at}"]).blocks
        for entry, parent, edges in ((0, -1, outer), (1, 0, inner)):
            own = [block for block in blocks if block.entry == entry]
            assert {block.parent for block in own} == {parent}
            assert [[blocks[to] for to in block.successors] for block in own] == [
                [own[to] for to in dict.fromkeys(targets)] for targets in edges
            ]


SPIRV = """
spirv.module Logical GLSL450 {
  spirv.func @nest(%c: i1) "None" {
    spirv.Branch ^outer
  ^outer:
    spirv.mlir.loop {
      spirv.Branch ^header
    ^header:
      spirv.BranchConditional %c, ^continue, ^merge
    ^continue:
      spirv.Branch ^header
    ^merge:
      spirv.mlir.merge
    }
    spirv.BranchConditional %c, ^outer, ^done
  ^done:
    spirv.Return
  }
}
"""


def test_a_nested_loop_adds_to_the_depth_and_keeps_its_labels_apart(tmp_path):
    (tmp_path / "in.mlir").write_bytes(output_of("mlir-opt-22", text=SPIRV))
    source = ["--", tool("mlir-opt-22"), tmp_path / "in.mlir", "--cse"]
    blocks = call_json("cfg", "cse", *source)["blocks"]
    assert [(b["label"], b["successors"], b["loop_depth"]) for b in blocks] == [
        ("^bb0", ["^bb1"], 0),
        ("^bb1", ["^bb1", "^bb2"], 1),
        ("^bb0 (2)", ["^bb1 (2)"], 1),
        ("^bb1 (2)", ["^bb2 (2)", "^bb3 (2)"], 2),
        ("^bb2 (2)", ["^bb1 (2)"], 2),
        ("^bb3 (2)", [], 1),
        ("^bb2", [], 0),
    ]


@pytest.mark.parametrize("shape", ["early exits", "nested loops", "one header"])
def test_twenty_thousand_blocks_take_linear_time(shape):
    size = 20_000
    other = {
        "early exits": lambda at: size - 1,
        "nested loops": lambda at: min(at + 1, size - 1 - at),
        "one header": lambda at: 1,
    }[shape]
    started = time.process_time()
    depths = natural_loops([[at + 1, other(at)] for at in range(size - 1)] + [[]]).depths
    assert time.process_time() - started < 3
    assert max(depths) == {"early exits": 0, "nested loops": size // 2 - 1, "one header": 1}[shape]


def test_cfg_gives_the_function_before_or_after_a_pass(matmul_tree):
    blocks = call_json("cfg", "last", "--scope", "matmul", matmul_tree)["blocks"]
    lines = column(call_json("blame", "last", "--scope", "matmul", matmul_tree), "text")
    loops = call("show", "--before", "last", matmul_tree).out.count("scf.for ")
    assert sum(b["loop_depth"] > a["loop_depth"] for a, b in pairwise(blocks)) == loops
    assert all(lines[b["line"] - 1].lstrip().startswith(b["label"]) for b in blocks[1:])
    before = call_json("cfg", "--before", "last", "--scope", "matmul", matmul_tree)["blocks"]
    assert column(before, "successors") == [[]]


def test_cfg_asks_which_function():
    source = ["--", tool("mlir-opt-22"), CASES / "three_functions.mlir", "--cse"]
    assert "choose one function with --scope: @" in refusal("cfg", "1", *source)
    assert "absent" in refusal("cfg", "1", "--scope", "absent", *source)


def test_graphviz_reads_dump_text_as_text(tmp_path):
    text = r'"\22]; x -> y [\\N \\l &amp; <b>{a|b} \1B[31m"'
    body = (
        f'"test.say"() {{text = {text}}} : () -> ()\ncf.br ^a\n^a:\n'
        + '"test.long"() : () -> ()\n' * 5000
    )
    (tmp_path / "in.mlir").write_text(f'func.func @"a\\22b"() {{\n{body}cf.br ^a\n}}')
    compiler = [tool("mlir-opt-22"), tmp_path / "in.mlir", "--allow-unregistered-dialect", "--cse"]
    dot = call("cfg", "1", "--", *compiler).stdout
    drawn = json.loads(subprocess.check_output([tool("dot"), "-Tjson"], input=dot))
    assert [(edge["tail"], edge["head"]) for edge in drawn["edges"]] == [(0, 1), (1, 1)]
    first, second = ([op["text"] for op in n["_ldraw_"] if "text" in op] for n in drawn["objects"])
    assert f"{{text = {text}}}" in first[1]
    assert "  … 4,801 more lines" in second
