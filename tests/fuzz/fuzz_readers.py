"""Usage: pip install atheris; python tests/fuzz/fuzz_readers.py log|file|tree|lexer CORPUS."""

import io
import os
import random
import shutil
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["irscope"]):
    import irscope
    from irscope.cli import blame, compare, diff, invocation, main  # noqa: F401 - to instrument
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
        last, sink = str(passes[-1].index), io.TextIOWrapper(io.BytesIO())
        with redirect_stdout(sink), redirect_stderr(sink):
            for command in (["diff", last], ["diff", ".."], ["blame", last], ["repro", last]):
                main.run([*command, str(path)])
            main.run(["blame", "--line=3", last, str(path)])
            main.run(["compare", str(path), str(path)])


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


def mutate(data, most, seed):
    """Moving whole lines and dumps reaches the timeline, which changed bytes seldom do."""
    rng = random.Random(seed)
    separator = rng.choice([b"\n", BANNER, None])
    if separator is None:
        return atheris.Mutate(data, most)
    parts = data.split(separator)
    at = rng.randrange(len(parts))
    moved = parts[at] if rng.random() < 0.5 else parts.pop(at)
    if rng.random() < 0.7:
        parts.insert(rng.randint(0, len(parts)), moved)
    return separator.join(parts)[:most]


if __name__ == "__main__":
    target = {f.__name__: f for f in (log, file, tree, lexer)}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, target, custom_mutator=mutate)
    atheris.Fuzz()
