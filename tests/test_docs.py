"""Runs each page of the manual, in a copy of tests/cases. A `console` block shows its output."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT

import pytest

from irscope.cli.arguments import COMMANDS
from tests import regenerate_keys_page
from tests.support import CASES, IRSCOPE, MATMUL, ROOT, irscope, tool

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page):
    """The set-up commands are run by .ci/run."""
    return [block for block in BLOCK.findall(page.read_text()) if "venv" not in block[1]]


def check_session(text, folder, env):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        printed = subprocess.run(
            ["bash", "-c", command], cwd=folder, env=env, input=b"", stdout=PIPE, stderr=STDOUT
        ).stdout.decode()
        pattern = re.escape(expected).replace(re.escape("...\n"), "(?s:.*?)")
        pattern = pattern.replace(re.escape("..."), ".*")
        assert re.fullmatch(pattern, printed), f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_documented_commands_work(page, tmp_path):
    folder = shutil.copytree(CASES, tmp_path / "cases")
    llvm = Path(tool("mlir-opt-22")).resolve().parent
    env = os.environ | {"PATH": f"{Path(IRSCOPE).parent}:{llvm}:{os.environ['PATH']}"}
    compiler = ["mlir-opt", "matmul.mlir", f"--pass-pipeline={MATMUL}"]
    assert irscope("list", "--keep", "run", "--", *compiler, cwd=folder, env=env).returncode == 0
    for language, code in blocks(page):
        if language == "console":
            check_session(code, folder, env)
            continue
        runner = [sys.executable] if language == "python" else ["bash", "-eo", "pipefail"]
        result = subprocess.run(
            [*runner, "-c", code], cwd=folder, env=env, capture_output=True, input=b""
        )
        assert result.returncode == 0, f"{code}\n{result.stderr.decode()}"


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"^python3 .*pytest.*$", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()


def test_the_keys_page_is_current():
    assert regenerate_keys_page.PAGE.read_text() == regenerate_keys_page.page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text()


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name):
    assert f"example:\n  irscope {name} " in irscope(name, "--help").out


@pytest.mark.parametrize(
    ("words", "expected"), [("irscope wh", "who"), ("irscope who --any", "--any-names")]
)
def test_bash_completes(words, expected):
    script = irscope("completion", "bash").out + (
        f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; _shtab_irscope; echo $COMPREPLY"
    )
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == expected
