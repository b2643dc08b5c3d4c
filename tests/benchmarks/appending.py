"""Prints the seconds from an append to a log to its new timeline. It runs on any release."""

import gc
import re
import statistics
import sys
import time
from pathlib import Path

from irscope.progress import unattended
from irscope.workspace.opening import source_for, timelines
from irscope.workspace.request import Request

SIZE, APPENDS = 120_000_000, 7

if __name__ == "__main__":
    gc.disable()
    with open(sys.argv[1], "rb") as whole:
        text = whole.read(SIZE)
    cuts = [found.start() for found in re.finditer(rb"// -----// IR Dump", text)][-APPENDS:]
    growing = Path(sys.argv[2])
    growing.write_bytes(b"")
    source, seconds = source_for(Request((str(growing),))), []
    source.is_followed = True
    for start, end in zip([0, *cuts], cuts, strict=False):
        with open(growing, "ab") as log:
            log.write(text[start:end])
        started, found = time.perf_counter(), timelines(source, unattended, previews=False)
        next(found)
        seconds.append(time.perf_counter() - started)
        list(found)
    growing.unlink()
    print(statistics.median(seconds[1:]))
