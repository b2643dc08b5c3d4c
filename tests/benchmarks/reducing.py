"""Times `irscope reduce` beside mlir-reduce, on one failure buried among other code.

python -m tests.benchmarks.reducing [--seeds N ...]
"""

import argparse
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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
    lines, time_ratio = _lines(ours) / _lines(theirs), seconds / their_seconds
    print(
        f"| {name} | {_lines(source.read_text()):,} | {_lines(theirs)} in {their_seconds:.1f} s "
        f"| {_lines(ours)} in {seconds:.1f} s | {lines:.2f} | {time_ratio:.2f} |",
        flush=True,
    )
    return lines <= 1 / 3 and time_ratio <= 1 / 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3])
    seeds = parser.parse_args().seeds
    opt = Path(shutil.which("mlir-opt-22") or sys.exit("mlir-opt-22 is not installed")).resolve()
    print("| input | lines | mlir-reduce | irscope | lines, ratio | time, ratio |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        test = Path(folder, "test.sh")  # to mlir-reduce, exit status 1 means interesting
        compiler = shlex.join([str(opt), f"--pass-pipeline={PIPELINE}", "-o", "/dev/null"])
        test.write_text(f'#!/bin/sh\n! {compiler} "$1" 2>&1 | grep -q "{ERROR}"\n')
        test.chmod(0o755)
        sources = {BURIED.name: BURIED}
        for seed in seeds:
            sources[f"seed {seed}"] = path = Path(folder, f"{seed}.mlir")
            path.write_text(buried(seed))
        met = [_compare(name, source, opt, test) for name, source in sources.items()]
    print(f"A third of the lines in half the time: met on {sum(met)} of {len(met)}.")


if __name__ == "__main__":
    main()
