"""With `irscope --` before it, a command runs once and leaves the files that it leaves alone."""

import os
import random
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from irscope.compiler.scratch import Mirror
from irscope.compiler.spool import Spool
from tests import support
from tests.headless import Headless
from tests.support import (
    CASES,
    FAULTS,
    IRSCOPE,
    MATMUL,
    call,
    call_json,
    column,
    compile_command,
    refusal,
    tool,
)
from tests.workspace.test_running import CRASH, SOURCE, script

TOOLS = {
    "MLIR": "mlir-opt-22",
    "CC": "clang-22",
    "OPT": "opt-22",
    "LLC": "llc-22",
    "FC": "flang-22",
    "IREE": "iree-compile",
    "RUST": "rustc",
    "XDSL": "xdsl-opt",
}
FILES = {
    "a.c": '#include "near.h"\n#include <far.h>\nint a(int x) { return x * NEAR + FAR; }\n',
    "b.c": "int a(int);\nint main(void) { return a(2); }\n",
    "near.h": "#define NEAR 8\n",
    "inc/far.h": "#define FAR 1\n",
    "a.ll": "define i32 @f(i32 %x) {\n  %y = add i32 %x, 0\n  ret i32 %y\n}\n",
    "a.rs": "mod near;\npub fn f(x: u32) -> u32 { near::g(x) + 1 }\n",
    "near.rs": "pub fn g(x: u32) -> u32 { x * 8 }\n",
    "a.f90": "module m\ncontains\nsubroutine s(x)\nreal :: x\nx = x + 1\nend\nend\n",
    "mlir.rsp": "in.mlir --cse\n-o 'from file.mlir' --mlir-timing",
    "cc.rsp": "-c a.c -Iinc -o out/r.o",
    "out/old.d": "stale\n",
}
SCRIPTS = {
    "redirect": 'echo ran >> runs\n{MLIR} "$@" > out.mlir',
    "my-opt": 'echo ran >> runs\nTOOL={MLIR}\nexec "$TOOL" "$@" -o out.mlir',
    "logging": '{MLIR} "$@" --mlir-print-ir-after=cse 2>&1 | tee all.log',
    "last": 'for last; do :; done\n{CC} -Iinc -c "$@" -o "${{last%.c}}.obj"',
    "listing": 'echo "$@" >> calls\n{CC} -Iinc -c "$@"\ncat "$@" > all.c',
    "each": 'for f in "$@"; do {MLIR} --cse --mlir-print-ir-after-all "$f" -o "$f.out"; done',
}
COMMANDS = [
    "./redirect in.mlir --pass-pipeline=builtin.module(func.func(cse))",
    "./my-opt in.mlir --cse",
    "./logging in.mlir --cse",
    "./each in.mlir",
    "./last a.c",
    "sh listing a.c b.c",
    "{CC} -Iinc --target=x86_64-pc-windows-msvc -g -S a.c",
    "{CC} -Iinc -c a.c -fembed-bitcode",
    "{MLIR} in.mlir --cse --o out.mlir",
    "{MLIR} {HERE}/in.mlir --cse -o={HERE}/out/x.mlir",
    "{MLIR} in.mlir --pass-pipeline=builtin.module(func.func(cse)) -o in.mlir",
    "{MLIR} @mlir.rsp",
    "{MLIR} in.mlir --cse --mlir-generate-reproducer {HERE}/repro.mlir",
    "{MLIR} in.mlir --cse --snapshot-op-locations=filename=../work/snap.mlir",
    "{MLIR} in.mlir --cse --mlir-print-ir-after-all --mlir-print-ir-tree-dir=dumps",
    "{MLIR} large.mlir --cse --canonicalize -o out.mlir",
    "env A=1 nice -n 3 {MLIR} in.mlir --cse -o out.mlir",
    "{IREE} dispatch.mlir --compile-to=flow -o out.mlir --dump-compilation-phases-to=out",
    "{CC} -O1 -Iinc -c a.c -MD -MF {HERE}/out/old.d -o out/a.o",
    "{CC} -O1 -I inc -c a.c b.c",
    "{CC} -O1 -Iinc -g -gsplit-dwarf -c a.c -o{HERE}/out/a.o",
    "{CC} -O1 -Iinc -save-temps -Werror a.c b.c -o program",
    "{CC} -O1 -Iinc -c a.c -frecord-command-line -MJ entry.json",
    "{CC} @cc.rsp",
    "{OPT} -S -passes=instcombine a.ll -o a.ll",
    "{LLC} a.ll",
    "{FC} -O1 -c a.f90",
    "{RUST} -O --crate-type=lib a.rs --out-dir out --emit=dep-info,link",
    "{XDSL} loop.mlir -p cse,dce -o out.mlir",
    "sh -c '{MLIR} in.mlir --cse --mlir-print-ir-after-all > out.mlir'",
]


