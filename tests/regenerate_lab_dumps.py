"""Rewrites irscope/labs/dumps with the real compiler: python -m tests.regenerate_lab_dumps"""

import shutil
import subprocess

from tests.support import CASES, IRSCOPE, MATMUL, ROOT

TO_LLVM = (
    "func.func(convert-linalg-to-loops),canonicalize,cse,convert-vector-to-scf{full-unroll},"
    "lower-affine,canonicalize,cse,convert-scf-to-cf,symbol-dce,convert-vector-to-llvm,"
    "convert-ub-to-llvm,finalize-memref-to-llvm,convert-arith-to-llvm,convert-cf-to-llvm,"
    "convert-func-to-llvm,reconcile-unrealized-casts,symbol-dce"
)
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map}"
)
RUNS = {
    "matmul": ("matmul.mlir", MATMUL),
    "unrolled": ("matmul.mlir", MATMUL.replace("vector-to-scf", "vector-to-scf{full-unroll}")),
    "fusion": (
        "fusion.mlir",
        f"builtin.module(linalg-fuse-elementwise-ops,{BUFFERIZE},canonicalize)",
    ),
    "lowering": ("copy_tile.mlir", f"builtin.module({TO_LLVM})"),
    "failure": (
        "unbufferizable.mlir",
        f"builtin.module(canonicalize,convert-elementwise-to-linalg,cse,{BUFFERIZE},canonicalize)",
        "--allow-unregistered-dialect",
    ),
}


def main():
    for name, (source, pipeline, *flags) in RUNS.items():
        folder = ROOT / "irscope" / "labs" / "dumps" / name
        shutil.rmtree(folder, ignore_errors=True)
        compiler = ["mlir-opt-22", source, f"--pass-pipeline={pipeline}", "--mlir-print-debuginfo"]
        command = [IRSCOPE, "list", "--keep", folder, "--", *compiler, *flags]
        subprocess.run(command, cwd=CASES, check=True)
        (folder / "stdout").unlink()


if __name__ == "__main__":
    main()
