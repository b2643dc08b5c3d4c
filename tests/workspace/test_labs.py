import pytest

from irscope.errors import IrscopeError
from irscope.workspace.labs import DEMO, bundled_labs, find_lab
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request
from tests.headless import Headless
from tests.support import irscope
from tests.terminal import ENTER, Terminal

ANSWERS = {
    "alloca": ["convert-vector-to-scf", "convert-vector-to-scf"],
    "copy": ["one-shot-bufferize"],
    "vectors": ["convert-vector-to-scf"],
    "casts": ["reconcile-unrealized-casts"],
    "changes": [9],
    "failure": ["one-shot-bufferize", "convert-elementwise-to-linalg"],
}


def answer_of(question):
    timeline = load(source_for(Request((str(question.dumps),))))
    [answer] = question.answers(timeline)
    return answer if question.wants_number else timeline.at(answer).name


def test_the_dumps_give_each_bundled_lab_its_answer():
    labs = [lab for lab in bundled_labs() if not lab.questions[0].wants_edit]
    assert {lab.name: list(map(answer_of, lab.questions)) for lab in labs} == ANSWERS


def test_a_student_does_a_lab():
    with Headless(DEMO) as browser:
        browser.press("Q", "enter")
        browser.wait("Lab (1 of 2)")
        browser.wait(lambda _: browser.state.lab and browser.state.timeline.finished)
        assert "✗ Not convert-linalg-to-loops" in browser.press("=")
        assert "Hint: Press /" in browser.press(".")
        browser.submit("/", "memref.alloca")
        assert "✓ Yes, convert-vector-to-scf" in browser.press("=")
        browser.press("=")
        browser.wait("Lab (2 of 2)")
        browser.type("/memref.alloca")
        browser.wait("no matches")


def test_a_teacher_makes_a_lab(tmp_path):
    lab = tmp_path / "mine.toml"
    lab.write_text(
        f'title = "T"\ndumps = "{DEMO}"\n[[question]]\ntext = "How many?"\ncount_changed = true\n'
    )
    with Terminal("demo", lab) as terminal:
        terminal.wait("3 of 5 changed")
        terminal.press(f"=4{ENTER}", "✗ Not 4")
        terminal.press(f"=3{ENTER}", "✓ Yes, 3")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title = ", "is broken"),
        ('title = "t"', "lacks the key 'question'"),
        ('title = "t"\n[[question]]\ntext = "q"\nfails = true', "lacks the key 'dumps'"),
        ('title = "t"\ndumps = "d"\n[[question]]\ntext = "q"', "exactly one of"),
        ('title = "t"\ndumps = "d"\n[[question]]\ntext = "q"\nreplaces = "a"', "two queries"),
    ],
)
def test_a_broken_lab_names_the_cause(tmp_path, text, cause):
    (tmp_path / "lab.toml").write_text(text)
    with pytest.raises(IrscopeError, match=cause):
        find_lab(str(tmp_path / "lab.toml"))


def test_labs_are_listed():
    assert [line.split()[0] for line in irscope("demo", "--list").out.splitlines()] == [
        *ANSWERS,
        "fix",
    ]
    assert "choose from alloca" in irscope("demo", "nope").err
