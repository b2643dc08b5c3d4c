"""Times `irscope reduce` beside mlir-reduce, on one failure buried among other code."""

import random
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.table import clock, row, times
from tests.workloads import ALIAS, kernel

BURIED = Path(__file__).parent.parent / "faults" / "buried.mlir"
PIPELINE = (
    "builtin.module(cse,linalg-generalize-named-ops,sccp,symbol-dce,canonicalize,"
    "one-shot-bufferize,cse)"
)
ERROR = "is not equivalent to the corresponding iter bbArg"
_TENSOR = "tensor<?xf32>"


def buried(seed, kernels=60):
    """Like buried.mlir: a loop that cannot be bufferized, inside a chain, among kernels."""
    rng = random.Random(seed)

    def applied(source, destination):
        op = rng.choice(["abs", "exp", "sqrt", "tanh"])
        return f"linalg.{op} ins({source} : {_TENSOR}) outs({destination} : {_TENSOR}) -> {_TENSOR}"

    length = rng.randint(30, 50)
    chain = [f"  %t{n + 1} = {applied(f'%t{n}', f'%t{n}')}" for n in range(length)]
    at = rng.randrange(length)
    chain[at] = (
        f"  %t{at + 1} = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %t{at}) -> {_TENSOR} {{\n"
        f"    %fresh = tensor.empty(%i) : {_TENSOR}\n"
        f"    %grown = {applied('%acc', '%fresh')}\n"
        f"    scf.yield %grown : {_TENSOR}\n  }}"
    )
    lines = [
        f"func.func @model(%t0: {_TENSOR}, %n: index) -> {_TENSOR} {{",
        "  %c0 = arith.constant 0 : index",
        "  %c1 = arith.constant 1 : index",
        *chain,
        f"  return %t{length} : {_TENSOR}",
        "}\n",
    ]
    functions = [kernel(rng, f"kernel_{n}", rng.randint(1, 5)) for n in range(kernels)]
    functions.insert(rng.randint(0, kernels), "\n".join(lines))
    return ALIAS + "".join(functions)


def _timed(*command):
    started = time.perf_counter()
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return result.stdout, time.perf_counter() - started


def _lines(text):
    return sum(bool(line.strip()) for line in text.splitlines())


def _compare(name, source, opt, test):
    tree = f"--reduction-tree=traversal-mode=0 test={test}"
    theirs, their_seconds = _timed(opt.with_name("mlir-reduce"), source, tree)
    compiler = [opt, source, f"--pass-pipeline={PIPELINE}"]
    ours, seconds = _timed(sys.executable, "-m", "irscope", "reduce", "failed", "--", *compiler)
    again = subprocess.run([opt, "--run-reproducer"], input=ours, capture_output=True, text=True)
    assert ERROR in again.stderr, again.stderr
    lines, share = _lines(ours) / _lines(theirs), seconds / their_seconds
    row(
        f"`reduce`, {name}, {_lines(source.read_text()):,} lines",
        f"{_lines(ours)} lines in {clock(seconds)}",
        f"`mlir-reduce`, {_lines(theirs)} in {clock(their_seconds)}",
        f"{times(lines)}, {times(share)}",
        "0.33x, 0.5x",
        met=lines <= 1 / 3 and share <= 1 / 2,
    )


def against_mlir_reduce(folder, seeds):
    opt = Path(shutil.which("mlir-opt-22")).resolve()
    test = folder / "test.sh"  # to mlir-reduce, exit status 1 means interesting
    compiler = shlex.join([str(opt), f"--pass-pipeline={PIPELINE}", "-o", "/dev/null"])
    test.write_text(f'#!/bin/sh\n! {compiler} "$1" 2>&1 | grep -q "{ERROR}"\n')
    test.chmod(0o755)
    _compare(BURIED.name, BURIED, opt, test)
    for seed in seeds:
        (path := folder / f"buried-{seed}.mlir").write_text(buried(seed))
        _compare(f"seed {seed}", path, opt, test)
