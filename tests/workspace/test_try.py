"""An edited pipeline gives what the compiler gives for it."""

import os
import random
import shlex
import subprocess

import pytest

from irscope.compiler import pipeline_edits as edits
from irscope.compiler.tool import Tool
from irscope.progress import unattended
from irscope.workspace.labs import DEMO
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request
from irscope.workspace.trial import Trial
from tests import programs
from tests.headless import Headless
from tests.oracle import reparsed
from tests.support import (
    CASES,
    FAULTS,
    MATMUL,
    call,
    call_json,
    column,
    compile_command,
    dump_tree,
    mlir_opt,
    printed_by,
    refusal,
    tool,
)
from tests.terminal import Terminal

SOURCE = CASES / "matmul.mlir"
ORDERS = (
    "convert-linalg-to-loops,convert-vector-to-scf",
    "convert-vector-to-scf,convert-linalg-to-loops",
)
UNROLL = ("--set", "convert-vector-to-scf", "full-unroll=true")
UNROLLED = MATMUL.replace("vector-to-scf", "vector-to-scf{full-unroll=true}")


def result_of(pipeline, source=SOURCE):
    return reparsed([mlir_opt(source, pipeline).stdout.decode()])


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (UNROLL, UNROLLED),
        (("--skip", "1"), MATMUL.replace("func.func(convert-linalg-to-loops),", "")),
        (("--skip", "last", "--skip", "cse"), MATMUL.replace(",convert-scf-to-cf", "")),
        (("--insert", "4", "lower-affine,cse"), MATMUL.replace("-scf,", "-scf,lower-affine,cse,")),
        (
            ("--insert", "0", "convert-linalg-to-affine-loops,affine-loop-unroll", "--skip", "1"),
            MATMUL.replace("to-loops", "to-affine-loops,affine-loop-unroll"),
        ),
    ],
)
def test_the_edited_pipeline_is_the_one_that_was_asked_for(edit, expected):
    found = call_json("try", *edit, *compile_command(SOURCE, MATMUL))
    assert result_of(found["pipeline"]) == result_of(expected) != result_of(MATMUL)
    assert found["first_divergence"]


def test_counts_and_options_are_given_for_both_runs():
    tool("mlir-opt-22")
    rows = call_json("try", *UNROLL, "--grep", "memref.alloca", DEMO)["rows"]
    assert column(rows, "count") == [0, 0, 0, 0, 4, 4]
    assert column(rows, "other_count") == [0] * 6
    assert [row.get("options") for row in rows[3:5]] == [None, {"full-unroll": ["false", "true"]}]


def random_edit(rng, trial):
    slots = trial.slots
    at = [rng.randrange(len(slots))] if slots else []
    kind = rng.choice(["skip", "insert", "move", "set"]) if slots[1:] else "insert"
    if kind == "skip":
        return edits.skipping(slots, at)
    if kind == "move":
        return edits.moving(slots, at, 1 if at[0] == 0 else -1)
    if kind == "set" and slots[at[0]].planned.name == "canonicalize":
        return edits.setting(slots, at, "region-simplify=disabled")
    text = rng.choice(["cse", "func.func(canonicalize,cse)", "inline", "symbol-dce"])
    return edits.inserting(slots, rng.randint(0, len(slots)), text, trial.root_op)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRY_SEEDS", "12"))))
def test_edits_add_up_to_what_the_compiler_gives(seed, tmp_path):
    rng, case, path = random.Random(seed), programs.case(seed), tmp_path / "in.mlir"
    path.write_text(case.text)
    command = tool(case.tool), path, case.pipeline(), *case.flags
    trial = Trial.of(load(source_for(Request(command=tuple(map(str, command))))))
    for _ in range(3):
        trial = trial.edited(random_edit(rng, trial), "", Tool(command[0]), unattended)
        direct = printed_by(case.tool, path, f"--pass-pipeline={trial.pipeline}", *case.flags)
        assert bool(trial.timeline.failure) == bool(direct.returncode)
        assert not trial.caveats
        if not direct.returncode:
            texts = trial.timeline.steps[-1].after.text(), direct.stdout.decode()
            ours, theirs = (printed_by(case.tool, case.flags[0], text=t).stdout for t in texts)
            assert ours
            assert ours == theirs
    assert path.read_text() == case.text


