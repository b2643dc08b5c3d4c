"""LLVM IR goes to llvm-reduce, with irscope as its test."""

import os
import shlex
import tempfile

from tests.support import call, call_json, printed_by, refusal, tool

SOURCE = """define i32 @other(i32 %a) {
  ret i32 %a
}
define i32 @f(i32 %a) {
  %m = mul i32 %a, 8
  ret i32 %m
}
"""
UNSELECTABLE = """target triple = "x86_64-pc-linux-gnu"
define i32 @crc(i32 %a) {
  %c = call i32 @llvm.x86.sse42.crc32.32.32(i32 %a, i32 %a)
  ret i32 %c
}
"""


def command(folder, name, text, *flags):
    tool("llvm-reduce-22")
    (folder / "input.ll").write_text(text)
    return ["--", tool(name), folder / "input.ll", *flags, "-o", os.devnull]


def rerun(text):
    """As its RUN line says."""
    name, *flags = shlex.split(text.partition("\n")[0].removeprefix("; RUN: "))[:-2]
    return printed_by(name, *flags, text=text)


def test_a_pass_is_found_by_its_class_and_the_others_go(tmp_path):
    opt = command(tmp_path, "opt-22", SOURCE, "-passes=mem2reg,instcombine,dce")
    reduced = call_json("reduce", "--grep", "shl", "0..last", *opt)
    assert reduced["pipeline"].startswith("function(instcombine<")
    assert "," not in reduced["pipeline"]
    assert (reduced["text"].count("define"), reduced["text"].count("shl")) == (1, 0)
    assert b"shl" in rerun(reduced["text"]).stdout


def test_a_crash_in_the_code_generator_leaves_nothing_behind(tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    llc = command(tmp_path, "llc-22", UNSELECTABLE + SOURCE)
    result = call("reduce", "--timeout", 3, "failed", *llc)
    assert "it still crashes with SIGABRT: LLVM ERROR: Cannot select" in result.err
    assert b"Cannot select: intrinsic %llvm.x86.sse42.crc32" in rerun(result.out).stderr
    assert [path for path in temporary.iterdir() if path.is_dir()] == []


def test_without_llvm(tmp_path, monkeypatch):
    flags = ["-passes=instcombine", "-print-before-all", "-print-after-all", "-disable-output"]
    (tmp_path / "log").write_bytes(printed_by("opt-22", *flags, text=SOURCE).stderr)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "reducing LLVM IR needs opt" in refusal("reduce", "--grep", "shl", 1, tmp_path / "log")
