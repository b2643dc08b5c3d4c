"""Clocks for whole processes, and for keys in a real pseudo-terminal."""

import re
import statistics
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.terminal import Terminal

SIZE = (200, 50)
# No frame pauses for this long half-way, so a longer silence separates two paints.
_BETWEEN_PAINTS = 0.004


def process(*command, runs=5):
    """The median seconds, with the output read from a pipe and dropped."""
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        _finish(_start(command))
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def first_lines(count, *command, runs=5):
    """The median seconds until it has printed that many."""
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        with _start(command) as child:
            assert all(child.stdout.readline() for _ in range(count))
            seconds.append(time.perf_counter() - started)
            child.terminate()
    return statistics.median(seconds)


def process_megabytes(*command):
    child = _start(command)
    with Memory(child.pid) as memory:
        _finish(child)
    return memory.peak


def _start(command):
    words = list(map(str, command))
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _finish(child):
    with child:
        while child.stdout.read1(1 << 20):
            pass
    assert child.returncode in (0, 1), f"{child.args} failed"


class Memory:
    """The peak megabytes of a process and its helpers together. Sampling slows them down."""

    def __init__(self, pid):
        self.peak, self._pid, self._over = 0, pid, threading.Event()
        self._sampler = threading.Thread(target=self._sample)

    def __enter__(self):
        self._sampler.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self._sampler.join()

    def _sample(self):
        while not self._over.wait(0.005):
            self.peak = max(self.peak, sum(map(_own_share, family(self._pid))))


def family(pid):
    members = [str(pid)]
    for member in members:
        with suppress(OSError):
            for children in Path("/proc", member, "task").glob("*/children"):
                members += children.read_text().split()
    return members


def _own_share(pid):
    with suppress(OSError, TypeError):  # it has just ended
        return (
            int(re.search(r"Pss: +(\d+)", Path("/proc", pid, "smaps_rollup").read_text())[1]) / 1024
        )
    return 0


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


class Timed(Terminal):
    """The screen is parsed only after the clock has stopped."""

    def __init__(self, *arguments, **options):
        self.started = time.perf_counter()
        super().__init__(*arguments, size=SIZE, **options)

    def paints(self, quiet, first=5.0, longest=1e9):
        """Each paint until a silence: when its last byte came, its size, and where it ends."""
        found, wait, deadline = [], first, time.perf_counter() + longest
        while True:
            before = len(self.output)
            if time.perf_counter() > deadline or not self.read(wait):
                return found
            now, size, wait = time.perf_counter(), len(self.output) - before, quiet
            if found and now - found[-1][0] < _BETWEEN_PAINTS:
                size += found.pop()[1]
            found.append((now, size, len(self.output)))

    def until(self, pattern, since=None, quiet=0.3):
        """Seconds to the end of the first paint after which the screen matches."""
        since = since or self.started
        while time.perf_counter() - since < 30:
            for ended, _, end in self.paints(quiet, longest=1.5):
                if re.search(pattern, self.text_at(end)):
                    return ended - since
        raise AssertionError(f"{pattern} never appeared:\n{self.text}")

    def key(self, keys):
        _ = self.text  # catch up first, off the clock
        sent = time.perf_counter()
        self.send(keys)
        return sent

    def rest(self):
        """Wait until background work is over, which shows as no CPU time being used."""
        stat = Path("/proc", str(self.process.pid), "stat")
        ticks = None
        while True:
            self.paints(0.3, 0.3)
            was, ticks = ticks, sum(map(int, stat.read_text().rpartition(")")[2].split()[11:15]))
            if was is not None and ticks - was <= 1 and len(family(self.process.pid)) == 1:
                return
