"""A Triton kernel, compiled ahead of time so that no GPU is needed."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def square(source, result):
    at = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tile = tl.load(source + at)
    tl.store(result + at, tl.dot(tile, tile))


program = ASTSource(square, {"source": "*fp16", "result": "*fp32"})
triton.compile(program, target=GPUTarget("cuda", 80, 32), options={"num_warps": 1})
