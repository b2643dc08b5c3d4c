"""A rerun leaves old files in a tree. They are set aside, but a copied tree loses nothing."""

import random
import shutil
import time

import pytest

import irscope
from tests.oracle import shuffle_write_times
from tests.support import CASES, MATMUL, call, call_json, dump_tree

SOURCE = CASES / "three_functions.mlir"
NESTED_FIRST = "func.func(cse,convert-linalg-to-loops),canonicalize,func.func(lower-affine),cse"
ROOT_FIRST = f"symbol-dce,{NESTED_FIRST},convert-scf-to-cf"


def run(tree, passes, source=SOURCE):
    return dump_tree(tree, source, f"builtin.module({passes})")


def rows(tree):
    return [(row.name, row.status, row.program()) for row in irscope.load(tree)]


def assert_only_the_last_run_shows(tmp_path, passes, source=SOURCE):
    tree = run(tmp_path / "tree", passes, source)
    files = sorted(tree.rglob("*"))
    assert rows(tree) == rows(run(tmp_path / "fresh", passes, source))
    assert "left by an earlier run" in call("list", tree).err
    assert sorted(tree.rglob("*")) == files


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ROOT_FIRST, "symbol-dce"),
        (ROOT_FIRST, "symbol-dce,func.func(cse)"),
        (ROOT_FIRST, f"symbol-dce,{NESTED_FIRST}"),
        (ROOT_FIRST, "canonicalize,cse"),
        (ROOT_FIRST, NESTED_FIRST),
        (NESTED_FIRST, ROOT_FIRST),
        (NESTED_FIRST, "func.func(cse)"),
        (NESTED_FIRST, "func.func(canonicalize),cse"),
    ],
)
def test_an_immediate_rerun_with_another_pipeline(tmp_path, first, second):
    run(tmp_path / "tree", first)
    assert_only_the_last_run_shows(tmp_path, second)


def test_a_pipeline_shortened_a_pass_at_a_time(tmp_path):
    for length in (5, 4, 3):
        run(tmp_path / "tree", ",".join(["cse"] * length))
    assert_only_the_last_run_shows(tmp_path, "cse,cse")


def test_many_reruns(tmp_path):
    for passes in (ROOT_FIRST, "cse,cse,cse,cse", NESTED_FIRST, "canonicalize,func.func(cse)"):
        run(tmp_path / "tree", passes)
    assert_only_the_last_run_shows(tmp_path, "symbol-dce,cse")


@pytest.mark.parametrize("passes", [ROOT_FIRST, NESTED_FIRST])
@pytest.mark.parametrize("edit", ["delete", "rename"])
def test_a_function_that_is_gone(tmp_path, passes, edit):
    run(tmp_path / "tree", passes)
    text = SOURCE.read_text()
    zeta = text[text.index("func.func @zeta") : text.index("func.func @alpha")]
    edited = tmp_path / "edited.mlir"
    edited.write_text(text.replace(zeta, zeta.replace("zeta", "eta") * (edit == "rename")))
    assert_only_the_last_run_shows(tmp_path, passes, edited)


def test_the_only_function_renamed(tmp_path):
    dump_tree(tmp_path / "tree", CASES / "matmul.mlir", MATMUL)
    edited = tmp_path / "edited.mlir"
    edited.write_text((CASES / "matmul.mlir").read_text().replace("@matmul", "@product"))
    assert_only_the_last_run_shows(tmp_path, MATMUL.removeprefix("builtin.module(")[:-1], edited)


def test_the_same_run_again_sets_nothing_aside(tmp_path):
    assert rows(run(tmp_path, ROOT_FIRST)) == rows(run(tmp_path, ROOT_FIRST))
    assert irscope.load(tmp_path).notices == []


def test_all_files_keeps_them_and_warns_of_the_mix(tmp_path):
    run(tmp_path, "cse,cse,cse")
    run(tmp_path, "canonicalize")
    assert len(call_json("list", tmp_path)) == 1
    assert len(call_json("list", "--all-files", tmp_path)) == 4
    assert "mixes several runs" in call("list", "--all-files", tmp_path).err


@pytest.fixture(scope="module", params=[ROOT_FIRST, NESTED_FIRST])
def original(request, tmp_path_factory):
    return run(tmp_path_factory.mktemp("original"), request.param)


@pytest.mark.parametrize("order", ["name", "reverse", "first-dump-last", 1, 2])
def test_a_slow_copy_keeps_every_file(original, tmp_path, order):
    files = sorted(original.rglob("*.mlir"), key=str, reverse=order == "reverse")
    if order == "first-dump-last":
        files.sort(key=lambda path: path.stat().st_mtime_ns)
        files.append(files.pop(0))
    elif isinstance(order, int):
        random.Random(order).shuffle(files)
    for file in files:
        copy = tmp_path / file.relative_to(original)
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("wb") as target:
            time.sleep(0.012)
            target.write(file.read_bytes())
    assert (rows(tmp_path), irscope.load(tmp_path).notices) == (rows(original), [])


def test_shuffled_write_times_keep_every_file(original, tmp_path):
    copy = shutil.copytree(original, tmp_path / "copy")
    for seed in range(100):
        shuffle_write_times(copy, seed)
        assert irscope.load(copy).notices == [], seed
