"""`irscope report`, read back by a CommonMark parser and an HTML parser."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from irscope.errors import Cancelled
from irscope.render.layout import Layout, lay_out
from irscope.report import effort, page, privacy
from irscope.report.markdown import GITHUB_LIMIT, hunk_markdown, report_markdown
from irscope.report.saving import save_page
from irscope.report.subject import Subject
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import MANIFEST, Request
from tests.support import (
    CASES,
    MATMUL,
    call,
    call_json,
    compile_command,
    dump_log,
    refusal,
    tool,
)

UNREGISTERED = "--allow-unregistered-dialect"
HOSTILE = "``` ~~~ </details><script>x()</script> <img src=x> @octocat #123 a|b [l](u) :tada: &lt;"
# What GitHub or Markdown would act on, were it outside code.
ACTIVE = re.compile(r"[@#<>|`~*_\[\]&\\]|:\w+:|www\.")


class Markdown:
    def __init__(self, text):
        self.text = text
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
        inline = [child for token in tokens for child in token.children or ()]
        self.kinds = {token.type for token in inline}
        self.prose = "\n".join(t.content for t in inline if t.type == "text")
        self.spans = [t.content for t in inline if t.type == "code_inline"]
        self.html = [t.content.strip() for t in tokens if t.type == "html_block"]
        self.fences = [(t.info, t.content) for t in tokens if t.type == "fence"]
        self.title = text.partition("\n")[0]

    def fenced(self, language):
        return [content for info, content in self.fences if info == language]

    def assert_inert(self):
        assert self.kinds <= {"text", "code_inline"}
        assert not ACTIVE.search(self.prose)
        ours = r"<details><summary>[\w ,.]+</summary>|</details>"
        assert all(re.fullmatch(ours, html) for html in self.html)
        assert self.text.replace("\n", "").replace("\t", "").isprintable()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text, self._open = [], [], "", []
        self.source = path.read_text()
        self.feed(self.source)
        assert not self._open

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self._open += [tag] * (tag != "meta")

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        self.text += data * (self._open[-1:] != ["style"])

    def values(self, name):
        return [value for key, value in self.attributes if key == name]

    def assert_inert(self):
        assert not {"script", "img", "link", "iframe"} & set(self.tags)
        harmless = "class id href title style lang charset name content http-equiv aria-label"
        assert {key for key, _ in self.attributes} <= set(harmless.split())
        assert set(self.values("href")) <= {f"#{name}" for name in self.values("id")}
        assert not re.search(r"url\(|@import", self.source.partition("</style>")[0])
        assert self.source.replace("\n", "").isprintable()


def report(*arguments):
    result = call("report", *arguments)
    assert result.returncode == 0, result.err
    assert len(result.out.replace("\n", "\r\n")) <= GITHUB_LIMIT
    parsed = Markdown(result.out)
    parsed.assert_inert()
    return parsed


def html(folder, *arguments):
    result = call("report", "--html", folder / "page.html", *arguments)
    assert (result.returncode, result.out) == (0, ""), result.err
    parsed = Page(folder / "page.html")
    parsed.assert_inert()
    return parsed


def opened(path):
    source = source_for(Request((str(path),)))
    return load(source), source


def replayed(parsed, folder):
    (folder / "repro.mlir").write_text(parsed.fenced("mlir")[-1])
    return subprocess.run(parsed.fenced("sh")[-1], shell=True, cwd=folder, capture_output=True)


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "run"
    command = compile_command(CASES / "matmul.mlir", MATMUL)
    assert call("list", "--keep", folder, *command).returncode == 0
    return folder


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """canonicalize edits 1,500 lines, and only then makes the one `arith.constant 42`."""
    folder = tmp_path_factory.mktemp("large")
    body = "".join(
        f'  %a{n} = arith.addi %x, %z : i32\n  "my.use{n}"(%a{n}) {{n = "é{n}"}} : (i32) -> ()\n'
        for n in range(1500)
    )
    (folder / "in.mlir").write_text(
        f"func.func @f(%x: i32) {{\n  %z = arith.constant 0 : i32\n{body}  return\n}}\n"
        "func.func @g() -> i32 {\n  %a = arith.constant 21 : i32\n"
        "  %b = arith.addi %a, %a : i32\n  return %b : i32\n}\n"
    )
    command = compile_command(folder / "in.mlir", "builtin.module(canonicalize)", UNREGISTERED)
    assert call("list", "--keep", folder / "run", *command).returncode == 0
    return folder / "run"


def test_a_search_gives_the_answer_the_diff_and_a_reproducer_that_works(kept, tmp_path):
    parsed = report("--grep", "memref.alloca", kept)
    assert parsed.title == "## `memref.alloca`: introduced by 4 `convert-vector-to-scf`"
    hunks = call_json("diff", "4", kept)["hunks"]
    added = [line["text"] for hunk in hunks for line in hunk["lines"] if line["kind"] == "added"]
    assert re.findall(r"(?m)^\+ (.*)", parsed.fenced("diff")[0]) == added
    assert replayed(parsed, tmp_path).stdout.count(b"memref.alloca") == 4


def test_with_no_question_it_reports_the_failure(tmp_path):
    pipeline = "builtin.module(cse,one-shot-bufferize)"
    parsed = report(*compile_command(CASES / "unbufferizable.mlir", pipeline, UNREGISTERED))
    assert parsed.title == "## Row 2 `one-shot-bufferize` failed"
    assert "error: op was not bufferized" in parsed.fenced("text")[0]
    assert any("LLVM version 22" in span for span in parsed.spans)
    assert b"error: op was not bufferized" in replayed(parsed, tmp_path).stderr


def test_with_no_failure_it_lists_the_passes_that_changed_something(kept):
    rows = report(kept).fenced("text")[0].splitlines()[1:]
    listed = call_json("list", "--changed", kept)
    assert [row.split()[:3] for row in rows] == [
        [str(row["index"]), row["pass"], row["status"]] for row in listed
    ]


def test_it_claims_no_more_than_the_dumps_prove(matmul_tree, tmp_path):
    question = ("--grep", "memref.alloca", matmul_tree)
    for text in (report(*question).prose, html(tmp_path, *question).text):
        assert "first appears after 4" in text
        assert "passes that were not dumped may have run" in text
        assert not re.search("(?i)(introduced|changed) by", text)
    assert "do not show what 1" in report("--pass", "1", matmul_tree).title


def test_text_that_was_in_the_input_is_not_pinned_on_the_pass_whose_diff_is_shown(kept):
    parsed = report("--grep", "linalg.fill|vector.transfer_write", kept)
    assert parsed.title.endswith("already in the input")
    assert "introduced" not in parsed.prose
    assert report("--grep", "no.such.op", kept).fenced("diff") == []


def test_a_range_and_its_reproducer(kept, tmp_path):
    parsed = report("--pass", "0..4", kept)
    assert parsed.title.startswith("## From after 0")
    assert re.search(r"(?m)^- +linalg.fill", parsed.fenced("diff")[0])
    assert replayed(parsed, tmp_path).stdout.count(b"memref.alloca") == 4


def test_each_compile_has_its_own_answer(split_input, tmp_path):
    pipeline = "builtin.module(convert-linalg-to-loops)"
    question = [
        "--grep",
        "memref.store",
        *compile_command(split_input, pipeline, "--split-input-file"),
    ]
    assert len(re.findall(r"(?m)^`memref.store`: in compile [12]", report(*question).text)) == 2
    assert "compile 2" in html(tmp_path, *question).text


def test_a_scope_keeps_other_functions_out():
    command = compile_command(CASES / "three_functions.mlir", "builtin.module(func.func(cse))")
    first, *others = re.findall(r"func.func (?:private )?(@\w+)", command[2].read_text())
    parsed = report("--pass", "1", "--scope", first, *command)
    assert first in parsed.fenced("mlir")[-1]
    assert [name in parsed.text for name in others] == [False, False]


def test_aliases_are_explained_once(real_dumps):
    log = real_dumps("iree/failed.log")
    parsed = report("--pass", "iree-hal-resolve-device-aliases", log)
    [name] = set(re.findall(r"#device_target\w*", parsed.fenced("diff")[0]))
    assert parsed.text.count(f"\n{name} = #hal.device.target<") == 1


def test_llvm_has_a_diff_and_says_why_it_has_no_reproducer():
    command = ["--", tool("clang-22"), "-O1", "-S", "-o", "/dev/null", CASES / "loops.c"]
    parsed = report("--pass", "SROAPass:1", *command)
    assert re.search(r"(?m)^- .*alloca", parsed.fenced("diff")[0])
    assert "is not an MLIR pass" in parsed.prose
    assert "clang version 22" in parsed.text
    assert "InstalledDir" not in parsed.text


def test_a_large_report_fits_and_has_no_part_of_a_reproducer(large):
    parsed = report("--pass", "1", large)
    assert len(parsed.text) > GITHUB_LIMIT * 0.8
    assert "mlir_reproducer" not in parsed.text
    assert parsed.fenced("mlir") == []
    assert {f"irscope diff 1 {large}", f"irscope repro 1 {large}"} <= set(parsed.spans)
    missing = int(re.search(r"Left out: ([\d,]+) of the", parsed.prose)[1].replace(",", ""))
    whole = call("diff", "1", large).out.splitlines()[1:]
    assert missing + len(parsed.fenced("diff")[0].splitlines()) == len(list(filter(None, whole)))


def test_a_diff_that_is_cut_keeps_what_was_asked_about(large):
    assert "constant 42" not in report("--pass", "1", large).text
    assert "+     %c42_i32 = arith.constant 42" in report("--grep", "constant 42", large).text


def test_a_failures_diff_that_is_cut_keeps_the_function_that_failed(tmp_path):
    def module(name, sizes, last=""):
        body = "".join(f"%s{n} = tensor.splat %f : tensor<{n}xf32>\n" for n in sizes)
        body += "".join(f"%e{n} = tensor.extract %s{n}[%i] : tensor<{n}xf32>\n" for n in sizes)
        body += "".join(f"vector.print %e{n} : f32\n" for n in sizes)
        return f"module @{name} {{ func.func @f(%f: f32, %i: index) {{\n{body}{last} return }} }}\n"

    unbufferizable = '"my.use"(%s4) : (tensor<4xf32>) -> ()\n'
    (tmp_path / "in.mlir").write_text(module("a", range(1, 400)) + module("b", [4], unbufferizable))
    pipeline = "builtin.module(builtin.module(one-shot-bufferize))"
    parsed = report(*compile_command(tmp_path / "in.mlir", pipeline, UNREGISTERED))
    assert parsed.title.endswith("failed")
    assert parsed.fenced("diff")[0].startswith("@@ @b › @f")


def test_hostile_text_stays_text(tmp_path):
    source = tmp_path / "in\n```\n<b>@me.mlir"
    source.write_text(
        f'func.func @"{HOSTILE}"(%x: i32) -> i32 {{\n  %z = arith.constant 0 : i32\n'
        f'  %a = arith.addi %x, %z : i32\n  %b = "my.op"(%a) {{s = "{HOSTILE}\\1B[2J"}} '
        ": (i32) -> i32\n"
        f'  %t = "my.op"() : () -> tensor<4xf32> // \x1b[2J \u202e {HOSTILE}\n'
        "  %u = arith.addf %t, %t : tensor<4xf32>\n"
        '  "my.use"(%u) : (tensor<4xf32>) -> ()\n  return %b : i32\n}\n'
    )
    label = 'print-ir{label="`a` <i>@b</i> #1 *c*|"}'
    pipeline = f"builtin.module(canonicalize,{label},one-shot-bufferize)"
    flags = ["--mlir-print-ir-before-all", "--mlir-print-ir-after-all", UNREGISTERED]
    log = dump_log(tmp_path / "`<u>@log #7.log", source, pipeline, *flags, check=False)
    command = compile_command(source, pipeline, UNREGISTERED)
    [row] = [row["index"] for row in call_json("list", log) if "@b" in row["pass"]]

    assert "\\x1b[2J \\u202e ``` ~~~" in report(log).fenced("text")[0]
    assert "`a` <i>@b</i> #1 *c*|" in report("--pass", row, log).spans
    assert HOSTILE in report("--grep", HOSTILE, log).spans
    parsed = report("--pass", "1", *command)
    assert HOSTILE in parsed.fenced("diff")[0]
    assert replayed(parsed, tmp_path).returncode == 0
    echoed = subprocess.check_output(["bash", "-c", "printf '%s\\0' " + parsed.fenced("sh")[0]])
    assert echoed.decode().split("\0")[:-1] == list(map(str, command[1:]))

    shown = html(tmp_path, "--grep", HOSTILE, log)
    assert f'{{s = "{HOSTILE}' in shown.text
    assert "`a` <i>@b</i> #1 *c*|" in shown.text
    assert "u" not in shown.tags


def test_the_home_directory_and_variables_stay_private(tmp_path, monkeypatch):
    home = tmp_path / "alice"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    source = shutil.copy(CASES / "unbufferizable.mlir", home)
    flags = [UNREGISTERED, "--mlir-print-debuginfo"]
    _, *command = compile_command(source, "builtin.module(one-shot-bufferize)", *flags)
    command = ["--", "env", "token=hunter2", *command]
    parsed = report(*command)
    assert '"$HOME"/unbufferizable.mlir' in parsed.fenced("sh")[0]
    for text in (parsed.text, html(tmp_path, *command).source):
        assert "~/unbufferizable.mlir:6" in text
        assert not re.search("alice|hunter2", text)
    split = [(f'"{tmp_path}/al', "string"), ('ice/x"', "match")]
    assert privacy.line_without_home(split) == [('"~', "string"), ('/x"', "match")]


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["make", "KEY=s", "all"], ["make", "KEY=…", "all"]),
        (["clang", "-D", "N=4", "-DM=5"], ["clang", "-D", "N=4", "-DM=5"]),
        (
            ["sh", "-c", "a='s s' B=s opt -p='x{k=1 l=2}'; export c=s"],
            ["sh", "-c", "a=… B=… opt -p='x{k=1 l=2}'; export c=…"],
        ),
    ],
)
def test_variables_are_masked_and_options_are_not(words, shown):
    assert privacy.masked(words) == shown


def test_a_recorded_command_is_shown_and_never_run(kept, tmp_path):
    folder, script = shutil.copytree(kept, tmp_path / "run"), tmp_path / "mlir-opt"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o755)
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(manifest | {"command": [str(script), "a b"]}))
    archive = shutil.make_archive(tmp_path / "run", "zip", folder)
    for source in (folder, archive):
        assert report("--pass", "4", source).fenced("sh")[0] == f"{script} 'a b'\n"
    assert not (tmp_path / "ran").exists()
    assert "LLVM version 22" in report("--mlir-opt", tool("mlir-opt-22"), folder).text


@pytest.mark.parametrize("split", [False, True])
def test_a_hunk_names_its_pass(kept, split):
    timeline, source = opened(kept)
    subject = Subject(timeline, source, last=timeline.find("convert-scf-to-cf"))
    document = lay_out(subject.diff, Layout(split=split))
    parsed = Markdown(hunk_markdown(subject, document, document.hunk_rows(len(document) // 2)))
    parsed.assert_inert()
    assert parsed.title == "Changed by 5 `convert-scf-to-cf`, in `@matmul`:"
    assert re.search(r"(?m)^- +scf.for", parsed.fenced("diff")[0])
    assert re.search(r"(?m)^\+ +cf.br", parsed.fenced("diff")[0])


def test_a_worker_thread_can_give_its_own_reproducer_and_be_stopped(kept):
    timeline, source = opened(kept)
    subject, ready = Subject(timeline, source, last=timeline.find(4)), "module {\n}\n/*\n```\n"

    def stop(_progress):
        raise Cancelled

    with ThreadPoolExecutor(1) as worker:
        text = worker.submit(report_markdown, subject, reproducer=ready).result()
        stopped = worker.submit(list, page.page_blocks(subject, None, stop))
    assert Markdown(text).fenced("mlir") == [ready]
    assert isinstance(stopped.exception(), Cancelled)


def test_the_page_has_every_row_and_the_terminals_lines(kept, tmp_path):
    shown = html(tmp_path, "--grep", "memref.alloca", kept)
    assert shown.values("id") == [f"r{index}" for index in range(6)]
    assert "4 convert-vector-to-scf: 4 lines, +4" in shown.values("title")
    assert "Left out" not in shown.text
    for row in "145":
        printed = call("diff", row, kept).out.splitlines()[2:]
        assert "\n".join(printed) in shown.text


def test_the_theme_applies(kept, tmp_path):
    grounds = {
        theme: re.search("--ground:(#\\w+)", html(tmp_path, "--theme", theme, kept).source)[1]
        for theme in ("dark", "light", "terminal")
    }
    assert grounds == {"dark": "#16181d", "light": "#ffffff", "terminal": "#16181d"}


def test_a_page_says_what_it_left_out(kept, large, tmp_path, monkeypatch):
    assert "Left out: parts of 1 diff" in html(tmp_path, large).text
    monkeypatch.setattr(effort, "_LINES_COMPARED", 300)
    monkeypatch.setattr(page, "_MOST_ROWS", 4)
    shown = html(tmp_path, "--grep", "cf.cond_br", kept)
    assert "Left out: the diffs of 2 rows" in shown.text
    assert "Left out: 2 rows" in shown.text
    assert "r5" in shown.values("id")


def test_a_page_replaces_only_a_page_and_only_when_whole(kept, tmp_path):
    (mine := tmp_path / "mine.html").write_text("<!DOCTYPE html>\nmine")
    assert "is not an irscope report" in refusal("report", "--html", mine, kept)
    assert mine.read_text() == "<!DOCTYPE html>\nmine"
    first = html(tmp_path, kept).source

    def interrupted():
        yield b"half"
        raise KeyboardInterrupt

    for name in ("page.html", "new.html"):
        with pytest.raises(KeyboardInterrupt):
            save_page(str(tmp_path / name), interrupted())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.html", "page.html"]
    assert (tmp_path / "page.html").read_text() == first
    assert html(tmp_path, "--pass", "4", kept).source != first


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--json"], "no --json"),
        (["--grep", ""], "empty"),
        (["--pass", "failed"], "no pass failed"),
        (["--html", "no/such/page.html"], "no such folder"),
        (["--html", "."], "left alone"),
        (["--html", "-", "--theme", "none"], "no theme named"),
    ],
)
def test_bad_input_is_refused(kept, arguments, cause):
    assert cause in refusal("report", *arguments, kept)
