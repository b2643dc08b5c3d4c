"""A log behind a prefix, among other ranks' lines, or without its indentation."""

import itertools
import random
import re

import pytest

import irscope
from tests.frontends.test_llvm import AFTER, opt_log, unoptimised
from tests.readers.test_log_forms import summary
from tests.support import FAULTS, call, call_json, column, refusal

# Each makes the prefix of line n.
PREFIXES = {
    "gh": lambda n: f"build (3.11)\tRun tests\t2026-03-04T05:06:{n // 99 % 60:02}.{n:07}Z ",
    "lit": lambda _: "# | ",
    "pytest": lambda _: "E           ",
    "ctest": lambda _: "12: ",
    "compose": lambda _: "compiler-1  | ",
    "buildkit": lambda n: f"#12 {n * 0.173:.{max(1, 4 - len(str(int(n * 0.173))))}f} ",
    "journal": lambda n: f"Jan {9 + n // 90:2} 23:59:{n % 60:02} host mlir-opt[4711]: ",
    "dmesg": lambda n: f"[{n * 1.7:10.6f}] ",
    "rank": lambda _: "[rank0]:",
    "mpirun": lambda _: "[1,0]<stderr>:",
    "quoted": lambda _: "> > ",
    "indented": lambda _: "    ",
    "tabbed": lambda _: "\t",
    "numbered": lambda n: f"{n + 1:6}\t",
    "logging": lambda n: f"2026-03-04 05:06:07,{n % 1000:03} INFO [compile] ",
    "epoch": lambda n: f"{1767225600 + n} ",
}


def behind(prefix, text, *, trimmed=False):
    lines = (PREFIXES[prefix](n) + line for n, line in enumerate(text.splitlines()))
    return "".join((line.rstrip() if trimmed else line) + "\n" for line in lines)


@pytest.fixture(scope="module", params=["mlir", "llvm"])
def log(request, real_dumps, tmp_path_factory):
    if request.param == "mlir":
        return real_dumps("mlir-opt-22/both-mt.log")
    folder = tmp_path_factory.mktemp("llvm")
    passes = "no-op-module,function(sroa,loop-rotate,instcombine),globaldce"
    return opt_log(folder / "log", unoptimised(folder / "in.ll"), AFTER, passes=passes)


@pytest.mark.parametrize("trimmed", [False, True])
@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefix_changes_nothing(log, tmp_path, prefix, trimmed):
    (tmp_path / "log").write_text("$ make\n" + behind(prefix, log.read_text(), trimmed=trimmed))
    assert summary(tmp_path / "log") == summary(log)


def test_no_indentation_changes_nothing(log, tmp_path):
    (tmp_path / "log").write_text(re.sub(r"(?m)^ +", "", log.read_text()))
    assert summary(tmp_path / "log") == summary(log)


@pytest.mark.parametrize("name", ["compose", "pytest", "dedent"])
def test_the_saved_logs(name):
    story = irscope.load(FAULTS / f"{name}.log").who("memref.alloca")
    assert story == "first appears after 4 convert-vector-to-scf"


def test_an_exception_that_begins_with_the_first_banner(real_dumps, tmp_path):
    log = real_dumps("mlir-opt-22/after.log")
    text = behind("pytest", log.read_text()).replace("E           ", "E   RuntimeError: ", 1)
    (tmp_path / "log").write_text(text)
    assert summary(tmp_path / "log") == summary(log)


def test_a_prefix_on_the_first_line_alone(log, tmp_path):
    (tmp_path / "log").write_text("WARNING:root:stderr: " + log.read_text())
    assert summary(tmp_path / "log") == summary(log)


def test_banners_that_are_named_and_dumps_that_are_indented(real_dumps, tmp_path):
    log = real_dumps("mlir-opt-22/after.log")
    text = re.sub(r"(?m)^(?=.)", " " * 8, log.read_text())
    (tmp_path / "log").write_text(text.replace(" " * 8 + "// ---", "    x_test.go:41: // ---"))
    assert summary(tmp_path / "log") == summary(log)


@pytest.mark.parametrize("seed", range(6))
def test_ranks_are_separate_programs(real_dumps, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr("irscope.readers.log.BLOCK_BYTES", rng.choice([700, 5000, 1 << 19]))
    logs = [real_dumps(f"mlir-opt-22/{name}.log") for name in ("after", "both-mt", "after")]
    streams = [[f"[rank{n}]: {line}" for line in log.open()] for n, log in enumerate(logs)]
    streams.append(["db-1  | error: nothing to do with it\n"] * 50)
    turns = [n for n, lines in enumerate(streams) for _ in lines]
    rng.shuffle(turns)
    readers = list(map(iter, streams))
    (tmp_path / "log").write_text("".join(next(readers[n]) for n in turns))
    assert sorted(irscope.load(tmp_path / "log").compiles.values()) == ["rank0", "rank1", "rank2"]
    for n, log in enumerate(logs):
        ours, alone = irscope.load(tmp_path / "log", compile=f"rank{n}"), irscope.load(log)
        assert [(p.name, p.status, p.program()) for p in ours] == [
            (p.name, p.status, p.program()) for p in alone
        ]


def test_ranks_in_strict_turn_are_not_line_numbers(real_dumps, tmp_path):
    lines = real_dumps("mlir-opt-22/after.log").open()
    pairs = itertools.product(lines, range(8))
    (tmp_path / "log").write_text("".join(f"{rank}: {line}" for line, rank in pairs))
    assert len(irscope.load(tmp_path / "log").compiles) == 8


def test_dumps_inside_json_are_refused_by_name(real_dumps, tmp_path):
    lines = real_dumps("mlir-opt-22/after.log").read_text().splitlines()
    (tmp_path / "log").write_text("".join(f'{{"log":"{line}\\n"}}\n' for line in lines))
    assert "JSON" in refusal("who", "arith", tmp_path / "log")


def test_a_torn_log_blames_no_pass(real_dumps):
    log = real_dumps("others/rustc/two.log.gz")
    assert "-C codegen-units=1" in call("who", "call", log).err
    assert set(
        column([r for r in call_json("who", "call", log) if r["pass"] != "(input)"], "certainty")
    ) == {"unknown"}
