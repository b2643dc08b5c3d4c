"""The fold: splices each row's dumps into the program, reading only as far back as it has to."""

from typing import NamedTuple

from irscope.ir.constants import Constants
from irscope.ir.node import Container, Node, Scope, find
from irscope.ir.wiring import equivalent
from irscope.readers.dump import Moment
from irscope.timeline.program import Program
from irscope.timeline.rows import RunGroup, named_scopes
from irscope.timeline.runs import Run
from irscope.timeline.trees import (
    Replacement,
    anything_known,
    completed,
    is_another,
    overwritten,
    put,
    was_printed,
)


class Outcome(NamedTuple):
    before: Program
    after: Program
    # `before`, with whatever was not known of it taken from `after`. Only what differs between
    # this and `after` is the pass's work.
    baseline: Container
    comparable: bool = True  # some scope is known on both sides
    unknown_result: bool = False
    missing: tuple[Scope, ...] = ()  # ops whose dumps a namesake overwrote
    reprinted: str = ""  # how the text changed its form, so that it cannot be compared


class Replay:
    def __init__(self, rows: list[RunGroup], constants: Constants, *, selective: bool) -> None:
        self._rows = rows
        self._constants = constants
        self._selective = selective  # passes that were not dumped may have run between any two
        self._outcomes: dict[int, Outcome] = {}
        self._previous: list[int] = []  # the row before, in the same compile
        latest: dict[int, int] = {}
        for at, row in enumerate(rows):
            self._previous.append(latest.get(row[0].compile, -1))
            latest[row[0].compile] = at

    def outcome(self, at: int) -> Outcome:
        if at not in self._outcomes:
            chain = [at]
            while (program := self._program_after(self._previous[chain[-1]], chain[-1])) is None:
                chain.append(self._previous[chain[-1]])
            for link in reversed(chain):
                self._outcomes[link] = outcome = self._apply(program, self._rows[link])
                program = outcome.after
        return self._outcomes[at]

    def previous(self, at: int) -> Program:
        """The program as the row before left it, which a Before dump may contradict."""
        earlier = self._previous[at]
        return self._program_after(earlier, at) or self.outcome(earlier).after

    def _program_after(self, at: int, following: int) -> Program | None:
        """The program, if it can be had without replaying anything."""
        if at < 0:
            return self._whole(self._rows[following][0].banner.language.unseen(""))
        if at in self._outcomes:
            return self._outcomes[at].after
        run = self._rows[at][0]
        is_whole = run.after and not (run.scope or run.is_superseded or run.after.stale)
        root = run.after.node if run.after and is_whole else None
        return self._whole(root) if isinstance(root, Container) and not root.partial else None

    def _whole(self, root: Container) -> Program:
        return Program(root, root, self._constants)

    def _apply(self, program: Program, row: RunGroup) -> Outcome:
        language = row[0].banner.language
        unseen = language.unseen("")
        if program.root.language is not language:
            program = self._whole(unseen)
        if _is_idle(program, row):
            return Outcome(program, program, program.root)
        before = self._put(program, self._inputs(program, row, unseen))
        results = [
            (run.scope, _result(run, before) or unseen)
            for run in row
            if not (run.after and run.after.unchanged)
        ]
        # What is printed as it was needs no further look.
        is_whole = before.trusted is before.root
        updates, edits = [], []
        for scope, new in results:
            if (old := find(before.root, scope)) is not new and old:
                edits.append((scope, old, new))
            if old is not new or not (is_whole or find(before.trusted, scope) is new):
                updates.append((scope, new))
        missing: tuple[Scope, ...] = ()
        if named := named_scopes(row):
            swapped = (scope for scope, old, new in edits if is_another(old, new))
            missing = tuple(sorted(overwritten(before.root, named).union(swapped)))
        if missing:
            results, updates = (
                [u for u in own if u[0] not in missing] for own in (results, updates)
            )
        stale = [
            *missing,
            *(scope for run in row if (seen := run.after or run.before) for scope in seen.stale),
        ]
        after = self._put(before, updates)
        after = self._numbered(self._put(after, [(scope, unseen) for scope in stale]), row)
        doubted = [run.scope for run in row if self._selective and _lacks_its_after(run)]
        reprinted = {s: how for s, old, new in edits if (how := _reprinted(old, new))}
        trusted = self._put(before, [(scope, unseen) for scope in (*doubted, *reprinted)]).trusted
        baseline = completed(trusted, after.root)
        baseline = baseline if isinstance(baseline, Container) else after.root
        return Outcome(
            before,
            after,
            language.caught_up(baseline, after.root),
            comparable=any(run.after and run.after.unchanged for run in row)
            or any(anything_known(node) and _is_known(trusted, scope) for scope, node in results),
            unknown_result=any(node.partial for _, node in results),
            missing=missing,
            reprinted=next(iter(reprinted.values()), ""),
        )

    def _numbered(self, program: Program, row: RunGroup) -> Program:
        last = row[-1].after or row[-1].before
        dumped = last.around.node if last and last.around else None
        if not isinstance(dumped, Container):
            return program
        root = program.root.language.numbered_like(program.root, dumped)
        is_whole = program.trusted is program.root
        return Program(root, root if is_whole else program.trusted, self._constants)

    def _inputs(self, program: Program, row: RunGroup, unseen: Container) -> list[Replacement]:
        """What the row's own dumps say about the program before it."""
        updates: list[Replacement] = []
        first = row[0].before or row[0].after
        if program.trusted.partial and first and first.around and first.around.node:
            rest = put(unseen, [((), first.around.node), *((run.scope, unseen) for run in row)])
            updates.append(((), completed(program.trusted, rest)))
        for run in row:
            for seen in run.entered:
                updates += [(seen.scope, seen.node)] if seen.node else []
            if run.before:
                if not run.is_wrapper and run.before.node:
                    updates.append((run.scope, run.before.node))
            elif run.after and run.after.prior:
                updates.append((run.scope, run.after.prior))
            elif self._selective and not run.inside and not _repeats(program, run):
                updates.append((run.scope, unseen))
        return updates

    def _put(self, program: Program, updates: list[Replacement]) -> Program:
        if not updates:
            return program
        trusted = put(program.trusted, updates)
        if program.root is program.trusted and not any(node.partial for _, node in updates):
            return self._whole(trusted)
        shown = [
            (
                scope,
                completed(node, find(program.root, scope)) if isinstance(node, Container) else node,
            )
            for scope, node in updates
            if anything_known(node)
        ]
        root = put(program.root, shown) if trusted.partial else trusted
        if trusted.seen and any(find(program.root, scope) is None for scope, _ in shown):
            ordered = completed(trusted, root)  # what is new takes the place that was kept for it
            root = ordered if isinstance(ordered, Container) else root
        return Program(root, trusted, self._constants)


