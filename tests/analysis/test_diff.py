"""Seeded properties of the diff, on functions that real compilers printed."""

import random
import re
from itertools import pairwise

import pytest

from irscope import forked
from irscope.analysis.diff import Diff
from irscope.analysis.pairing import pair_pieces
from irscope.analysis.piece_diff import Kind, PieceDiff, Stats
from irscope.bounded import BoundedCache
from irscope.ir import wiring
from irscope.ir.library import Library
from irscope.ir.mlir.language import MLIR
from irscope.ir.node import pieces, text_blocks
from irscope.ir.sequences import common_runs
from irscope.ir.wiring import equivalent, masked
from irscope.progress import unattended
from tests.oracle import timeline_of
from tests.support import call_json

LOGS = ["mlir-opt-22/after.log", "mlir-opt-22/generic.log", "iree/small-log-st.log"]
LOGS += ["triton/cuda.log"]
NAME = re.compile(r'"(?:[^"\\\n]|\\.)*"|//.*|([%^][\w$.-]+)')
SEEDS = range(4)


@pytest.fixture(scope="module", params=LOGS)
def timeline(request, real_dumps):
    return timeline_of(real_dumps(request.param))


@pytest.fixture(scope="module")
def functions(timeline):
    found = {piece.text: piece for step in timeline for piece, _ in pieces(step.after.root)}
    return [text.read().decode() for text in found if 8 < text.line_count < 400]


def program(text):
    inside = text.replace("\n", "\n  ")
    return Library().outliner(MLIR).outline(f"module {{\n  {inside}\n}}\n".encode()).node


def stats(old, new):
    """The diff and the hash that decides `unchanged` have to agree."""
    old, new = program(old), program(new)
    found = Diff(old, new).stats()
    assert equivalent(old, new) == (not any(found))
    return found


def names(text):
    return [match for match in NAME.finditer(text) if match[1]]


def replaced(text, match, new, group=0):
    return text[: match.start(group)] + new + text[match.end(group) :]