class Tools(dict):
    def __missing__(self, key):
        return tool(TOOLS[key])


def workplace(folder, command):
    """The same files, at the same path each time, since outputs may record it."""
    work = folder / "work"
    shutil.rmtree(work, ignore_errors=True)
    for name, text in FILES.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)
    shutil.copy(SOURCE, work / "in.mlir")
    shutil.copy(CASES / "loop.mlir", work)
    shutil.copy(FAULTS / "one-dispatch.mlir", work / "dispatch.mlir")
    (work / "large.mlir").write_text(SOURCE.read_text() + "// padding\n" * 7000)
    names = Tools(HERE=work)
    for name, body in SCRIPTS.items():
        script(work / name, body.format_map(names))
    return work, shlex.split(command.format_map(names))


def files_in(folder):
    found = {path.relative_to(folder): path for path in folder.rglob("*")}
    return {name: path.is_file() and path.read_bytes() for name, path in found.items()}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_files_are_those_of_the_command_alone(tmp_path, command):
    (temporary := tmp_path / "tmp").mkdir()
    env = {"TMPDIR": str(temporary)}
    work, words = workplace(tmp_path, command)
    subprocess.run(words, cwd=work, env=os.environ | env, capture_output=True, check=True)
    alone = files_in(tmp_path)
    for ours in (["list"], ["who", "--loc", "a.c:3", "."]):
        workplace(tmp_path, command)
        result = support.irscope(*ours, "--", *words, cwd=work, env=env)
        assert files_in(tmp_path) == alone
        if ours == ["list"] or words[0] == shutil.which("clang-22"):
            assert (result.returncode, "scratch" in result.err) == (0, False), result.err
    assert not os.path.exists("/dev/null.dwo")


@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("{MLIR} in.mlir --cse -o in.mlir", "in.mlir:12"),
        ("{CC} -O1 -Iinc -c a.c b.c", "a.c:3"),
        ("{FC} -O1 -c a.f90", "a.f90:5"),
        ("{RUST} -O --crate-type=lib a.rs -Clink-dead-code", "near.rs:1"),
    ],
)
def test_locations_come_from_the_scratch_run(tmp_path, command, place):
    work, words = workplace(tmp_path, command)
    rows = support.irscope_json("who", "--loc", place, ".", "--", *words, cwd=work)
    assert max(column(rows, "count")) > 0


def test_a_pipe_keeps_its_name_in_the_output(tmp_path):
    (tmp_path / "a.ll").write_text(FILES["a.ll"])
    line = f"{tool('opt-22')} -S -passes=instcombine <(cat a.ll) -o"
    both = f'{line} alone; "$0" list -- {line} ours'
    subprocess.run(["bash", "-c", both, IRSCOPE], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "ours").read_text() == (tmp_path / "alone").read_text()


def test_values_sees_the_input_that_the_command_overwrites(tmp_path):
    shutil.copy(CASES / "values.mlir", tmp_path / "in.mlir")
    command = compile_command(tmp_path / "in.mlir", "builtin.module(inline,canonicalize)")
    apart = call("values", "0..last", *command).out
    assert call("values", "0..last", *command, "-o", tmp_path / "in.mlir").out == apart