def test_only_the_passes_from_the_edit_on_are_run(tmp_path):
    spy = tmp_path / "spy-opt"
    spy.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/ran\nexec {tool("mlir-opt-22")} "$@"\n')
    spy.chmod(0o755)
    call_json("try", *UNROLL, "--mlir-opt", spy, DEMO)
    ran = (tmp_path / "ran").read_text()
    assert "convert-scf-to-cf" in ran
    assert "canonicalize" not in ran


def test_the_passes_after_a_failure_run_once_it_is_skipped():
    source, flag = CASES / "unbufferizable.mlir", "--allow-unregistered-dialect"
    command = compile_command(source, "builtin.module(one-shot-bufferize,cse,symbol-dce)", flag)
    found = call_json("try", "--skip", "failed", "--skip", "cse", *command)
    assert found["pipeline"] == "builtin.module(symbol-dce)"
    assert found["rows"][-1]["pass"] == "symbol-dce"


def test_it_says_what_became_of_a_failure_and_of_a_moved_pass():
    command = (tool("mlir-opt-22"), str(FAULTS / "buried.mlir"), "--cse", "--one-shot-bufferize")
    with Headless(command=command) as browser:
        assert "It still fails, at 1 one-shot-bufferize" in browser.press("<")
        assert "scf.yield" in browser.cursor_line
        assert "avoids the failure of one-shot-bufferize" in browser.press("x")
    swapped = [compile_command(SOURCE, f"builtin.module({order})") for order in ORDERS]
    assert " runs earlier, and" in call("compare", *swapped[0], *swapped[1]).out


def test_a_mark_stays_on_its_pass_or_goes():
    tool("mlir-opt-22")
    with Headless(DEMO) as browser:
        browser.submit(":", "cse")
        browser.press("x", "m", "J", "Z")
        assert (browser.state.mark.label, browser.selected) == ("4 convert-vector-to-scf", 5)
        browser.submit("A", "symbol-dce")
        browser.press("m", "Z")
        assert browser.state.mark is None


def test_options_that_a_tree_does_not_record_are_not_blamed_on_the_edit(tmp_path):
    tree = dump_tree(tmp_path / "tree", SOURCE, UNROLLED)
    result = call("try", "--skip", "cse", "--input", SOURCE, tree)
    assert "without the edit too" in result.err
    assert "changes nothing" in result.out


def test_an_option_cannot_write_over_the_users_files(tmp_path, monkeypatch):
    tool("mlir-opt-22")
    monkeypatch.chdir(tmp_path)
    for name in ("precious", tmp_path / "precious"):
        (tmp_path / "precious").write_text("mine")
        call_json("try", "--insert", "1", f"snapshot-op-locations{{filename={name}}}", DEMO)
        assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ((), "give an edit"),
        (("--set", "4", "nope=1"), "no such option nope"),
        (("--set", "2", "top-down=maybe"), "'maybe' is invalid value"),
        (("--skip", "cse", "--set", "cse", "a=b"), "cse is skipped"),
        (("--set", "4", "full-unroll"), "NAME=VALUE"),
        (("--set", "4", "a=1},cse{"), "NAME=VALUE"),
        (("--insert", "4", "nope"), "'nope' does not refer to a registered pass"),
        (("--insert", "4", "cse cse"), "give passes as in"),
        (("--insert", "4", "func.func(cse"), "give passes as in"),
        (("--skip", "0"), "is the input"),
        (("--skip", "4", "--mlir-opt", "no-such-opt"), "no such command"),
    ],
)
def test_a_bad_edit_is_refused_by_its_cause(edit, cause):
    tool("mlir-opt-22")
    assert cause in refusal("try", *edit, DEMO)


