"""Nodes and a focus are values that threads and programs share."""

import pytest

from irscope.analysis.focus import Focus, Location
from irscope.ir.llvm.language import LLVM
from irscope.ir.node import pieces
from irscope.workspace import opening
from irscope.workspace.request import Request
from tests.support import ROOT


@pytest.fixture
def timeline(real_dumps):
    path = real_dumps("mlir-opt-22/debuginfo.log")
    return opening.load(opening.source_for(Request((str(path),))))


def test_assignment_raises(timeline):
    root = timeline.steps[-1].after.root
    piece, _ = next(pieces(root))
    for value, name in [(piece, "text"), (piece, "symbol"), (root, "children"), (Focus(), "path")]:
        with pytest.raises(AttributeError):
            setattr(value, name, None)
        with pytest.raises(AttributeError):
            delattr(value, name)


def test_checking_a_focus_gives_a_new_one(timeline):
    focus = Focus(location=Location("a.mlir", 1), unlocatable=frozenset([LLVM]))
    checked = focus.check(timeline)
    assert checked is not focus
    assert checked._replace(path=()).unlocatable == {LLVM}


def test_only_spellings_changes_a_piece():
    users = [p.name for p in (ROOT / "irscope").rglob("*.py") if ".respell(" in p.read_text()]
    assert users == ["spellings.py"]
