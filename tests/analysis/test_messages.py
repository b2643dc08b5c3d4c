"""`messages`, `list --changed`, aliases in printed IR, and dumb terminals."""

import os
import pty
import re
import subprocess

import pytest

from tests.support import (
    CASES,
    FAULTS,
    IRSCOPE,
    call,
    call_json,
    column,
    compile_command,
    printed_by,
    refusal,
)

ATTENTION = FAULTS / "attention-2.log.xz"


@pytest.fixture
def failing():
    pipeline = "builtin.module(cse,one-shot-bufferize)"
    return compile_command(CASES / "unbufferizable.mlir", pipeline, "--allow-unregistered-dialect")


def test_an_error_and_its_note_are_two_diagnostics(failing):
    error, note = call_json("messages", *failing)
    assert list(error) == ["index", "pass", "severity", "text"]
    assert (error["index"], error["pass"], error["severity"]) == (2, "one-shot-bufferize", "error")
    assert error["text"].split("\n")[2].strip() == "^"
    assert (note["severity"], note["text"].count("\n")) == ("note", 0)
    assert (
        call("messages", *failing).out == f"2 one-shot-bufferize\n{error['text']}\n{note['text']}\n"
    )


def test_messages_are_chosen_by_text_and_by_pass(failing):
    assert column(call_json("messages", "--grep", "not (buf|x)", *failing), "severity") == ["error"]
    assert len(call_json("messages", "--pass", "failed", *failing)) == 2
    for options in (["--pass", "cse"], ["--grep", "absent"]):
        result = call("messages", "--json", *options, *failing)
        assert (result.returncode, result.out) == (1, "[]\n")
    assert "not a valid regex" in refusal("messages", "-E", "--grep", "(", *failing)
    assert "absent" in refusal("messages", "--pass", "absent", *failing)


@pytest.mark.parametrize(("padding", "author"), [(0, "transform-interpreter"), (1000, None)])
def test_a_remark_has_its_own_severity_and_no_guessed_pass(tmp_path, padding, author):
    """A large input is dumped to files, which are in no order with stderr."""
    (tmp_path / "in.mlir").write_text(
        f"//{'.' * 99}\n" * padding
        + """
module attributes {transform.with_named_sequence} {
func.func private @f() // was: error: nothing
transform.named_sequence @__transform_main(%root: !transform.any_op) {
  %f = transform.structured.match ops{["func.func"]} in %root
    : (!transform.any_op) -> !transform.any_op
  transform.debug.emit_remark_at %f, "no: error: here" : !transform.any_op
  transform.yield
}}"""
    )
    source = compile_command(
        tmp_path / "in.mlir", "builtin.module(convert-scf-to-cf,transform-interpreter,cse)"
    )
    found = [(row["pass"], row["severity"]) for row in call_json("messages", *source)]
    assert [row for row in found if row[1] != "note"] == [(author, "remark")]


def test_a_crash_is_one_diagnostic():
    found = call_json("messages", FAULTS / "crash-while-printing.log")
    assert [row["severity"] for row in found if row["severity"] != "note"] == ["error", "crash"]


def test_clangs_remarks(tmp_path):
    flags = ["-O2", "-S", "-o-", "-Rpass=inline", "-mllvm", "-print-after=inline"]
    log = printed_by("clang-22", *flags, CASES / "loops.c").stderr
    (tmp_path / "log").write_bytes(log)
    remarks = [
        row for row in call_json("messages", tmp_path / "log") if row["severity"] == "remark"
    ]
    assert len(remarks) == log.count(b": remark: ") > 0
    assert all(row["text"].endswith("^") for row in remarks)


def test_who_says_when_the_text_is_only_in_messages(failing, matmul_tree):
    result = call("who", "was not bufferized", *failing)
    assert result.returncode == 1
    assert "only in the compiler's messages (row 2 one-shot-bufferize)" in result.out
    assert "only in the compiler's messages" in call("who", "--json", "not buf", *failing).err
    assert "messages" not in call("who", "vendor.fft", *failing).out
    assert "messages" not in call("who", "absent", *failing).out
    assert "a tree of dumps never does" in call("messages", matmul_tree).err


