"""Splices each row's dumps into the program, reading only as far back as it has to."""

from typing import NamedTuple

from irscope.ir.constants import Constants
from irscope.ir.node import Container, Node, Scope, find, key_name
from irscope.readers.banners import Moment
from irscope.timeline.program import Program
from irscope.timeline.rows import Row
from irscope.timeline.runs import Run
from irscope.timeline.trees import Update, anything_known, completed, is_nameless, put


class Outcome(NamedTuple):
    before: Program
    after: Program
    # `before`, with whatever was not known of it taken from `after`. Only what differs between
    # this and `after` is the pass's work.
    baseline: Container
    comparable: bool  # some scope is known on both sides
    unknown_result: bool
    missing: tuple[Scope, ...]  # nameless ops whose files a sibling overwrote


class Replay:
    def __init__(self, rows: list[Row], constants: Constants, *, selective: bool) -> None:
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
        root = run.after.node if run.after and not run.scope and not run.defers else None
        return self._whole(root) if isinstance(root, Container) and not root.partial else None

    def _whole(self, root: Container) -> Program:
        return Program(root, root, self._constants)

    def _apply(self, program: Program, row: Row) -> Outcome:
        unseen = row[0].banner.language.unseen("")
        if program.root.language is not unseen.language:
            program = self._whole(unseen)
        if row[0].banner.unit and not self._selective and self._is_idle(program, row):
            return Outcome(program, program, program.root, True, False, ())
        before = self._put(program, self._inputs(program, row, unseen))
        missing = _overwritten_siblings(before.root, row)
        results = [
            (run.scope, _result(run, before) or unseen)
            for run in row
            if not (run.after and run.after.dump.unchanged)
        ]
        doubted: list[Update] = [
            (run.scope, unseen)
            for run in row
            if self._selective and not run.after and run.banner.moment is Moment.BEFORE
        ]
        trusted = self._put(before, doubted).trusted
        outdated = [scope for run in row if run.after for scope in run.after.dump.outdates]
        after = self._put(before, [*results, *((s, unseen) for s in (*missing, *outdated))])
        after = self._numbered(after, row)
        baseline = completed(trusted, after.root)
        return Outcome(
            before,
            after,
            baseline if isinstance(baseline, Container) else after.root,
            comparable=len(results) < len(row)
            or any(
                anything_known(node) and anything_known(find(trusted, scope))
                for scope, node in results
            ),
            unknown_result=any(node.partial for _, node in results),
            missing=missing,
        )

    @staticmethod
    def _is_idle(program: Program, row: Row) -> bool:
        """Most passes leave a function as it was, and a compile can run tens of thousands."""
        known = program.trusted.children
        for run in row:
            dump = run.after.dump if run.after else None
            if dump is None or (run.before and run.before.dump.content is not dump.content):
                return False
            if dump.unchanged:
                continue
            if not run.scope or dump.content is None or known.get(run.scope[0]) is not dump.content:
                return False
            if dump.module and dump.module.head is not program.root.head:
                return False
        return True

    def _numbered(self, program: Program, row: Row) -> Program:
        last = row[-1].after or row[-1].before
        if last is None or last.dump.module is None:
            return program
        root = program.root.language.numbered_like(program.root, last.dump.module)
        is_whole = program.trusted is program.root
        return Program(root, root if is_whole else program.trusted, self._constants)

    def _inputs(self, program: Program, row: Row, unseen: Container) -> list[Update]:
        """What the row's own dumps say about the program before it."""
        updates: list[Update] = []
        if self._selective and not row[0].inside:
            updates += [(run.scope, unseen) for run in row if not run.before]
        if program.root.partial:
            updates += _from_module_scope(row, unseen)
        for run in row:
            sightings = [*run.entered, *([run.before] if run.before and not run.is_wrapper else [])]
            updates += [(seen.scope, node) for seen in sightings if (node := seen.node)]
            if run.after and (not run.before or (run.banner.unit and _translates(run))):
                dump = run.after.dump
                if dump.after_gap or dump.prior:
                    updates.append((run.scope, dump.prior or unseen))
        return updates

    def _put(self, program: Program, updates: list[Update]) -> Program:
        if not updates:
            return program
        trusted = put(program.trusted, updates)
        if program.root is program.trusted and not any(node.partial for _, node in updates):
            return self._whole(trusted)
        shown = [
            (scope, completed(node, find(program.root, scope)))
            for scope, node in updates
            if anything_known(node)
        ]
        root = put(program.root, shown) if trusted.partial else trusted
        return Program(root, trusted, self._constants)


def _translates(run: Run) -> bool:
    old, new = (placed and placed.node for placed in (run.before, run.after))
    return bool(old and new and old.language is not new.language)


def _result(run: Run, before: Program) -> Node | None:
    if run.defers and (known := find(before.trusted, run.scope)) and not known.partial:
        return known
    return run.after.node if run.after else run.inferred


def _from_module_scope(row: Row, unseen: Container) -> list[Update]:
    """A dump at module scope also shows the rest of the program, which the pass left alone."""
    first = next(iter(row[0].dumps), None)
    if first is None or not first.is_root or not first.scope or first.dump.node is None:
        return []
    # It shows each sibling before or after this row, depending on which ran first.
    return [((), put(unseen, [((), first.dump.node), *((run.scope, unseen) for run in row)]))]


def _overwritten_siblings(root: Container, row: Row) -> tuple[Scope, ...]:
    dumped = {
        run.scope
        for run in row
        if run.scope
        and run.banner.unit is None
        and is_nameless(run.scope[-1])
        and any(placed.dump.folders is not None for placed in run.dumps)
    }
    siblings = {
        (*scope[:-1], key)
        for scope in dumped
        if isinstance(parent := find(root, scope[:-1]), Container)
        for key in parent.children
        if key_name(key) == key_name(scope[-1])
    }
    return tuple(sorted(siblings - dumped))
