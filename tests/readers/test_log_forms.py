"""A log reads the same however it was saved, pasted, piped or cut into blocks."""

import gzip
import random
import re
import subprocess

import pytest

import irscope
from irscope.ir.constants import ConstantFolder, Constants, FileOpener
from tests import support
from tests.support import call_json


def stamped(stamp):
    return lambda data: re.sub(rb"(?m)^(?=.|\n)", stamp, data)


FORMS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "colour": lambda data: re.sub(rb"(?m)^(.+)$", b"\x1b[1;31m\\1\x1b[0m", data),
    "github-stamps": stamped(b"2026-03-04T05:06:07.1234567Z "),
    "jenkins-stamps": stamped(b"[2026-03-04T05:06:07.123Z] "),
    "stamps-after-a-mention": lambda data: stamped(b"05:06:07 ")(b"$ make | grep IR Dump\n" + data),
    "text-above": lambda data: b"$ make\nwarning: stale cache\n\n" + data,
    "fence": lambda data: b"Here is my log:\n\n```mlir\n" + data + b"```\n",
    "no-last-line-break": bytes.rstrip,
    "no-blank-lines": lambda data: re.sub(rb"\n+", b"\n", data),
    "no-break-spaces": lambda data: data.replace(b" ", "\N{NO-BREAK SPACE}".encode()),
    "gzip": gzip.compress,
}


def summary(path):
    passes = irscope.load(path)
    return [(row.index, row.name, row.status, row.complete, row.program()) for row in passes]


@pytest.fixture
def log(real_dumps):
    return real_dumps("mlir-opt-22/both-mt.log")


@pytest.mark.parametrize("form", FORMS)
def test_the_form_changes_nothing(log, tmp_path, form):
    (tmp_path / "log").write_bytes(FORMS[form](log.read_bytes()))
    assert summary(tmp_path / "log") == summary(log)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe(log, pack):
    piped = support.irscope_json("who", "scf.for", "-", stdin=pack(log.read_bytes()))
    assert piped == call_json("who", "scf.for", log)


@pytest.mark.parametrize("size", [61, 509, 4096])
@pytest.mark.parametrize("form", ["crlf", "bom", "colour", "github-stamps"])
def test_block_boundaries_change_nothing(real_dumps, tmp_path, monkeypatch, form, size):
    log = real_dumps("mlir-opt-22/odd.log")
    expected = summary(log)
    (tmp_path / "log").write_bytes(FORMS[form](log.read_bytes()))
    monkeypatch.setattr("irscope.readers.log.BLOCK_BYTES", size)
    assert summary(tmp_path / "log") == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_log_cut_anywhere_never_shows_the_cut_as_a_deletion(real_dumps, tmp_path, seed):
    data = real_dumps("mlir-opt-22/after.log").read_bytes()
    (tmp_path / "log").write_bytes(data[: random.Random(seed).randrange(2000, len(data))])
    passes = irscope.load(tmp_path / "log")
    assert all((count.delta or 0) >= 0 for count in passes.counts("return"))


@pytest.mark.parametrize("seed", range(10))
def test_constants_fold_alike_in_any_blocks_and_unfold_exactly(tmp_path, seed):
    rng = random.Random(seed)
    hexes = [f'dense<"0x{rng.randbytes(size).hex()}">' for size in (127, 128, 129, 3000)]
    lists = [f"dense<{[rng.randrange(999) for _ in range(size)]}>" for size in (5, 210, 2000)]
    lines = [" ".join(rng.choices(hexes + lists, k=rng.randint(1, 3))) for _ in range(12)]
    data = "".join(line + "\n" for line in lines).encode()
    (tmp_path / "file").write_bytes(data)
    folded = []
    for size in (len(data), rng.randint(1, 3000)):
        constants = Constants()
        folder = ConstantFolder(constants, FileOpener(str(tmp_path / "file")))
        blocks = [folder.feed(data[at : at + size]) for at in range(0, len(data), size)]
        folded.append(b"".join([*blocks, folder.feed(b"", last=True)]))
        assert b"".join(constants.unfold(folded[-1])) == data
    assert folded[0] == folded[1]
    assert len(folded[0]) < len(data) / 2


def test_buffered_output_of_one_chunk_in_front_of_the_next_banner(split_input, tmp_path):
    command = [support.tool("mlir-opt-22"), split_input, f"--pass-pipeline={support.MATMUL}"]
    command += ["--split-input-file", "--mlir-print-ir-after-all", "--mlir-disable-threading"]
    with (tmp_path / "merged").open("wb") as merged, (tmp_path / "alone").open("wb") as alone:
        subprocess.run(command, stdout=merged, stderr=merged, check=True)
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=alone, check=True)
    assert summary(tmp_path / "merged") == summary(tmp_path / "alone")
    assert irscope.load(tmp_path / "merged").notices == []
