"""A report's sentences, the same in both forms. Claims come from `certainty` and `Search`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from irscope.analysis.focus import EVERYTHING
from irscope.analysis.ledger import StepCount
from irscope.analysis.messages import Level, diagnostics
from irscope.analysis.status import status_in
from irscope.progress import Checkpoint, paced
from irscope.render.text import Line, plain, plural, shorten, signed, visible
from irscope.report.privacy import without_home
from irscope.report.subject import Subject
from irscope.timeline.certainty import Certainty, Claim, attribution, reservation
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

CODE = "code"  # the role of a name or a command in a sentence; a pass has its row after it
_LONGEST_NAME = 160
_LONGEST_SENTENCE = 600
_MOST_SENTENCES = 8
_SENTENCES_BYTES = 4000
# An error's notes can hold the whole program, and a stack can have 256 frames.
_LINES_PER_MESSAGE = {Level.CRASH: 30, Level.ERROR: 20}
_LINES_PER_NOTE = 8
_ERROR_BYTES = 6000
_LONGEST_ERROR_LINE = 700
_ROW_OR_QUOTE = re.compile(r"\b(\d{1,9}) |`([\w -]+)`")
SIGNS = {
    "~": "the same op, with an operand that now comes from elsewhere",
    "<": "moved from here",
    ">": "moved to here",
    "»": "copied here",
}


def code(text: str, size: int = _LONGEST_SENTENCE) -> Line:
    return [(shorten(visible(without_home(text)), size), CODE)]


def sentence(text: str, timeline: Timeline) -> Line:
    """With the passes that it names, as in "4 cse", set apart."""
    line, at = Line(), 0
    for found in _ROW_OR_QUOTE.finditer(text):
        step = timeline.at(int(found[1])) if found[1] else None
        if found.start() >= at and step and text.startswith(step.name, found.end()):
            name = code(step.name, _LONGEST_NAME)[0][0]
            line += [_words(text[at : found.end()]), (name, f"{CODE} {step.index}")]
            at = found.end() + len(step.name)
        elif found.start() >= at and found[2]:
            line += [_words(text[at : found.start()]), *code(found[2])]
            at = found.end()
    return [*line, _words(text[at:])]


def _words(text: str) -> tuple[str, str]:
    return code(text)[0][0], ""


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def title(subject: Subject) -> Line:
    timeline, search = subject.timeline, subject.search
    if search:
        own = next((own for own in timeline.compiles if search.peak_in(own)), None)
        beginning = search.story_of(own, brief=True)[0] if own else "no matches"
        where = f"in {own.label}, " if own and timeline.compiles[1:] else ""
        return [*_asked(subject), *sentence(f": {where}{beginning}", timeline)]
    if verdict := _verdict(subject):
        return sentence(verdict, timeline)
    return [("The passes", ""), *[(" of ", ""), *code(subject.name)] * bool(subject.name)]


def _asked(subject: Subject) -> Line:
    assert subject.search
    text, location = subject.search.query.text, subject.focus.location
    if text == "." and location:
        return [("Ops from ", ""), *code(str(location), _LONGEST_NAME)]
    return code(text, _LONGEST_NAME)


def _verdict(subject: Subject) -> str:
    first, step = subject.first, subject.step
    if step is None:
        return ""
    if first:
        ending = f", which {step.verdict}" * step.has_stopped
        return f"From after {first.label} to after {step.label}{ending}"
    status = status_in(step, subject.focus)
    if step.has_stopped:
        return f"Row {step.label} {status}"
    if status is Status.CHANGED:
        return _capital(attribution(step, Claim.CHANGED))
    if status is Status.UNKNOWN:
        return f"The dumps do not show what {step.label} did"
    return f"Row {step.label} is the input" if step.verdict else f"No changes at {step.label}"


def answer(subject: Subject) -> list[Line]:
    """What the title leaves out."""
    search, timeline = subject.search, subject.timeline
    if not search:
        return []
    mode = " (as a regex)" * (search.matcher.is_regex and search.query.text != ".")
    if not (search.story[1:] or mode or (search.peak and timeline.compiles[1:])):
        return []
    stories = search.story if search.peak and timeline.compiles[1:] else ["; ".join(search.story)]
    said = [[*_asked(subject), *sentence(f"{mode}: {story}.", timeline)] for story in stories]
    return _few(said, subject.who_command)


def diff_title(subject: Subject) -> Line:
    """In a search, the diff shown need not be of the row that the title names."""
    step, search = subject.step, subject.search
    if not (search and step):
        return [("Diff", "")]
    delta = None if subject.first else search.at(step).delta
    change = f" ({signed(delta)} matching)" if delta else ""
    return sentence(_verdict(subject) + change, subject.timeline)


def count_changes(subject: Subject) -> list[StepCount]:
    rows = subject.search.counts if subject.search else []
    return [r for r in rows if r.delta or not r.is_explained or (r.count and r.step.verdict)]


def doubts(step: Step) -> list[str]:
    """What limits the trust to be put in one row."""
    is_beside_the_point = step.has_stopped and step.certainty is not Certainty.SHARED
    return list(filter(None, ["" if is_beside_the_point else reservation(step), *step.notes]))


def caveats(
    subject: Subject, listed: Iterable[Step] = (), *, only_its_row: bool = False
) -> list[Line]:
    """`listed` are other rows whose changes the report shows."""
    found = dict.fromkeys(
        [*_of_its_row(subject), *(() if only_its_row else _rest(subject, listed))]
    )
    said = [sentence(_capital(text) + "." * (text[-1:] != "."), subject.timeline) for text in found]
    return _few(said, subject.command_for("list", "--json"))


def _of_its_row(subject: Subject) -> Iterator[str]:
    first, step = subject.first, subject.step
    if first and step and not (first.complete and step.complete):
        yield "only the scopes that are known at both ends are compared"
    if step:
        yield from (f"row {step.label}: {note}" for note in (step.notes if first else doubts(step)))


def _rest(subject: Subject, listed: Iterable[Step]) -> Iterator[str]:
    timeline, step = subject.timeline, subject.step
    if not timeline.finished:
        yield "the dumps were still being read, so later passes are missing"
    credited = [row.step for row in count_changes(subject) if row.delta]
    for other in credited:
        if other is not step and other.certainty in (Certainty.SHARED, Certainty.UNKNOWN):
            yield f"row {other.label}: {reservation(other)}"
    adjacent = [row for row in listed if row.certainty is Certainty.ADJACENT]
    if adjacent and adjacent != [step]:
        yield f"at {plural(len(adjacent), 'changed row')}, {reservation(adjacent[0])}"
    for failure in timeline.failures:
        if failure is not step:
            said = failure.worst_message
            yield f"row {failure.label} {failure.verdict}" + (f": {said.headline}" if said else "")
    yield from (f"about the dumps: {notice}" for notice in timeline.notices)


def _few(said: list[Line], command: str) -> list[Line]:
    sizes = accumulate(len(plain(line).encode()) for line in said[:_MOST_SENTENCES])
    kept = sum(size <= _SENTENCES_BYTES for size in sizes)
    more = [left_out(f"{len(said) - kept:,} more like that", command)]
    return said[:kept] + more * (kept < len(said))


def left_out(what: str, command: str) -> Line:
    return [(f"Left out: {what}. See ", ""), *code(command), (".", "")]


def statuses(subject: Subject, checkpoint: Checkpoint) -> dict[Step, Status]:
    subject.timeline.read_all(checkpoint)
    steps = paced(subject.timeline.steps, checkpoint, "comparing pass")
    return {step: status_in(step, subject.focus) for step in steps}


def census(found: dict[Step, Status]) -> str:
    """For example "5 passes: 3 changed, 2 unchanged"."""
    counts = Counter[Status](status for status in found.values() if status is not Status.INPUT)
    each = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
    return f"{plural(counts.total(), 'pass')}: {each}".rstrip(": ")


def messages(subject: Subject, step: Step) -> tuple[list[str], list[Line]]:
    """The lines of a row's messages, errors first, and what must be said about them."""
    every = list(diagnostics(step))
    start = next((at for at, said in enumerate(every) if said.severity in _LINES_PER_MESSAGE), 0)
    lines, room, is_cut = list[str](), _ERROR_BYTES, False
    for said in every[start:]:
        own = said.text.split("\n")
        for text in own[: _LINES_PER_MESSAGE.get(said.severity, _LINES_PER_NOTE)]:
            shown = visible(without_home(text[: 2 * _LONGEST_ERROR_LINE]))
            if is_long := len(shown) > _LONGEST_ERROR_LINE:
                shown = shown[:_LONGEST_ERROR_LINE] + "…"
            if (room := room - len(shown.encode()) - 2) > 0:
                lines.append(shown)
                is_cut |= is_long
        if room > 0 and len(own) > _LINES_PER_MESSAGE.get(said.severity, _LINES_PER_NOTE):
            lines.append("⋯")
            is_cut = True
    notes = []
    if not all(said.is_placed for said in every):
        notes.append([("The dumps do not say which pass wrote these messages.", "")])
    if is_cut or start or room <= 0:
        everything = subject.command_for("messages", focus=EVERYTHING)
        notes.append(left_out("some of the compiler's output", everything))
    if not every and step.has_stopped:
        notes.append([("The dumps hold no message from the compiler.", "")])
    return lines, notes
