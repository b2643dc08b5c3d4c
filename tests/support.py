"""Runs the real compilers and the installed command."""

import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
FAULTS = ROOT / "tests" / "faults"
IRSCOPE = str(Path(sys.executable).parent / "irscope")
MATMUL = (
    "builtin.module(func.func(convert-linalg-to-loops),canonicalize,cse,"
    "convert-vector-to-scf,convert-scf-to-cf)"
)


def tool(name):
    """The path of a compiler. Without it the test is skipped, except in CI."""
    path = shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)
    # heir_py keeps its program inside the package.
    path = path or shutil.which(name, path=Path(sysconfig.get_path("platlib"), "heir"))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def printed_by(name, *arguments, text=""):
    command = [tool(name), *map(str, arguments)]
    return subprocess.run(command, input=text.encode(), capture_output=True, timeout=120)


def irscope(*arguments, stdin=b"", cwd=None, env=None):
    result = subprocess.run(
        [IRSCOPE, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=env and os.environ | env,
        timeout=120,
    )
    result.out, result.err = (s.decode(errors="replace") for s in (result.stdout, result.stderr))
    assert "Traceback" not in result.err, result.err
    return result


def irscope_json(command, *arguments, **options):
    result = irscope(command, "--json", *arguments, **options)
    assert result.returncode in (0, 1), result.err
    return json.loads(result.out)


def call(*arguments):
    """As `irscope`, but in this process, which saves starting Python."""
    from irscope.cli.main import run

    streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2)]
    with redirect_stdout(streams[0]), redirect_stderr(streams[1]):
        status = run(list(map(str, arguments)))
    stdout, stderr = (stream.buffer.getvalue() for stream in streams)
    out, err = (data.decode(errors="replace") for data in (stdout, stderr))
    return SimpleNamespace(returncode=status, stdout=stdout, stderr=stderr, out=out, err=err)


def call_json(command, *arguments):
    result = call(command, "--json", *arguments)
    assert result.returncode in (0, 1), result.err
    return json.loads(result.out)


def refusal(*arguments):
    """The message with which a command refuses bad input."""
    result = call(*arguments)
    assert (result.returncode, result.out) == (2, ""), result.out + result.err
    return result.err


def column(rows, key):
    return [row[key] for row in rows]


def counts(query, *source):
    return column(call_json("who", query, *source), "count")


def mlir_opt(source, pipeline, *flags, version=22, check=True):
    command = [tool(f"mlir-opt-{version}"), source, f"--pass-pipeline={pipeline}", *flags]
    return subprocess.run(list(map(str, command)), capture_output=True, check=check, timeout=60)


def compile_command(source, pipeline, *flags, version=22):
    """The arguments that make a compiler the source of a command."""
    return ["--", tool(f"mlir-opt-{version}"), source, f"--pass-pipeline={pipeline}", *flags]


def dump_tree(folder, source, pipeline, *flags, **options):
    """With no flags, every pass is dumped after it runs."""
    flags = flags or ["--mlir-print-ir-after-all"]
    mlir_opt(source, pipeline, *flags, f"--mlir-print-ir-tree-dir={folder}", **options)
    return folder


def dump_log(path, source, pipeline, *flags, **options):
    flags = flags or ["--mlir-print-ir-after-all"]
    path.write_bytes(mlir_opt(source, pipeline, *flags, **options).stderr)
    return path
