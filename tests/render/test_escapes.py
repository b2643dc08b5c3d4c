"""Nothing in a dump, a message or a file name can act on the terminal."""

import os
import pty
import re
import subprocess

import pytest

from tests.support import IRSCOPE, call, call_json

# A window title, a screen clear, a C1 control, a bidi override, markup and an invalid byte.
NASTY = "\x1b]0;x\x07\x1b[2J\x9b\u202e[bold]".encode() + b"\xff"
SHOWN = r"\x1b]0;x\x07\x1b[2J\x9b\u202e[bold]\xff"
UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def log(real_dumps, tmp_path):
    """A real failed compile, with the text put into its IR, a pass's name and the error."""
    data = real_dumps("mlir-opt-22/fail-before+failure.log").read_bytes()
    data = data.replace(b"(canonicalize)", b"(canon" + NASTY + b")")
    data = data.replace(b"@ok", b'@"ok' + NASTY + b'"').replace(b"error: ", b"error: " + NASTY)
    path = tmp_path / os.fsdecode(b"log" + NASTY)
    path.write_bytes(data)
    return path


def assert_harmless(result):
    text = (result.stdout + result.stderr).decode()
    assert not UNSAFE.search(re.sub("\x1b\\[[\\d;]*m", "", text)), text
    return text


@pytest.mark.parametrize("colour", ["always", "never"])
@pytest.mark.parametrize(
    "command",
    [
        ["list"],
        ["who", "arith"],
        ["diff", 1],
        ["blame", 1],
        ["blame", "--line", 3, 1],
        ["bisect", "--test", "grep -q addi {}"],
        ["show", "canon"],
        ["list", "--scope", os.fsdecode(NASTY)],
    ],
    ids=lambda command: command[0],
)
def test_commands_show_it_as_text(log, command, colour):
    text = assert_harmless(call(*command, f"--color={colour}", log))
    assert SHOWN in text


def test_compare(log, real_dumps):
    assert SHOWN in assert_harmless(
        call("compare", log, real_dumps("mlir-opt-22/fail-afterall.log"))
    )


def test_json_escapes_it(log):
    assert_harmless(call("list", "--json", log))
    assert call_json("list", log)[1]["pass"] == "canon" + os.fsdecode(NASTY)


def test_file_names(tmp_path):
    (tmp_path / os.fsdecode(b"1" + NASTY + b".mlir")).write_text("module {\n}\n")
    (tmp_path / os.fsdecode(NASTY)).touch()
    assert assert_harmless(call("list", tmp_path)).count(SHOWN) == 2
    assert SHOWN in assert_harmless(call("list", tmp_path / os.fsdecode(b"none" + NASTY)))


@pytest.mark.parametrize("command", ["show", "repro"])
def test_ir_is_exact_in_a_pipe_and_escaped_on_a_terminal(log, command):
    assert NASTY in call(command, 2, log).stdout
    ours, theirs = pty.openpty()
    subprocess.run([IRSCOPE, command, "--color=never", "2", log], stdout=theirs, stderr=theirs)
    text = os.read(ours, 1 << 16).decode().replace("\r\n", "\n")
    os.close(ours)
    os.close(theirs)
    assert SHOWN in text
    assert not UNSAFE.search(text)


def test_a_nul_in_a_symbol(log):
    log.write_bytes(log.read_bytes().replace(b'@"ok', b'@"o\\00k'))
    assert "@o\\00k" in assert_harmless(call("diff", 1, log))