def test_locations_in_the_browser_do_not_run_the_command_again(tmp_path):
    output = tmp_path / "out.mlir"
    with Headless(command=(tool("mlir-opt-22"), str(SOURCE), "--cse", "-o", str(output))) as view:
        output.write_text("edited since")
        first = view.state.timeline
        assert view.browser.follower.source.add_locations()
        view.browser.follower.rerun()
        view.wait(lambda _: view.state.timeline is not first and view.state.timeline.finished)
        assert "loc(" in view.state.timeline.steps[1].after.text(locations=True)
    assert output.read_text() == "edited since"


@pytest.mark.parametrize("seed", range(5))
def test_no_path_leads_out_of_a_mirror(seed):
    rng = random.Random(seed)
    for _ in range(100):
        path = "/".join(rng.choices(["", "..", "..", ".", "tmp", "a-b"], k=rng.randint(2, 12)))
        before, after = rng.choice([("-o", ""), ("p{f=", "}"), ("p{f='", "'}"), ("-Wp,-MD,", "")])
        mirror = Mirror([word := before + path + after])
        confined = mirror.confined(word, copy=False).removeprefix(before).removesuffix(after)
        assert Path(mirror.cwd, confined).resolve().is_relative_to(Path(mirror.path).resolve())


@pytest.mark.parametrize("victim", ["{here}/victim", "victim", "../" * 40 + "{here}/victim"])
def test_a_replay_writes_nothing_that_a_log_names(tmp_path, monkeypatch, victim):
    monkeypatch.chdir(tmp_path)
    option = f"--snapshot-op-locations=filename={victim.format(here=tmp_path)}"
    call_json("list", "--keep", "kept", "--", tool("mlir-opt-22"), SOURCE, option)
    (tmp_path / "victim").write_text("mine")
    assert call("rewrites", 1, "--mlir-opt", tool("mlir-opt-22"), "kept").returncode in (0, 1)
    assert (tmp_path / "victim").read_text() == "mine"


def test_a_replay_writes_nothing_that_a_transform_script_names(tmp_path):
    (tmp_path / "in.mlir").write_text(f"""module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%m: !transform.any_op) {{
        %f = transform.structured.match ops{{["func.func"]}} in %m
          : (!transform.any_op) -> !transform.any_op
        %r = transform.apply_registered_pass "snapshot-op-locations"
          with options = {{"filename" = "{tmp_path}/victim"}} to %f
          : (!transform.any_op) -> !transform.any_op
        transform.yield
      }}
      func.func @f() {{ return }}
    }}""")
    command = ["--", tool("mlir-opt-22"), tmp_path / "in.mlir", "--transform-interpreter"]
    call_json("list", "--keep", tmp_path / "kept", *command)
    (tmp_path / "victim").unlink()
    assert "victim" in refusal("rewrites", 1, "--mlir-opt", command[1], tmp_path / "kept")
    assert not (tmp_path / "victim").exists()


@pytest.mark.parametrize("failing", [("crash.mlir", CRASH), ("none.mlir", MATMUL)])
def test_a_kept_run_outlives_a_failed_one(tmp_path, failing):
    call_json("list", "--keep", tmp_path, *compile_command(SOURCE, MATMUL))
    kept = files_in(tmp_path)
    command = compile_command(CASES / failing[0], failing[1])
    result = support.irscope("list", "--keep", tmp_path, *command)
    assert "still holds the run before" in result.err or result.returncode == 2
    assert files_in(tmp_path) == kept


def test_folders_that_the_first_release_kept(real_dumps):
    rows = call_json("who", "memref.alloca", real_dumps("kept/matmul"))
    assert column(rows, "count") == [0, 0, 0, 0, 4, 4]
    assert set(column(rows, "certainty")) == {"proven"}
    assert call_json("list", real_dumps("kept/crash"))[-1]["status"] == "crashed"


