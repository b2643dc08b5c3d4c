"""Running clang, opt and llc, and following a program into machine IR."""

import os
import subprocess

import pytest

from irscope.analysis.diff import Diff
from irscope.compiler.command import Command
from irscope.ir.lexer import tokens
from irscope.ir.llvm.language import LLVM, MACHINE
from irscope.timeline.step import Status
from tests.frontends.test_llvm import (
    AFTER,
    SOURCE,
    found,
    named,
    opt_log,
    run,
    timeline_of,
    unoptimised,
)
from tests.support import CASES, irscope, irscope_json, mlir_opt, tool

CLANG = ["--target=x86_64-linux-gnu", "-O2", "-c", SOURCE]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    log = tmp_path_factory.mktemp("clang") / "clang.log"
    log.write_bytes(run("clang-22", *CLANG, "-g", "-o", os.devnull, "-mllvm", AFTER).stderr)
    return timeline_of(log)


def test_instruction_selection_is_marked_and_not_diffed(compiled):
    (isel,) = named(compiled, "x86-isel")
    assert isel.status is Status.CHANGED
    assert isel.translation == "LLVM IR becomes machine IR"
    assert not any(Diff.of_step(isel).stats())
    assert sorted(map(isel.scope_label, isel.scopes)) == [
        *("@ping", "@pong", "@reset", "@trace", "@triple")
    ]
    assert not isel.complete
    assert found("CALL64", compiled).story[0].endswith("where LLVM IR becomes machine IR")


def test_machine_ir_is_diffed_without_slot_indexes_or_debug_locations(compiled):
    assert {step.status for step in named(compiled, "slotindexes")} == {Status.UNCHANGED}
    assert found("16B", compiled).peak == found("DBG_VALUE", compiled).peak == 0
    assert found("debug-location", compiled).peak == 0
    (step,) = named(compiled, "phi-node-elimination")
    changes = Diff.of_step(step).op_changes()
    assert changes["PHI"] == -found(" = PHI ", compiled).counts[step.index - 2].count < 0
    assert changes["COPY"] > 0


def test_legacy_loop_passes_find_their_function(compiled):
    scopes = {scope for step in named(compiled, "loop-reduce") for scope in step.scopes}
    assert scopes == {("function_trace",)}


@pytest.mark.parametrize(
    ("language", "line", "expected"),
    [
        (
            LLVM,
            "  %4 = call i32 @f(ptr %p), !tbaa !5 ; why",
            "%4:value call:op i32:type @f:symbol ptr:type %p:value !tbaa:attribute !5:attribute "
            "; why:comment",
        ),
        (
            MACHINE,
            "  %2:gr32 = MOV32rr killed $edi, %bb.1",
            "%2:value gr32:type MOV32rr:op killed:keyword $edi:value %bb.1:label",
        ),
    ],
)
def test_highlighting(language, line, expected):
    assert " ".join(f"{line[a:b]}:{kind}" for a, b, kind in tokens(line, language)) == expected


@pytest.mark.parametrize("focus", [[], ["--loc", "loops.c:7"]])
def test_clang_writes_the_same_file_as_it_does_alone(tmp_path, focus):
    run("clang-22", *CLANG, "-o", tmp_path / "alone.o")
    command = [tool("clang-22"), *CLANG, "-mllvm", "-print-changed"]
    rows = irscope_json(
        "who", *focus, "void @llvm.memset.p0.i64(ptr a", "--", *command, cwd=tmp_path
    )
    assert next(row["pass"] for row in rows if row["delta"]) == "LoopIdiomRecognizePass"
    assert (tmp_path / "loops.o").read_bytes() == (tmp_path / "alone.o").read_bytes()


def test_opt_gives_row_0_even_when_its_first_pass_runs_on_functions(tmp_path):
    program, output = unoptimised(tmp_path / "in.ll"), tmp_path / "out.bc"
    command = [tool("opt-22"), "-passes=sroa,instcombine", program, "-o", output]
    rows = irscope_json("list", "--", *command)
    assert [(row["pass"], row["status"], row["complete"]) for row in rows] == [
        ("(input)", "input", True),
        ("SROAPass", "changed", True),
        ("InstCombinePass", "changed", True),
        ("BitcodeWriterPass", "unchanged", True),
    ]
    assert output.read_bytes() == run("opt-22", *command[1:3], "-o", "-").stdout


