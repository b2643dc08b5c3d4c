"""The one table that every benchmark adds rows to."""

import statistics

from tests.benchmarks.measure import process

HEADING = "| what | irscope | beside it | ratio | target |\n|---|---|---|---|---|"


def row(what, ours, peer="", ratio="", target="", *, met=True):
    verdict = target + ", **missed**" * (not met)
    print(f"| {what} | {ours} | {peer} | {ratio} | {verdict} |", flush=True)


def clock(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def times(ratio):
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x"


def span(values, form):
    low, high = (form(pick(values)) for pick in (min, max))
    return low if low == high else f"{low} to {high}"


def ratio(what, ours, peer, theirs, target=None, form=clock):
    goal, met = ("", True) if target is None else (f"{target:.2g}x", ours / theirs <= target)
    row(what, form(ours), f"{peer}, {form(theirs)}", times(ours / theirs), goal, met=met)


def in_turns(command, peer_command, runs):
    """The median of each. They take turns, because a machine's speed drifts."""
    pairs = [(process(*command, runs=1), process(*peer_command, runs=1)) for _ in range(runs)]
    return tuple(map(statistics.median, zip(*pairs, strict=True)))


def against(what, command, peer, peer_command, target=None, runs=7):
    ours, theirs = in_turns(command, peer_command, runs)
    ratio(what, ours, peer, theirs, target)