def test_a_pass_that_another_ran_or_an_unknown_start_is_refused(matmul_tree):
    assert "add --input" in refusal("try", "--skip", "1", matmul_tree)
    command = compile_command(CASES.parent / "faults" / "inline.mlir", "builtin.module(inline)")
    assert "was run by inline" in refusal("try", "--skip", "1", *command)


def test_an_iree_compile_is_tried_as_far_as_its_passes_can_be_run(real_dumps):
    source = ("--mlir-opt", tool("iree-opt"), real_dumps("iree/small-log-both.log"))
    result = call("try", "--skip", "iree-hal-link-all-executables", "--grep", "_linked", *source)
    assert "iree-opt cannot run scf-for-loop-canonicalization as it was run" in result.err
    assert "_linked, as it was: introduced by 492 iree-llvmcpu-link-executables" in result.out
    assert "_linked, edited: no matches" in result.out
    assert "no edit from there on" in refusal(
        "try", "--skip", "scf-for-loop-canonicalization", *source
    )


def test_compare_takes_two_commands_and_names_the_option():
    result = call("compare", *compile_command(SOURCE, MATMUL), *compile_command(SOURCE, UNROLLED))
    assert result.returncode == 1
    assert "full-unroll is false in the first and true in the second" in result.out


def test_in_the_browser_edits_add_up_undo_and_copy():
    command = (tool("mlir-opt-22"), str(SOURCE), f"--pass-pipeline={MATMUL}")
    with Headless(command=command) as browser:
        was = browser.listed
        browser.submit(":", "4")
        assert "Perform full unrolling" in browser.press("O")
        text = browser.press("enter", "enter")
        assert "convert-vector-to-scf ≠ ✎" in text
        assert "[against the other run]" in text
        browser.press("A")
        browser.type("lower-aff")
        browser.press("tab", "enter", "<", "g", "j", "j", "x")
        assert browser.listed[2:] == ["cse", "lower-affine", *was[4:]]
        browser.press("$")
        direct = subprocess.check_output(shlex.split(browser.copied[0]), text=True)
        ours, theirs = reparsed([browser.state.timeline.steps[-1].after.text(), direct])
        assert ours == theirs
        assert "undid" in browser.press(*"ZZZZ")
        assert browser.listed == was
        assert "≠" not in browser.text
        assert "scf.for" in browser.press("G", "x")  # what the last pass would have removed
        browser.press("r")
        browser.wait("the edits were dropped")
        assert browser.listed == was


def test_the_lab_wants_the_fix_and_not_a_way_round_it():
    tool("mlir-opt-22")
    with Headless(DEMO) as browser:
        browser.press("Q", "G", "enter")
        browser.wait(lambda _: browser.state.lab and browser.state.timeline.finished)
        assert "still has memref.alloca" in browser.press("=")
        browser.submit(":", "4")
        assert "still has vector.transfer" in browser.press("x", "=")
        browser.press("Z")
        browser.submit(":", "4")
        assert "✓ Yes. Unrolled" in browser.press("O", "enter", "enter", "=")


def test_the_lab_says_when_there_is_no_compiler(tmp_path):
    with Terminal("demo", "fix", env={"PATH": str(tmp_path)}) as terminal:
        terminal.wait("This question needs mlir-opt; install it")
        terminal.press("x", "trying an edit needs mlir-opt")


def test_the_command_line_is_copied_from_a_folded_row():
    pipeline = f"builtin.module({','.join(['cse', 'symbol-dce'] * 35)})"
    command = (tool("mlir-opt-22"), str(SOURCE), f"--pass-pipeline={pipeline}")
    with Headless(command=command) as browser:
        browser.press("G")
        assert browser.state.passes.current.folded
        browser.press("$")
        assert browser.copied[0].count("symbol-dce") == 35
