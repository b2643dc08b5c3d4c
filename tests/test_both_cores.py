"""A source reads the same whether or not a helper outlined part of it."""

import errno
import gc
import os
import signal
import time

import pytest

from irscope.analysis.diff import Diff, stats_of
from irscope.analysis.focus import EVERYTHING
from irscope.errors import Cancelled, IrscopeError
from irscope.forked import map_on_both_cores
from irscope.ir.node import Container
from irscope.ir.store import Store
from irscope.progress import unattended
from irscope.readers import ahead
from irscope.readers.bodies import Bodies
from irscope.workspace import opening
from irscope.workspace.request import Request
from tests import support

SOURCES = [
    "iree/small-log-mt.log",
    "iree/small-tree-mt",
    "triton/two.log",
    "mlir-opt-22/debuginfo.log",
]


def opened(path):
    return opening.load(opening.source_for(Request((str(path),))), lazily=True)


def everything(timeline):
    timeline.read_all()
    rows = [
        (step.name, step.scopes, step.status, step.notes, hash(step.after.text(locations=True)))
        for step in timeline
    ]
    return rows, list(timeline.library.aliases.values.items())


@pytest.fixture
def share_out(monkeypatch):
    """Makes even a small source worth a helper, and gives the outlines that helpers hand over."""

    def begin(path, most_held=ahead._MOST_HELD):
        size = sum(file.stat().st_size for file in [path, *path.rglob("*")])
        handed, absorb, fork = [], Bodies.absorb, ahead.ReadAhead._start_helper

        def fork_and_wait(self):
            helper = fork(self)
            if helper:
                helper.is_done(30)  # or a small source would be over before it began
            return helper

        def absorb_and_count(self, other):
            handed.append(len(other._known))
            absorb(self, other)

        monkeypatch.setattr(ahead, "PART_BYTES", size // 24)
        monkeypatch.setattr(ahead, "_MOST_HELD", most_held)
        monkeypatch.setattr(ahead.ReadAhead, "_start_helper", fork_and_wait)
        monkeypatch.setattr(Bodies, "absorb", absorb_and_count)
        monkeypatch.setattr("irscope.readers.log.BLOCK_BYTES", size // 96)
        monkeypatch.setattr(os, "cpu_count", lambda: 2)
        return handed

    return begin


@pytest.mark.parametrize("most_held", [ahead._MOST_HELD, 500])
@pytest.mark.parametrize("name", SOURCES)
def test_a_helper_changes_nothing(real_dumps, share_out, monkeypatch, name, most_held):
    path = real_dumps(name)
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    alone = everything(opened(path))
    handed = share_out(path, most_held)
    assert everything(opened(path)) == alone
    assert sum(handed) > 0


def test_constants_that_only_a_helper_read_can_be_written_out(share_out, tmp_path):
    data = bytes(range(256)).hex().upper()
    (tmp_path / "in.mlir").write_text(
        "func.func @f() -> tensor<256xi8> {\n"
        f'  %a = arith.constant dense<"0x{data}"> : tensor<256xi8>\n'
        "  %b = arith.addi %a, %a : tensor<256xi8>\n  return %b : tensor<256xi8>\n}\n"
    )
    pipeline = f"builtin.module({'cse,' * 20}canonicalize)"
    tree = support.dump_tree(tmp_path / "tree", tmp_path / "in.mlir", pipeline)
    printed = support.mlir_opt(tmp_path / "in.mlir", pipeline).stdout.decode()
    handed = share_out(tree)
    timeline = opened(tree)
    timeline.read_all()
    assert timeline.steps[-1].after.text().strip() == printed.strip()
    assert sum(handed) == 2


def test_the_reader_does_the_work_of_a_helper_that_is_killed(real_dumps, share_out, monkeypatch):
    path = real_dumps("iree/small-log-mt.log")
    expected, handed = everything(opened(path)), share_out(path)
    monkeypatch.setattr(
        "irscope.readers.log._outline_part", lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    )
    assert everything(opened(path)) == expected
    assert handed == []


def test_reading_goes_on_after_being_cancelled(real_dumps, share_out):
    path = real_dumps("iree/small-tree-mt")
    expected, handed = everything(opened(path)), share_out(path)
    timeline, calls = opened(path), iter(range(40))

    def impatient(_progress):
        if next(calls, None) is None:
            raise Cancelled

    with pytest.raises(Cancelled):
        timeline.read_all(impatient)
    assert everything(timeline) == expected
    assert len(handed) == 1


@pytest.mark.parametrize("name", ["iree/small-log-mt.log", "iree/small-tree-mt"])
def test_a_machine_that_refuses_to_fork(real_dumps, share_out, monkeypatch, name):
    def refuse():
        raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))

    expected = everything(opened(real_dumps(name)))
    share_out(real_dumps(name))
    monkeypatch.setattr(os, "fork", refuse)
    assert everything(opened(real_dumps(name))) == expected


def test_nothing_of_a_run_is_kept_once_it_is_dropped(real_dumps, share_out):
    def live():
        gc.collect()
        return sum(isinstance(thing, Container | Store) for thing in gc.get_objects())

    path = real_dumps("iree/small-log-mt.log")
    share_out(path)
    everything(opened(path))
    once = live()
    everything(opened(path))
    assert live() <= once


@pytest.mark.parametrize("size", [0, 1, 40])
def test_work_from_both_ends_comes_back_in_order(monkeypatch, size):
    def work(item, _checkpoint):
        time.sleep(0.005)
        return item, os.getpid()

    monkeypatch.setattr("threading.active_count", lambda: 1)
    results = map_on_both_cores(work, range(size))
    assert [item for item, _ in results] == list(range(size))
    assert size < 2 or results[0][1] != results[-1][1]


def test_an_error_at_the_far_end_is_raised(monkeypatch):
    def work(item, _checkpoint):
        time.sleep(0.005)
        if item == 39:
            raise IrscopeError("the last one")

    monkeypatch.setattr("threading.active_count", lambda: 1)
    with pytest.raises(IrscopeError, match="the last one"):
        map_on_both_cores(work, range(40))


def test_line_counts_are_the_same_from_both_ends(real_dumps, monkeypatch):
    timeline = opened(real_dumps("iree/small-tree-mt"))
    timeline.read_all()
    monkeypatch.setattr("threading.active_count", lambda: 1)
    shared = stats_of(timeline.steps, EVERYTHING, unattended)
    assert shared == [Diff.of_step(step).stats() for step in timeline]
