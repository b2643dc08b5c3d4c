"""Pairs Before and After observations into runs: one pass, once, on one scope."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

from irscope.ir.node import Node, Scope
from irscope.readers.dump import Banner, Moment
from irscope.readers.messages import Message, Severity
from irscope.timeline.observation import Observation
from irscope.timeline.trees import is_nameless


class Run:
    def __init__(
        self,
        banner: Banner,
        scope: Scope,
        compile: int,
        order: int = 0,
        rank: int = 0,
        after: Observation | None = None,
    ) -> None:
        self.banner, self.scope, self.compile, self.rank = banner, scope, compile, rank
        self.order = order  # the position of its first observation
        self.before: Observation | None = None
        self.after = after
        self.label = ""  # of a milestone
        self.inside: Run | None = None  # the pass that ran this one
        # The Before dumps of passes that begin by running it.
        self.entered: tuple[Observation, ...] = ()
        self.is_wrapper = False
        self.is_wrapper_edit = False  # what a wrapper did between two of the passes that it ran
        self.is_superseded = False  # its changes count for the pass around it, which is dumped next
        self.inferred: Node | None = None  # the result, where a later Before dump shows it
        self.messages: tuple[Message, ...] = ()

    @property
    def name(self) -> str:
        return self.label or self.banner.name

    @property
    def dumps(self) -> list[Observation]:
        return [seen for seen in (self.before, self.after) if seen]

    @property
    def group(self) -> object:
        seen = self.after or self.before
        return seen.group if seen else None

    @property
    def shares_its_files(self) -> bool:
        """Nameless siblings write to one folder, so its dumps may be of two ops, or lost."""
        seen = self.after or self.before
        return bool(seen and seen.by_name and not seen.wrapper and is_nameless(self.scope[-1]))

    @property
    def overlaps_wrapper(self) -> bool:
        """Without both dumps, its edits cannot be told from those of the pass that ran it."""
        return self.inside is not None and not (self.before and self.after)


def pair(observations: Sequence[Observation], trailing: tuple[Message, ...]) -> list[Run]:
    """The runs in the order in which they ended."""
    owners = _owners(observations)
    runs = _in_order(observations, owners)
    _attach_messages(observations, owners, runs, trailing)
    if any(map(attrgetter("wrapper"), observations)):
        _find_unbracketed(runs)
    return runs


def _owners(observations: Sequence[Observation]) -> list[Run]:
    """The run that each observation belongs to."""
    owners = []
    unfinished: dict[tuple[int, Scope], list[Run]] = {}
    milestones: dict[tuple[int, Scope, str], Run] = {}
    for order, seen in enumerate(observations):
        banner, where = seen.banner, (seen.compile, seen.scope)
        run = Run(banner, seen.scope, seen.compile, order, seen.rank)
        if banner.moment is Moment.BEFORE:
            run.before = seen
            unfinished.setdefault(where, []).append(run)
            owners.append(run)
            continue
        is_milestone = banner.moment is Moment.MILESTONE
        # A milestone's title names the pass that printed it.
        name = banner.title if is_milestone else banner.name
        milestone = milestones.pop((*where, name), None) if milestones else None
        if milestone and banner.moment is Moment.AFTER:
            run = milestone
        elif unfinished and (stack := unfinished.get(where)):
            for at in reversed(range(len(stack))):
                if stack[at].banner.name == name:
                    run = stack[at]
                    del stack[at:]
                    break
        run.after = seen
        if is_milestone:
            run.label, milestones[*where, name] = banner.name, run
        else:
            run.banner = banner
        owners.append(run)
    return owners


def _in_order(observations: Sequence[Observation], owners: list[Run]) -> list[Run]:
    runs = []
    running: dict[tuple[int, Scope], list[Run]] = {}
    for seen, run in zip(observations, owners, strict=True):
        if seen is run.before:
            if running:
                _enter(run, running)
            if run.after:
                running.setdefault((run.compile, run.scope), []).append(run)
        if seen is (run.after or run.before):
            runs.append(run)
            if run.before and run.after:
                running[run.compile, run.scope].remove(run)
    return runs


def _enter(run: Run, running: dict[tuple[int, Scope], list[Run]]) -> None:
    for depth in range(len(run.scope), -1, -1):
        if stack := running.get((run.compile, run.scope[:depth])):
            wrapper = stack[-1]
            if depth == len(run.scope) and wrapper.shares_its_files:
                continue  # what lies between its two files may be a sibling's
            run.inside = wrapper
            if not wrapper.is_wrapper and wrapper.before:
                run.entered, wrapper.entered = (*wrapper.entered, wrapper.before), ()
            wrapper.is_wrapper = True
            return


def _find_unbracketed(runs: list[Run]) -> None:
    """Where dumps do not bracket a wrapper, its passes are known by name and position."""
    following: dict[Scope, Run] = {}
    hosts: dict[Scope, Run] = {}
    for at in reversed(range(len(runs))):
        run = runs[at]
        seen = run.after or run.before
        if seen and seen.wrapper and not (run.before and run.after):
            if not seen.wrapper.only_runs_others:
                hosts[run.scope] = run
                _claim(runs, at, seen.wrapper.runs, seen.wrapper.edits_before)
            elif run.after and (host := hosts.get(run.scope)):
                run.inside, run.is_superseded = host, following[run.scope] is host
        following[run.scope] = run


def _claim(runs: list[Run], at: int, own: frozenset[str], edits_before: frozenset[str]) -> None:
    """Mark the passes that the wrapper at this position ran. The sets are those of `Wrapper`."""
    host, claimed = runs[at], []
    depth = len(host.scope)
    times: dict[Scope, int] = {}
    done: set[Scope] = set()  # scopes whose further passes ran outside the wrapper
    neighbours = range(at - 1, -1, -1) if host.after else range(at + 1, len(runs))
    for other in neighbours if edits_before else ():
        run, name = runs[other], runs[other].banner.name
        if run.scope[:depth] != host.scope or run.scope in done:
            continue
        is_nested = len(run.scope) > depth
        if run.compile != host.compile or (not is_nested and name not in own):
            break
        if name not in edits_before or (is_nested and name in own):
            done |= {run.scope} if is_nested else set()
        elif run.inside is None:
            run.inside, host.is_wrapper = host, True
            claimed.append(other)
            # It runs them on every scope, so one that some scope ran only once is surely its own.
            times[run.scope] = run.rank = times.get(run.scope, len(runs)) - bool(host.after)
    if claimed and host.before:
        runs[claimed[0]].entered = (host.before,)
        span = runs[at : claimed[-1] + 1]
        runs[at : claimed[-1] + 1] = sorted(
            span, key=lambda run: (run.inside is not host, run is not host)
        )


def _attach_messages(
    observations: Sequence[Observation],
    owners: list[Run],
    runs: list[Run],
    trailing: tuple[Message, ...],
) -> None:
    """A pass writes its messages before its After dump, and after its Before dump."""
    previous: Run | None = None
    for seen, run in zip(observations, owners, strict=True):
        if seen.messages:
            owner = run
            if seen is run.before and previous and previous.banner.moment is not Moment.INPUT:
                owner = run.inside if run.inside and previous.after else previous
            owner.messages += seen.messages
        previous = run
    if previous is None or not trailing:
        return
    # With threads on, diagnostics are held back until every sibling has finished.
    failed = [run for run in runs if run.banner.failed]
    has_error = any(said.severity >= Severity.ERROR for said in trailing)
    (failed[0] if failed and has_error else previous).messages += trailing
