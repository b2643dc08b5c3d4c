"""The browser, timed from the key to the last byte painted."""

import os
import re
import statistics
import sys
import time
from itertools import accumulate
from pathlib import Path

from tests.benchmarks.measure import Memory, Timed, percentile

LIST_SHOWN = r"\d+ (passes|of \d+ changed)"
_BARE = {"program": sys.executable}
_BARE_APP = Path(__file__).with_name("bare_app.py")
# About how fast someone steps who glances at each diff.
_GLANCE = 0.15


def launches(source, pattern=LIST_SHOWN, runs=11):
    """Ours and the bare app's, in turn, because a machine's speed drifts."""

    def launch(argument, pattern, **options):
        with Timed(argument, **options) as terminal:
            return terminal.until(pattern)

    pairs = [
        (launch(source, pattern), launch(_BARE_APP, r"frame0:49:", **_BARE)) for _ in range(runs)
    ]
    return map(statistics.median, zip(*pairs, strict=True))


def _press_each(terminal, keys, pause):
    """For each key: seconds to the end of its first paint, its paints, and its bytes."""
    results = []
    for key in keys:
        sent = terminal.key(key)
        if paints := terminal.paints(pause, 2.0):
            results.append((paints[0][0] - sent, len(paints), sum(size for _, size, _ in paints)))
    return results


def bare_repaint():
    with Timed(_BARE_APP, **_BARE) as terminal:
        terminal.until(r"frame0:49:")
        terminal.rest()
        return statistics.median(
            seconds for seconds, _, _ in _press_each(terminal, "j" * 30, _GLANCE)
        )


def stepping(source, first=1, steps=28, options=()):
    with Timed(*options, source) as terminal:
        terminal.until(LIST_SHOWN)
        terminal.send(f":{first}\r")
        terminal.rest()
        seconds, paints, sizes = zip(*_press_each(terminal, "j" * steps, _GLANCE), strict=True)
        return {
            "median": statistics.median(seconds),
            "p95": percentile(seconds, 0.95),
            "paints": statistics.mean(paints),
            "bytes": max(sizes),
        }


def cold_jump(source, row, *, at_launch, runs=7):
    """To a row whose diff is not ready; `at_launch`, its dumps have not even been read."""
    times = []
    for _ in range(runs):
        with Timed(source) as terminal:
            while not re.search(LIST_SHOWN.encode(), terminal.output):
                terminal.read(5)
            if not at_launch:
                terminal.until(r"of \d+ changed")
            sent = time.perf_counter()
            terminal.send(f":{row}\r")
            times.append(terminal.until(rf"─ {row} [\w-]+ .*\n.*@\w+ +[+−]", sent))
    return statistics.median(times)


def typing(source, queries):
    """For each text as it is typed, the seconds from its last key to the last paint it causes."""
    times = {}
    with Timed(source) as terminal:
        terminal.until(LIST_SHOWN)
        terminal.rest()
        for query in queries:
            terminal.send("/")
            terminal.paints(0.1)
            for typed in accumulate(query):
                sent = terminal.key(typed[-1])
                times[typed] = terminal.paints(0.4)[-1][0] - sent
            terminal.send("\x1b")
            terminal.paints(0.2)
    return times


def megabytes(source, first):
    """From launch, through indexing, stepping and a search."""
    with Timed(source) as terminal, Memory(terminal.process.pid) as memory:
        terminal.until(LIST_SHOWN)
        for keys in (f":{first}\r", "j" * 14, *"j" * 14, "/a"):
            terminal.send(keys)
            terminal.rest()
    return memory.peak


def keys_while_busy(source):
    """From the moment that the list appears, each key to the paint that moves the selection."""
    with Timed(source) as terminal:
        while not re.search(LIST_SHOWN.encode(), terminal.output):
            terminal.read(5)
        times = []
        for key in "jjk" * 7 + "jk" * 20:
            terminal.paints(0.03, 0.03, longest=0.1)
            start, sent = len(terminal.output), time.perf_counter()
            terminal.send(key)
            while "▌".encode() not in terminal.output[start:]:
                assert terminal.read(5), terminal.text
            times.append(time.perf_counter() - sent)
        return percentile(times, 0.95), max(times)


def _stamping(folder, compiler):
    """A wrapper that records when the compiler exits, and the file that it writes that to."""
    wrapper, stamp = folder / "timed-opt", folder / "exited"
    wrapper.write_text(f'#!/bin/sh\n{compiler} "$@" || exit\ndate +%s.%N > {stamp}\n')
    wrapper.chmod(0o755)
    return wrapper, stamp


def after_trial(folder, compiler, runs=7):
    """From the exit of the compiler to the edited run being on screen, against the original."""
    (wrapper, stamp), times = _stamping(folder, compiler), []
    with Timed("demo", "--mlir-opt", wrapper) as terminal:
        terminal.until(LIST_SHOWN)
        for _ in range(runs):
            for keys in (":4\r", "O", "\r"):
                terminal.send(keys)
                terminal.rest()
            sent, clock = terminal.key("\r"), time.time()
            shown = clock + terminal.until("against the other run", sent)
            times.append(shown - float(stamp.read_text()))
            terminal.send("Z")
    return statistics.median(times)


def after_compiler_exit(folder, compiler, source, pipeline, runs=9):
    """From the exit of the compiler to the edit being on screen."""
    (wrapper, stamp), edited = _stamping(folder, compiler), folder / "edited.mlir"
    edited.write_text(source.read_text())
    times = []
    with Timed("--watch", "--", wrapper, edited, f"--pass-pipeline={pipeline}") as terminal:
        for run in range(runs):
            terminal.rest()
            (folder / "saving").write_text(source.read_text().replace("@matmul", f"@run{run}x"))
            sent, clock = terminal.key(""), time.time()
            os.replace(folder / "saving", edited)
            shown = clock + terminal.until(f"@run{run}x", sent)
            terminal.rest()
            times.append(shown - float(stamp.read_text()))
    return statistics.median(times)
