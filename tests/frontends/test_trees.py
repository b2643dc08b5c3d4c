"""Damaged trees and wrong paths: the message names the cause, and one bad file hides no other."""

import os
import shutil

import pytest

import irscope
from tests.support import (
    CASES,
    MATMUL,
    call,
    call_json,
    column,
    counts,
    dump_tree,
    mlir_opt,
    refusal,
)

NAMES = ["convert-linalg-to-loops", "canonicalize", "cse", "convert-vector-to-scf"]


@pytest.fixture
def tree(matmul_tree, tmp_path):
    return shutil.copytree(matmul_tree, tmp_path / "tree")


def test_a_missing_path(tmp_path):
    assert f"{tmp_path}/none: No such file" in refusal("list", tmp_path / "none")


def test_an_empty_folder_and_an_empty_file(tmp_path):
    assert "--mlir-print-ir-after-all" in refusal("list", tmp_path)
    (tmp_path / "log").touch()
    assert "holds no pass dumps" in refusal("list", tmp_path / "log")


def test_a_folder_above_the_tree(tree):
    result = call("list", tree.parent)
    assert "open one of those" in result.err or "convert-scf-to-cf" in result.out


DAMAGE = {
    "it is cut off before the end of its IR": lambda path: os.truncate(path, 900),
    "it is cut off before the end of its banner": lambda path: os.truncate(path, 20),
    "it is empty": lambda path: os.truncate(path, 0),
    "it is a binary file": lambda path: path.write_bytes(bytes(range(256)) * 9),
    "it has no IR dump banner": lambda path: path.write_text("module {\n}\n"),
    "it is not a regular file": lambda path: (path.unlink(), os.mkfifo(path)),
    "Too many levels of symbolic links": lambda path: (path.unlink(), path.symlink_to(path)),
    "No such file": lambda path: (path.unlink(), path.symlink_to("gone")),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_file_is_named_and_its_work_is_blamed_on_no_other_pass(tree, cause):
    (path,) = tree.rglob("*convert-vector-to-scf.mlir")
    DAMAGE[cause](path)
    result = call("who", "memref.alloca", tree)
    assert f"{path}: {cause}" in result.err
    assert "first seen at 5 convert-scf-to-cf" in result.out
    assert column(call_json("list", tree), "pass")[:4] == NAMES
    assert not any(count.delta for count in irscope.load(tree).counts("memref.alloca"))


def test_a_deleted_file_is_blamed_on_no_other_pass(tree):
    next(tree.rglob("*convert-vector-to-scf.mlir")).unlink()
    assert not any(count.delta for count in irscope.load(tree).counts("memref.alloca"))


def test_a_deleted_function_file_is_blamed_on_no_other_pass(tmp_path):
    pipeline = "builtin.module(func.func(cse,convert-linalg-to-loops,canonicalize))"
    tree = dump_tree(tmp_path, CASES / "matmul.mlir", pipeline)
    next(tree.rglob("*convert-linalg-to-loops.mlir")).unlink()
    found = irscope.load(tree).counts("scf.for")
    assert [(count.count, count.delta) for count in found] == [(3, None), (5, None)]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read any file")
def test_an_unreadable_file(tree):
    next(tree.rglob("*cse.mlir")).chmod(0)
    assert "cse.mlir: Permission denied" in call("list", tree).err


def test_stray_files_are_skipped_by_name(tree, matmul_tree):
    (root,) = tree.iterdir()
    (root / "notes.txt").write_text("to do")
    (root / "scratch.mlir").write_text("module {}")
    (root / "loop").symlink_to(tree)
    (root / ".DS_Store").write_bytes(b"\0\1")
    result = call("list", tree)
    assert result.out == call("list", matmul_tree).out
    assert "notes.txt: it is not a dump file" in result.err
    assert "scratch.mlir: it is not named like a dump" in result.err
    assert "loop: it is a symbolic link" in result.err


def test_only_the_failed_pass_dumped(real_dumps, tmp_path):
    flags = ["--mlir-print-ir-after-failure", "--allow-unregistered-dialect"]
    pipeline = "builtin.module(canonicalize,one-shot-bufferize)"
    dump_tree(tmp_path, real_dumps("mlir-opt-22/fail.mlir"), pipeline, *flags, check=False)
    rows = call_json("list", tmp_path)
    assert [(row["pass"], row["status"]) for row in rows] == [("one-shot-bufferize", "failed")]


def test_bytecode_is_refused(tmp_path):
    code = mlir_opt(CASES / "matmul.mlir", "builtin.module()", "--emit-bytecode").stdout
    (tmp_path / "a.mlirbc").write_bytes(code)
    assert "MLIR bytecode" in refusal("list", tmp_path / "a.mlirbc")
    assert "MLIR bytecode" in call("list", tmp_path / "a.mlirbc", CASES / "matmul.mlir").err


def test_a_tree_from_version_19(tmp_path):
    dump_tree(tmp_path, CASES / "matmul.mlir", MATMUL, version=19)
    assert counts("memref.alloca", tmp_path) == [0, 0, 0, 4, 4]


def test_split_input_keeps_only_the_chunk_that_the_root_files_hold(split_input, tmp_path):
    pipeline = "builtin.module(cse,func.func(convert-linalg-to-loops),convert-scf-to-cf)"
    flags = ["--split-input-file", "--mlir-print-ir-after-all"]
    tree = dump_tree(tmp_path / "tree", split_input, pipeline, *flags)
    assert column(call_json("who", "scf.for", tree), "delta") == [None, 5, -5]
    assert "set aside" in call("list", tree).err


def test_one_named_pass_before_and_after_a_lowering_has_a_row_for_each(tmp_path):
    pipeline = "builtin.module(func.func(cse),convert-func-to-llvm,llvm.func(cse))"
    tree = dump_tree(tmp_path / "t", CASES / "renumber.mlir", pipeline, "--mlir-print-ir-after=cse")
    rows = irscope.load(tree).counts("llvm.func")
    assert [(row.count, row.delta) for row in rows] == [(0, None), (1, None)]
