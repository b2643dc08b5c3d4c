"""The installed command in a real pseudo-terminal."""

import base64
import os
import re
import signal
import sys
import termios
from pathlib import Path

import pytest

from irscope.workspace.labs import BUNDLED
from tests.support import CASES, MATMUL, dump_tree, mlir_opt, tool
from tests.terminal import ENTER, Terminal

SOURCE = CASES / "matmul.mlir"


def is_restored(terminal):
    output = bytes(terminal.output)
    undone = [
        (b"\x1b[?1049h", b"\x1b[?1049l"),
        (b"\x1b[?25l", b"\x1b[?25h"),
        (b"\x1b[?1000h", b"\x1b[?1000l"),
    ]
    return termios.tcgetattr(terminal.slave) == terminal.settings and all(
        output.rfind(off) > output.rfind(on) for on, off in undone
    )


def test_the_main_job(tmp_path):
    with Terminal(dump_tree(tmp_path / "dumps", SOURCE, MATMUL), size=(80, 24)) as terminal:
        terminal.wait("2 of 5 changed")
        terminal.press("/memref.alloca", "first appears after 4 convert-vector-to-scf")
        terminal.press(ENTER, "= memref.alloca()")
        terminal.resize(200, 50)
        terminal.wait("details")
        terminal.send("q")
        assert terminal.exit_status() == 0


@pytest.mark.parametrize(
    ("way_out", "status"), [("q", 0), ("\x03", 0), (signal.SIGTERM, 143), (signal.SIGINT, 130)]
)
def test_the_terminal_is_restored(way_out, status):
    with Terminal("demo") as terminal:
        terminal.wait("3 of 5 changed")
        terminal.send(way_out) if isinstance(way_out, str) else terminal.process.send_signal(
            way_out
        )
        assert terminal.exit_status() == status
        assert is_restored(terminal)


def test_bad_input_leaves_its_message_on_a_restored_terminal(tmp_path):
    with Terminal(tmp_path) as terminal:
        assert terminal.exit_status() == 2
        assert b"without --mlir-print-ir-after-all" in terminal.output
        assert is_restored(terminal)


def test_nothing_is_written_while_idle():
    with Terminal("demo") as terminal:
        terminal.wait("+96 −30")
        for keys in ("", "/alloca"):
            terminal.send(keys)
            terminal.settle(1)
            assert not terminal.read(1.5)


def test_a_pipe_is_browsable_while_it_streams():
    log = mlir_opt(SOURCE, MATMUL, "--mlir-print-ir-after-all").stderr
    cut = log.index(b"(convert-scf-to-cf)") + 500
    reader, writer = os.pipe()
    with Terminal("-", stdin=reader) as terminal, open(writer, "wb", buffering=0) as pipe:
        os.close(reader)
        pipe.write(log[:cut])
        terminal.wait("of 4 changed…")
        terminal.press("/memref.alloca", "first appears after 4")
        pipe.write(log[cut:])
        pipe.close()
        terminal.wait("2 of 5 changed")


def test_copy_uses_osc_52_and_the_mouse_can_be_left_alone():
    with Terminal("demo", "--no-mouse") as terminal:
        terminal.wait("3 of 5 changed")
        terminal.press("]y", "copied the line")
        assert base64.b64decode(re.search(rb"\x1b]52;c;(.*?)\a", terminal.output)[1]).startswith(
            b"linalg.fill"
        )
        assert b"\x1b[?1000h" not in terminal.output


def test_a_click_selects_a_pass():
    with Terminal("demo") as terminal:
        terminal.wait("3 of 5 changed")
        terminal.press("\x1b[<0;8;8M\x1b[<0;8;8m", "4 convert-vector-to-scf  +57")


def test_the_editor_gets_the_terminal_and_gives_it_back(tmp_path):
    copy = tmp_path / "copy"
    env = {"EDITOR": f"sh -c 'echo editing; read line; cp $0 {copy}'", "TMPDIR": str(tmp_path)}
    with Terminal("demo", env=env) as terminal:
        terminal.wait("3 of 5 changed")
        terminal.press("e", "editing")
        terminal.screen.reset()
        terminal.press(ENTER, "3 of 5 changed")
        terminal.send("q")
        assert terminal.exit_status() == 0
    assert "func.func @matmul" in copy.read_text()
    assert list(tmp_path.iterdir()) == [copy]


