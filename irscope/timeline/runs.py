"""Pairs Before and After dumps into runs: one pass, once, on one scope."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from irscope.ir.node import Node, Scope
from irscope.readers.banners import PRINT_IR, Banner, Moment
from irscope.readers.messages import Message, Severity
from irscope.timeline.placement import Placed

# Passes known to run other passes, whose dumps come before their own.
_WRAPPERS = re.compile(
    r"inline|iree-op-pipeline-adaptor|iree-util-fixed-point-iterator|composite-fixed-point-pass"
    r"|iree-hal-(?:translate|configure|link|serialize)-.*|iree-\w+-lower-executable-target"
    r"|iree-convert-to-llvm"
)
# Only runs passes on the ops inside. Whatever else its dump shows was done by a pass around it.
ADAPTOR = "iree-op-pipeline-adaptor"
_PIPELINE_OPTION = re.compile(r"(?<![\w-])pipeline=[\w.]+\((.*)")
_INLINER_PIPELINE = re.compile(r"default-pipeline=\{?([\w-]+)")


@lru_cache(maxsize=4096)
def runs_passes(name: str) -> bool:
    return bool(_WRAPPERS.fullmatch(name))


@dataclass(slots=True, eq=False)
class Run:
    banner: Banner
    scope: Scope
    compile: int
    before: Placed | None = None
    after: Placed | None = None
    label: str = ""  # of a print-ir milestone
    inside: Run | None = None  # the pass that ran this one
    entered: tuple[Placed, ...] = ()  # Before dumps of the passes that begin by running this one
    is_wrapper: bool = False
    is_interlude: bool = False  # what a wrapper did between two of the passes that it ran
    defers: bool = False  # the next dump, of the pass around it, accounts for what this one shows
    inferred: Node | None = None  # the result, where a later Before dump shows it
    messages: tuple[Message, ...] = ()

    @property
    def name(self) -> str:
        return self.label or self.banner.name

    @property
    def dumps(self) -> list[Placed]:
        return [placed for placed in (self.before, self.after) if placed]

    @property
    def component(self) -> object:
        """What the runs of a pass on one call-graph component share. Otherwise None."""
        placed = self.after or self.before
        return placed.dump.component if placed else None

    @property
    def is_blurred(self) -> bool:
        """Whether the enclosing pass's own edits may be mixed into this one's."""
        return self.inside is not None and not (self.before and self.after)


def pair(placed: list[Placed], trailing: tuple[Message, ...]) -> list[Run]:
    """The runs in the order in which they ended."""
    owners = _owners(placed)
    runs = _in_order(placed, owners)
    _attach_messages(placed, owners, runs, trailing)
    _find_adaptor_hosts(runs)
    _find_iterated(runs)
    return _with_inliners(runs)


def _owners(placed: list[Placed]) -> list[Run]:
    """The run that each dump belongs to."""
    owners = []
    unfinished: dict[tuple[int, Scope], list[Run]] = {}
    milestones: dict[tuple[int, Scope], Run] = {}
    for item in placed:
        banner, where = item.dump.banner, (item.compile, item.scope)
        stack = unfinished.get(where)
        milestone = milestones.pop(where, None) if milestones else None
        run = None
        if banner.moment is Moment.BEFORE:
            run = Run(banner, item.scope, item.compile, before=item)
            unfinished.setdefault(where, []).append(run)
            owners.append(run)
            continue
        name = PRINT_IR if banner.moment is Moment.MILESTONE else banner.name
        if milestone and banner.moment is Moment.AFTER and name == PRINT_IR:
            run = milestone
        elif stack:
            at = next(
                (at for at in reversed(range(len(stack))) if stack[at].banner.name == name), -1
            )
            if at >= 0:
                run = stack[at]
                del stack[at:]
        run = run or Run(banner, item.scope, item.compile)
        run.after = item
        if banner.moment is Moment.MILESTONE:
            run.label, milestones[where] = banner.name, run
        else:
            run.banner = banner
        owners.append(run)
    return owners


def _in_order(placed: list[Placed], owners: list[Run]) -> list[Run]:
    runs = []
    running: dict[tuple[int, Scope], list[Run]] = {}
    for item, run in zip(placed, owners, strict=True):
        if item is run.before:
            if running:
                _enter(run, running)
            if run.after:
                running.setdefault((run.compile, run.scope), []).append(run)
        if item is (run.after or run.before):
            runs.append(run)
            if run.before and run.after:
                running[run.compile, run.scope].remove(run)
    return runs


def _enter(run: Run, running: dict[tuple[int, Scope], list[Run]]) -> None:
    for depth in range(len(run.scope), -1, -1):
        if stack := running.get((run.compile, run.scope[:depth])):
            run.inside = wrapper = stack[-1]
            if not wrapper.is_wrapper and wrapper.before:
                run.entered, wrapper.entered = (*wrapper.entered, wrapper.before), ()
            wrapper.is_wrapper = True
            return


def _find_adaptor_hosts(runs: list[Run]) -> None:
    following: dict[Scope, Run] = {}
    hosts: dict[Scope, Run] = {}
    for run in reversed(runs):
        if run.banner.name != ADAPTOR:
            if runs_passes(run.banner.name):
                hosts[run.scope] = run
        elif not run.before and (host := hosts.get(run.scope)):
            run.inside, run.defers = host, following[run.scope] is host
        following[run.scope] = run


def _find_iterated(runs: list[Run]) -> None:
    """A pass that repeats a pipeline edits the IR before each round, so it blurs the first pass."""
    for at, host in enumerate(runs):
        if host.before or not runs_passes(host.banner.name):
            continue
        pipeline = _PIPELINE_OPTION.search(host.banner.options or "")
        if not pipeline:
            continue
        names = re.findall(r"[\w-]+", pipeline[1])
        for run in (runs[other] for other in range(at - 1, -1, -1)):
            if run.scope != host.scope:
                continue
            if run.banner.name not in names:
                break
            if run.banner.name == names[0] and run.inside is None:
                run.inside = host


def _with_inliners(runs: list[Run]) -> list[Run]:
    """Where dumps do not bracket the inliner, its own passes are known by name and position."""
    for at in [at for at, run in enumerate(runs) if run.banner.name == "inline"]:
        inliner = runs[at]
        if inliner.before and inliner.after:
            continue
        option = _INLINER_PIPELINE.search(inliner.banner.options or "")
        inner_name, depth = option[1] if option else "canonicalize", len(inliner.scope)
        inner = []
        for other in range(at - 1, -1, -1) if inliner.after else range(at + 1, len(runs)):
            run = runs[other]
            if run.scope[:depth] != inliner.scope:
                continue
            if len(run.scope) == depth or (inliner.before and run.banner.name != inner_name):
                break
            if run.banner.name == inner_name and run.inside is None:
                run.inside, inliner.is_wrapper = inliner, True
                inner.append(other)
        if inner and inliner.before:
            runs[inner[0]].entered = (inliner.before,)
            runs.insert(inner[-1], runs.pop(at))
    return runs


def _attach_messages(
    placed: list[Placed], owners: list[Run], runs: list[Run], trailing: tuple[Message, ...]
) -> None:
    """A pass writes its messages before its After dump, and after its Before dump."""
    previous: Run | None = None
    for item, run in zip(placed, owners, strict=True):
        if item.dump.messages:
            owner = run
            if item is run.before and previous and previous.banner.moment is not Moment.INPUT:
                owner = run.inside if run.inside and previous.after else previous
            owner.messages += item.dump.messages
        previous = run
    if previous is None or not trailing:
        return
    # With threads on, diagnostics are held back until every sibling has finished.
    failed = [run for run in runs if run.banner.failed]
    has_error = any(said.severity >= Severity.ERROR for said in trailing)
    (failed[0] if failed and has_error else previous).messages += trailing
