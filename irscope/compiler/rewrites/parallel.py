"""Waits for several processes at once."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from irscope.compiler.process import POLL_SECONDS
from irscope.errors import Cancelled
from irscope.progress import Checkpoint

T = TypeVar("T")
# One more than the cores, to fill the gap between one process and the next. Each holds a program.
_MOST_PROCESSES = min((os.cpu_count() or 1) + 1, 6)


def in_parallel(jobs: Sequence[Callable[[Checkpoint], T]], checkpoint: Checkpoint) -> list[T]:
    """Only the caller's thread calls `checkpoint`. However this ends, no job is left running."""
    if len(jobs) < 2:
        return [job(checkpoint) for job in jobs]
    abandoned = threading.Event()

    def stop_if_abandoned(_progress: str) -> None:
        if abandoned.is_set():
            raise Cancelled

    pool = ThreadPoolExecutor(_MOST_PROCESSES)
    try:
        futures = [pool.submit(job, stop_if_abandoned) for job in jobs]
        for future in futures:
            while not wait([future], POLL_SECONDS).done:
                checkpoint("")
            future.result()  # an error does not wait for the jobs after it
        return [future.result() for future in futures]
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
