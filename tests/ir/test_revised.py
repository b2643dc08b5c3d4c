"""A container that shares its table with others answers as one with a table of its own does."""

import random
import tracemalloc

import pytest

from irscope.analysis.pairing import pair_pieces
from irscope.ir.library import Library
from irscope.ir.mlir.language import MLIR
from irscope.ir.node import Container, differing, keyed
from irscope.ir.revised import Revised, findings
from irscope.ir.wiring import equivalent
from irscope.timeline.trees import put


def function(library, number, lines, name="%a"):
    body = "".join(f"  {name}{n} = a.b\n" for n in range(lines))
    text = f"func.func @f{number}() {{\n{body}}}".encode()
    return library.piece(MLIR, "func.func", f"f{number}", text, None)


def module(library, size):
    shell = MLIR.unseen("")
    return Container(shell.head, keyed(function(library, n, 1) for n in range(size)), shell.tail)


def is_long(node):
    return node.line_count > 4


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_against_plain_tables(seed):
    rng, library = random.Random(seed), Library()
    shared = plain = module(library, 100)
    history, sharing = [(shared, plain)], 0
    for _ in range(120):
        number = rng.choice([rng.randrange(4), rng.randrange(100)])
        node = function(library, number, rng.randrange(5), rng.choice(["%a", "%b"]))
        key, node = node.name, MLIR.unseen("") if rng.random() < 0.1 else node
        shared, plain = put(shared, [((key,), node)]), plain.holding({**plain.children, key: node})
        sharing += isinstance(shared.children, Revised)
        assert list(shared.children.items()) == list(plain.children.items())
        for fact in ("partial", "line_count", "symbols"):
            assert getattr(shared, fact) == getattr(plain, fact)
        assert findings(shared.children, is_long) == findings(plain.children, is_long)
        was_shared, was_plain = rng.choice(history[-3:])
        assert set(differing(was_shared, shared)) == set(differing(was_plain, plain))
        assert equivalent(was_shared, shared) == equivalent(was_plain, plain)
        assert pair_pieces(was_shared, shared) == pair_pieces(was_plain, plain)
        history.append((shared, plain))
    assert sharing > 60


def test_a_row_for_each_function_does_not_take_quadratic_memory():
    library, size = Library(), 2000
    programs, edits = [module(library, size)], [function(library, n, 2) for n in range(size)]
    tracemalloc.start()
    for node in edits:
        programs.append(put(programs[-1], [((node.name,), node)]))
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used < size * size * 2  # a copy for each row takes 26 bytes for each function