@pytest.mark.parametrize("way_out", ["q", "\x03", "hang up"])
def test_no_process_or_file_is_left_behind(tmp_path, way_out):
    compiler, pid, scratch = tmp_path / "slow-opt", tmp_path / "pid", tmp_path / "scratch"
    scratch.mkdir()
    compiler.write_text(f"#!/bin/sh\nsleep 600 &\necho $! > {pid}\nwait\n")
    compiler.chmod(0o755)
    with Terminal("--", compiler, SOURCE, env={"TMPDIR": str(scratch)}) as terminal:
        terminal.wait(lambda text: "reading" in text and pid.exists() and pid.read_text().strip())
        terminal.hang_up() if way_out == "hang up" else terminal.send(way_out)
        assert terminal.exit_status() in (0, 129)
    status = Path("/proc", pid.read_text().strip(), "stat")
    assert not status.exists() or status.read_text().split()[2] == "Z"
    assert not list(scratch.iterdir())


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads memory from /proc")
def test_200_reruns_end_on_the_right_timeline_without_growing(tmp_path):
    pipeline, compiler, scratch = tmp_path / "passes.txt", tmp_path / "my-opt", tmp_path / "scratch"
    scratch.mkdir()
    real = tool("mlir-opt-22")
    compiler.write_text(f'#!/bin/sh\nexec {real} "$@" $(cat {pipeline})\n')
    compiler.chmod(0o755)
    passes = ["--cse", "--convert-vector-to-scf", "--canonicalize", "--sccp", "--convert-scf-to-cf"]
    source = tmp_path / "input.mlir"

    def edit(run):
        pipeline.write_text(" ".join(passes[: 2 + run % 4]))
        (tmp_path / "saving").write_text(SOURCE.read_text().replace("@matmul", f"@run{run}x"))
        os.replace(tmp_path / "saving", source)

    def footprint():
        process = Path("/proc", str(terminal.process.pid))
        kilobytes = int(re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1])
        return kilobytes, len(list((process / "fd").iterdir()))

    edit(0)
    with Terminal(
        "--watch", "--", compiler, source, size=(100, 12), env={"TMPDIR": str(scratch)}
    ) as terminal:
        terminal.wait("@run0x")
        for run in range(1, 201):
            edit(run)
            terminal.wait(
                lambda text, run=run: f"@run{run}x" in text and f"of {2 + run % 4} changed" in text
            )
            if run == 50:
                memory, files = footprint()
        terminal.settle()
        assert footprint()[0] < memory + 10_000
        assert footprint()[1] <= files + 8
        assert not list(scratch.iterdir())
        terminal.send("q")
        assert terminal.exit_status() == 0


def test_compare_opens_at_the_first_divergence():
    runs = [BUNDLED / "dumps" / name for name in ("matmul", "unrolled")]
    with Terminal("compare", "--browse", *runs, size=(160, 30)) as terminal:
        terminal.wait("The runs first diverge at 4 convert-vector-to-scf and never meet again")
        terminal.wait(
            lambda text: re.search(r"4 convert-vector-to-scf .*against the other run", text)
        )


def test_hostile_text_is_shown_and_never_obeyed(tmp_path):
    hostile = "\x1b]0;pwned\x07\x9b2J\u202e[/b]".encode() + b"\xff"
    log = (BUNDLED / "dumps" / "failure" / "dumps.log").read_bytes()
    for word in (b"vendor.fft", b"not bufferized", b"(one-shot-bufferize"):
        log = log.replace(word, word + hostile)
    path = tmp_path / os.fsdecode(hostile.replace(b"/", b""))
    path.write_bytes(log)
    shown = r"\x1b]0;pwned\x07\x9b2J\u202e[/b]\xff"
    with Terminal(path, size=(220, 50)) as terminal:
        terminal.wait(
            lambda text: f"vendor.fft{shown}" in text and f"not bufferized{shown}" in text
        )
        for keys in ("M", "Mi", "qc", "qvB", "H", "qS"):
            terminal.send(keys)
            terminal.settle()
    assert not re.search(b"\x1b]0;|pwned\x07|\xc2\x9b|\xe2\x80\xae|\xff", terminal.output)


def test_a_hangup_that_comes_while_a_job_is_being_started():
    script = """
import signal
from irscope.cli.main import main
from irscope.tui import lanes

def start_thread(work, start=lanes.start_thread):
    signal.raise_signal(signal.SIGHUP)
    start(work)

lanes.start_thread = start_thread
main()
"""
    with Terminal("-c", script, "demo", program=sys.executable) as terminal:
        assert terminal.process.wait(10) == 128 + signal.SIGHUP