def test_list_folds_unchanged_passes(real_dumps):
    source = real_dumps("iree/failed.log")
    every, kept = call_json("list", source), call_json("list", "--changed", source)
    assert kept == [row for row in every if row["status"] != "unchanged"]
    assert "failed" in column(kept, "status")
    rows = [row.split() for row in call("list", "--changed", "--all", source).out.splitlines()[1:]]
    assert [int(row[0]) for row in rows if row[0] != "⋯"] == column(kept, "index")
    assert sum(int(row[1]) for row in rows if row[0] == "⋯") == len(every) - len(kept) > 0
    assert "⋯⋯" not in "".join(row[0] for row in rows)


def spelled_out(printed):
    """The text with the aliases that it defines put in, and their names."""
    definitions = re.findall(r"(?m)^(#\w+) = (.*)\n", printed)
    values, text = dict(definitions), re.sub(r"(?m)^#\w+ = .*\n", "", printed)
    assert len(values) == len(definitions)
    used = set()
    while names := set(re.findall(r"#\w+\b(?![.<])", text)) & values.keys():
        used |= names
        text = re.sub(r"#\w+\b(?![.<])", lambda name: values.get(name[0], name[0]), text)
    assert used == values.keys()
    return text, used


@pytest.mark.parametrize("colour", ["never", "always"])
def test_diff_keeps_aliases_and_defines_each_once(colour):
    printed = re.sub(r"\x1b\[[\d;]*m", "", call("diff", "19", "--color", colour, ATTENTION).out)
    text, used = spelled_out(printed)
    assert "#mma" in used
    assert printed.count("#ttg.nvidia_mma<") == 1
    for hunk in call_json("diff", "19", ATTENTION)["hunks"]:
        assert all(line["text"] in text for line in hunk["lines"])


def test_blame_keeps_aliases_and_show_does_not():
    text, used = spelled_out(call("blame", "19", ATTENTION).out)
    assert "#mma" in used
    assert all(line in text for line in column(call_json("blame", "19", ATTENTION), "text"))
    assert "#mma" not in call("show", "19", ATTENTION).out


def test_rewrites_define_an_alias_once(tmp_path):
    long_map = "affine_map<(d0, d1, d2, d3) -> (d0 + d1, d1 + d2, d2 + d3, d0 + d3)>"
    (tmp_path / "in.mlir").write_text(f"""
    func.func @f(%a: i32) -> i32 attributes {{m = {long_map}}} {{
      %c = arith.constant 3 : i32
      %0 = arith.addi %a, %c : i32
      %1 = arith.addi %0, %c : i32
      return %1 : i32
    }}""")
    source = compile_command(tmp_path / "in.mlir", "builtin.module(canonicalize)")
    printed = call("rewrites", "--diff", "1", *source).out
    assert printed.count("{m = #map}") > 1
    assert printed.count(long_map) == 1


@pytest.mark.parametrize("functions", [1, 6000])
def test_a_change_inside_an_alias_shows(tmp_path, functions):
    """The larger diff is printed by two processes."""
    for name, last in (("a", 1), ("b", 2)):
        source = "".join(
            f"func.func private @f{at}() attributes {{m = affine_map<(d0, d1, d2, d3) -> "
            f"(d0 + d1, d1 + d2, d2 + d3, d3 + {last + 2 * (at == functions - 1)})>}}\n"
            for at in range(functions)
        )
        (tmp_path / f"{name}.mlir").write_bytes(printed_by("mlir-opt-22", text=source).stdout)
    printed = call("diff", "2", "--full", tmp_path / "a.mlir", tmp_path / "b.mlir").out
    text, used = spelled_out(printed)
    assert len(used) == (2 if functions == 1 else 4)
    assert re.search(r" - .*d3 \+ 3\)>}\n.* \+ .*d3 \+ 4\)>}\n", text)


@pytest.mark.parametrize(("term", "has_escapes"), [("dumb", False), ("xterm", True)])
def test_a_dumb_terminal_gets_no_escapes(term, has_escapes, failing):
    """The compiler is slow enough for progress to show."""
    ours, theirs = pty.openpty()
    slow = [
        "--",
        "sh",
        "-c",
        'sleep 0.8; exec "$@"',
        "sh",
        *failing[1:],
        "--mlir-print-ir-after-all",
    ]
    env = os.environ | {"TERM": term, "NO_COLOR": ""}
    subprocess.run(
        [IRSCOPE, "list", *map(str, slow)], stdout=theirs, stderr=theirs, env=env, check=True
    )
    written = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"one-shot-bufferize" in written
    assert (b"\x1b" in written) is has_escapes
