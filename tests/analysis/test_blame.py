"""Blame, a line's history, and the way from a source line or an error to the IR."""

import re

import pytest

from tests.oracle import AFTER, Workload
from tests.support import (
    CASES,
    MATMUL,
    call,
    call_json,
    column,
    compile_command,
    counts,
    dump_tree,
    mlir_opt,
    refusal,
)

SOURCE = CASES / "matmul.mlir"


@pytest.fixture(scope="module")
def located(tmp_path_factory):
    """The matmul pipeline with row 0 and locations."""
    kept = tmp_path_factory.mktemp("located")
    call_json("list", "--keep", kept, *compile_command(SOURCE, MATMUL, "--mlir-print-debuginfo"))
    return kept


def makers(rows, text):
    return [row["pass"] for row in rows if text in row["text"]]


def test_every_alloca_is_blamed_on_convert_vector_to_scf(matmul_tree):
    rows = call_json("blame", 5, matmul_tree)
    assert makers(rows, "memref.alloca") == ["convert-vector-to-scf"] * 4
    assert set(makers(rows, "cf.cond_br")) == {"convert-scf-to-cf"}
    assert makers(rows, "func.func") == [None]
    assert column(rows, "text") == call("show", 5, matmul_tree).out.splitlines()
    assert column(rows, "line") == list(range(1, len(rows) + 1))


def test_renumbering_takes_no_blame():
    command = compile_command(CASES / "renumber.mlir", "builtin.module(symbol-dce,cse)")
    rows = call_json("blame", "cse", *command)
    assert [row["text"].split()[2] for row in rows if row["index"]] == ["arith.xori"]


def test_moves_take_no_blame_and_functions_are_followed_to_another_op(tmp_path):
    work = Workload.of(tmp_path, "wide", 1, 0.008)
    tree = work.tree(tmp_path / "tree", AFTER)
    assert call_json("diff", "sccp", tree)["moved"] > 0
    assert "sccp" not in column(call_json("blame", "sccp", tree), "pass")
    rows = call_json("blame", "convert-func-to-llvm", tree)
    assert set(makers(rows, "llvm.intr.exp")) == {"convert-math-to-llvm"}
    assert set(makers(rows, "llvm.func")) == {"convert-func-to-llvm"}


def test_blame_warns_of_a_pass_that_may_include_the_edits_of_another(real_dumps):
    assert (
        "10 inline, or a pass that it ran"
        in call("blame", 9, real_dumps("iree/small-log-st.log")).err
    )


def test_the_history_of_a_line(located):
    (line,) = [r["line"] for r in call_json("blame", 0, located) if "linalg.fill" in r["text"]]
    events = call_json("blame", "--line", line, 0, located)
    assert [(event["index"], event["event"]) for event in events[:2]] == [
        (0, "input"),
        (1, "lowered"),
    ]
    assert any("memref.store" in text for text in events[1]["lines"])
    assert "has lines 1 to" in refusal("blame", "--line", 999, 0, located)


def test_every_line_has_a_history_that_agrees_with_its_blame(located):
    for row in call_json("blame", 4, located)[::3]:
        events = call_json("blame", "--line", row["line"], 4, located)
        assert [event["index"] for event in events if event["index"] <= 4][-1] == row["index"], row


def test_loc_follows_the_fill_into_its_loops():
    flags = ["--loc", "matmul.mlir:12", *compile_command(SOURCE, MATMUL)]
    assert counts("linalg.fill", *flags) == [1, 0, 0, 0, 0, 0]
    assert counts("scf.for", *flags) == [0, 2, 2, 2, 2, 0]


def test_loc_narrows_every_command(located):
    flags = ["--loc", "cases/matmul.mlir:12", located]
    assert call("show", 0, *flags).out.split()[0] == "linalg.fill"
    assert column(call_json("list", *flags), "status")[3:] == ["unchanged", "unchanged", "changed"]
    assert call_json("diff", 4, *flags)["added"] == 0
    assert makers(call_json("blame", 3, *flags), "memref.store") == ["convert-linalg-to-loops"]
    assert call("who", "scf", "--loc", "atmul.mlir:12", located).returncode == 1


def test_loc_sees_through_call_sites_fusions_and_names(tmp_path):
    (tmp_path / "in.mlir").write_text(
        '"a.x"() : () -> () loc(callsite("m.py":3:1 at "top.py":9:1))\n'
        '"a.y"() : () -> () loc(fused["other.py":1:1, "m.py":3:7])\n'
        '"a.z"() : () -> () loc("name"("m.py":3:2))\n'
        '"a.w"() : () -> () loc("m.py":30:2)\n'
    )
    flags = [AFTER, "--mlir-print-debuginfo", "--allow-unregistered-dialect"]
    tree = dump_tree(tmp_path / "tree", tmp_path / "in.mlir", "builtin.module(cse)", *flags)
    assert re.findall(r"a\.\w", call("show", 1, "--loc", "m.py:3", tree).out) == [
        "a.x",
        "a.y",
        "a.z",
    ]


def test_loc_without_locations_names_the_flag(matmul_tree):
    assert "--mlir-print-debuginfo" in refusal("list", "--loc", "matmul.mlir:12", matmul_tree)
    assert "FILE:LINE" in refusal("list", "--loc", "matmul.mlir", matmul_tree)


def test_a_pasted_runtime_failure_finds_its_op():
    source, pipeline = CASES / "crash.mlir", "builtin.module(generate-runtime-verification)"
    output = mlir_opt(source, pipeline, version=19).stdout.decode()
    escaped = re.search(r'cf\.assert %\w+, "(.*)"', output)[1]
    printed = escaped.replace("\\0A", "\n").replace("\\22", '"')
    command = compile_command(source, pipeline, version=19)
    for message in (escaped, printed):
        assert counts(message, *command)[0] == 1
        assert "memref.subview" in call("show", 0, "--loc", message, *command).out


def test_any_names(matmul_tree):
    query = "vector.transfer_read %x[%i, %j]"
    assert counts(query, "--any-names", matmul_tree)[:3] == [3, 3, 3]
    assert call("who", query, matmul_tree).returncode == 1


@pytest.mark.parametrize("split", ["_PIECES_WORTH_A_FORK", "_LINES_WORTH_A_FORK"])
def test_blame_is_the_same_on_both_cores(real_dumps, monkeypatch, split):
    arguments = ("blame", "iree-convert-to-llvm", real_dumps("iree/small-tree-st"))
    monkeypatch.setattr("irscope.analysis.blame._PIECES_WORTH_A_FORK", 10**9)
    monkeypatch.setattr("irscope.analysis.blame._LINES_WORTH_A_FORK", 10**9)
    alone = call_json(*arguments)
    monkeypatch.setattr(f"irscope.analysis.blame.{split}", 1)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    assert call_json(*arguments) == alone
    assert len({line["index"] for line in alone}) > 10


def test_blame_reads_no_dump_after_its_row(tmp_path):
    tree = dump_tree(tmp_path / "tree", SOURCE, MATMUL)
    whole = call("blame", 2, tree)
    [last] = tree.rglob("*scf-to-cf*")
    last.write_bytes(last.read_bytes()[:300])
    cut = call("blame", 2, tree)
    assert (cut.out, cut.err) == (whole.out, "")
    assert "cut off" in call("blame", "last", tree).err
