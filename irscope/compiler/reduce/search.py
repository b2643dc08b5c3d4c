"""Tries smaller cases on several cores, and keeps the best that passes the judge."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import islice
from threading import Event
from typing import NamedTuple, TypeVar

from irscope.compiler.process import TimedOutError
from irscope.compiler.reduce.driver import Case, Start
from irscope.compiler.reduce.goals import Kept
from irscope.errors import Cancelled
from irscope.progress import Checkpoint

Item = TypeVar("Item")
Way = TypeVar("Way")
Key = TypeVar("Key")

# Tests beyond the next few are mostly wasted, since each assumes that those before it fail.
WORKERS = max(2, min(4, os.cpu_count() or 1))
POLL_SECONDS = 0.02
# A smaller program is seldom slower, unless a cut has made something loop for ever.
_SLOWDOWN, _LEAST_TEST_SECONDS = 10, 3.0
# Making a result readable costs two runs of the compiler.
_REPORT_SECONDS, _REPORT_SLOWDOWN = 0.5, 8
_SMALLEST_HALVED = 4


class OutOfTimeError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Reduced:
    text: str  # the reproducer
    pipeline: str
    tests_run: int
    lines: int  # of the program alone
    original_lines: int
    keeps: str  # completes "it still"
    warnings: tuple[str, ...]
    finished: bool = False  # no cut is left to try


class PendingTest(NamedTuple):
    """One test, on another thread."""

    case: Case
    future: Future[bool]
    unwanted: Event


class Shrinker:
    """Leaving the `with` block stops the tests that still run."""

    def __init__(
        self,
        start: Start,
        kept: Kept,
        test_seconds: float,
        deadline: float,
        checkpoint: Checkpoint,
        on_better: Callable[[Reduced], None],
    ) -> None:
        self.best = self._reported_case = start.case
        self.activity = ""
        self._driver, self._judge = start.driver, kept.judge
        self._test_seconds = max(_LEAST_TEST_SECONDS, _SLOWDOWN * test_seconds)
        self._deadline, self._checkpoint, self._on_better = deadline, checkpoint, on_better
        self._pool = ThreadPoolExecutor(WORKERS, "irscope-reduce")
        self._is_over = False
        self._rejected: set[int] = set()
        self._tests_run = 1
        self._report_due = time.monotonic() + _REPORT_SECONDS
        lines, driver = start.case.text.count("\n"), start.driver
        self._reported = Reduced(
            driver.reproducer(start.case),
            driver.pipeline(start.case),
            self._tests_run,
            lines,
            lines,
            kept.description,
            tuple(start.warnings),
        )

    def __enter__(self) -> "Shrinker":
        self._on_better(self._reported)
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over = True
        self._pool.shutdown(cancel_futures=True)

    def checkpoint(self, _progress: str = "") -> None:
        """Only for the thread that searches."""
        if time.monotonic() > self._deadline:
            raise OutOfTimeError
        self._checkpoint(
            f"{self.activity}: {self._reported.lines:,} lines at test {self._tests_run:,}"
        )
        if time.monotonic() > self._report_due:
            self.report()

    def result(self, why_stopped: str = "") -> Reduced:
        self.report()
        best = replace(self._reported, tests_run=self._tests_run, finished=not why_stopped)
        return replace(best, warnings=(*best.warnings, why_stopped)) if why_stopped else best

    def minimize(
        self,
        items: Sequence[Item],
        ways: Sequence[Way],
        without: Callable[[Mapping[Item, Way]], Case | None],
    ) -> None:
        """Remove all the items at once, then halves and so on, trying each way of doing it."""
        left, size = list(items), len(items)
        removed: dict[Item, Way] = {}

        def attempts(start: int) -> Iterator[tuple[tuple[int, dict[Item, Way]], Case]]:
            for at in range(start, len(left), size):
                offered = set[Case]()
                for way in ways:
                    self.checkpoint()
                    more = removed | dict.fromkeys(left[at : at + size], way)
                    if (case := without(more)) and case not in offered:
                        offered.add(case)
                        yield (at, more), case

        while left and size:
            at = 0
            while found := self._first_accepted(attempts(at)):
                at, removed = found
                del left[at : at + size]
            longest = min(size, len(left))
            size = (longest + 1) // 2 if longest > _SMALLEST_HALVED else int(size > 1)

    def begin(self, case: Case) -> PendingTest:
        unwanted = Event()
        try:
            future = self._pool.submit(self._test, case, unwanted)
        except RuntimeError:  # the system refuses another thread
            unwanted.set()  # the pool has queued it all the same
            future = Future()
            future.set_result(self._test(case, Event()))
        return PendingTest(case, future, unwanted)

    def verdict(self, trial: PendingTest) -> bool:
        while not wait([trial.future], POLL_SECONDS).done:
            self.checkpoint()
        self._tests_run += 1
        return trial.future.result()

    def _first_accepted(self, attempts: Iterator[tuple[Key, Case]]) -> Key | None:
        """In their order, so the result does not depend on which test ends first."""
        fresh = ((key, case) for key, case in attempts if hash(case) not in self._rejected)
        running: deque[tuple[Key, PendingTest]] = deque()
        try:
            while True:
                for key, case in islice(fresh, WORKERS - len(running)):
                    running.append((key, self.begin(case)))
                if not running:
                    return None
                key, trial = running[0]
                if self.verdict(trial):
                    self.best = trial.case
                    return key
                self._rejected.add(hash(trial.case))
                running.popleft()
        finally:
            for _, trial in running:
                trial.unwanted.set()

    def _test(self, case: Case, unwanted: Event) -> bool:
        def check(_progress: str) -> None:
            if unwanted.is_set() or self._is_over:
                raise Cancelled

        try:
            return self._judge(case, self._limited(check))
        except (TimedOutError, Cancelled):
            return False

    def _limited(self, checkpoint: Checkpoint) -> Checkpoint:
        due = time.monotonic() + self._test_seconds

        def in_time(progress: str) -> None:
            checkpoint(progress)
            if time.monotonic() > due:
                raise TimedOutError

        return in_time

    def report(self) -> None:
        """Give `on_better` the best so far, if it has not had that."""
        if self.best is self._reported_case:
            return
        started = time.monotonic()
        self._reported_case = self.best
        case = self._readable(self.best)
        now = time.monotonic()
        self._report_due = now + max(_REPORT_SECONDS, _REPORT_SLOWDOWN * (now - started))
        text, lines, was = self._driver.reproducer(case), case.text.count("\n"), self._reported
        if (lines, len(text)) < (was.lines, len(was.text)):
            pipeline, tests = self._driver.pipeline(case), self._tests_run
            self._reported = replace(
                was, text=text, pipeline=pipeline, lines=lines, tests_run=tests
            )
            self._on_better(self._reported)

    def _readable(self, case: Case) -> Case:
        """An op's own syntax may lose something, so what is shown is itself tested."""
        checkpoint = self._limited(self._checkpoint)
        try:
            shown = self._driver.readable(case, checkpoint)
            return shown if shown == case or self._judge(shown, checkpoint) else case
        except TimedOutError:
            return case
