"""Real mlir-opt logs: banners, messages, failures and milestones. No compiler is needed."""

import pytest

import irscope
from irscope.frontends.mlir.banners import parse_banner
from irscope.readers.dump import Moment
from tests.support import call, call_json, column, refusal

PASSES = ["cse", "canonicalize", "affine-loop-invariant-code-motion", "symbol-dce"]


@pytest.fixture
def log(real_dumps):
    return lambda name: real_dumps(name if "/" in name else f"mlir-opt-22/{name}.log")


def statuses(path):
    return [(row.name, row.status) for row in irscope.load(path)]


@pytest.mark.parametrize(
    "name",
    [
        *["after-mt", "before", "both", "both-mt", "debuginfo", "generic", "localscope", "merged"],
        *["merged-reports", "reports", "scope", "users"],
        *["mlir-opt-16/after.log", "mlir-opt-16/both-mt.log"],
    ],
)
def test_every_mode_gives_the_same_rows_and_counts(log, name):
    def table(path):
        counts = irscope.load(path).counts("scf.for")
        return [(count.index, count.name, count.count) for count in counts if 0 < count.index < 8]

    assert table(log(name)) == table(log("after"))
    assert [name for _, name, _ in table(log(name))[:4]] == PASSES
    assert table(log(name))[-1][2] > 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("After CSE (cse)", (Moment.AFTER, "cse", None, False)),
        ("After BufferizePass Failed (bufferize)", (Moment.AFTER, "bufferize", None, True)),
        ("Before CSE (cse) ('func.func' operation: @a/(x) é)", (Moment.BEFORE, "cse", None, False)),
        ("After CSEPass: cse", (Moment.AFTER, "cse", "", False)),
        ("After ToStreamPass Failed: to-stream", (Moment.AFTER, "to-stream", "", True)),
        ("After ns::Loop: loop{max=1 p=m(a,b)}", (Moment.AFTER, "loop", "max=1 p=m(a,b)", False)),
        ("After {anonymous}::MyPass ()", (Moment.AFTER, "{anonymous}::MyPass", None, False)),
        ("After {anonymous}::MyPass", (Moment.AFTER, "{anonymous}::MyPass", None, False)),
        ("two words", (Moment.MILESTONE, "two words", None, False)),
    ],
)
def test_banner_spellings(text, expected):
    banner = parse_banner(f"// -----// IR Dump {text} //----- //\n".encode())
    assert (banner.moment, banner.name, banner.options, banner.failed) == expected


@pytest.mark.parametrize(
    "line",
    [
        b"// *** IR Dump After Pattern Application ***",
        b"// *** IR Dump After Successful Folding ***",
        b"// -----// SoftwarePipeliner internal IR Dump After: LowerLoops",
        b'module attributes {a = "// -----// IR Dump After Fake (fake) //----- //"} {',
    ],
)
def test_what_is_not_a_banner(line):
    assert parse_banner(line) is None


@pytest.mark.parametrize(
    "name",
    ["fail-afterall", "fail-before+failure", "fail-only", "fail-repro", "terminal-capture"],
)
def test_an_error_belongs_to_the_pass_that_failed(log, name):
    *earlier, last = irscope.load(log(name))
    assert (last.name, last.status) == ("one-shot-bufferize", "failed")
    assert "error: op was not bufferized" in last.messages
    assert not any("error:" in row.messages for row in earlier)
    assert "op was not bufferized" in call("list", log(name)).err


def test_a_crash_after_a_before_dump_names_its_pass(log):
    last = irscope.load(log("mlir-opt-16/segv-both.log"))[-1]
    assert (last.name, last.status) == ("convert-linalg-to-loops", "crashed")
    assert "Stack dump" in last.messages


def test_a_crash_after_an_after_dump_does_not_blame_that_pass(log):
    cse, unknown = irscope.load(log("mlir-opt-16/segv-after.log"))
    assert (cse.status, cse.messages, unknown.status) == ("unknown", "", "crashed")
    assert "--mlir-print-ir-before-all" in unknown.notes[0]


def test_messages_are_attached_and_never_counted(log):
    passes = irscope.load(log("remark"))
    assert "IR printer: from transform" in passes["transform-interpreter"].messages
    assert [count.count for count in passes.counts("arith.muli %")] == [1, 1, 1]
    assert passes["transform-interpreter"].status == "unchanged"
    assert "Operations encountered" in irscope.load(log("opstats"))["print-op-stats"].messages


def test_the_final_output_is_not_part_of_the_last_dump(log):
    row = irscope.load(log("merged-funclast"))[-1]
    assert (row.program().count("arith.mulf"), row.messages.count("arith.mulf")) == (1, 1)


def test_two_functions_of_one_name_are_both_kept_when_no_module_is_dumped(log):
    assert column(call_json("who", "func.func @same", log("merged-funclast")), "count") == [2]


def test_timing_reports_give_each_pass_its_time(log):
    seconds = column(call_json("list", log("reports")), "seconds")
    assert (seconds[0], seconds[1], seconds[-1]) == (0.0006, 0.0015, 0.0046)


def test_milestones_are_named_by_their_label(log):
    assert statuses(log("printir")) == [
        ("print-ir", "unknown"),
        ("mine", "changed"),
        ("two words", "unchanged"),
    ]
    assert call_json("diff", "print-ir..two words", log("printir"))["removed"] == 2
    assert [name for name, _ in statuses(log("printir+after"))] == ["mine", "canonicalize"]


def test_dumps_torn_by_threads_say_so(log):
    assert "--mlir-disable-threading" in call("list", log("printir-mt")).err


def test_split_input_chunks_are_separate_compiles(log):
    passes = irscope.load(log("split"))
    assert [count.delta for count in passes.counts("arith.mulf")] == [None, 0, None, 0]


def test_a_pass_inside_the_inliner_may_include_its_edits(log):
    assert "inline may have run this pass" in irscope.load(log("inline"))[1].notes[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("debugonly", "built with assertions"),
        ("scope-mt-refused", "--mlir-disable-threading"),
        ("fail-nested-mt", "did you intend to nest"),
        ("mlir-opt-22/funcs.mlir", "add 2>&1"),
    ],
)
def test_a_log_without_dumps_names_the_cause(log, name, cause):
    assert cause in refusal("list", log(name))


def test_every_file_opens_or_is_refused_by_name(real_dumps):
    for path in [*real_dumps("mlir-opt-22").iterdir(), *real_dumps("mlir-opt-16").iterdir()]:
        result = call("list", "--stat", path)
        assert result.out.startswith("row") or f"{path} holds no pass dumps" in result.err
