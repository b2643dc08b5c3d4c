"""Which blocks a pass changed, and the arrows that show a function's branches."""

import random
import re

import pytest

from irscope.analysis.block_changes import BlockChange, changed_blocks
from irscope.analysis.cfg import graph
from irscope.analysis.diff import Diff
from irscope.ir.languages import language_of
from irscope.ir.library import Library
from irscope.render.arrows import LANES, Arrows, Edge
from irscope.render.block_map import block_map
from irscope.render.gutters import gutter_of
from irscope.render.text import line_width, plain
from tests.flows import functions_in, llvm_module, output_of
from tests.support import CASES


def diffs(old, new):
    roots = (Library().outliner(language_of(text)).outline_file(text) for text in (old, new))
    return {d.pair.side.piece.symbol: d for d in Diff(*roots).piece_diffs()}


def opt(passes, text):
    return output_of("opt-22", "-S", f"-passes={passes}", text=text.decode())


@pytest.mark.parametrize(
    "passes", ["break-crit-edges", "loop-simplify", "lower-switch", "unreachableblockelim"]
)
def test_numbered_blocks_are_matched_as_their_names_would_match_them(passes):
    before = opt("verify", llvm_module(1, 30).encode())
    after = opt(passes, before)
    named = diffs(before, after)
    numbered = diffs(opt("strip", before), opt("strip", after))
    assert named
    for symbol, diff in named.items():
        truth, found = changed_blocks(diff), changed_blocks(numbered[symbol])
        was = {block.label: block for block in truth.old.blocks}
        for block, change in zip(truth.new.blocks, truth.changes, strict=True):
            old = was.get(block.label)
            targets = [truth.new.blocks[to].label for to in block.successors]
            same = old and targets == [truth.old.blocks[to].label for to in old.successors]
            assert change is (
                BlockChange.KEPT if same else BlockChange.RETARGETED if old else BlockChange.ADDED
            )
        assert (found.changes, found.removed) == (truth.changes, truth.removed)


BRANCHY = """
func.func @f(%c: i1, %m: memref<i32>, %v: i32) {
  cf.cond_br %c, ^hop, ^done
^hop:
  cf.br ^loop
^loop:
  memref.store %v, %m[] : memref<i32>
  cf.cond_br %c, ^loop, ^done
^done:
  %0 = arith.addi %v, %v : i32
  memref.store %0, %m[] : memref<i32>
  return
}
"""


def test_the_map_marks_a_removed_block_and_not_the_renumbered_ones():
    before = output_of("mlir-opt-22", text=BRANCHY)
    after = re.sub(rb"(?s)  \^bb1:.*?(?=  \^bb2:)", b"", before).replace(b"^bb1,", b"^bb2,")
    diff = diffs(before, output_of("mlir-opt-22", text=after.decode()))["f"]
    rows = block_map(diff)
    assert [plain(line) for line, _ in rows] == [
        "   ╭─ ~ ^bb0    1 line   → ^bb1, ^bb2",
        "   │  - ^bb1    2 lines  → ^bb2",
        "   │↺     ^bb1  3 lines  → ^bb1, ^bb2",
        "   ╰▸   ^bb2    4 lines",
    ]
    assert [place[1:] for _, place in rows] == [(1, False), (2, True), (2, False), (5, False)]
    assert {place.path for _, place in rows} == {diff.pair.new.path}


def test_the_gutter_of_a_loop():
    piece = functions_in(output_of("mlir-opt-22", text=BRANCHY))["f"]
    gutter = gutter_of(piece)
    assert [f"{plain(gutter.cells(at))}{gutter.depth(at)}" for at in range(9)] == [
        "     0",
        " ╭─┬─0",
        " │ ╰▸0",
        " │ ╭─0",
        " │╭┴▸1",
        " ││  1",
        " ├┴──1",
        " ╰──▸0",
        "     0",
    ]
    assert gutter.between(5)[1:3] == [("│", "muted"), ("│", "accent")]
    assert plain(gutter.between(6)) == " │   "
    assert gutter_of(piece) is gutter


def test_structured_code_has_no_gutter():
    printed = output_of("mlir-opt-22", CASES / "matmul.mlir", "--linalg-generalize-named-ops")
    assert b"^bb0" in printed
    assert {gutter_of(piece) for piece in functions_in(printed).values()} == {None}
    assert {len(graph(piece).blocks) for piece in functions_in(printed).values()} == {1}


@pytest.mark.parametrize("seed", range(20))
def test_each_edge_is_drawn_to_its_target_or_has_a_stub(seed):
    rng, rows = random.Random(seed), 60
    edges = {Edge(rng.randrange(1, rows, 2), rng.randrange(0, rows, 2), False) for _ in range(seed)}
    arrows = Arrows(edges, rows)
    picture = [plain(arrows.cells(row)) for row in range(rows)]
    assert {line_width(arrows.cells(row)) for row in range(-1, rows + 1)} == {arrows.width}
    drawn = set()
    for lane in range(LANES):
        column = "".join(row[lane] for row in picture)
        for arrow in re.finditer("[╭┬][│├┼]*[╰┴]", column):
            ends = [at for at in range(*arrow.span()) if column[at] != "│"]
            [target] = [at for at in ends if picture[at][-1] == "▸"]
            drawn |= {Edge(at, target, False) for at in ends if at != target}
            passing = [arrows.between(at)[lane][0] for at in range(*arrow.span())]
            assert "".join(passing) == "│" * (len(passing) - 1) + " "
    assert drawn <= edges
    for source, target, _ in edges - drawn:
        assert picture[source][-1] in ("↑↕" if target < source else "↓↕")