def test_calls_that_a_pass_on_the_callee_rewrote_are_not_blamed_on_the_next_pass(tmp_path):
    source = tmp_path / "in.ll"
    source.write_text(
        "define internal i32 @get(ptr %p) {\n  %v = load i32, ptr %p\n  ret i32 %v\n}\n"
        "define i32 @use(ptr %q) {\n  %r = call i32 @get(ptr %q)\n  ret i32 %r\n}\n"
    )
    pipeline = "no-op-module,cgscc(no-op-cgscc,argpromotion)"
    _, _, promotion, following, _ = timeline_of(
        opt_log(tmp_path / "log", source, AFTER, passes=pipeline)
    )
    assert (promotion.status, promotion.complete) == (Status.CHANGED, False)
    assert (following.status, following.complete) == (Status.UNKNOWN, True)
    assert following.notes[0].startswith("a pass on a callee rewrote the calls")


def test_llc_goes_from_ir_to_machine_code(tmp_path):
    rows = irscope_json("list", "--", tool("llc-22"), unoptimised(tmp_path / "in.ll"))
    isel = next(row for row in rows if row["pass"] == "x86-isel")
    assert isel["notes"] == [
        "LLVM IR becomes machine IR here, so there is nothing to compare it with"
    ]
    assert "reset:" in (tmp_path / "in.s").read_text()


def test_a_crash_names_its_pass(tmp_path):
    command = [tool("opt-22"), "-passes=function(sroa),trigger-crash-module", "-disable-output"]
    quick = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    rows = irscope_json("list", "--", *command, unoptimised(tmp_path / "in.ll"), env=quick)
    assert (rows[-1]["pass"], rows[-1]["status"]) == ("TriggerCrashModulePass", "crashed")


def test_an_older_opt_is_run_without_the_flag_that_it_lacks(tmp_path):
    older = tmp_path / "opt-15"
    older.write_text(
        '#!/bin/sh\ncase "$*" in *-print-loop-func-scope*)\n'
        "echo \"Unknown command line argument '-print-loop-func-scope'.\" >&2; exit 1;; esac\n"
        f'exec {tool("opt-22")} "$@"\n'
    )
    older.chmod(0o755)
    result = irscope("list", "--", older, "-passes=sroa", "-S", unoptimised(tmp_path / "in.ll"))
    assert "SROAPass" in result.out


def test_the_commands_own_printing_flags_are_replaced():
    own = ("-mllvm", "-print-after", "-mllvm", "licm", "-mllvm=-print-changed", "-mllvm", "-stats")
    assert Command(("clang++-22", "a.cpp", *own)).quiet() == [
        *("clang++-22", "a.cpp", "-mllvm", "-stats")
    ]


def test_one_log_runs_from_mlir_to_machine_code(tmp_path):
    pipeline = "builtin.module(cse,convert-to-llvm,reconcile-unrealized-casts)"
    lowered = mlir_opt(CASES / "renumber.mlir", pipeline, "--mlir-print-ir-after-all")
    translated = run("mlir-translate-22", "--mlir-to-llvmir", input=lowered.stdout).stdout
    optimised = run("opt-22", "-O1", AFTER, input=translated)
    llc = [tool("llc-22"), "-mtriple=x86_64", AFTER]
    generated = subprocess.run(llc, input=optimised.stdout, capture_output=True, check=True)
    log = tmp_path / "all.log"
    log.write_bytes(lowered.stderr + optimised.stderr + generated.stderr)
    timeline = timeline_of(log)
    crossings = [step for step in timeline if step.translation]
    assert [step.translation for step in crossings] == [
        "MLIR becomes LLVM IR",
        "LLVM IR becomes machine IR",
    ]
    assert (timeline.steps[0].name, crossings[0].index) == ("cse", 4)
    assert not any(any(Diff.of_step(step).stats()) or step.remarks for step in crossings)