def samples(functions, seed, count=12):
    rng = random.Random(seed)
    return [(text, rng) for text in rng.choices(functions, k=count)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_consistent_renaming_is_no_change(functions, seed):
    for text, rng in samples(functions, seed):
        old = sorted({match[1] for match in names(text)})
        new = dict(zip(old, rng.sample(range(10 * len(old)), len(old)), strict=True))
        renamed = NAME.sub(lambda m, new=new: f"{m[1][0]}{new[m[1]]}" if m[1] else m[0], text)
        assert stats(text, renamed) == Stats()


def uses(text, sigil):
    """Names that are not the first mention in the text, on lines that define nothing new there."""
    defining = re.compile(r"%[^=]*= |\^.*:|.*\{$")
    found = []
    for match in names(text):
        start = text.rfind("\n", 0, match.start()) + 1
        line = text[start:].partition("\n")[0]
        head = defining.match(line, len(line) - len(line.lstrip()))
        is_use = not line.endswith("{") and (not head or match.start() - start >= head.end())
        if is_use and match[1][0] == sigil:
            found.append(match)
    return found


@pytest.mark.parametrize("sigil", ["%", "^"], ids=["operand", "successor"])
@pytest.mark.parametrize("seed", SEEDS)
def test_one_changed_use_is_one_rewired_line(functions, seed, sigil):
    usable = [text for text in functions if sigil == "%" or text.count("^bb2") > 1]
    for text, rng in samples(usable, seed):
        found = uses(text, sigil)
        if len({match[1] for match in found}) > 1:
            use = rng.choice(found)
            other = rng.choice([match[1] for match in found if match[1] != use[1]])
            assert stats(text, replaced(text, use, other)) == Stats(rewired=1), (use, other)


@pytest.mark.parametrize(
    "pattern",
    [r"(?<![\w%^#.$-])(\d)", r"\b[if](32|64)\b", r' = "(\w)|@(\w)'],
    ids=["number", "type", "attribute"],
)
@pytest.mark.parametrize("seed", SEEDS)
def test_one_changed_token_is_one_changed_line(functions, seed, pattern):
    for text, rng in samples(functions, seed):
        text = re.sub(r" +//.*", "", text)
        if found := list(re.compile(pattern).finditer(text, text.index("\n"), text.rindex("\n"))):
            match = rng.choice(found)
            new = replaced(
                text, match, "8" if match[match.lastindex] != "8" else "7", match.lastindex
            )
            assert stats(text, new)[:2] == (1, 1), match


def test_applying_each_diff_to_the_old_program_gives_the_new(timeline):
    def bare(line):
        return masked(line, MLIR).strip()

    for step in (step for step in timeline if step.outcome.baseline is not step.after.root):
        old, new = step.outcome.baseline, step.after.root
        old_lines, new_lines = (
            b"".join(text_blocks(root)).split(b"\n")[:-1] for root in (old, new)
        )
        built, consumed = {}, []
        for pair in pair_pieces(old, new, everything=True):
            for kind, old_at, new_at, size in (piece := PieceDiff(pair)).spans():
                for at in range(size):
                    was = pair.old.line + old_at + at if old_at >= 0 else None
                    if kind is Kind.COPIED:
                        was = pair.old.line + piece.alignment.copied[new_at + at]
                    elif kind not in (Kind.ADDED, Kind.MOVED_FROM):
                        consumed.append(was)
                    if kind not in (Kind.REMOVED, Kind.MOVED_FROM):
                        line = pair.new.line + new_at + at
                        assert line not in built
                        is_new = kind in (Kind.ADDED, Kind.EDITED)
                        built[line] = new_lines[line] if is_new else old_lines[was]
        assert sorted(consumed) == list(range(len(old_lines))), step
        assert len(built) == len(new_lines), step
        assert all(
            built[n] == text or bare(built[n]) == bare(text) for n, text in enumerate(new_lines)
        )


def test_swapped_operands_are_rewired():
    text = "func.func @f(%a: i8, %b: i8) {\n  %0 = arith.subi %a, %b : i8\n  return\n}"
    assert stats(text, text.replace("%a, %b :", "%b, %a :")) == Stats(rewired=1)


def test_another_result_of_the_same_op_is_rewired():
    text = 'func.func @f() {\n  %0:2 = "a.b"() : () -> (i8, i8)\n  return %0#0 : i8\n}'
    assert stats(text, text.replace("#0", "#1")) == Stats(rewired=1)


def test_a_moved_definition_leaves_its_users_unchanged():
    lines = [f"  %{n} = arith.constant {n} : i8" for n in range(4)]
    old, new = (
        "\n".join(["func.func @f() {", *body, "  return %0, %3 : i8, i8", "}"])
        for body in (lines, [lines[3], *lines[:3]])
    )
    assert stats(old, new) == Stats(moved=1)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_bit_of_a_large_constant_shows(tmp_path, seed):
    rng = random.Random(seed)
    data = bytearray(rng.randbytes(40_000))
    for name in "ab":
        (tmp_path / f"{name}.mlir").write_text(
            f'memref.global @w : memref<10000xf32> = dense<"0x{data.hex()}">\n'
        )
        data[rng.randrange(len(data))] ^= 1
    diff = call_json("diff", 2, tmp_path / "a.mlir", tmp_path / "b.mlir")
    assert (diff["added"], diff["removed"]) == (1, 1)
    assert "39.06 KiB" in str(diff)
    assert len(str(diff)) < 1000


def test_aliases_are_compared_by_value(tmp_path):
    def write(name, alias, result):
        path = tmp_path / f"{name}.mlir"
        definition = f"{alias} = affine_map<(d0) -> ({result})>\n"
        path.write_text(f'{definition}module {{\n  "a.b"() {{m = {alias}}} : () -> ()\n}}\n')
        return path

    files = [write("a", "#map", "d0"), write("b", "#map1", "d0"), write("c", "#map1", "d0 + 1")]
    assert [row["status"] for row in call_json("list", *files)][1:] == ["unchanged", "changed"]


@pytest.mark.parametrize("seed", SEEDS)
def test_windowed_alignment_is_valid_and_near_minimal(monkeypatch, seed):
    rng = random.Random(seed)
    old = rng.choices(range(40), k=3000)
    new = [item for item in old if rng.random() > 0.2]
    monkeypatch.setattr("irscope.ir.sequences._WINDOW", 400)
    runs, ends = common_runs(old, new), (0, 0)
    for old_at, new_at, size in runs:
        assert old_at >= ends[0]
        assert new_at >= ends[1]
        assert old[old_at : old_at + size] == new[new_at : new_at + size]
        ends = old_at + size, new_at + size
    assert sum(size for *_, size in runs) == len(new)


def test_a_huge_text_is_wired_like_any_other(functions, monkeypatch):
    texts = [text.encode() for text in functions[:: len(functions) // 6]]
    usual = [wiring.wire(text, MLIR) for text in texts]
    monkeypatch.setattr(wiring, "_HUGE_BYTES", 0)
    monkeypatch.setattr(wiring, "_wirings", BoundedCache(0))
    monkeypatch.setattr(wiring, "on_other_core", forked._fork)  # whatever threads pytest has
    for at, pair in enumerate(pairwise(texts)):
        both = wiring.wire_both(*pair, MLIR, unattended)
        assert [own._replace(definitions=list(own.definitions)) for own in both] == usual[
            at : at + 2
        ]