@pytest.mark.parametrize(
    ("command", "edited"),
    [
        ("{CC} -Iinc -c a.c -MD -MF out/old.d", "a.c"),
        ("{MLIR} in.mlir --cse --mlir-generate-reproducer=near.h --o b.c", "in.mlir"),
        ("{MLIR} in.mlir --cse --snapshot-op-locations=filename=near.h", "in.mlir"),
        ("{MLIR} @mlir.rsp", "mlir.rsp"),
        ("sh -c '{MLIR} in.mlir --cse --mlir-print-ir-after-all > near.h'", "in.mlir"),
    ],
)
def test_watch_runs_once_for_each_edit(tmp_path, monkeypatch, command, edited):
    work, words = workplace(tmp_path, command)
    monkeypatch.chdir(work)
    with Headless(command=tuple(words), watch=True) as view:
        source = view.browser.follower.source
        for runs in (1, 2):
            view.wait(lambda _, n=runs: source.run >= n and view.state.timeline)
            time.sleep(0.7)  # a rerun that should not happen has nothing to wait for
            assert source.run == runs
            with open(edited, "a") as file:
                file.write("\n")


def test_watch_comes_to_rest_when_a_script_rewrites_its_first_argument(tmp_path):
    shutil.copy(SOURCE, source := tmp_path / "in.mlir")
    wrapper = script(tmp_path / "tidy", f'{tool("mlir-opt-22")} "$@" -o {source}')
    with Headless(command=(str(wrapper), str(source), "--cse"), watch=True) as view:
        view.wait(lambda _: view.browser.follower.source.run == 5)
        time.sleep(0.7)
        assert view.browser.follower.source.run == 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGQUIT, signal.SIGTERM])
def test_an_interrupted_compiler_removes_its_half_written_output(tmp_path, number):
    os.mkfifo(library := tmp_path / "library")  # a pass that writes to it waits, after -o is opened
    snapshot = f"--snapshot-op-locations=filename={library}"
    command = [IRSCOPE, "list", "--", tool("mlir-opt-22"), SOURCE, snapshot, "-o", tmp_path / "out"]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as ours:
        while not (tmp_path / "out").exists():
            assert ours.poll() is None
            time.sleep(0.01)
        time.sleep(0.1)
        ours.send_signal(number)
        assert ours.wait(20) == 128 + number
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "command",
    [
        "{MLIR} @mlir.rsp",
        "{MLIR} --no-such-flag",
        "./my-opt --version",
        "sh -c '{MLIR} in.mlir --cse --mlir-print-ir-after-all'",
    ],
)
def test_an_open_stdin_that_nobody_reads(tmp_path, command):
    work, words = workplace(tmp_path, command)
    with subprocess.Popen([IRSCOPE, "list", "--", *words], cwd=work, stdin=subprocess.PIPE) as ours:
        assert ours.wait(30) == 2 * ("--version" in command or "no-such" in command)


def test_a_shell_line_gets_the_standard_input():
    line = f"{tool('mlir-opt-22')} --cse --mlir-print-ir-after-all"
    rows = support.irscope_json("list", "--", "sh", "-c", line, stdin=SOURCE.read_bytes())
    assert column(rows, "pass") == ["cse"]


def test_values_leaves_nothing_behind(tmp_path):
    command = compile_command(CASES / "values.mlir", "builtin.module(cse)")
    places = {"TMPDIR": str(tmp_path), "HOME": str(tmp_path)}
    assert support.irscope("values", 1, *command, env=places).returncode == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("blocks", "is_full"), [(0, False), (100, True)])
def test_a_disk_without_block_counts_is_not_full(monkeypatch, blocks, is_full):
    monkeypatch.setattr(os, "fstatvfs", lambda _: SimpleNamespace(f_blocks=blocks, f_bavail=0))
    assert Spool().disk_is_full == is_full
