"""Seeded programs with tangled control flow, and helpers to read what compilers make of them."""

import random

from irscope.analysis.diff import Diff
from irscope.ir.languages import language_of
from irscope.ir.library import Library
from irscope.ir.node import pieces
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request
from tests.support import printed_by


def random_edges(rng, size):
    """Mostly forward, with loops, cycles of several entries, and blocks that nothing reaches."""

    def target(at):
        return (
            rng.randrange(1, size) if rng.random() < 0.3 else min(size - 1, at + rng.randint(1, 3))
        )

    counts = rng.choices([0, 1, 2, 4], [1, 6, 10, 2], k=size - 1)
    return [[target(at) for _ in range(count)] for at, count in enumerate(counts)] + [[]]


def llvm_function(name, edges, *, named=True):
    def label(at):
        return (f'"b {at}"' if at % 7 == 3 else f"b{at}") if named else str(at)

    lines = [f"define void @{name}(ptr %p, i32 %n) {{"]
    for at, targets in enumerate(edges):
        to = [f"label %{label(target)}" for target in targets]
        lines += [f"{label(at)}:", f"  %v{at} = load volatile i32, ptr %p"]
        lines.append(f"  store volatile i32 {at}, ptr %p")
        if len(to) == 2:
            lines += [f"  %c{at} = icmp slt i32 %v{at}, %n", f"  br i1 %c{at}, {to[0]}, {to[1]}"]
        elif len(to) > 2:
            cases = " ".join(f"i32 {number}, {own}" for number, own in enumerate(to[1:]))
            lines.append(f"  switch i32 %v{at}, {to[0]} [{cases}]")
        else:
            lines.append(f"  br {to[0]}" if to else "  ret void")
    return "\n".join([*lines, "}\n"])


def llvm_module(seed, count=12, **options):
    rng = random.Random(seed)
    graphs = [random_edges(rng, rng.randint(2, 24)) for _ in range(count)]
    return "".join(llvm_function(f"f{at}", edges, **options) for at, edges in enumerate(graphs))


def mlir_blocks(edges, last):
    lines = []
    for at, targets in enumerate(edges):
        to = [f"^b{target}" for target in targets]
        lines += [f"^b{at}:"] * bool(at) + [
            f'"test.mark"() {{at = {at}, text = "^b1 {{"}} : () -> ()'
        ]
        if len(to) > 2:
            cases = ", ".join(f"{number}: {own}" for number, own in enumerate(to[1:]))
            lines.append(f"cf.switch %n : i32, [default: {to[0]}, {cases}]")
        else:
            lines.append([last, "cf.br {}", "cf.cond_br %c, {}, {}"][len(to)].format(*to))
    return "\n".join(lines)


def output_of(tool, *arguments, text=""):
    result = printed_by(tool, *arguments, text=text)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def functions_in(text):
    root = Library().outliner(language_of(text)).outline_file(text)
    return {piece.symbol: piece for piece, _ in pieces(root) if piece.symbol}


def timeline_of(path=None, command=()):
    return load(source_for(Request((str(path),) if path else (), tuple(map(str, command)))))


def piece_diffs(step):
    return {diff.pair.side.piece.symbol: diff for diff in Diff.of_step(step).piece_diffs()}
