"""Clocks for whole processes, and for keys in a real pseudo-terminal."""

import os
import re
import statistics
import subprocess
import time
from pathlib import Path

from tests.terminal import Terminal

SIZE = (200, 50)
# No frame pauses for this long half-way, so a longer silence separates two paints.
_BETWEEN_PAINTS = 0.004


def process(*command, runs=5):
    """The median seconds and the peak megabytes, with the output read from a pipe and dropped."""
    seconds, peak = [], 0
    for _ in range(runs):
        started = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        while child.stdout.read1(1 << 20):
            pass
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds.append(time.perf_counter() - started)
        child.stdout.close()
        assert child.returncode in (0, 256), f"{command} failed"
        peak = max(peak, usage.ru_maxrss / 1024)
    return statistics.median(seconds), peak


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
            was, ticks = ticks, sum(map(int, stat.read_text().rpartition(")")[2].split()[11:13]))
            if was is not None and ticks - was <= 1:
                return

    @property
    def peak_megabytes(self):
        status = Path("/proc", str(self.process.pid), "status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024
