"""One row of the list: one position in the pipeline, over every scope that it ran on."""

from enum import StrEnum
from functools import cached_property

from irscope.ir.node import Container, Node, Piece, Scope, differing, find, key_name, pieces
from irscope.ir.wiring import equivalent
from irscope.readers.banners import Moment
from irscope.readers.dump import Caveat
from irscope.readers.messages import Message, advice
from irscope.timeline.program import Program
from irscope.timeline.replay import Outcome, Replay
from irscope.timeline.rows import Row
from irscope.timeline.runs import ADAPTOR, runs_passes


class Status(StrEnum):
    INPUT = "input"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    UNKNOWN = "unknown"
    FAILED = "failed"
    CRASHED = "crashed"


class Step:
    """The programs and the status are worked out when first asked for."""

    def __init__(self, index: int, row: Row, replay: Replay, position: int) -> None:
        banner = row[0].banner
        self.index = index
        self.name = row[0].name
        self.runs = row
        self.options = banner.options  # None where the source did not record them
        self.seconds: float | None = None
        self.messages: tuple[Message, ...] = tuple([said for run in row for said in run.messages])
        self.is_wrapper = row[0].is_wrapper or runs_passes(self.name)
        self.is_milestone = banner.moment is Moment.MILESTONE
        # The status where it does not depend on the IR.
        self.verdict: Status | None = Status.INPUT if banner.moment is Moment.INPUT else None
        if any(run.banner.failed for run in row):
            self.verdict = Status.FAILED
        self.remarks: tuple[str, ...] = ()
        self._replay = replay
        self._position = position

    def __repr__(self) -> str:
        return f"<Step {self.index} {self.name}>"

    @property
    def outcome(self) -> Outcome:
        return self._replay.outcome(self._position)

    @property
    def before(self) -> Program:
        return self.outcome.before

    @property
    def after(self) -> Program:
        return self.outcome.after

    @property
    def previous(self) -> Program:
        """The program as the row before, in the same compile, left it."""
        return self._replay.previous(self._position)

    @property
    def complete(self) -> bool:
        return self.after.complete

    @property
    def worst_message(self) -> Message | None:
        return max(self.messages, key=lambda said: said.severity, default=None)

    @property
    def known_status(self) -> Status | None:
        """The status, if having it takes no work."""
        return self.verdict or self.__dict__.get("status")

    @cached_property
    def status(self) -> Status:
        return self.verdict or self.status_of(())

    def status_of(self, scope: Scope) -> Status:
        outcome = self.outcome
        old, new = find(outcome.baseline, scope), find(outcome.after.root, scope)
        if old is None or new is None:
            return Status.UNCHANGED if old is new else Status.CHANGED
        if not equivalent(old, new) or self._translation(scope):
            return Status.CHANGED
        if outcome.unknown_result or outcome.missing or self.has_unexplained(scope):
            return Status.UNKNOWN
        return Status.UNCHANGED

    @property
    def translation(self) -> str | None:
        """For example "LLVM IR becomes machine IR", where that happens in this row."""
        return self._translation(())

    def _translation(self, scope: Scope) -> str | None:
        if self.runs[0].banner.unit is None:
            return None
        old_root, new_root = self.previous.root, self.after.root
        for within in [()] + [run.scope for run in self.runs if scope in ((), run.scope)]:
            old, new = find(old_root, within), find(new_root, within)
            if old and new and old.language is not new.language:
                return f"{old.language.name} becomes {new.language.name}"
        return None

    @property
    def caveats(self) -> list[Caveat]:
        """Why what this row shows may be more, or less, than its pass did."""
        found = [placed.dump.caveat for run in self.runs for placed in run.dumps]
        for run in self.runs:
            guessed = isinstance(run.inferred, Piece) and run.inferred.approximate
            if guessed and run.before and run.inferred is not run.before.node:
                found.append(Caveat.FRAGMENT)
        return list(dict.fromkeys(filter(None, found)))

    def has_unexplained(self, scope: Scope = ()) -> bool:
        """Whether the row shows IR that is new, but may not be this pass's work."""
        old, new = find(self.before.root, scope), find(self.outcome.baseline, scope)
        return new is not None and not _same_pieces(old, new)

    @cached_property
    def scopes(self) -> list[Scope]:
        """Where the pass ran, in the order of the text."""
        if len(self.runs) == 1:
            return [self.runs[0].scope]
        root, ranks = self.after.root, dict[Scope, dict[str, int]]()

        def rank(scope: Scope) -> list[int]:
            for parent in (scope[:depth] for depth in range(len(scope))):
                if parent not in ranks:
                    node = find(root, parent)
                    keys = node.children if isinstance(node, Container) else ()
                    ranks[parent] = {key: at for at, key in enumerate(keys)}
            return [ranks[scope[:depth]].get(key, 0) for depth, key in enumerate(scope)]

        return sorted({run.scope: None for run in self.runs}, key=rank)

    def scope_label(self, scope: Scope) -> str:
        return scope_label(scope, self.after.root, self.before.root)

    @property
    def nesting(self) -> str:
        """Where the row stands in a pass that runs other passes, if it does."""
        run = self.runs[0]
        if run.is_interlude:
            return "between the passes that it runs"
        is_nested = run.inside and not run.is_blurred and run.inside.name != ADAPTOR
        return f"inside {run.inside.name}" if run.inside and is_nested else ""

    @property
    def ran_inside(self) -> str | None:
        """The pass whose own edits may be mixed into this row."""
        return next((run.inside.name for run in self.runs if run.inside and run.is_blurred), None)

    @property
    def problems(self) -> list[str]:
        dumps = [placed.dump for run in self.runs for placed in run.dumps]
        return [dump.problem for dump in dumps if dump.node is None and dump.problem]

    @property
    def explanations(self) -> list[str]:
        """What happened here, and what to try next."""
        return [*self.remarks, *dict.fromkeys(filter(None, map(advice, self.messages)))]

    @cached_property
    def notes(self) -> list[str]:
        """Whatever limits the trust to be put in this row."""
        outcome, notes = self.outcome, [*self.explanations, *self.problems]
        if outcome.missing:
            op = self.scope_label(outcome.missing[0]).rpartition(" › ")[2].partition(" ")[0]
            notes.append(
                f"dumps are missing for {len(outcome.missing)} {op}: "
                "nameless ops overwrite each other's files in a tree"
            )
        if self.verdict is Status.INPUT:
            return notes
        caveats = self.caveats
        if outcome.unknown_result and not self.problems and self.verdict is None and not caveats:
            flag = self.runs[0].banner.language.after_all_flag
            notes.append(f"its result was not printed; {flag} would show it")
        if self.ran_inside and self.status is not Status.UNCHANGED:
            notes.append(
                f"{self.ran_inside} may have run this pass, so the diff can include its edits; "
                "Before and After dumps together separate them"
            )
        notes += [caveat.value for caveat in caveats if caveat.limits_own_work]
        excuses = [caveat.value for caveat in caveats if not caveat.limits_own_work]
        if self.translation:
            notes.append(f"{self.translation} here, so there is nothing to compare it with")
        elif excuses and (self.has_unexplained() or self._was_edited_before()):
            notes += excuses
        elif self.has_unexplained():
            seen_before = self.previous.root.seen
            notes.append(
                Caveat.AFTER_GAP.value
                if seen_before
                else "some IR is first seen here; no pass is blamed for it"
            )
        elif not self.previous.trusted.partial and self._was_edited_before():
            notes.append("the IR changed before this pass, in passes that were not dumped")
        if any(placed.ambiguous for run in self.runs for placed in run.dumps):
            notes.append("ambiguous: several ops share a name, and a dump fits more than one")
        return notes

    def _was_edited_before(self) -> bool:
        return not equivalent(self.previous.root, self.outcome.baseline)


def _same_pieces(old: Node | None, new: Node) -> bool:
    if old is None:
        return False
    if equivalent(old, new):
        return True
    fresh = [new]
    if isinstance(old, Container) and isinstance(new, Container):
        fresh = [now for _, now in differing(old, new) if now]
    wanted = {piece.text.digest for node in fresh for piece, _ in pieces(node)}
    return wanted <= {piece.text.digest for piece, _ in pieces(old)}


def scope_label(scope: Scope, *roots: Container) -> str:
    """For example "@dispatch_0 › @kernel". Nameless modules on the way are left out."""
    labels = []
    for depth in range(1, len(scope) + 1):
        node = next(filter(None, (find(root, scope[:depth]) for root in roots)), None)
        key = scope[depth - 1]
        if node and not node.symbol and node.op == node.language.root_op and depth < len(scope):
            continue
        ordinal = key[len(key_name(key)) + 1 :]
        label = node.label if node else key_name(key)
        labels.append(f"{label} ({int(ordinal) + 1})" if ordinal else label)
    return " › ".join(labels) or roots[0].label
