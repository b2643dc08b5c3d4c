"""Real steps at full size, against counts taken from the ops' locations."""

import random

import pytest

import irscope
from tests import workloads
from tests.oracle import AFTER, BEFORE
from tests.support import dump_tree, mlir_opt


def lowered(path, text, passes):
    path.write_text(text)
    path.write_bytes(mlir_opt(path, workloads.pipeline(passes)).stdout)
    return path


def changes(source, entry):
    tree = dump_tree(source.with_suffix(""), source, workloads.pipeline([entry]), BEFORE, AFTER)
    return irscope.load(tree)[-1].diff()


def test_cse_on_the_deep_shape(tmp_path):
    text, passes = workloads.program("deep", random.Random(1), 1)
    found = changes(lowered(tmp_path / "14.mlir", text, passes[:14]), passes[14])
    assert (found.added, found.removed, found.moved) == (0, 11_611, 0)
    assert found.rewired == pytest.approx(6_013, rel=0.05)


def test_sccp_and_reconciling_casts_on_the_wide_shape(tmp_path):
    text, passes = workloads.program("wide", random.Random(1), 1)
    before_sccp = lowered(tmp_path / "16.mlir", text, passes[:16])
    found = changes(before_sccp, "sccp")
    assert (found.added, found.removed, found.rewired) == (0, 0, 0)
    assert found.moved > 400
    before_casts = lowered(tmp_path / "27.mlir", before_sccp.read_text(), passes[16:27])
    found = changes(before_casts, "reconcile-unrealized-casts")
    assert (found.added, found.removed) == (0, 17_849)
    assert found.rewired == pytest.approx(43_930, rel=0.05)
    assert found.ops == {"builtin.unrealized_conversion_cast": -17_849}
