"""The floor for a command on a log: start Python, split the log into dumps, and hash each."""

import sys

import pcre2
from xxhash import xxh3_64_intdigest

BANNER = pcre2.compile(rb"IR Dump.*\n")

if __name__ == "__main__":
    dumps = []
    with open(sys.argv[1], "rb") as log:
        while block := log.read(1 << 19):
            start, view = 0, memoryview(block)
            for banner in BANNER.finditer(block):
                dumps.append((banner[0], xxh3_64_intdigest(view[start : banner.start()])))
                start = banner.end()
    print(len(dumps))
