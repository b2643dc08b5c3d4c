"""A system that refuses forks, threads, executable memory or low descriptors changes no answer."""

import os
import re
import subprocess
import sys
import threading
import time
from functools import cached_property

import pytest

from irscope import forked
from irscope.analysis.query import Matcher, Query
from irscope.progress import unattended
from tests.support import CASES, MATMUL, ROOT, compile_command

# Each runs in a new process, before irscope is imported. Status 77 skips the test.
SYSTEMS = {
    "ordinary": "",
    "no processes": """
if os.getuid() == 0:  # root has no limit; this keeps only its right to read and write files
    prctl(8, 1)  # PR_SET_KEEPCAPS
    os.setuid(65534)
    libc.capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)(2, 2))
resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
""",
    "no fork": """
def refuse():
    raise OSError(12, "Cannot allocate memory")
os.fork = refuse
""",
    "no threads": """
def refuse(_):
    raise RuntimeError("can't start new thread")
threading.Thread.start = refuse
""",
    "no JIT": """
if prctl(65, 1):  # PR_SET_MDWE, as systemd's MemoryDenyWriteExecute uses
    sys.exit(77)
""",
    "many files": """
resource.setrlimit(resource.RLIMIT_NOFILE, (2048, 2048))
while os.open(os.devnull, os.O_RDONLY) < 1100:
    pass
""",
}
SCRIPT = """
import ctypes, os, resource, sys, threading
libc = ctypes.CDLL(None)
def prctl(option, value):
    return libc.prctl(*map(ctypes.c_ulong, (option, value, 0, 0, 0)))
{}
from irscope import limits
from irscope.analysis import blame, diff
from irscope.cli import main, printing
from irscope.readers import ahead
ahead.PART_BYTES, limits.SEARCH_SECONDS = 20_000, 2
blame._LINES_WORTH_A_FORK = diff._LINES_WORTH_A_FORK = 1
printing._ROWS_PER_BATCH = 50
main.main()
"""
RESTRICTED = list(SYSTEMS)[1:]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses prctl")


def run_on(system, *arguments, stdin=b""):
    command = [sys.executable, "-c", SCRIPT.format(SYSTEMS[system]), *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, cwd=ROOT, timeout=60)
    if result.returncode == 77:
        pytest.skip("this kernel cannot deny executable memory")
    assert b"Traceback" not in result.stderr, result.stderr.decode()
    return result.returncode, result.stdout.decode(), result.stderr.decode()


@pytest.mark.parametrize(
    "arguments",
    [
        ["who", "-E", r"arith\.\w+ %\d", "iree/small-tree-mt"],
        ["list", "--stat", "iree/small-log-mt.log"],
        ["blame", "last", "iree/small-tree-mt"],
        ["diff", "first..last", "iree/small-tree-mt"],
        ["list", "-"],
    ],
    ids=" ".join,
)
def test_the_answers_are_the_same(real_dumps, arguments):
    *words, source = arguments
    stdin = real_dumps("iree/small-log-mt.log").read_bytes() if source == "-" else b""
    words.append(source if stdin else real_dumps(source))
    expected = run_on("ordinary", *words, stdin=stdin)
    assert expected[0] == 0
    for system in RESTRICTED:
        assert run_on(system, *words, stdin=stdin) == expected, system


@pytest.mark.parametrize("system", RESTRICTED)
def test_a_compiler_runs_or_is_refused_in_words(system):
    arguments = ["who", "memref.alloca", *compile_command(CASES / "matmul.mlir", MATMUL)]
    status, out, err = run_on(system, *arguments)
    if system == "no processes":
        assert (status, "cannot run" in err) == (2, True)
    else:
        assert (status, out) == run_on("ordinary", *arguments)[:2]


def test_reducing_without_threads():
    command = compile_command(CASES / "matmul.mlir", MATMUL)
    arguments = ["reduce", "--grep", "memref.alloca", "convert-vector-to-scf", *command]
    assert run_on("no threads", *arguments)[:2] == (0, run_on("ordinary", *arguments)[1])


@pytest.mark.parametrize("system", ["no processes", "no JIT"])
@pytest.mark.parametrize("length", [26, 60])  # just under PCRE2's own limit, and far over it
def test_a_runaway_regex_is_stopped(tmp_path, system, length):
    lines = f"  {'a' * length}!b\n" * 20_000
    banner = "// -----// IR Dump After CSE (cse) //----- //\n"
    (tmp_path / "log").write_text(f"{banner}func.func @f() {{\n{lines}}}\n")
    status, _, err = run_on(system, "who", "-E", r"(a|aa)+\1b", tmp_path / "log")
    assert (status, "stopped" in err) == (2, True)


@pytest.mark.parametrize(
    "regex", [r"%\d+", "^$", "$", r"\A\w", r".\z", r"\{\s+%", r"\}(?!\n)", r"[^@]*f32", r"x*"]
)
def test_counting_stepwise_gives_the_same_count(regex):
    matcher = Matcher(Query(regex), {}, regex=True)
    text = b"\n".join(path.read_bytes() for path in sorted(CASES.glob("*.mlir"))).strip()
    assert matcher.count_stepwise(unattended, text) == matcher.count(text)


def test_a_child_takes_what_other_threads_hold(tmp_path, monkeypatch):
    parent, lock = os.getpid(), forked.Lock()
    arrived, leave = threading.Event(), threading.Event()

    def wait_in_parent():
        if os.getpid() == parent:
            arrived.set()
            leave.wait()

    monkeypatch.setattr(sys, "wait_in_parent", wait_in_parent, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "slow_module.py").write_text("import sys\nsys.wait_in_parent()\nANSWER = 42\n")

    class Holder:
        @cached_property
        def answer(self):
            with lock:
                return __import__("slow_module").ANSWER

    def in_time(_progress):
        assert time.monotonic() < due, "the child is deadlocked"

    thread = forked.start_thread(lambda: Holder().answer)
    arrived.wait()
    due = time.monotonic() + 10
    try:
        assert forked.killable(lambda: Holder().answer, lambda: 0, in_time) == 42
    finally:
        leave.set()
        thread.join()


def test_only_one_module_forks_or_makes_a_lock_that_a_child_could_inherit():
    forks = r"os\.fork|register_at_fork|multiprocessing|ProcessPool|active_count|select\.select"
    locks = r"\b(?:R?Lock|Condition|Semaphore)\b"
    for path in (ROOT / "irscope").rglob("*.py"):
        if path.name != "forked.py":
            text = path.read_text()
            assert not re.search(forks, text), path
            if "tui" not in path.relative_to(ROOT).parts:  # no child runs the browser's code
                assert not re.search(rf"threading(?:\.| import .*){locks}", text), path
