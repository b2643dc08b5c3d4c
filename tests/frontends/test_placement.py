"""A log does not say which of several same-named functions it dumps. A tree does."""

import itertools
import random
import re

import pytest

from irscope.ir.node import text_blocks
from tests import workloads
from tests.oracle import (
    AFTER,
    BEFORE,
    MODULE_SCOPE,
    ON_CHANGE,
    ONE_THREAD,
    Workload,
    timeline_of,
)

PASSES = ["cse", *(f"builtin.module({name})" for name in workloads.PASSES[:15]), "canonicalize"]
MODES = {
    "after": [AFTER],
    "before": [BEFORE],
    "both": [BEFORE, AFTER],
    "module-scope": [AFTER, MODULE_SCOPE],
    "module-scope-before": [BEFORE, MODULE_SCOPE],
    "module-scope-both": [BEFORE, AFTER, MODULE_SCOPE],
}


def namesakes(folder, seed, *, clones=False):
    """Three modules, each with functions @f0 and @f1."""
    rng, numbers = random.Random(seed), itertools.count()
    bodies = [
        "".join(
            workloads.kernel(random.Random(seed + n) if clones else rng, "f", 1) for n in (0, 1)
        )
        for _ in range(3)
    ]
    text = "".join(f"module @unit_{n} {{\n{body}}}\n" for n, body in enumerate(bodies))
    text = re.sub(r"@f\(", lambda _: f"@f{next(numbers) % 2}(", text)
    return Workload(folder, workloads.ALIAS + text, PASSES)


def dumps_by_scope(path):
    found, ambiguous = {}, False
    for step in timeline_of(path):
        for seen in (seen for run in step.runs if step.index for seen in run.dumps):
            text = seen.node and b"".join(text_blocks(seen.node))
            found.setdefault(seen.scope, []).append((step.index, step.name, text))
            ambiguous |= seen.caveat is not None
    return found, ambiguous


def assert_placed_like_the_tree(work, *flags):
    in_log, ambiguous = dumps_by_scope(work.log(work.folder / "log", *flags))
    in_tree, _ = dumps_by_scope(work.tree(work.folder / "tree", *flags))
    assert len(in_tree) >= 6
    assert (in_log, ambiguous) == (in_tree, False)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("mode", MODES)
def test_each_dump_lands_in_its_own_function(tmp_path, mode, seed):
    assert_placed_like_the_tree(namesakes(tmp_path, seed), ONE_THREAD, *MODES[mode])


@pytest.mark.parametrize("clones", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_with_only_changes_printed_each_dump_is_in_its_place_or_flagged(tmp_path, seed, clones):
    work = namesakes(tmp_path, seed, clones=clones)
    in_tree, _ = dumps_by_scope(work.tree(tmp_path / "tree", AFTER, ON_CHANGE))
    for step in timeline_of(work.log(tmp_path / "log", AFTER, ON_CHANGE)):
        for seen in (seen for run in step.runs for seen in run.dumps):
            if seen.caveat:
                assert "ambiguous" in str(step.notes)
                assert not step.complete
            else:
                text = b"".join(text_blocks(seen.node))
                assert (step.name, text) in [dump[1:] for dump in in_tree[seen.scope]]


@pytest.mark.parametrize("mode", ["after", "both"])
def test_with_threads_on(tmp_path, mode):
    assert_placed_like_the_tree(namesakes(tmp_path, 1), *MODES[mode])


@pytest.mark.parametrize("mode", ["after", "both", "module-scope"])
def test_identical_functions_take_turns(tmp_path, mode):
    assert_placed_like_the_tree(namesakes(tmp_path, 1, clones=True), ONE_THREAD, *MODES[mode])


@pytest.mark.parametrize("name", ["odd.log", "odd-scope.log"])
def test_nameless_modules_and_awkward_names(real_dumps, name):
    cse, canonicalize, last = timeline_of(real_dumps(f"mlir-opt-22/{name}"))
    assert [cse.scope_label(scope) for scope in cse.scopes] == [
        "@a › @twin",
        "@b › @twin",
        "@odd name/(x) é",
        "@w",
    ]
    assert (len(canonicalize.scopes), last.scopes) == (4, [()])
    assert "@a {\n    func.func @twin(%arg0: i32)" in cse.after.text()
    assert "@b {\n    func.func @twin(%arg0: f32)" in cse.after.text()
