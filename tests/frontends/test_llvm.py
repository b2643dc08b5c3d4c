"""LLVM IR in every style of dump. The oracle is what opt prints with -print-module-scope."""

import re
import subprocess

import pytest

from irscope.analysis.diff import Diff
from irscope.analysis.ledger import Ledger
from irscope.analysis.query import Query
from irscope.analysis.search import search
from irscope.timeline.step import Status
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request
from tests.support import CASES, irscope, irscope_json, tool

SOURCE = CASES / "loops.c"
AFTER, BEFORE, SCOPE = "-print-after-all", "-print-before-all", "-print-module-scope"
STYLES = {
    "scope": [AFTER, SCOPE],
    "after": [AFTER],
    "both": [AFTER, BEFORE],
    "before": [BEFORE],
    "before-scope": [BEFORE, SCOPE],
    "changed": ["-print-changed"],
    "quiet": ["-print-changed=quiet"],
    "function": [AFTER, "-print-loop-func-scope"],
    "numbers": [AFTER, "-print-pass-numbers"],
}
PHI = " = phi "


def run(name, *arguments, **options):
    command = [tool(name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, **{"check": True} | options)


def unoptimised(path, *flags):
    emit = ["-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]
    run("clang-22", "--target=x86_64-linux-gnu", *emit, *flags, SOURCE, "-o", path)
    return path


def opt_log(path, program, *flags, passes="default<O2>"):
    path.write_bytes(run("opt-22", f"-passes={passes}", "-disable-output", program, *flags).stderr)
    return path


def timeline_of(*paths):
    return load(source_for(Request(paths=tuple(map(str, paths)))))


def found(text, timeline):
    return search(Ledger(timeline), Query(text))


def passes(timeline):
    return [step for step in timeline if step.index > 0]


def named(timeline, name):
    return [step for step in timeline if step.name == name]


def assert_parses(text):
    result = run("opt-22", "-disable-output", input=text.encode(), check=False)
    assert (result.returncode, result.stderr.decode()) == (0, "")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("llvm")


@pytest.fixture(scope="module")
def program(folder):
    return unoptimised(folder / "loops.ll")


@pytest.fixture(scope="module")
def logs(folder, program):
    made = {name: opt_log(folder / f"{name}.log", program, *STYLES[name]) for name in STYLES}
    for name, flags in (("directory", [AFTER, BEFORE]), ("directory-after", [AFTER])):
        made[name] = folder / name
        opt_log(folder / "empty.log", program, *flags, f"-ir-dump-directory={made[name]}")
    return made


@pytest.fixture(scope="module")
def timelines(logs):
    return {name: timeline_of(path) for name, path in logs.items()}


def test_the_oracle_credits_each_pass_with_what_its_own_dumps_show(logs, timelines):
    _, *parts = re.split(r"(?m)^; \*\*\* IR Dump After (.+?) on .*\n", logs["scope"].read_text())
    names, counts = parts[::2], [module.count(PHI) for module in parts[1::2]]
    expected, actual = {}, {}
    for name, old, new in zip(names[1:], counts, counts[1:], strict=False):
        expected[name] = expected.get(name, 0) + new - old
    for row in found(PHI, timelines["scope"]).counts[1:]:
        actual[row.step.name] = actual.get(row.step.name, 0) + (row.delta or 0)
    assert expected["LCSSAPass"] > 0 > expected["SimplifyCFGPass"]
    assert {name: n for name, n in actual.items() if n} == {
        name: n for name, n in expected.items() if n
    }


@pytest.mark.parametrize(
    "style",
    ["after", "both", "changed", "function", "numbers", "directory", "directory-after"],
)
def test_every_style_agrees_with_the_oracle_apart_from_flagged_loop_fragments(timelines, style):
    truth = found(PHI, timelines["scope"]).counts
    rows = [row for row in found(PHI, timelines[style]).counts if row.step.index > 0]
    assert [row.step.name for row in rows] == [row.step.name for row in truth]
    different = [
        row.step
        for row, true in zip(rows, truth, strict=True)
        if (row.delta or 0) != (true.delta or 0)
    ]
    assert all("loop" in " ".join(step.notes) for step in different)
    assert len(different) <= (0 if style == "function" else 8)
    assert rows[-1].count == truth[-1].count


@pytest.mark.parametrize(
    "style", ["after", "both", "before", "before-scope", "changed", "function", "directory"]
)
def test_a_pass_that_did_nothing_is_never_said_to_have_changed_anything(timelines, style):
    steps = list(zip(passes(timelines[style]), passes(timelines["scope"]), strict=True))
    idle = [step for step, true in steps if true.status is Status.UNCHANGED]
    assert len(idle) > 200
    assert [step for step in idle if step.status is Status.CHANGED] == []


@pytest.mark.parametrize("style", ["after", "both", "changed", "quiet", "function", "directory"])
def test_the_inliner_gets_no_credit_for_a_memset_that_loop_idiom_made(timelines, style):
    rows = found("call void @llvm.memset", timelines[style]).counts
    first, second = [row for row in rows if (row.delta or 0) > 0]
    assert (first.step.name, first.step.scopes) == ("LoopIdiomRecognizePass", [("function_clear",)])
    assert (second.step.name, second.step.scopes) == ("InlinerPass", [("function_reset",)])


def test_functions_share_a_row_only_where_they_are_independent(timelines):
    timeline = timelines["after"]
    assert len(named(timeline, "SROAPass")[0].scopes) == 6
    components = [list(map(s.scope_label, s.scopes)) for s in named(timeline, "InlinerPass")]
    assert ["@ping", "@pong"] in map(sorted, components)
    assert components.index(["@clear"]) < components.index(["@reset"])


def test_a_loop_fragment_edits_its_function_and_deletes_nothing_else(timelines):
    step = next(s for s in named(timelines["after"], "LoopIdiomRecognizePass") if s.notes)
    added, removed = Diff.of_step(step).changed_lines()
    assert sum("@llvm.memset" in line for line in added) == 1
    assert [line.partition(",")[0] for line in removed] == ["store i32 0"]
    assert step.notes[0].startswith("loop fragment")
    assert not step.complete
    assert step.after.text().count("\ndefine ") == 6


@pytest.mark.parametrize(("style", "has_own_diff"), [("after", False), ("both", True)])
def test_changes_outside_a_fragment_are_not_given_to_the_next_pass(timelines, style, has_own_diff):
    timeline = timelines[style]
    rotate = next(s for s in named(timeline, "LoopRotatePass") if s.status is Status.CHANGED)
    following = next(s for s in named(timeline, "SimplifyCFGPass") if s.index > rotate.index)
    assert "belong to the run of loop passes" in following.notes[0]
    true = Diff.of_step(timelines["scope"].at(following.index)).stats()
    assert any(true)
    assert Diff.of_step(following).stats() == (true if has_own_diff else (0, 0, 0, 0))


def test_what_function_passes_leave_in_the_module_is_blamed_on_no_module_pass(timelines):
    for style in ("after", "before", "both"):
        declared = found("declare void @llvm.memset", timelines[style])
        assert (declared.origin.count, declared.origin.delta or 0) == (1, 0)
        defined = found("void @clear(ptr noundef", timelines[style])
        assert defined.end.step.name != "InlinerPass"
        assert not defined.end.delta


def test_a_bodiless_banner_is_no_deletion(timelines):
    timeline = timelines["changed"]
    lost = next(s for s in named(timeline, "LoopDeletionPass") if s.status is Status.UNKNOWN)
    assert lost.after.root.symbols == lost.before.root.symbols
    assert not any(Diff.of_step(lost).stats())
    assert {step.status for step in named(timeline, "CoroEarlyPass")} == {Status.UNCHANGED}


def test_a_loop_that_is_deleted_in_silence_is_blamed_on_no_pass(timelines):
    timeline = timelines["quiet"]
    assert not named(timeline, "LoopDeletionPass")
    step = next(s for s in named(timeline, "GVNPass") if s.scopes == [("function_triple",)])
    assert step.status is Status.UNKNOWN
    assert step.after.root.line_count < step.before.root.line_count
    assert not any(Diff.of_step(step).stats())


def test_a_banner_inside_a_string_is_part_of_the_program(timelines):
    assert not named(timelines["after"], "Impostor")
    assert {row.count for row in found("Impostor", timelines["after"]).counts} == {1}


@pytest.mark.parametrize("style", ["after", "scope", "changed"])
def test_a_complete_program_parses(timelines, style):
    texts = list({step.after.text(): None for step in timelines[style] if step.complete})
    assert len(texts) > 30
    for text in texts[::2]:
        assert_parses(text)


def test_the_last_program_is_the_one_that_opt_writes(program, timelines):
    def printed(*arguments, **options):
        return run("opt-22", "-S", *arguments, **options).stdout.decode().partition("\n")[2]

    shown = printed(input=timelines["scope"].steps[-1].after.text().encode())
    code = (re.findall(r"(?m)^(?:define |  ).*", text) for text in (shown, printed("-O2", program)))
    ours, theirs = ([re.sub(r"#\d+", "#", line) for line in lines] for lines in code)
    assert ours == theirs


def test_a_call_to_something_not_yet_declared_makes_the_program_incomplete(tmp_path):
    source = tmp_path / "greet.ll"
    source.write_text(
        '@s = constant [4 x i8] c"hi\\0A\\00"\ndeclare i32 @printf(ptr, ...)\n'
        "define void @greet() {\n  call i32 (ptr, ...) @printf(ptr @s)\n  ret void\n}\n"
    )
    pipeline = "no-op-module,function(instcombine),no-op-module"
    timeline = timeline_of(opt_log(tmp_path / "log", source, AFTER, passes=pipeline))
    assert [step.complete for step in timeline] == [True, False, True]
    assert [row.delta for row in found("@puts", timeline).counts] == [None, 1, 0]
    assert timeline.steps[-1].status is Status.UNKNOWN


def test_renumbering_is_no_change(tmp_path, program):
    before, after = tmp_path / "a.ll", tmp_path / "b.ll"
    before.write_text(program.read_text())
    after.write_bytes(run("opt-22", "-S", "-passes=instnamer", program).stdout)
    assert [step.status for step in timeline_of(before, after)][1] is Status.UNCHANGED
    shifted = re.sub(r"(?<=[#!])\d+", lambda n: str(int(n[0]) + 100), before.read_text())
    after.write_text(shifted)
    assert [step.status for step in timeline_of(before, after)][1] is Status.UNCHANGED


def test_swapped_operands_are_rewired(tmp_path):
    paths = [tmp_path / "a.ll", tmp_path / "b.ll"]
    for path, operands in zip(paths, ("%0, %1", "%1, %0"), strict=True):
        path.write_text(
            f"; by hand\ndefine i32 @f(i32 %0, i32 %1) {{\n  %3 = sub i32 {operands}\n"
            "  ret i32 %3\n}"
        )
    assert Diff.of_step(timeline_of(*paths).steps[1]).stats() == (0, 0, 1, 0)


def test_debug_information_hides_like_locations(tmp_path):
    program = unoptimised(tmp_path / "debug.ll", "-g")
    log = opt_log(tmp_path / "scope.log", program, AFTER, SCOPE)
    timeline = timeline_of(log)
    assert found("dbg", timeline).peak == found("!DI", timeline).peak == 0
    last = timeline.steps[-1].after
    assert "!DI" not in last.text()
    assert "#dbg_value(" in last.text(locations=True)
    for step in (timeline.steps[-1], *named(timeline, "SROAPass")[:2]):
        assert_parses(step.after.text())
        assert_parses(step.after.text(locations=True))
    rows = irscope_json("who", "--loc", "loops.c:7", "store i32", log)
    assert [(r["pass"], r["delta"]) for r in rows if r["delta"]] == [("LoopIdiomRecognizePass", -1)]
    refused = irscope("who", "--loc", "loops.c:7", "x", opt_log(tmp_path / "log", program, AFTER))
    assert refused.returncode == 2
    assert "-print-module-scope" in refused.err


def test_blame_bisect_and_compare(tmp_path, program, logs):
    made = irscope_json("who", "call void @llvm.memset", logs["function"])
    index = next(row["index"] for row in made if row["delta"])
    lines = irscope_json("blame", "--scope", "clear", index + 5, logs["function"])
    assert [line["index"] for line in lines if "@llvm.memset" in line["text"]] == [index]
    test = f"{tool('opt-22')} -S {{}} | grep -c llvm.memset | grep -qx 0"
    assert irscope_json("bisect", "--test", test, logs["function"])["index"] == index
    other = opt_log(tmp_path / "log", program, *STYLES["function"], "-disable-loop-idiom-all")
    assert irscope_json("compare", logs["function"], other)["first_divergence"]["index"] == index
    assert irscope_json("compare", logs["after"], logs["function"])["first_divergence"] is None


def test_two_compiles_in_one_log_are_not_compared(tmp_path, logs, timelines):
    log = tmp_path / "twice.log"
    log.write_bytes(logs["after"].read_bytes() * 2)
    second = timeline_of(log).steps[len(timelines["after"])]
    assert second.remarks == ("compile 2 begins here, on another program",)
    assert not any(Diff.of_step(second).stats())


@pytest.mark.parametrize("cut_at", [b"\ndefine ", b"  br label", b"\n\n; Exit", b"\nattributes #"])
def test_a_log_that_is_cut_off_deletes_nothing(tmp_path, logs, cut_at):
    text = logs["after"].read_bytes()
    log = tmp_path / "cut.log"
    log.write_bytes(text[: text.index(cut_at, len(text) // 3)])
    assert Diff.of_step(timeline_of(log).steps[-1]).stats().removed == 0


def test_a_damaged_fragment_is_left_out(tmp_path, logs):
    text = logs["after"].read_text()
    start = text.index("; Loop:\n", text.index("After LoopRotatePass"))
    log = tmp_path / "damaged.log"
    log.write_text(text[:start] + text[start:].replace("\n\n", "\n\n  ret void\n\n", 1))
    step = named(timeline_of(log), "LoopRotatePass")[0]
    assert step.status is Status.UNKNOWN
    assert "fits no loop" in step.notes[0]


def test_a_rerun_into_one_directory_sets_the_old_files_aside(tmp_path, program):
    flags = [AFTER, f"-ir-dump-directory={tmp_path / 'dumps'}"]
    opt_log(tmp_path / "log", program, *flags, passes="globalopt,globaldce,constmerge")
    for old in (tmp_path / "dumps").iterdir():
        subprocess.run(["touch", "-t", "200001010000", old], check=True)
    opt_log(tmp_path / "log", program, *flags, passes="ipsccp,globaldce")
    timeline = timeline_of(tmp_path / "dumps")
    assert [step.name for step in timeline] == ["IPSCCPPass", "GlobalDCEPass"]
    assert "set aside 2 files" in timeline.notices[0]


def test_bad_input_is_explained(tmp_path, program):
    diffs = irscope("list", opt_log(tmp_path / "log", program, "-print-changed=diff-quiet"))
    assert "only the plain and quiet forms" in diffs.err
    broken = tmp_path / "broken.ll"
    broken.write_text("define void @f() {\n  ret void\n}\nthis is not IR\n")
    assert "at: this is not IR" in irscope("list", program, broken).err
