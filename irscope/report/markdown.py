"""A report to paste into an issue."""

from collections.abc import Iterator, Sequence

from irscope.analysis.diff import Diff
from irscope.analysis.focus import EVERYTHING
from irscope.analysis.piece_diff import Stats
from irscope.compiler.repro import Reproducer
from irscope.errors import IrscopeError
from irscope.ir.store import decode
from irscope.progress import Checkpoint, unattended
from irscope.render.document import Document, Heading, Row
from irscope.render.rows import sign_of, stats_line
from irscope.render.summary import delta_part
from irscope.render.text import Line, plain, plural, shorten, visible, visible_lines, width
from irscope.report import wording
from irscope.report.commonmark import fenced, prose, size
from irscope.report.effort import affordable
from irscope.report.excerpt import Excerpt, Painted, excerpt
from irscope.report.privacy import without_home
from irscope.report.subject import Subject, document_of
from irscope.timeline.step import Status, Step

GITHUB_LIMIT = 65_536
# The rest is for what the author writes around it.
_ROOM = GITHUB_LIMIT - 1500
# What a reproducer must leave for the diff, which unlike it is still of use when cut.
_LEAST_DIFF = 8000
_DIFF_OVERHEAD = 1200  # its heading, its signs and what it left out
_LONGEST_COMMAND = 6000
_MOST_COUNT_ROWS = 20
_MOST_UNFOLDED_LINES = 120  # a longer block would bury what follows it
_LONGEST_PASS_NAME = 72


def report_markdown(
    subject: Subject, checkpoint: Checkpoint = unattended, *, reproducer: str | None = None
) -> str:
    """`reproducer` is a ready text, such as a reduced one, to give in place of the row's own."""
    step, diff = subject.step, subject.diff
    if not (step or subject.search):
        return _overview(subject, checkpoint)
    blocks = _opening(subject, wording.caveats(subject), checkpoint)
    if not (step and diff):
        return _joined(blocks)
    blocks += _messages(subject, step)
    document = document_of(diff, checkpoint)
    stats = diff.stats(checkpoint)

    def changes(room: int) -> list[str]:
        if not any(stats):
            return ["No changes are shown between the two."] if subject.first else []
        counts = ", ".join(text.strip() for text, _ in stats_line(stats, words=True))
        heading = [f"### {prose(wording.diff_title(subject))}", f"Lines: {counts}"]
        return heading + _diff(subject, document, None, room - size(_joined(heading)), checkpoint)

    room = _ROOM - size(_joined(blocks))
    left = room - size(_joined(changes(_LEAST_DIFF)))
    ending = _reproducer(subject, step, reproducer, left, checkpoint)
    return _joined([*blocks, *changes(room - size(_joined(ending))), *ending])


def hunk_markdown(
    subject: Subject, document: Document, rows: range, checkpoint: Checkpoint = unattended
) -> str:
    """Some rows of the subject's diff, under the pass that made them."""
    if not (rows := range(rows.start, min(rows.stop, len(document)))):
        raise IrscopeError("there are no lines to copy")
    # A side-by-side row holds both lines of an edit, and a diff block needs one row for each.
    unified = Document(document.blocks, last_line=document.last_line)
    if document.split:
        first, last = (document.block_at(row) for row in (rows.start, rows.stop - 1))
        rows = range(unified.start_of(first), unified.start_of(last + 1))
    about = Subject(
        subject.timeline, subject.source, subject.first, subject.step, None, subject.focus
    )
    ends = (unified[rows.start], unified[rows.stop - 1])
    scopes = {row.section.label for row in ends if isinstance(row, Row)}
    where = [(", in ", ""), *wording.code(scopes.pop())] if len(scopes) == 1 else []
    doubts = wording.caveats(about, only_its_row=True)
    blocks = [prose([*wording.title(about), *where, (":", "")])]
    ending = _bullets(doubts)
    room = _ROOM - size(_joined(blocks + ending))
    return _joined([*blocks, *_diff(about, unified, rows, room, checkpoint), *ending])


def _joined(blocks: Sequence[str]) -> str:
    return "\n\n".join(blocks) + "\n"


def _bullets(lines: Sequence[Line]) -> list[str]:
    return ["\n".join(f"- {prose(line)}" for line in lines)] * bool(lines)


