"""The browser follows its source."""

import os
import shutil
import time

import pytest

from tests.headless import Headless
from tests.support import CASES, MATMUL, dump_log, dump_tree, mlir_opt, tool

SOURCE = CASES / "matmul.mlir"
UNROLLED = MATMUL.replace("vector-to-scf", "vector-to-scf{full-unroll}")


@pytest.fixture(params=["events", "polling"])
def notifications(request, monkeypatch):
    """A network file system is one on which no event ever arrives."""

    def silent(*_paths, stop_event, **_options):
        while not stop_event.wait(0.03):
            yield set()

    if request.param == "polling":
        monkeypatch.setattr("watchfiles.watch", silent)


@pytest.mark.parametrize("dump", [dump_tree, dump_log])
def test_a_rerun_keeps_the_place_and_marks_what_differs(tmp_path, dump, notifications):
    with Headless(dump(tmp_path / "dumps", SOURCE, MATMUL)) as browser:
        browser.submit("/", "memref.alloca")
        browser.press("tab", "ctrl+d")
        top = browser.state.view.top
        dump(tmp_path / "dumps", SOURCE, UNROLLED)
        browser.wait(lambda text: "no matches" in text and text.count("≠") == 3)
        assert (browser.selected, browser.state.view.top) == (4, top)
        assert [step.index for step, row in browser.state.other.rows.items() if row.differs] == [
            4,
            5,
        ]
        assert "[against the other run]" in browser.press("R")
        assert browser.state.page.ops["memref.alloca"] == -4


def test_a_rerun_that_is_read_half_way_gives_the_place_back(tmp_path):
    tree = dump_tree(tmp_path / "dumps", SOURCE, MATMUL)
    with Headless(tree) as browser:
        browser.submit(":", "4")
        browser.press("tab", "ctrl+d")
        top = browser.state.view.top
        dump_tree(tree, SOURCE, MATMUL.partition(",convert-vector")[0] + ")")
        browser.wait(lambda _: browser.selected == 3)
        dump_tree(tree, SOURCE, MATMUL)
        browser.wait(lambda _: len(browser.listed) == 5)
        assert (browser.selected, browser.state.view.top) == (4, top)


def test_a_change_to_a_tree_is_found_and_read_in_one_walk(tmp_path, monkeypatch):
    whole, tree = dump_tree(tmp_path / "all", SOURCE, MATMUL), tmp_path / "watched" / "dumps"
    shutil.copytree(whole, tree, ignore=shutil.ignore_patterns("*scf-to-cf*"))
    [last], walks, scandir = whole.rglob("*scf-to-cf*"), [], os.scandir

    def counting(path):
        walks.extend([os.path.exists(tree / last.relative_to(whole))] * (path == str(tree)))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", counting)
    monkeypatch.setattr("irscope.workspace.watching._POLL_SECONDS", 600)
    with Headless(tree) as browser:
        browser.wait(lambda _: walks[1:])  # the check as it starts to listen
        time.sleep(0.1)
        last.rename(tree / last.relative_to(whole))
        browser.wait(lambda _: len(browser.listed) == 5)
        time.sleep(0.2)
        assert walks.count(True) == 1


def test_a_log_that_is_rewritten_alike_at_both_ends_is_read_again(tmp_path):
    padding = b"some other output\n" * 5000
    text = mlir_opt(SOURCE, MATMUL, "--mlir-print-ir-after-all").stderr
    (tmp_path / "log").write_bytes(padding + text + padding)
    with Headless(tmp_path / "log") as browser:
        browser.submit("/", "memref.allocb")
        with open(tmp_path / "log", "r+b") as log:
            log.write(padding + text.replace(b"memref.alloca", b"memref.allocb") + padding + b"end")
        browser.wait("after 4 convert-vector-to-scf")


def test_a_shorter_rerun_sets_the_leftovers_aside(tmp_path):
    tree = dump_tree(tmp_path / "dumps", SOURCE, MATMUL)
    with Headless(tree) as browser:
        dump_tree(tree, SOURCE, "builtin.module(func.func(convert-linalg-to-loops),sccp)")
        browser.wait(lambda _: browser.listed == ["convert-linalg-to-loops", "sccp"])
        assert "set aside 4 files" in browser.press("i")
    assert len(list(tree.rglob("*.mlir"))) == 6


def test_a_tree_that_is_deleted_and_recreated(tmp_path):
    tree = dump_tree(tmp_path / "dumps", SOURCE, MATMUL)
    with Headless(tree) as browser:
        shutil.rmtree(tree)
        browser.wait(lambda _: "No such file" in browser.state.source.error)
        assert len(browser.listed) == 5
        dump_tree(tree, SOURCE, "builtin.module(cse,sccp)")
        browser.wait(lambda text: browser.listed == ["cse", "sccp"] and "directory" not in text)


