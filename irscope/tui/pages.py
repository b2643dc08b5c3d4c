"""Works out everything that the centre and the details pane show for one row. Runs in a lane."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from irscope.analysis.compare import Compared
from irscope.analysis.diff import Diff
from irscope.analysis.focus import Focus
from irscope.analysis.messages import message_tree
from irscope.analysis.pairing import HEAD, piece_at
from irscope.analysis.piece_diff import Stats
from irscope.ir.node import Container, Piece, find
from irscope.progress import Checkpoint
from irscope.readers.messages import Severity
from irscope.render.document import Code, Document, Place
from irscope.render.gutters import gutter_of
from irscope.render.layout import Layout, lay_out
from irscope.render.names import Names
from irscope.timeline.certainty import Claim, attribution
from irscope.timeline.step import Status, Step, scope_label
from irscope.timeline.timeline import Timeline
from irscope.tui.entries import Entry

if TYPE_CHECKING:
    from irscope.analysis.blame import Credit
    from irscope.render.branches import BranchGutter

_FIRST_SCREEN_ROWS = 120
# A diff of fewer lines than this is done before a first screen would be worth painting.
_QUICK_LINES = 2000
_MOST_NAMED = 4


class PageSpec(NamedTuple):
    entry: Entry
    focus: Focus
    layout: Layout
    raw: bool
    base: Step | None  # the marked pass
    against: Compared | None  # the same row of another run
    messages: bool
    blame: bool

    @property
    def is_own_diff(self) -> bool:
        return not (self.base or self.against or self.messages or self.raw)

    @property
    def is_plain(self) -> bool:
        return self.is_own_diff and not (self.blame or self.layout.whole)


class Page(NamedTuple):
    spec: PageSpec
    title: str
    caption: str  # what is shown, if not the pass's own diff
    document: Document
    error: str = ""  # the compiler's
    notes: Sequence[str] = ()
    stats: Stats | None = None
    start: Place | None = None
    is_listing: bool = False  # one program, not a diff
    ops: dict[str, int] | None = None
    scopes: Sequence[tuple[str, Stats]] = ()
    credits: "list[Credit] | None" = None
    attribution: str = ""
    failing: Place | None = None  # the op that the error is about
    names: Names = Names(())  # of its scopes
    branches: Mapping[Piece, "BranchGutter | None"] = MappingProxyType({})
    diff: Diff | None = None
    is_whole: bool = True  # or else the document is only the start

    def branches_of(self, piece: Piece) -> "BranchGutter | None":
        """A short function's take no time to find."""
        is_known = piece in self.branches or piece.line_count > _QUICK_LINES
        return self.branches.get(piece) if is_known else gutter_of(piece)

    def excerpt(self) -> "Page | None":
        """What looks the same on arrival, and is small enough to keep for every row in sight."""
        if self.is_listing or self.credits or self.start:
            return None
        start = self.document.excerpt(_FIRST_SCREEN_ROWS)
        return self._replace(document=start, diff=None, is_whole=False)


def is_slow(diff: Diff) -> bool:
    return sum(pair.side.piece.line_count for pair in diff.pairs) > _QUICK_LINES


def pages(
    timeline: Timeline, spec: PageSpec, checkpoint: Checkpoint, *, first_screen: bool
) -> Iterator[Page]:
    """A first screen if the whole would be slow, and then the whole."""
    entry, step = spec.entry, spec.entry.step
    title = f"{step.index} {step.name}"
    if spec.messages:
        said = message_tree(step, spec.focus)
        document = lay_out(Diff(said, said), Layout(whole=True), checkpoint)
        caption = "messages" if said.children else "no messages"
        yield Page(
            spec, title, caption, document, "", _notes(entry), Stats(), is_listing=True, ops={}
        )
        return
    if entry.is_child or (len(step.scopes) == 1 and step.scopes[0]):
        title += f" · {entry.label or step.scope_label(step.scopes[0]).rpartition(' › ')[2]}"
    diff, caption = _diff(spec)
    page = Page(spec, title, caption, Document([]), _error(entry), _notes(entry))
    if first_screen and is_slow(diff) and not spec.layout.whole and not page.error:
        first = lay_out(diff, spec.layout, checkpoint, first_rows=_FIRST_SCREEN_ROWS)
        if len(first):
            yield page._replace(document=first, branches=_branches(first), is_whole=False)
    each = [(piece.pair.side.scope, piece.stats) for piece in diff.piece_diffs(checkpoint)]
    stats = diff.stats()
    if not any(stats):
        page = _without_changes(page, diff)
        if not page.is_listing:
            diff = Diff(diff.focus.narrow(step.before.root), diff.new, diff.focus, diff.raw)
    listing = spec.layout.whole or page.is_listing
    scopes = [(scope_label(scope, diff.new, diff.old), s) for scope, s in each if any(s)]
    if page.error and not spec.base:
        page = _at_failing_op(page, diff)
    document = lay_out(diff, spec.layout._replace(whole=listing), checkpoint)
    yield page._replace(
        diff=diff,
        document=document,
        branches=_branches(document),
        names=Names([label for label, _ in scopes]),
        stats=stats,
        is_listing=listing,
        attribution=attribution(step, Claim.CHANGED) if spec.is_own_diff and any(stats) else "",
        ops=diff.op_changes(checkpoint) if any(stats) else {},
        scopes=scopes,
        credits=_credits(timeline, spec, diff, checkpoint),
    )


