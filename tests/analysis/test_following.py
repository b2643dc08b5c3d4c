"""One op or function, through renames, outlining, inlining and lowering."""

import random

import pytest

import irscope
from tests.frontends.test_faults import unpacked
from tests.headless import Headless
from tests.support import CASES, FAULTS, call, call_json, column, compile_command, refusal, tool

OUTLINING = "builtin.module(gpu-kernel-outlining,cse)"
KERNEL = "main_dispatch_0_elementwise_8_f32"


def kinds(diff):
    return {line["kind"] for hunk in diff["hunks"] for line in hunk["lines"]}


@pytest.fixture(scope="module")
def dispatch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dispatch") / "kept"
    command = [tool("iree-compile"), FAULTS / "one-dispatch.mlir", "-o", "/dev/null"]
    command += ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx"]
    call_json("list", "--keep", folder, "--", *command)
    return folder


def test_a_reorder_rewires_nothing():
    diff = call_json("diff", 2, FAULTS / "reorder-1.mlir", FAULTS / "reorder-2.mlir")
    assert kinds(diff) == {"same", "moved", "moved_from"}


@pytest.mark.parametrize("seed", range(20))
def test_any_reorder_rewires_nothing(tmp_path, seed):
    rng, ops = random.Random(seed), {}
    for at in range(rng.randint(4, 30)):
        ops[f"%v{at}"] = (rng.choice(["addf", "mulf"]), rng.choices(["%a", "%b", *ops], k=2))
    for name in ("1", "2"):
        lines, done = [], ["%a", "%b"]
        while ready := [v for v, (_, uses) in ops.items() if v not in done and {*uses} <= {*done}]:
            done.append(value := rng.choice(ready))
            lines.append(f"  {value} = arith.{ops[value][0]} {', '.join(ops[value][1])} : f32\n")
        body = "".join(lines) + f'  "use.all"({", ".join(ops)}) : () -> ()\n'
        (tmp_path / f"{name}.mlir").write_text(f"func.func @f(%a: f32, %b: f32) {{\n{body}}}\n")
    diff = call_json("diff", 2, tmp_path / "1.mlir", tmp_path / "2.mlir")
    assert (diff["added"], diff["removed"], diff["rewired"]) == (0, 0, 0)


def test_an_outlined_body_moved_and_comes_from_the_input():
    command = compile_command(FAULTS / "outline.mlir", OUTLINING)
    diff = call_json("diff", 1, *command)
    (line,) = (
        n for hunk in diff["hunks"] for n in hunk["lines"] if n["new"] and ".exp" in n["text"]
    )
    assert (line["kind"], diff["moved"]) == ("moved", 6)
    assert ".exp" in call("show", 0, *command).out.splitlines()[line["old"] - 1]
    assert "from @scale" in call("diff", 1, *command).out
    (row,) = (row for row in call_json("blame", 1, *command) if ".exp" in row["text"])
    assert (row["index"], row["origin"]) == (0, {"index": 0, "pass": "(input)"})
    events = call_json("blame", 1, "--line", row["line"], *command)
    assert column(events, "event") == ["input", "moved"]
    assert events[1]["where"] == "from @scale to @scale_kernel › @scale_kernel"


def test_copies_fold_and_name_the_pass_that_copied_them(tmp_path):
    (tmp_path / "in.mlir").write_text(
        (CASES / "loop.mlir")
        .read_text()
        .replace("scf.for %i = %c0 to %c8 step %c1", "affine.for %i = 0 to 8")
    )
    unroll = "builtin.module(func.func(affine-loop-unroll{unroll-factor=-1}))"
    command = compile_command(tmp_path / "in.mlir", unroll)
    assert "copied" in kinds(call_json("diff", 1, *command))
    rows = [row for row in call_json("blame", 1, *command) if "arith.mulf" in row["text"]]
    assert ({row["origin"]["index"] for row in rows}, column(rows, "index").count(1)) == ({0}, 7)


def test_a_scope_is_followed_to_before_it_had_its_name(dispatch):
    for text in (KERNEL, "elementwise_8", "main_*_f32"):
        assert irscope.load(dispatch, scope=text).who("math.exp").startswith("already in the input")
    assert "there are @main" in refusal("list", "--scope", "mian", dispatch)
    assert "several names" in refusal("list", "--scope", "a", dispatch)


def test_a_rename_is_one_edited_line(dispatch):
    diff = call_json("diff", "iree-abi-wrap-entry-points", dispatch)
    assert (diff["removed"], diff["moved"]) == (1, 0)


def test_an_op_that_survives_was_not_lowered_from_its_neighbour(tmp_path):
    log = unpacked(tmp_path, "attention-2.log")
    events = {event["index"]: event for event in call_json("blame", 34, "--line", 73, log)}
    before = call("show", 33, log).out.splitlines()[53]
    assert (events[34]["event"], events[33]["lines"]) == ("edited", [before.strip()])
    assert min(events) < 33


def test_pinning_an_op_in_the_browser():
    command = compile_command(FAULTS / "outline.mlir", OUTLINING)[1:]
    with Headless(command=tuple(map(str, command)), size=(120, 30)) as browser:
        browser.submit("/", "math.exp")
        browser.press("g", "tab", "n", "f")
        browser.wait("following math.exp")
        browser.press("escape", "tab", "u")
        assert browser.listed == ["(input)", "gpu-kernel-outlining"]
        text = browser.press("J")
        assert ("math.exp" in text, "math.tanh" in text) == (True, False)
        assert "following" not in browser.press("escape")


def test_picking_a_function_in_the_browser(dispatch):
    with Headless(dispatch, size=(120, 30)) as browser:
        browser.press("F")
        assert KERNEL in browser.type("d0elem")
        browser.press("enter")
        browser.wait(f"following @{KERNEL}")
        browser.press("u")
        assert "iree-flow-annotate-dispatches" in browser.listed
        assert len(browser.listed) < len(browser.state.timeline) / 5