def test_a_tree_that_is_being_deleted_is_not_taken_for_a_run(tmp_path, monkeypatch):
    monkeypatch.setattr("irscope.workspace.watching._DELETING_SECONDS", 1.0)
    tree = dump_tree(tmp_path / "dumps", SOURCE, MATMUL)
    with Headless(tree) as browser:
        for file in sorted(tree.rglob("*.mlir"), reverse=True):
            file.unlink()
            time.sleep(0.15)
        browser.wait(lambda _: "is empty" in browser.state.source.error)
        assert len(browser.listed) == 5


@pytest.mark.parametrize("is_tree", [True, False])
def test_a_half_written_dump_is_not_a_deletion(tmp_path, is_tree):
    path = source = (dump_tree if is_tree else dump_log)(tmp_path / "dumps", SOURCE, MATMUL)
    if is_tree:
        path = next(source.rglob("*convert-scf-to-cf.mlir"))
    whole = path.read_bytes()
    path.write_bytes(whole[:-2000])
    with Headless(source) as browser:
        assert "cut off" in browser.press("G")
        assert not any(browser.state.page.stats)
        with path.open("ab") as file:
            file.write(whole[-2000:])
        browser.wait("+96 −30")
        assert "cut off" not in browser.text
        assert "≠" not in browser.text


def test_watch_waits_for_a_source(tmp_path):
    with Headless(tmp_path / "build" / "dumps", watch=True) as browser:
        browser.wait(lambda _: "No such file" in browser.state.source.error)
        (tmp_path / "build").mkdir()
        dump_tree(tmp_path / "build" / "dumps", SOURCE, MATMUL)
        browser.wait("of 5 changed")
        assert not browser.left


def replace_by_rename(path, text):
    temporary = path.with_name("saving.tmp")
    temporary.write_text(text)
    temporary.chmod(0o755)
    os.replace(temporary, path)


def test_watch_reruns_on_an_edit_and_survives_a_typo(tmp_path):
    source = tmp_path / "input.mlir"
    shutil.copy(SOURCE, source)
    command = (tool("mlir-opt-22"), str(source), f"--pass-pipeline={MATMUL}")
    with Headless(command=command, watch=True) as browser:
        browser.wait("3 of 5 changed")
        replace_by_rename(source, SOURCE.read_text().replace("%zero :", "%typo :"))
        browser.wait(lambda text: "undeclared" in text)
        assert len(browser.listed) == 6
        replace_by_rename(source, SOURCE.read_text().replace("@matmul", "@renamed"))
        browser.wait(lambda text: "@renamed" in text and "undeclared" not in text)


def test_a_relinked_compiler_cancels_the_run_that_is_out_of_date(tmp_path):
    compiler, pid = tmp_path / "my-opt", tmp_path / "pid"
    replace_by_rename(compiler, f"#!/bin/sh\necho $$ > {pid}\nexec sleep 600\n")
    with Headless(command=(str(compiler), str(SOURCE), "--cse"), watch=True) as browser:
        browser.wait(lambda _: pid.exists() and pid.read_text().strip())
        replace_by_rename(compiler, f'#!/bin/sh\nexec {tool("mlir-opt-22")} "$@"\n')
        browser.wait(lambda _: browser.listed == ["(input)", "cse"])
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_r_reruns_by_hand(tmp_path):
    source = tmp_path / "input.mlir"
    shutil.copy(SOURCE, source)
    with Headless(command=(tool("mlir-opt-22"), str(source), "--convert-vector-to-scf")) as browser:
        source.write_text(SOURCE.read_text().replace("@matmul", "@renamed"))
        browser.press("r")
        browser.wait("@renamed")


def test_rows_appear_while_the_compiler_runs(tmp_path):
    log, compiler = tmp_path / "log", tmp_path / "slow-compile"
    log.write_bytes(mlir_opt(SOURCE, MATMUL, "--mlir-print-ir-after-all").stderr)
    replace_by_rename(compiler, f"#!/bin/sh\ncat {log} >&2\nexec sleep 600\n")
    with Headless(command=(str(compiler), str(SOURCE)), watch=True) as browser:
        browser.wait(lambda _: len(browser.listed) == 5)
        assert not browser.state.timeline.finished


def test_a_tree_whose_write_times_never_change(tmp_path):
    def build(number):
        source = tmp_path / "in.mlir"
        source.write_text(
            f"func.func @f() -> i32 {{\n  %c = arith.constant {number} : i32\n  return %c : i32\n}}"
        )
        fresh = dump_tree(tmp_path / str(number), source, "builtin.module(cse,sccp)")
        for file in fresh.rglob("*.mlir"):
            os.utime(file, (1, 1))
        return shutil.copytree(fresh, tmp_path / "dumps", dirs_exist_ok=True)

    with Headless(build(7)) as browser:
        build(2000)
        browser.wait(lambda _: "2000" in browser.state.timeline.steps[-1].after.text(), seconds=20)
