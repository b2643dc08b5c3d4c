"""Usage: pip install atheris; python tests/fuzz/fuzz_readers.py log|file|tree|lexer CORPUS."""

import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["irscope"]):
    import irscope
    from irscope.ir.lexer import tokens
    from irscope.ir.mlir.language import MLIR
    from irscope.ir.store import decode
    from irscope.workspace import api

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name) / "dumps"
BANNER = b"// -----// IR Dump"
ROOT = "builtin_module_no-symbol-name"
SCOPES = ["", "func_func_f0", "func_func_twin", ROOT, "builtin_module_a/func_func_twin"]


def ask(path):
    """Only an IrscopeError may come out, and a row is unchanged only if its diff is empty."""
    with suppress(irscope.IrscopeError):
        passes = api.load(path)
        passes.counts("func", regex=False)
        for row in passes:
            changes = row.diff()
            assert row.status != "unchanged" or changes.rewired == 0
            _ = row.notes, row.messages, row.program(locations=True)


def write(files):
    shutil.rmtree(FOLDER, ignore_errors=True)
    for name, data in files:
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / name).write_bytes(data)


def log(data):
    write([("log", data)])
    ask(FOLDER / "log")


def file(data):
    write((f"{n}.mlir", part) for n, part in enumerate(data.split(BANNER)[:4]))
    ask(FOLDER)


def tree(data):
    """Each dump of a log becomes a file, whose folder and counters follow from its length."""
    files = []
    for n, part in enumerate(data.split(BANNER)[1:8]):
        scope = os.path.join(ROOT, SCOPES[len(part) % len(SCOPES)]).rstrip("/")
        counters = f"{len(part) % 3}_" * scope.count("/")
        files.append((f"{scope}/{counters}{n}_pass.mlir", BANNER + part))
    write(files)
    ask(FOLDER)


def lexer(data):
    text, position = decode(data), 0
    for start, end, _ in tokens(text, MLIR):
        assert position <= start < end <= len(text)
        position = end


if __name__ == "__main__":
    target = {f.__name__: f for f in (log, file, tree, lexer)}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, target)
    atheris.Fuzz()