def _branches(document: Document) -> dict[Piece, "BranchGutter | None"]:
    """Those of long functions and of the first screen, which would each hold up a frame."""
    first = {row.section.diff.pair for row in document.code_from(0, _FIRST_SCREEN_ROWS // 2)}
    pairs = {block.section.diff.pair for block in document.blocks if isinstance(block, Code)}
    return {
        side.piece: gutter_of(side.piece)
        for pair in pairs
        for side in (pair.side, document.split and pair.old)
        if side and (pair in first or side.piece.line_count > _QUICK_LINES)
    }


def _at_failing_op(page: Page, diff: Diff) -> Page:
    """Where the error fits several ops, the page opens at their function."""
    from irscope.analysis.failure import failing_op

    found, scope = failing_op(page.spec.entry.step), diff.focus.path
    if found is None or (scope and found.path[: len(scope)] != scope):
        return page
    path = (*diff.new.children, *found.path[len(scope) :]) if scope else found.path
    if piece_at(diff.new, path) is None:
        return page
    place = Place(path, found.line or 0, is_old=False)
    return page._replace(start=place, failing=None if found.line is None else place)


def _diff(spec: PageSpec) -> tuple[Diff, str]:
    entry, focus = spec.entry, spec.entry.narrowed(spec.focus)
    if spec.against and (whole := spec.against.diff):
        old, new = focus.narrow(whole.old), focus.narrow(whole.new)
        other = spec.against.left
        row = f"row {other.index} of " if other and other.index != entry.step.index else ""
        failed = ", which failed" * bool(other and other.has_stopped)
        return Diff(old, new, focus, spec.raw), f"against {row}the other run{failed}"
    if spec.base and spec.base is not entry.step and not entry.rewrite:
        first, last = sorted((spec.base, entry.step), key=lambda step: step.index)
        between = Diff.between(first.after, last.after, focus, raw=spec.raw)
        return between, f"from {first.index} to {last.index}"
    return entry.diff(spec.focus, raw=spec.raw), ""


def _without_changes(page: Page, diff: Diff) -> Page:
    """With no diff to show, show the program, at the scope that the pass ran on."""
    entry, step = page.spec.entry, page.spec.entry.step
    if page.caption:
        return page._replace(caption=f"{page.caption}: no difference", is_listing=True)
    if step.has_stopped:
        caption = ""  # the title says so
    elif step.translation:
        caption = step.translation
    elif step.verdict is not Status.INPUT and step.has_unexplained(entry.scope or ()):
        if step.previous.root.seen and not entry.rewrite:
            return page._replace(caption="not blamed on this pass")
        caption = "first seen"
    else:
        unchanged = step.status is Status.CHANGED or entry.rewrite
        caption = "unchanged" if unchanged else step.status.value.replace("input", "")
    scope = next(iter(step.scopes), ())
    node = find(diff.new, scope) if scope else None
    path = (*scope, HEAD) if isinstance(node, Container) else scope
    start = Place(path, 0, is_old=False) if node else None
    return page._replace(caption=caption, is_listing=True, start=start)


def _error(entry: Entry) -> str:
    worst = None if entry.rewrite else entry.step.worst_message
    error = worst.headline if worst and worst.severity >= Severity.ERROR else ""
    is_preamble = error.startswith(("PLEASE", "Please", "Stack dump"))
    return (
        "M shows the stack trace" if entry.step.verdict is Status.CRASHED and is_preamble else error
    )


def _notes(entry: Entry) -> list[str]:
    step = entry.step
    if entry.rewrite:
        return list(filter(None, [entry.rewrite.note]))
    failed = [step.scope_label(run.scope) for run in step.runs if run.banner.failed]
    more = f" and {len(failed) - _MOST_NAMED} more" * (len(failed) > _MOST_NAMED)
    where = f"it failed on {', '.join(failed[:_MOST_NAMED])}{more}"
    return [where] * bool(failed and step.runs[1:]) + step.notes


def _credits(
    timeline: Timeline, spec: PageSpec, diff: Diff, checkpoint: Checkpoint
) -> "list[Credit] | None":
    if (
        not spec.blame
        or spec.entry.rewrite
        or (spec.base and spec.base.index > spec.entry.step.index)
    ):
        return None
    from irscope.analysis.blame import blame, credits_on

    step, focus = spec.entry.step, spec.entry.narrowed(spec.focus)
    credits = blame(timeline, step, focus, checkpoint)
    return credits_on(diff.new, focus.narrow(step.after.root), credits, step)
