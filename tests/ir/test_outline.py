"""The outline loses nothing: printing a dump's outline gives back its ops, in their order.

python -m tests.ir.test_outline PATH... checks any other logs and trees.
"""

import lzma
import re
import sys
from pathlib import Path

import pytest

from irscope.ir.library import Library
from irscope.ir.llvm.language import LLVM
from irscope.ir.mlir import embedding
from irscope.ir.mlir.language import MLIR
from irscope.ir.node import pieces
from irscope.readers.lines import clean
from tests import programs
from tests.frontends.test_llvm import opt_log, unoptimised
from tests.oracle import AFTER, BEFORE, ONE_THREAD
from tests.support import FAULTS, printed_by

BANNER = re.compile(rb"^// -----// IR Dump.*? //----- //\s", re.MULTILINE)
DEFINITION = re.compile(rb"^([#!][\w$-]+) = (.*(?:\n[ \]].*)*)\n", re.MULTILINE)
ALIAS = re.compile(rb'"(?:[^"\\]|\\.)*"|[#!][\w$-]+(?![\w.<])')
# All that differs between the spellings of an alias's value, and of an op's name.
SPELLING = re.compile(rb"[#!]\w+\.[\w.]+(?=<)|\bloc\b|builtin\.(?=module )|[() ]")


def spelled_out(text):
    values = dict(DEFINITION.findall(text))

    def value(use):
        return ALIAS.sub(value, values[use[0]]) if use[0] in values else use[0]

    lines = SPELLING.sub(b"", ALIAS.sub(value, DEFINITION.sub(b"", text))).split(b"\n")
    return [line for line in lines if line]


def round_trips(log, outliner=None):
    """How many distinct dumps a log has. Each must come back whole, with only messages after it."""
    outliner, checked = outliner or Library().outliner(MLIR), 0
    for body in dict.fromkeys(BANNER.split(clean(log))[1:]):
        if body:
            outline = outliner.outline(body)
            text = b"".join(embedding.printed(outline.node, locations=True))
            assert spelled_out(text) == spelled_out(body[: outline.extent.end])
            assert not re.match(rb"[ }\]]*\n|\}|[#!]\S+ = ", body[outline.extent.end :])
            checked += 1
    return checked


def round_trips_under(path):
    outliner = Library().outliner(MLIR)
    files = [
        file
        for file in (path, *path.rglob("*"))
        if file.is_file() and "printir-mt" not in file.name
    ]
    return sum(round_trips(text, outliner) for text in {file.read_bytes() for file in files})


@pytest.mark.parametrize("folder", ["mlir-opt-22", "mlir-opt-16", "iree", "triton"])
def test_every_real_dump(real_dumps, folder):
    assert round_trips_under(real_dumps(folder)) > 10


@pytest.mark.parametrize("name", ["nested-dumps", "attention-2"])
def test_the_logs_of_faults(name):
    log = lzma.decompress((FAULTS / f"{name}.log.xz").read_bytes())
    assert round_trips(log) > 10


@pytest.mark.parametrize("seed", range(20))
def test_generated_programs(seed):
    case = programs.case(seed)
    flags = [*case.flags, case.pipeline(), BEFORE, AFTER, ONE_THREAD]
    assert round_trips(printed_by(case.tool, *flags, text=case.text).stderr) > 0


def test_llvm_keeps_every_line(tmp_path):
    log = opt_log(
        tmp_path / "log", unoptimised(tmp_path / "a.ll"), "-print-after-all", "-print-module-scope"
    )
    outliner = Library().outliner(LLVM)
    bodies = set(re.split(rb"(?m)^; \*\*\* IR Dump .*\n", log.read_bytes())[1:])
    assert len(bodies) > 30
    for body in bodies:
        kept = b"\n".join(piece.text.read() for piece, _ in pieces(outliner.outline(body).node))
        code = re.compile(rb"(?m)^(?:  |define |declare |@|attributes ).*")
        assert sorted(code.findall(kept)) == sorted(code.findall(body))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(argument, round_trips_under(Path(argument)), "dumps")
