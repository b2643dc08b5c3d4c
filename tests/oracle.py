"""A seeded workload, with the compiler's own word on the program after each pass."""

import os
import random
import re
import subprocess
from functools import cached_property

from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request
from tests import workloads
from tests.support import mlir_opt, tool

AFTER, BEFORE = "--mlir-print-ir-after-all", "--mlir-print-ir-before-all"
ONE_THREAD = "--mlir-disable-threading"
ON_CHANGE, MODULE_SCOPE = "--mlir-print-ir-after-change", "--mlir-print-ir-module-scope"
_MARKER = "\n// -----\n"
_reparsed = {}


def reparsed(programs):
    """Each program as mlir-opt prints it again, which settles names and aliases."""
    if new := [text for text in dict.fromkeys(programs) if text not in _reparsed]:
        command = [tool("mlir-opt-22"), "--split-input-file", "--mlir-print-local-scope"]
        result = subprocess.run(command, input=_MARKER.join(new), capture_output=True, text=True)
        assert result.returncode == 0, result.stderr[:2000]
        _reparsed.update(zip(new, map(str.strip, result.stdout.split(_MARKER)), strict=True))
    return [_reparsed[text] for text in programs]


def timeline_of(path):
    """The timeline itself, for what `irscope.load` does not expose."""
    return load(source_for(Request((str(path),))))


def matching_lines(text, needle):
    return sum(needle in line for line in text.split("\n"))


def shuffle_write_times(tree, seed):
    rng = random.Random(seed)
    for path in tree.rglob("*"):
        os.utime(path, (moment := 1.7e9 + rng.random() * 1000, moment))


class Workload:
    def __init__(self, folder, text, passes):
        self.folder, self.passes = folder, passes
        self.input = folder / "input.mlir"
        self.input.write_text(text)
        self.pipeline = workloads.pipeline(passes)
        self.names = [re.search(r"([\w-]+)(\{.*\})?\)*$", entry)[1] for entry in passes]

    @classmethod
    def of(cls, folder, shape, seed, scale):
        return cls(folder, *workloads.program(shape, random.Random(seed), scale))

    @cached_property
    def truth(self):
        """The whole program at row 0 and after each pass, printed by a print-ir at the root."""
        passes = ["print-ir", *(f"{entry},print-ir" for entry in self.passes)]
        flags = ["--mlir-print-local-scope", ONE_THREAD]
        log = mlir_opt(self.input, workloads.pipeline(passes), *flags).stderr
        return reparsed(log.decode().split("// -----// IR Dump //----- //\n")[1:])

    def tree(self, folder, *flags):
        self._compile(*flags, f"--mlir-print-ir-tree-dir={folder}")
        return folder

    def log(self, path, *flags, merged=False):
        result = self._compile(*flags)
        path.write_bytes(result.stderr + result.stdout * merged)
        return path

    def _compile(self, *flags):
        return mlir_opt(self.input, self.pipeline, workloads.NO_DEADLOCK, *flags)