def _opening(subject: Subject, caveats: list[Line], checkpoint: Checkpoint) -> list[str]:
    blocks = [f"## {prose(wording.title(subject))}", *map(prose, wording.answer(subject))]
    blocks += _counts(subject)
    blocks += ["\n".join(f"> - {prose(line)}" for line in caveats)] * bool(caveats)
    facts = subject.facts(checkpoint)
    blocks += _bullets([[(f"{name}: ", ""), *wording.code(text)] for name, text in facts.items()])
    if size(command := subject.command) > _LONGEST_COMMAND:
        return [*blocks, f"Left out: the command, which has {len(command):,} characters."]
    return blocks + [fenced([command], "sh")] * bool(command)


def _table(rows: Sequence[Sequence[str]], right: Sequence[int]) -> list[str]:
    """For a code block. In a Markdown table, no escape of a pipe works in every parser."""
    sizes = [max(map(width, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        padding = " " * (sizes[at] - width(cell))
        return padding + cell if at in right else cell + padding

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]


def _name(step: Step) -> str:
    return shorten(visible(without_home(step.name)), _LONGEST_PASS_NAME)


def _counts(subject: Subject) -> list[str]:
    if not (subject.search and (changes := wording.count_changes(subject))):
        return []
    rows = [("row", "pass", "lines", "change", "certainty")]
    for row in changes[:_MOST_COUNT_ROWS]:
        change = f"{delta_part(row)[0]} {'' if row.is_explained else '?'}".strip()
        rows.append((str(row.step.index), _name(row.step), f"{row.count:,}", change, row.certainty))
    blocks = [fenced(_table(rows, right=[0, 2, 3]))]
    if more := len(changes[_MOST_COUNT_ROWS:]):
        blocks.append(prose(wording.left_out(plural(more, "more row"), subject.who_command)))
    return blocks


def _messages(subject: Subject, step: Step) -> list[str]:
    lines, notes = wording.messages(subject, step)
    heading = "### Error" if step.has_stopped else "### Messages"
    return [heading, *[fenced(lines)] * bool(lines), *map(prose, notes)] if lines or notes else []


def _diff(
    subject: Subject, document: Document, rows: range | None, room: int, checkpoint: Checkpoint
) -> list[str]:
    aliases, matcher = subject.timeline.library.aliases, subject.matcher
    budget = room - _DIFF_OVERHEAD
    while True:
        shown = excerpt(document, aliases, budget, checkpoint, matcher, rows, subject.failed_scopes)
        blocks = list(_diff_blocks(subject, shown))
        if (excess := size(_joined(blocks)) - room) <= 0 or not shown.rows:
            return blocks
        budget -= excess + _DIFF_OVERHEAD


def _diff_blocks(subject: Subject, shown: Excerpt) -> Iterator[str]:
    lines = list(map(_diff_line, shown.rows))
    if len(lines) > _MOST_UNFOLDED_LINES:
        yield from _folded(f"{len(lines):,} lines", fenced(lines, "diff"))
    elif lines:
        yield fenced(lines, "diff")
    if shown.omitted:
        yield prose(wording.left_out(shown.omitted, subject.command_for("diff", subject.spec)))
    signs = {line[:1] for line in lines}
    if used := [f"`{sign}` {meaning}" for sign, meaning in wording.SIGNS.items() if sign in signs]:
        yield f"Signs: {'; '.join(used)}."
    if shown.definitions:
        yield from _folded("What the aliases stand for", fenced(shown.definitions, "mlir"))


def _diff_line(painted: Painted) -> str:
    row, text = painted.row, plain(painted.text)
    if isinstance(row, Row):
        return f"{sign_of(row, row.is_old)[0]} {text}".rstrip()
    return f"@@ {text.strip()} @@" if isinstance(row, Heading) else f"  {text.strip()}"


def _folded(summary: str, block: str) -> list[str]:
    return [f"<details><summary>{summary}</summary>", block, "</details>"]


def _reproducer(
    subject: Subject, step: Step, ready: str | None, room: int, checkpoint: Checkpoint
) -> list[str]:
    """All of it or none: a part would look like the whole, and fail in some other way."""
    if step.verdict is Status.INPUT and ready is None:
        return []
    heading, command = (
        "### Reproducer",
        subject.command_for("repro", subject.spec, focus=subject.scope),
    )

    def without(why: str) -> list[str]:
        smaller = subject.command_for("reduce", subject.spec, focus=EVERYTHING)
        said = wording.left_out(f"the reproducer, which {why}", command)
        hint = [(" For a smaller one, try ", ""), *wording.code(smaller), (".", "")]
        return [heading, prose(said + hint * (step.has_stopped and ready is None))]

    try:
        text, notes = _replay(subject, step, room, checkpoint) if ready is None else (ready, [])
    except IrscopeError as error:
        said = wording.sentence(f"There is none: {error}.", subject.timeline)
        shows = subject.command_for("show", "--before", str(step.index), focus=EVERYTHING)
        hint = [(" For the program before it, see ", ""), *wording.code(shows), (".", "")]
        return [heading, prose(said + hint * (step.before.complete and not subject.first))]
    if len(text) <= room and visible_lines(text) != text:
        return without("holds characters that would not survive pasting")
    public = without_home(text)
    notes += ["the home directory is written as ~ in it"] * (public != text)
    # A reduced LLVM module does not carry its pipeline.
    is_runnable, name = "mlir_reproducer" in text, f"repro{step.language.suffix}"
    notes += ["use the opt tool that has this pass"] * (is_runnable and not subject.opt_tool)
    how = "; ".join(filter(None, [f"Save it as {name}" + " and run this" * is_runnable, *notes]))
    lines = visible_lines(public).rstrip("\n").split("\n")
    block = fenced(lines, "llvm" if name.endswith(".ll") else "mlir")
    is_long = len(lines) > _MOST_UNFOLDED_LINES
    blocks = [
        heading,
        prose(wording.sentence(f"{how}.", subject.timeline)),
        *[fenced([subject.replay_command], "sh")] * is_runnable,
        *(_folded(f"{name}, {len(lines):,} lines", block) if is_long else [block]),
    ]
    fits = len(text) <= room and size(_joined(blocks)) <= room
    return blocks if fits else without("is too large for an issue")


def _replay(
    subject: Subject, step: Step, room: int, checkpoint: Checkpoint
) -> tuple[str, list[str]]:
    """Its text and its warnings. It stops once past `room`, since weights can take gigabytes."""
    reproducer = Reproducer.between(subject.timeline, subject.first, step, subject.scope)
    data = bytearray()
    for block in reproducer.blocks():
        checkpoint("writing the reproducer")
        data += block
        if len(data) > 4 * room:  # a character has at most four bytes
            break
    return decode(bytes(data)), ["irscope has not run it", *reproducer.warnings]


def _overview(subject: Subject, checkpoint: Checkpoint) -> str:
    statuses = wording.statuses(subject, checkpoint)
    listed = [step for step, status in statuses.items() if status is not Status.UNCHANGED]
    changed = [step for step in listed if statuses[step] is Status.CHANGED]
    blocks = _opening(subject, wording.caveats(subject, changed), checkpoint)
    blocks.insert(1, f"{wording.census(statuses)}.")
    room = _ROOM - size(_joined(blocks)) - 2 * _DIFF_OVERHEAD
    shown = listed[: room // 40]  # no row is shorter
    diffs = affordable([step for step in shown if statuses[step] is Status.CHANGED], subject.focus)
    has_many = bool(subject.timeline.compiles[1:])
    rows = [("row", "pass", "status", "certainty", "compile" * has_many, "lines")]
    for step in shown:
        checkpoint(f"comparing row {step.index}")
        counts = plain(stats_line(_stats(diffs.pop(step, None), checkpoint))).strip()
        counts = counts or "…" * (statuses[step] is Status.CHANGED)
        compile_ = str(step.compile) * has_many
        rows.append(
            (str(step.index), _name(step), statuses[step], step.certainty, compile_, counts)
        )
    lines = _table([row[:4] + row[4 + (not has_many) :] for row in rows], right=[0])
    while size(fenced(lines)) > room:
        del lines[-max(1, len(lines) // 50) :]
    omitted = [plural(more, "more row")] if (more := len(listed) - len(lines) + 1) else []
    omitted += ["some counts of lines"] * any(line.endswith("…") for line in lines)
    blocks += [fenced(lines)] * bool(listed)
    if omitted:
        command = subject.command_for("list", "--changed", "--stat")
        blocks.append(prose(wording.left_out(", and ".join(omitted), command)))
    return _joined(blocks)


def _stats(diff: Diff | None, checkpoint: Checkpoint) -> Stats:
    return diff.stats(checkpoint) if diff else Stats()
