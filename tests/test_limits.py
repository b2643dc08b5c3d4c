"""Input past a limit is refused by name, and huge input within them is read, under a memory cap."""

import gzip
import json
import os
import random
import resource
import subprocess

import pytest

from irscope import limits
from irscope.limits import MIB
from tests.support import IRSCOPE, call, refusal

BANNER = "// -----// IR Dump After Pass (pass-{}) //----- //\n"


def capped(*arguments, mebibytes=400):
    cap = mebibytes * MIB
    result = subprocess.run(
        [IRSCOPE, *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "Traceback" not in result.stderr
    assert "not enough memory" not in result.stderr
    return result


def log_of(path, *bodies):
    path.write_text("".join(f"{BANNER.format(n)}{body}\n\n" for n, body in enumerate(bodies)))
    return path


def module(*lines):
    return "module {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def chain(length, link, uses=1):
    aliases = "".join(f"#a{n + 1} = {link.replace('#', f'#a{n}')}\n" for n in range(length))
    ops = (f'"a.b"() {{x{n} = #a{length}}} : () -> ()' for n in range(uses))
    return '#a0 = "x"\n' + aliases + module(*ops)


def nested_modules(depth):
    lines = [f"{'  ' * n}module {{" for n in range(depth)]
    return "\n".join(lines + [line.replace("module {", "}") for line in reversed(lines)]) + "\n"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (chain(60, "[#, #]"), "aliases spell out to more than the limit of 4 MiB"),
        (chain(18, "[#, #]", uses=2000), "aliases spell out to more than the limit of 4"),
        (chain(5000, "[#]"), "aliases refer to each other more than 256 deep"),
        (chain(1, "[#]").replace('"x"', "#a1"), "more than 256 deep"),
        (nested_modules(2000), "scopes nest more than 64 deep"),
        (module("a.b loc" + "(" * 200_000 + ")" * 200_000), "a location nests too deeply"),
    ],
    ids=["doubling", "many-uses", "long-chain", "cycle", "nesting", "location"],
)
def test_ir_past_a_limit(tmp_path, body, cause):
    result = capped("list", log_of(tmp_path / "log", body))
    assert result.returncode == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    "body", [chain(limits.ALIAS_DEPTH - 1, "[#]"), nested_modules(limits.SCOPE_DEPTH)], ids=len
)
def test_ir_at_a_limit(tmp_path, body):
    log = log_of(
        tmp_path / "log", body, body.replace('"x"', '"y"').replace("  module", "  module @m")
    )
    for command in (["list", "--stat"], ["blame", 2], ["diff", 2], ["who", "module"]):
        result = call(*command, log)
        assert (result.returncode, "limit" in result.err) == (0, False)


@pytest.mark.parametrize("line", [b"\n", b"a", b"// a comment\n"], ids=["blank", "endless", "text"])
@pytest.mark.parametrize("start", ["", BANNER.format(0) + "module {\n"], ids=["messages", "dump"])
def test_a_gzip_bomb(tmp_path, start, line):
    member = gzip.compress(line * (MIB // len(line)))
    (tmp_path / "log.gz").write_bytes(gzip.compress(start.encode() + line) + member * 4000)
    result = capped("list", tmp_path / "log.gz")
    assert result.returncode == 2
    assert "unpacks to over" in result.stderr or "longer than the limit" in result.stderr


def test_a_cut_off_gzip(real_dumps, tmp_path):
    (tmp_path / "log.gz").write_bytes(
        gzip.compress(real_dumps("mlir-opt-22/after.log").read_bytes())[:-99]
    )
    assert "log.gz: Compressed file ended" in refusal("list", tmp_path / "log.gz")


def test_devices_and_loops(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert "Too many levels of symbolic links" in refusal("list", tmp_path / "loop")
    assert "binary file" in capped("list", "/dev/zero").stderr


def test_folders_nested_too_deep(tmp_path):
    os.makedirs(tmp_path.joinpath(*"d" * 70))
    assert "folders nest more than 64 deep" in refusal("list", tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("DUMPS", 10, "more dumps than the limit of 10"),
        ("LINE_BYTES", 40, "a line is longer than the limit of 40 B"),
        ("DUMP_BYTES", 300, "a dump is larger than the limit of 300 B"),
    ],
)
def test_sizes_and_counts(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    monkeypatch.setattr("irscope.readers.log.BLOCK_BYTES", 100)
    log = log_of(tmp_path / "log", *[module("a.b " + "c" * 2000, "a.b " + "d" * 2000)] * 11)
    assert cause in refusal("list", log)


def test_a_runaway_regex_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_SECONDS", 0.3)
    log = log_of(tmp_path / "log", module(*["a" * 60 + "!b"] * 50))
    assert "stopped" in refusal("who", "-E", r"(a|aa)+\1b", log)


def function(lines):
    return module("func.func @f(%0: i32) {", *(f"  {line}" for line in lines), "}")


def chained(ops):
    return [f"%{n + 1} = {op} %{n}, %{n // 2} : i32" for n, op in enumerate(ops)]


def diff_of(tmp_path, old, new, mebibytes=400):
    result = capped("diff", "--json", 2, log_of(tmp_path / "log", old, new), mebibytes=mebibytes)
    found = json.loads(result.stdout)
    return [found[key] for key in ("added", "removed", "rewired", "moved")]


def test_edits_in_an_80_000_line_function(tmp_path):
    ops = random.Random(1).choices(["arith.addi", "arith.muli", "arith.xori"], k=80_000)
    edited = ["arith.subi" if n % 100 == 50 else op for n, op in enumerate(ops)]
    assert diff_of(tmp_path, function(chained(ops)), function(chained(edited))) == [800, 800, 0, 0]


def test_a_total_rewrite(tmp_path):
    old = [f"%{n + 1} = arith.constant {n} : i32" for n in range(80_000)]
    new = [f'"other.thing"(%0) {{key{n}}} : (i32) -> ()' for n in range(80_000)]
    assert diff_of(tmp_path, function(old), function(new)) == [80_000, 80_000, 0, 0]


@pytest.mark.parametrize(
    ("start", "unit", "end"),
    [('dense<"0x', "A0", '">'), ('"', r"\7FELF", '"'), ("array<i32: ", "12, ", "1>")],
    ids=["hex", "string", "array"],
)
def test_a_50_mb_line(tmp_path, start, unit, end):
    half = unit * (25_000_000 // len(unit))
    old, new = (
        function([f'"a.b"() {{v = {start}{half}{middle}{half}{end}}} : () -> ()'])
        for middle in ("", unit)
    )
    result = capped("diff", 2, log_of(tmp_path / "log", old, new), mebibytes=1000)
    assert result.stdout.startswith("2 pass-1  +1 −1")
    (tmp_path / "log").unlink()
