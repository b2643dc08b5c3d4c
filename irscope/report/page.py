"""One page of a whole timeline, with no script and nothing to fetch."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from irscope.analysis.diff import Diff
from irscope.analysis.piece_diff import Stats
from irscope.ir.mlir.language import MLIR
from irscope.progress import Checkpoint, unattended
from irscope.render.code import highlighted
from irscope.render.document import Heading, Row
from irscope.render.rows import sign_of, stats_line
from irscope.render.summary import STATUS_SIGNS, delta_part, heat
from irscope.render.text import Line, plain, plural
from irscope.report import wording
from irscope.report.effort import affordable
from irscope.report.excerpt import Painted, excerpt
from irscope.report.saving import SIGNATURE
from irscope.report.strip import strip
from irscope.report.styles import Stylesheet, page_theme
from irscope.report.subject import Subject, document_of
from irscope.timeline.certainty import Certainty
from irscope.timeline.step import Status, Step

# Bytes of IR, each of which takes about four of HTML.
_ROOM_FOR_DIFFS = 1_500_000
_ROOM_FOR_ONE_DIFF = 120_000
_ROOM_FOR_MATCHES = 12_000  # at the top of the page; the row in the list has the rest
_MOST_COUNT_ROWS = 12
_ROOM_FOR_MESSAGES = 200_000
_MOST_ROWS = 3000
_LONGEST_COMMAND = 20_000
# If some text ever did get through as markup, it could still neither run nor fetch.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def page_blocks(
    subject: Subject, theme: str | None = None, checkpoint: Checkpoint = unattended
) -> Iterator[bytes]:
    sheet = Stylesheet(page_theme(theme))
    body = _Page(subject, sheet, checkpoint).body()
    head = (
        '<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(plain(wording.title(subject)))}</title>\n"
        f"<style>\n{sheet.css()}</style></head><body>\n"
    )
    yield SIGNATURE
    yield from map(str.encode, [head, *body, "</body></html>\n"])


def _text(text: str, size: int = 200) -> str:
    return escape(plain(wording.code(text, size)))


class _Page:
    def __init__(self, subject: Subject, sheet: Stylesheet, checkpoint: Checkpoint) -> None:
        self._subject, self._sheet, self._checkpoint = subject, sheet, checkpoint
        self._statuses = statuses = wording.statuses(subject, checkpoint)
        self._favoured = {row.step for row in wording.count_changes(subject)}
        self._favoured.update(subject.timeline.failures, filter(None, [subject.step]))
        ranked = sorted(statuses, key=lambda s: (s not in self._favoured, self._is_quiet(s)))
        self._listed = set(ranked[:_MOST_ROWS])
        self._changed = [step for step, status in statuses.items() if status is Status.CHANGED]
        self._sizes: dict[Step, int | None] = dict.fromkeys(self._changed)
        self._diffs: dict[Step, tuple[Stats, str]] = {}
        self._shortened = 0
        self._room_for_messages = _ROOM_FOR_MESSAGES

    def _is_quiet(self, step: Step) -> bool:
        is_unchanged = self._statuses[step] is Status.UNCHANGED
        return is_unchanged and not step.messages and step not in self._favoured

    def body(self) -> list[str]:
        subject = self._subject
        self._compare()
        rows = list(self._list())
        return [
            *self._header(),
            strip(subject, self._sizes, self._listed),
            *self._count_changes(),
            *self._featured(),
            f"<section><h2>Passes<small>{wording.census(self._statuses)}</small></h2>",
            *self._omissions(),
            f'<div class="list{" searched" * bool(subject.search)}">',
            *rows,
            "</div></section>\n",
            self._footer(),
        ]

    def _compare(self) -> None:
        """Small diffs come first, and leave the room that they do not need to the large ones."""
        steps = [*self._subject.timeline.failures, *self._changed]
        wanted = [step for step in steps if step in self._listed]
        diffs, room = affordable(wanted, self._subject.focus, self._favoured), _ROOM_FOR_DIFFS
        for step in list(diffs):
            self._checkpoint(f"comparing row {step.index}")
            share = room // len(diffs) * (3 if step in self._favoured and len(diffs) > 3 else 1)
            diff = diffs.pop(step)
            html, used, is_cut = self._diff(diff, str(step.index), min(share, _ROOM_FOR_ONE_DIFF))
            self._diffs[step] = (stats := diff.stats(self._checkpoint)), html
            self._sizes[step] = sum(stats)
            self._shortened += is_cut
            room -= used

    def _diff(self, diff: Diff, spec: str, room: int) -> tuple[str, int, bool]:
        """Its HTML, the room that it took, and whether it was cut."""
        subject, sheet = self._subject, self._sheet
        document = document_of(diff, self._checkpoint)
        if not any(diff.stats(self._checkpoint)):
            return "", 0, False
        aliases, matcher = subject.timeline.library.aliases, subject.matcher
        failed = subject.failed_scopes if spec == subject.spec else []
        shown = excerpt(document, aliases, room, self._checkpoint, matcher, failed=failed)
        html = f"<div class=diff>{''.join(map(self._diff_row, shown.rows))}</div>"
        if shown.omitted:
            html += self._notes(
                [wording.left_out(shown.omitted, subject.command_for("diff", spec))]
            )
        if shown.definitions:
            lines = (f"<p>{sheet.html(highlighted(text, MLIR))}</p>" for text in shown.definitions)
            html += (
                "<details class=aliases><summary>What the aliases stand for</summary>"
                f"<div class=said>{''.join(lines)}</div></details>"
            )
        used = sum(len(plain(row.text)) for row in shown.rows) + sum(map(len, shown.definitions))
        return html, used, bool(shown.omitted)

    def _diff_row(self, painted: Painted) -> str:
        row, sheet = painted.row, self._sheet
        if isinstance(row, Heading):
            return f"<h3>{sheet.html(painted.text)}</h3>\n"
        if not isinstance(row, Row):
            return f"<p class=fold>{sheet.html(painted.text)}</p>\n"
        tint = sign_of(row, row.is_old)[2]
        look = f" class={name}" if (name := sheet.class_of(tint)) else ""
        gutter, text = sheet.html(painted.gutter, tint), sheet.html(painted.text, tint)
        hanging = sheet.hanging(painted.text)
        return f"<p{look}><b>{gutter}</b><span class={hanging}>{text}</span></p>\n"

    def _prose(self, line: Line) -> str:
        written = []
        for text, roles in line:
            row = roles.partition(" ")[2]
            html = f"<code>{escape(text)}</code>" if roles else escape(text)
            is_linked = row and self._subject.timeline.at(int(row)) in self._listed
            written.append(f'<a href="#r{row}">{html}</a>' if is_linked else html)
        return "".join(written)

    def _notes(self, lines: Sequence[Line]) -> str:
        items = "".join(f"<li>{self._prose(line)}</li>" for line in lines)
        return f"<ul class=notes>{items}</ul>" if lines else ""

    def _header(self) -> Iterator[str]:
        subject = self._subject
        yield f"<header><p class=brand>irscope</p><h1>{self._prose(wording.title(subject))}</h1>\n"
        yield from (f"<p class=answer>{self._prose(line)}</p>" for line in wording.answer(subject))
        yield self._notes(wording.caveats(subject, self._changed))
        facts = subject.facts(self._checkpoint) | {"Command": subject.command}
        yield "<dl>"
        for name, text in facts.items():
            if text:
                yield f"<div><dt>{name}</dt><dd>{_text(text, _LONGEST_COMMAND)}</dd></div>"
        yield "</dl></header>\n"

    def _count_changes(self) -> Iterator[str]:
        steps = [row.step for row in wording.count_changes(self._subject)]
        if shown := [step for step in steps[:_MOST_COUNT_ROWS] if step in self._listed]:
            part = f"<small>the first {len(shown)} of {len(steps):,} rows</small>"
            yield f"<section><h2>Where the count changes{part * (len(shown) < len(steps))}</h2>"
            yield f'<div class="list searched">{self._titles()}'
            yield from (f'<a class=row href="#r{s.index}">{self._cells(s)}</a>\n' for s in shown)
            yield "</div></section>\n"

    def _featured(self) -> Iterator[str]:
        subject = self._subject
        if not (subject.step and subject.diff):
            return
        if said := self._messages(subject.step):
            title = "Error" if subject.step.has_stopped else "Messages"
            yield f"<section><h2>{title}</h2><div class=card>{said}</div></section>\n"
        room = _ROOM_FOR_MATCHES if subject.search and not subject.first else _ROOM_FOR_ONE_DIFF
        if html := self._diff(subject.diff, subject.spec, room)[0]:
            counts = self._sheet.html(stats_line(subject.diff.stats(), words=True))
            yield f"<section><h2>{self._prose(wording.diff_title(subject))}<small>{counts}</small>"
            yield f'</h2><div class="card featured">{html}</div></section>\n'

    def _omissions(self) -> Iterator[str]:
        subject, missing = self._subject, sum(size is None for size in self._sizes.values())
        diffs = [f"the diffs of {plural(missing, 'row')}"] * bool(missing)
        diffs += [f"parts of {plural(self._shortened, 'diff')}"] * bool(self._shortened)
        notes = []
        if diffs:
            notes.append(wording.left_out(", and ".join(diffs), subject.command_for("diff", "ROW")))
        if unlisted := len(self._statuses) - len(self._listed):
            notes.append(wording.left_out(plural(unlisted, "row"), subject.command_for("list")))
        yield self._notes(notes)

    def _titles(self) -> str:
        matching = "<span class=count>matches</span><span></span>" * bool(self._subject.search)
        return (
            '<div class="row titles"><span class=index>row</span><span></span><span>pass</span>'
            f"<span class=scope>scope</span><span class=stats>lines</span>{matching}</div>\n"
        )

    def _list(self) -> Iterator[str]:
        compiles = self._subject.timeline.compiles
        yield self._titles()
        for own in compiles:
            steps = [step for step in own if step in self._listed]
            if compiles[1:] and steps:
                yield f"<h3>{_text(own.label)}</h3>\n"
            for is_quiet, group in groupby(steps, self._is_quiet):
                run = list(group)
                rows = "".join(map(self._row, run))
                yield self._folded(run, rows) if is_quiet and run[1:] else rows

    def _folded(self, run: list[Step], rows: str) -> str:
        names = dict.fromkeys(step.name for step in run)
        named = ", ".join(list(names)[:8]) + ", …" * (len(names) > 8)
        return (
            '<details class=quiet><summary class="row"><span class=index>⋯</span><span></span>'
            f"<span class=wide>{len(run):,} unchanged<small>{_text(named, 400)}</small></span>"
            f"</summary>{rows}</details>\n"
        )

    def _cells(self, step: Step) -> str:
        sheet, status, search = self._sheet, self._statuses[step], self._subject.search
        stats = self._diffs[step][0] if step in self._diffs else Stats()
        tags = [status] * (step.has_stopped or status is Status.UNKNOWN)
        is_doubted = step.certainty in (Certainty.SHARED, Certainty.UNKNOWN)
        doubt = [str(step.certainty)] * (is_doubted and status is Status.CHANGED)
        words = [*tags, *doubt, *["messages"] * (bool(step.messages) and not step.has_stopped)]
        cells = (
            f"<span class=index>{step.index}</span>"
            f'<span title="{status}">{sheet.html([STATUS_SIGNS[status]])}</span>'
            f"<span class=name><span>{_text(step.name)}</span>"
            f"{''.join(f'<em>{word}</em>' for word in words)}</span>"
            f"<span class=scope>{_text(step.where)}</span>"
            f"<span class=stats>{sheet.html(stats_line(stats, brief=True))}</span>"
        )
        if search:
            row = search.at(step)
            change = [delta_part(row), (" ?" * (not row.is_explained), "warning")]
            look = sheet.class_of(heat(row.count, search.peak))
            cells += f'<span class="count {look}">{row.count:,}</span>'
            cells += f"<span class=delta>{sheet.html(change)}</span>"
        return cells

    def _row(self, step: Step) -> str:
        status, cells = self._statuses[step], self._cells(step)
        if not (inside := self._inside(step, self._diffs[step][1] if step in self._diffs else "")):
            return f'<div class="row {status}" id=r{step.index}>{cells}</div>\n'
        # A link to something inside a <details> opens it.
        return (
            f'<details><summary class="row {status}">{cells}</summary>'
            f"<div class=card id=r{step.index}>{inside}</div></details>\n"
        )

    def _inside(self, step: Step, diff: str) -> str:
        subject = self._subject
        if self._is_quiet(step):
            return ""
        notes = [
            wording.sentence(f"Row {step.index}: {text}.", subject.timeline)
            for text in wording.doubts(step)[:8]
        ]
        if step.options:
            notes.append([("Options: ", ""), *wording.code(step.options)])
        if self._sizes.get(step, 0) is None:
            notes.append(
                wording.left_out("this diff", subject.command_for("diff", str(step.index)))
            )
        return self._notes(notes) + self._messages(step) + diff

    def _messages(self, step: Step) -> str:
        if step.messages and self._room_for_messages < 0 and step is not self._subject.step:
            command = self._subject.command_for("messages", "--pass", str(step.index))
            return self._notes([wording.left_out("its messages", command)])
        lines, notes = wording.messages(self._subject, step)
        self._room_for_messages -= sum(map(len, lines))
        said = "".join(f"<p{' class=error' * ('error: ' in t)}>{escape(t)}</p>" for t in lines)
        return f"<div class=said>{said}</div>" * bool(lines) + self._notes(notes)

    def _footer(self) -> str:
        signs = {"+": "added", "-": "removed"} | wording.SIGNS
        items = "".join(f"<li><code>{escape(s)}</code> {words}</li>" for s, words in signs.items())
        return (
            f"<footer><ul>{items}</ul><p>Renumbered values, block labels, aliases and locations "
            "are not changes. A <code>?</code> marks what no pass is blamed for.</p></footer>\n"
        )
