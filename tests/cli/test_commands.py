"""The contract of the command line and of `irscope.load`, on a real log."""

import re
import subprocess
import sys

import pytest

import irscope
from tests import support
from tests.support import IRSCOPE, call, call_json, column, counts, refusal


@pytest.fixture
def log(real_dumps):
    return real_dumps("mlir-opt-22/both.log")


def test_json_keys(log):
    assert call_json("list", "--stat", log)[1].keys() >= {
        *("index", "pass", "status", "scopes", "complete"),
        *("added", "removed", "rewired", "moved"),
    }
    assert call_json("who", "scf", log)[1].keys() >= {"index", "pass", "count", "delta"}
    assert call_json("diff", 1, log).keys() == {
        *("added", "removed", "rewired", "moved", "status", "messages", "hunks")
    }
    assert call_json("blame", 1, log)[0].keys() >= {"line", "text", "index", "pass"}


def test_every_way_to_name_a_pass(log):
    assert call("show", "cse:2", log).out == call("show", 6, log).out
    assert call("show", "lower-affine", log).out == call("show", "--before", 6, log).out
    assert call_json("diff", "4..5", log) == call_json("diff", "lower-affine", log)
    assert call_json("diff", "..", log) == call_json("diff", "0..8", log)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "cse"], "choose cse:1 (row 1), cse:2 (row 6)"),
        (["show", "cse:3"], "there is no cse:3"),
        (["show", "cse:0"], "there is no cse:0"),
        (["show", "9"], "rows run from 0 to 8"),
        (["show", "9" * 5000], "there is no"),
        (["show", "lower-afine"], "did you mean lower-affine?"),
        (["show", ""], "`irscope list` names them"),
        (["diff", "1..none"], "no pass named none"),
        (["who", "-E", "scf.(for"], "not a valid regex"),
        (["who", ""], "the query is empty"),
        (["list", "--scope", "none"], "no function or module is named @none"),
        (["list", "--no-such-flag"], "--no-such-flag"),
        (["list", "--keep", "folder"], "already saved"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_arguments(log, arguments, cause):
    assert cause in refusal(*arguments, log)


def test_no_source():
    assert "give one source" in refusal("list")


def test_exit_status_of_who(log):
    assert [call("who", query, log).returncode for query in ("scf.for", "nowhere")] == [0, 1]


def test_a_query_is_literal_if_it_occurs_and_a_regex_otherwise(log):
    assert counts("[%arg2]", log) == counts(r"\[%arg2\]", "-E", log) != counts("[%arg2]", "-E", log)
    assert "(as a regex)" in call("who", "scf.(for|if)", log).out
    assert max(counts("scf.(for|if)", "-F", log)) == 0


def test_case_is_smart(log):
    assert (max(counts("scf.for", log)) > 0, max(counts("SCF.for", log))) == (True, 0)


def test_counts_are_of_the_lines_that_show_prints(log):
    for query in ("f32", "^ *}$", r"\w+\s+\w+"):
        lines = [call("show", row, log).out.splitlines() for row in range(9)]
        true = [sum(bool(re.search(query, line)) for line in text) for text in lines]
        assert counts(query, log)[4:] == true[4:], query


def test_without_a_terminal_the_default_command_lists(log):
    assert support.irscope(log).out == call("list", log).out


def test_colour_only_when_asked(log):
    assert "\x1b" not in call("diff", 2, log).out
    assert "\x1b[" in call("diff", "--color=always", 2, log).out


def test_a_closed_pipe_ends_quietly(real_dumps):
    command = [IRSCOPE, "blame", "70", real_dumps("triton/cuda.log")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


def test_no_command_imports_textual(log):
    commands = [["list", "--stat"], ["who", "scf"], ["diff", "2"], ["show", "2"], ["blame", "2"]]
    commands += [["repro", "8"], ["compare", str(log)], ["bisect", "--test", "test -s {}"], []]
    script = (
        "import sys, irscope\nfrom irscope.cli.main import run\n"
        f"for command in {commands}:\n"
        f"    assert run([*command, '--color=always', {str(log)!r}]) == 0\n"
        f"irscope.load({str(log)!r})\n"
        "assert 'textual' not in sys.modules"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_short_commands_do_not_import_dataclasses(log):
    script = (
        "import sys\nfrom irscope.cli.main import run\n"
        "for command in [['list'], ['who', 'scf'], ['show', '2'], ['diff', '2']]:\n"
        f"    assert run([*command, {str(log)!r}]) == 0\n"
        "assert 'dataclasses' not in sys.modules"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_python_agrees_with_the_commands(log):
    passes = irscope.load(log)
    assert [row.name for row in passes] == column(call_json("list", log), "pass")
    assert [count.count for count in passes.counts("scf.for")] == counts("scf.for", log)
    assert passes["cse:2"].program() == call("show", 6, log).out
    assert passes[-1].diff(since=passes[4]).added == call_json("diff", "4..8", log)["added"]
    changes = passes["lower-affine"].diff()
    assert changes.ops["scf.for"] == -changes.ops["affine.for"] > 0
    assert (len(changes.added_lines), len(changes.removed_lines)) == (
        changes.added,
        changes.removed,
    )
    assert irscope.load(log, scope="@f0")[1].program().startswith("func.func @f0(")


def test_python_raises_one_kind_of_error(log, tmp_path):
    for mistake in (
        lambda: irscope.load(tmp_path / "none"),
        lambda: irscope.load(log)["cse"],
        lambda: irscope.load(log)[-99],
        lambda: irscope.load(log).counts("(", regex=True),
    ):
        with pytest.raises(irscope.IrscopeError):
            mistake()