def _is_idle(program: Program, row: RunGroup) -> bool:
    """Most passes leave a function as it was, and a compile can run tens of thousands."""
    known = program.trusted.children
    for run in row:
        seen = run.after
        if seen is None or seen.by_name or seen.stale or run.entered or len(run.scope) > 1:
            return False
        if seen.unchanged:
            continue
        node = seen.body.node
        if not run.scope or node is None or known.get(run.scope[0]) is not node or seen.prior:
            return False
        if run.before and run.before.node is not node:
            return False
        if seen.around and getattr(seen.around.node, "head", None) is not program.root.head:
            return False
    return True


def _is_known(root: Container, scope: Scope) -> bool:
    node = find(root, scope)
    return anything_known(node) and (isinstance(node, Container) or not (node and node.partial))


def _lacks_its_after(run: Run) -> bool:
    return not run.after and run.banner.moment is Moment.BEFORE


def _repeats(program: Program, run: Run) -> bool:
    known, node = find(program.trusted, run.scope), run.after.node if run.after else None
    return bool(known and node and not known.partial and equivalent(known, node))


def _result(run: Run, before: Program) -> Node | None:
    if run.is_superseded and (known := find(before.trusted, run.scope)) and not known.partial:
        return known
    return run.after.node if run.after else run.inferred


def _reprinted(old: Node, new: Node) -> str:
    was, now = old.language.form(old), new.language.form(new)
    return f"{was} becomes {now}" if was != now and was_printed(old) and was_printed(new) else ""
