"""Triton prints only Before dumps, so each change belongs to the banner above the one before."""

import irscope
from tests.support import call, call_json


def test_the_mma_layout_comes_from_accelerate_matmul(real_dumps):
    passes = irscope.load(real_dumps("triton/cuda.log"))
    first = next(count for count in passes.counts("nvidia_mma") if count.count)
    assert (first.name, first.delta) == ("tritongpu-accelerate-matmul", 5)
    assert passes.counts("#mma") == passes.counts("nvidia_mma")


def test_the_last_result_is_unknown(real_dumps):
    passes = irscope.load(real_dumps("triton/cuda.log"))
    assert (passes[0].status, passes[-1].status) == ("input", "unknown")
    assert "its result was not printed" in passes[-1].notes[0]


def test_renumbered_locations_and_names_are_not_changes(real_dumps):
    rows = call_json("list", "--stat", real_dumps("triton/cuda.log"))
    for row in rows[1:-1]:
        changes = sum(row[key] for key in ("added", "removed", "rewired", "moved"))
        assert (row["status"] == "changed") == (changes > 0), row
    assert sum(row["status"] == "unchanged" for row in rows) > 30


def test_nothing_is_blamed_across_two_compiles(real_dumps):
    passes = irscope.load(real_dumps("triton/two.log"))
    (second,) = [row for row in passes if any("compile 2 begins" in note for note in row.notes)]
    count = passes.counts("llvm.")[second.index]
    assert (count.count, count.delta or 0) == (0, 0)


def test_debug_output_is_attached_but_never_counted(real_dumps):
    passes = irscope.load(real_dumps("triton/conversion.log"))
    assert "Legalizing operation" in passes["convert-triton-to-tritongpu"].messages
    assert not any(count.count for count in passes.counts("Legalizing operation"))


def test_an_assertion_names_the_running_pass(real_dumps):
    result = call("list", real_dumps("triton/triton-assert.log"))
    assert "row 2 (tritongpu-coalesce) crashed" in result.err
    assert "Assertion" in result.err
