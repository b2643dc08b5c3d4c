"""One row of the list: one position in the pipeline, over every scope that it ran on."""

from enum import StrEnum
from functools import cached_property

from irscope.ir.node import Container, Node, Piece, Scope, differing, find, key_name, pieces
from irscope.ir.wiring import equivalent
from irscope.readers.dump import Moment
from irscope.readers.messages import Message, advice
from irscope.timeline.certainty import Certainty
from irscope.timeline.observation import GAP, Caveat
from irscope.timeline.program import Program
from irscope.timeline.replay import Outcome, Replay
from irscope.timeline.rows import RunGroup

_PATCHED = Caveat("only a part of its result was printed, so this pass may have changed more")


class Status(StrEnum):
    INPUT = "input"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    UNKNOWN = "unknown"
    FAILED = "failed"
    CRASHED = "crashed"


class Step:
    """The programs and the status are worked out when first asked for."""

    def __init__(self, index: int, row: RunGroup, replay: Replay, position: int) -> None:
        banner = row[0].banner
        self.index = index
        self.name = row[0].name
        self.runs = row
        self.language = banner.language
        self.compile = row[0].compile + 1
        self.options = banner.options  # None where the source did not record them
        self.planned_at: int | None = None  # its position in the pipeline, if that was recorded
        self.seconds: float | None = None
        self.messages: tuple[Message, ...] = tuple([said for run in row for said in run.messages])
        seen = row[0].after or row[0].before
        self.is_wrapper = row[0].is_wrapper or bool(seen and seen.wrapper)
        self.wrapper: Step | None = None  # the pass whose own edits may be mixed into this row
        self.shares_its_edits = False  # it is some other row's wrapper
        self.is_next = bool(seen and seen.is_next)  # no pass ran unprinted before it
        self.is_milestone = banner.moment is Moment.MILESTONE
        # The status where it does not depend on the IR.
        self.verdict: Status | None = Status.INPUT if banner.moment is Moment.INPUT else None
        if any(run.banner.failed for run in row):
            self.verdict = Status.FAILED
        self.remarks: tuple[str, ...] = ()
        self._replay = replay
        self._position = position

    def __repr__(self) -> str:
        return f"<Step {self.label}>"

    @property
    def label(self) -> str:
        return f"{self.index} {self.name}"

    @property
    def has_stopped(self) -> bool:
        """Whether the compile ended here, because the pass failed or crashed."""
        return self.verdict in (Status.FAILED, Status.CRASHED)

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
        if not equivalent(old, new) or self._is_translated(scope):
            return Status.CHANGED
        if outcome.unknown_result or outcome.missing or self.has_unexplained(scope):
            return Status.UNKNOWN
        return Status.UNKNOWN if self.is_void or not outcome.comparable else Status.UNCHANGED

    @cached_property
    def certainty(self) -> Certainty:
        """How far the row's diff is known to be its pass's work. The notes say what is left out."""
        if self.verdict is Status.INPUT:
            return Certainty.PROVEN
        status = self.status_of(()) if self.verdict else self.status
        is_shown = self.outcome.comparable or self._is_translated(())
        if status is Status.UNKNOWN or not is_shown or self.is_void:
            return Certainty.UNKNOWN
        if self.wrapper or any(caveat.shared_with for caveat in self.caveats):
            return Certainty.SHARED
        # Where only changes are printed, most scopes of a pass have no After dump.
        busy = [r for r in self.runs if r.after or not (r.before and r.inferred is r.before.node)]
        is_proven = self.is_next or (busy and all(run.before and run.after for run in busy))
        return Certainty.PROVEN if is_proven else Certainty.ADJACENT

    @property
    def translation(self) -> str:
        """For example "LLVM IR becomes machine IR", where the two sides cannot be compared."""
        was, now = self.previous.root.language, self.language
        return self.outcome.reprinted if was is now else f"{was.name} becomes {now.name}"

    def _is_translated(self, scope: Scope) -> bool:
        if not self.translation:
            return False
        for within in [()] + [run.scope for run in self.runs if scope in ((), run.scope)]:
            old, new = find(self.previous.root, within), find(self.after.root, within)
            if old and new and old.language is not new.language:
                return True
        return False

    @property
    def caveats(self) -> list[Caveat]:
        """Why what this row shows may be more, or less, than its pass did."""
        found = {seen.caveat: None for run in self.runs for seen in (run.before, run.after) if seen}
        for run in self.runs:
            guessed = isinstance(run.inferred, Piece) and run.inferred.approximate
            if guessed and run.before and run.inferred is not run.before.node:
                found[_PATCHED] = None
        return list(filter(None, found))

    @property
    def is_void(self) -> bool:
        """Whether its diff, or the lack of one, may be false."""
        return any(caveat.voids_diff for caveat in self.caveats)

    def has_unexplained(self, scope: Scope = ()) -> bool:
        """Whether the row shows IR that is new, but may not be this pass's work."""
        before, baseline = self.before.root, self.outcome.baseline
        if before is baseline:
            return False
        old, new = find(self.language.caught_up(before, baseline), scope), find(baseline, scope)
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

    @property
    def where(self) -> str:
        """Its one scope, or how many it has."""
        scopes = {run.scope for run in self.runs}
        return f"{len(scopes):,} scopes" if len(scopes) > 1 else self.scope_label(*scopes)

    def scope_label(self, scope: Scope) -> str:
        return scope_label(scope, self.after.root, self.before.root)

    @property
    def nesting(self) -> str:
        """Where the row stands in a pass that runs other passes, if it does."""
        run = self.runs[0]
        if run.is_wrapper_edit:
            return "between the passes that it runs"
        host = run.inside if not run.overlaps_wrapper else None
        if not host or any(seen.wrapper and seen.wrapper.only_runs_others for seen in host.dumps):
            return ""
        return f"inside {host.name}"

    @property
    def problems(self) -> list[str]:
        bodies = [seen.body for run in self.runs for seen in (run.before, run.after) if seen]
        return [body.problem for body in bodies if body.node is None and body.problem]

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
                "ops of one name overwrite each other's files in a tree"
            )
        if self.verdict is Status.INPUT:
            return notes
        caveats = self.caveats
        if outcome.unknown_result and not self.problems and self.verdict is None and not caveats:
            flag = self.language.after_all_flag
            notes.append(f"its result was not printed; {flag} would show it")
        if self.wrapper and self.status is not Status.UNCHANGED:
            notes.append(
                f"{self.wrapper.name} may have run this pass, so the diff can include its edits; "
                "Before and After dumps together separate them"
            )
        notes += [caveat.note for caveat in caveats if not caveat.is_excuse]
        excuses = [caveat.note for caveat in caveats if caveat.is_excuse]
        if self.translation:
            notes.append(f"{self.translation} here, so there is nothing to compare it with")
        elif excuses and (self.has_unexplained() or self._was_edited_before()):
            notes += excuses
        elif self.has_unexplained():
            seen_before = self.previous.root.seen
            notes.append(
                GAP.note if seen_before else "some IR is first seen here; no pass is blamed for it"
            )
        elif not self.previous.trusted.partial and self._was_edited_before():
            notes.append("the IR changed before this pass, in passes that were not dumped")
        return notes

    def _was_edited_before(self) -> bool:
        baseline = self.outcome.baseline
        return not equivalent(self.language.caught_up(self.previous.root, baseline), baseline)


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
    """For example "@dispatch_0 › @kernel". A nameless module shows only if it must."""
    labels = []
    for depth in range(1, len(scope) + 1):
        node = next(filter(None, (find(root, scope[:depth]) for root in roots)), None)
        key = scope[depth - 1]
        ordinal = key[len(key_name(key)) + 1 :]
        is_nameless = node and not node.symbol and node.op == node.language.root_op
        if is_nameless and depth < len(scope) and not _is_ambiguous_without(scope, depth, roots):
            continue
        label = node.label if node else key_name(key)
        labels.append(f"{label} ({int(ordinal) + 1})" if ordinal else label)
    return " › ".join(labels) or roots[0].label


def _is_ambiguous_without(scope: Scope, depth: int, roots: tuple[Container, ...]) -> bool:
    """Whether the parent of that nameless module, or a nameless sibling, holds the same names."""
    key, rest = scope[depth - 1], scope[depth:]
    for parent in (find(root, scope[: depth - 1]) for root in roots):
        siblings = parent.children if isinstance(parent, Container) else {}
        twins = [own for k, own in siblings.items() if k != key and key_name(k) == key_name(key)]
        if any(holder and find(holder, rest) for holder in (parent, *twins)):
            return True
    return False
