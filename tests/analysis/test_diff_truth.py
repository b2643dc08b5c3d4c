"""Among look-alike lines, the diff names the ones that the pass really removed."""

import random

import pytest

import irscope
from tests.oracle import AFTER, BEFORE
from tests.support import dump_tree

TYPE = "memref<4xf32>"
KINDS = {
    "by-operand": (["%v{n} = memref.load %m{n}[%i] : " + TYPE], "f32"),
    "by-user": (["%v{n} = memref.alloc() : " + TYPE], TYPE),
    "in-pairs": (
        ["%w{n} = memref.load %m{n}[%i] : " + TYPE, "%v{n} = math.exp %w{n} : f32"],
        "f32",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_dead_code_among_its_doubles_rewires_nothing(tmp_path, kind):
    (lines, result), functions, rng = KINDS[kind], [], random.Random(1)
    cases = [[dead] for dead in range(5)] + [[0, 1], [2, 3]]
    if len(lines) == 1:
        cases += [rng.sample(range(5), 2) for _ in range(4)]
    for number, dead in enumerate(cases):
        live = [n for n in range(5) if n not in dead]
        arguments = ", ".join(f"%m{n}: {TYPE}" for n in range(5))
        types = ", ".join([result] * len(live))
        functions += [
            f"func.func @f{number}(%i: index, {arguments}) -> ({types}) {{",
            *(line.format(n=n) for n in range(5) for line in lines),
            f"return {', '.join(f'%v{n}' for n in live)} : {types}\n}}",
        ]
    (tmp_path / "in.mlir").write_text("\n".join(functions))
    pipeline = "builtin.module(canonicalize)"
    tree = dump_tree(tmp_path / "tree", tmp_path / "in.mlir", pipeline, BEFORE, AFTER)
    for number, dead in enumerate(cases):
        found = irscope.load(tree, scope=f"f{number}")[1].diff()
        expected = (len(dead) * len(lines), 0, 0, 0)
        assert (found.removed, found.added, found.rewired, found.moved) == expected, dead
