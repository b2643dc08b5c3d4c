"""Ops are traced through passes that move and copy them, against the compiler's own locations.

Each op of the input has a line of its own. Run with debug info, the compiler says which line each
op of the result came from. irscope has to say the same from dumps that have none.

python -m tests.analysis.test_origins [SEEDS]
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from tests.support import IRSCOPE, call_json, compile_command, mlir_opt

TRACED = re.compile(r"\b(arith\.(?!constant)\w+|math\.\w+|(?:memref|affine)\.(?:load|store))\b")
PLACE = re.compile(r'loc\((?:callsite\()*"[^"]*":(\d+)')
INLINE = "builtin.module(inline{default-pipeline=})"
BUFFER = "memref<64xf32>"


class Writer:
    def __init__(self, seed):
        self.rng, self.names = random.Random(seed), iter(range(10**6))

    def name(self):
        return f"%v{next(self.names)}"

    def chain(self, values):
        """Some lines of arithmetic, none of them dead, and their result."""
        lines, last = [], values[0]
        for _ in range(self.rng.randint(1, 6)):
            op = self.rng.choice(["arith.addf", "arith.mulf", "arith.subf", "math.exp"])
            operands = last if op == "math.exp" else f"{last}, {self.rng.choice(values)}"
            lines.append(f"{(last := self.name())} = {op} {operands} : f32")
            values = [*values, last]
        return lines, last

    def body(self, dialect, index, source="%a", target="%b"):
        lines = []
        for _ in range(self.rng.randint(0, 2) * (dialect == "memref")):
            op = self.rng.choice(["addi", "muli"])
            lines.append(f"{(new := self.name())} = arith.{op} {index}, %n : index")
            index = new
        lines.append(f"{(loaded := self.name())} = {dialect}.load {source}[{index}] : {BUFFER}")
        chain, last = self.chain([loaded, "%k"])
        return [*lines, *chain, f"{dialect}.store {last}, {target}[{index}] : {BUFFER}"]

    def function(self, name, loop):
        head = f"func.func @{name}(%a: {BUFFER}, %b: {BUFFER}, %k: f32, %n: index) {{"
        constants = [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 8)]
        loops = [line for _ in range(self.rng.randint(1, 3)) for line in loop()]
        return [head, *constants, *loops, "return", "}"]

    def launch(self):
        b, t, g, s = ([self.name() for _ in "xyz"] for _ in range(4))
        sizes = [", ".join(f"{name} = %c1" for name in names) for names in (g, s)]
        head = f"gpu.launch blocks({', '.join(b)}) in ({sizes[0]}) threads({', '.join(t)})"
        return [f"{head} in ({sizes[1]}) {{", *self.body("memref", t[0]), "gpu.terminator", "}"]

    def affine(self):
        return [f"affine.for {(i := self.name())} = 0 to 9 {{", *self.body("affine", i), "}"]

    def producer_and_consumer(self):
        lines = [f"{(between := self.name())} = memref.alloc() : {BUFFER}"]
        for ends in (("%a", between), (between, "%b")):
            lines += [
                f"affine.for {(i := self.name())} = 0 to 64 {{",
                *self.body("affine", i, *ends),
            ]
            lines.append("}")
        return lines

    def scf(self):
        head = f"scf.for {(i := self.name())} = %c0 to %n step %c1 {{"
        return [
            head,
            *self.body("memref", i),
            *(self.scf() if self.rng.random() < 0.3 else []),
            "}",
        ]

    def parallel(self):
        head = f"scf.parallel ({(i := self.name())}) = (%c0) to (%n) step (%c1) {{"
        return [head, *self.body("memref", i), "}"]

    def call(self):
        loaded, result = self.name(), self.name()
        return [
            f"{loaded} = memref.load %a[%n] : {BUFFER}",
            f"{result} = func.call @leaf{self.rng.randrange(3)}({loaded}, %k) : (f32, f32) -> f32",
            f"memref.store {result}, %b[%n] : {BUFFER}",
        ]

    def leaf(self, number):
        chain, last = self.chain(["%x", "%y"])
        visibility = self.rng.choice(["private", "public"])
        head = f"func.func {visibility} @leaf{number}(%x: f32, %y: f32) -> f32 {{"
        return [head, *chain, f"return {last} : f32", "}"]

    def program(self, shape):
        leaves = [line for n in range(3 * (shape == "call")) for line in self.leaf(n)]
        functions = (self.function(f"f{n}", getattr(self, shape)) for n in range(2))
        return "\n".join([*leaves, *(line for function in functions for line in function)]) + "\n"


PASSES = {
    "gpu-kernel-outlining": "launch",
    "inline": "call",
    "func.func(affine-loop-unroll{unroll-factor=4})": "affine",
    "func.func(affine-loop-unroll{unroll-factor=-1})": "affine",
    "func.func(affine-loop-tile{tile-size=4})": "affine",
    "func.func(scf-parallel-loop-tiling{parallel-loop-tile-sizes=4})": "parallel",
    "func.func(scf-for-loop-peeling)": "scf",
    "func.func(affine-loop-fusion{mode=producer})": "producer_and_consumer",
    "convert-scf-to-cf": "scf",
    "async-parallel-for": "parallel",
}


def verdicts(folder, name, seed):
    text, pipeline = Writer(seed).program(PASSES[name]), f"builtin.module({name})"
    (source := folder / "in.mlir").write_text(text)
    located = mlir_opt(source, pipeline, "--mlir-print-debuginfo", "--mlir-print-local-scope")
    truth = [line for line in located.stdout.decode().splitlines() if TRACED.search(line)]
    ours = call_json("blame", "last", *compile_command(source, pipeline))
    inputs, found = ["", *text.splitlines()], Counter()
    for line, row in zip(truth, (row for row in ours if TRACED.search(row["text"])), strict=True):
        place = PLACE.search(line)
        survives = bool(place) and TRACED.search(line)[0] in inputs[int(place[1])]
        found["survives" if survives else "new", row["origin"]["index"] == 0] += 1
    return found


@pytest.mark.parametrize("name", PASSES)
def test_what_survives_is_traced_to_the_input_and_nothing_else(tmp_path, name):
    found = sum((verdicts(tmp_path, name, seed) for seed in range(4)), Counter())
    assert found["new", True] == 0
    assert (
        found["survives", True] >= 0.99 * (found["survives", True] + found["survives", False]) > 0
    )


def test_the_callee_of_an_inlined_line_does_not_depend_on_the_hash_seed(tmp_path):
    def function(name, *body):
        lines = "\n".join(body)
        return f"func.func @{name}(%x: f32) -> f32 {{\n{lines}\nreturn %r : f32\n}}\n"

    def calling(*callees):
        values = ["%x", *(f"%{name}" for name in callees[:-1]), "%r"]
        steps = zip(callees, values, values[1:], strict=False)
        return [f"{result} = call @{name}({x}) : (f32) -> f32" for name, x, result in steps]

    twins = [function(name, "%e = math.exp %x : f32", "%r = math.sin %e : f32") for name in "abcd"]
    callers = [function("middle", *calling(*"abcd")), function("main", *calling("middle"))]
    (source := tmp_path / "in.mlir").write_text("".join(twins + callers))
    command = [IRSCOPE, "diff", "inline", "--json", *compile_command(source, INLINE)]
    outputs = {
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(outputs) == 1
    assert b'"copied"' in outputs.pop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for pass_name in PASSES:
            seeds = range(int(sys.argv[1]) if sys.argv[1:] else 50)
            each = [verdicts(Path(scratch), pass_name, seed) for seed in seeds]
            wrong = [n for n, own in enumerate(each) if own["new", True] or own["survives", False]]
            print(pass_name, dict(sum(each, Counter())), "wrong seeds:", wrong)
