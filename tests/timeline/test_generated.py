"""A few of the seeds that `python -m tests.truth` runs three hundred of."""

import pytest

from tests import programs, truth


@pytest.mark.parametrize("seed", [0, 5, 11, 16, 17, 26, 49, 66, 68, 81, 112, 287])
def test_every_claim_is_true_or_flagged(seed):
    wrong, rows = truth.findings(seed)
    assert wrong == []
    assert rows["plain"] > 0


@pytest.mark.parametrize(
    "feature",
    [
        'func.func private @"f"(i32)',
        "memref.global",
        "use.it",
        "module {\nmodule",
        "emitc.expression",
        "_QP",
    ],
)
def test_the_generator_is_varied(feature):
    assert any(feature in programs.case(seed).text for seed in range(60))
