"""Holds every claim about a generated program against the compiler, in every mode of dumping.

python -m tests.truth [FIRST_SEED] [END_SEED]
"""

import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import pairwise
from pathlib import Path

from irscope.analysis.ledger import Ledger
from irscope.analysis.query import Mode, Query
from irscope.analysis.search import search
from irscope.workspace.opening import load, source_for
from irscope.workspace.request import Request
from tests import programs
from tests.oracle import AFTER, BEFORE, MODULE_SCOPE, ON_CHANGE, ONE_THREAD, matching_lines
from tests.support import tool
from tests.workloads import NO_DEADLOCK

NAMELESS = "*/**/builtin_module_no-symbol-name/*.mlir"
NEEDLES = ["arith.constant", "arith.addi", "arith.muli", "func.func"]
MODES = {
    "after": [AFTER],
    "before": [BEFORE],
    "both": [BEFORE, AFTER],
    "changes": [AFTER, ON_CHANGE],
    "before-and-changes": [BEFORE, AFTER, ON_CHANGE],
    "local-scope": [AFTER, "--mlir-print-local-scope"],
}
THREADED = {f"{mode}-threads": flags for mode, flags in MODES.items()}
MODES = THREADED | {
    mode: [*flags, ONE_THREAD]
    for mode, flags in {
        **MODES,
        "module-scope": [AFTER, MODULE_SCOPE],
        "module-scope-before": [BEFORE, MODULE_SCOPE],
        "module-scope-both": [BEFORE, AFTER, MODULE_SCOPE],
    }.items()
}


def run(*command, text=""):
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)


class Judge:
    def __init__(self, seed, folder):
        self.case = case = programs.case(seed)
        self.folder, self.tool = folder, tool(case.tool)
        (folder / "in.mlir").write_text(case.text)
        self.command = (self.tool, str(folder / "in.mlir"), *case.flags)
        self.normal = cache(self._normal)
        self.states = []  # the program at the start and after each pass, until one fails
        for count in range(len(case.passes) + 1):
            flags = [flag for flag in self.command if "debuginfo" not in flag]
            if (done := run(*flags, case.pipeline(count))).returncode:
                assert count, done.stderr
                break
            self.states.append(done.stdout)
        self.pipeline = case.pipeline(len(self.states) - 1)

    def _normal(self, text):
        done = run(self.tool, "--allow-unregistered-dialect", "--mlir-print-op-generic", text=text)
        return done.stdout or f"{done.stderr}\n{text}"

    def sources(self):
        command = (*self.command, self.pipeline)
        yield "command", Request(command=command)
        (large := self.folder / "large.mlir").write_text(self.case.text + "// padding\n" * 7000)
        yield "large-command", Request(command=(self.tool, str(large), *command[2:]))
        for mode, flags in MODES.items():
            log, tree = self.folder / f"{mode}.log", self.folder / mode
            log.write_text(run(*command, NO_DEADLOCK, *flags).stderr)
            run(*command, NO_DEADLOCK, *flags, f"--mlir-print-ir-tree-dir={tree}")
            text = log.read_text()
            if "IR Dump" in text:
                yield tree.name, Request((str(tree),))
            # With no root dump to set it against, a nameless module prints just as a root does
            # under --mlir-print-local-scope.
            if "IR Dump" in text and (any(tree.glob("*/*.mlir")) or not any(tree.glob(NAMELESS))):
                yield log.name, Request((str(log),))

    def findings(self):
        """Each source's first false claim, and how many rows were plain or flagged."""
        wrong, rows, has_inner_modules = [], Counter(), self.states[0].count("module") > 1
        for name, request in self.sources():
            if (
                name == "command"
                and "IR Dump" not in run(*request.command, AFTER, ONE_THREAD).stderr
            ):
                break
            timeline = load(source_for(request))
            for step in timeline:
                is_flagged = not step.complete or step.certainty == "unknown"
                rows["flagged" if is_flagged else "plain"] += 1
                is_exact = step.certainty == "proven" and not (is_flagged or step.notes)
                if name == "command" and not is_exact:
                    wrong.append(f"{name}: {step} is flagged: {step.certainty} {step.notes}")
            ledger = Ledger(timeline)
            counts = {text: search(ledger, Query(text, Mode.LITERAL)) for text in NEEDLES}
            claim = self._false_claim(timeline, counts)
            if claim and ("module-scope" in name or "changes" in name) and has_inner_modules:
                claim = self._false_credit(timeline, counts)
            wrong += [f"{name}: {claim}"] * bool(claim)
        return wrong, rows

    def _false_credit(self, timeline, counts):
        """For dumps that fix neither the order nor the number of rows: a banner cannot tell a
        nameless module from the root, and changes to two modules do not say which came first."""
        passes = [step for step in timeline if step.index]
        if passes[-1].complete and self.normal(passes[-1].after.text()) != self.normal(
            self.states[-1]
        ):
            return "the last program is not the compiler's"
        doubted = {s.name for s in passes if not (s.complete and s.before.complete)}
        doubted |= {"inline", "canonicalize"} if any(s.is_wrapper for s in passes) else set()
        for text, found in counts.items():
            errors = Counter()
            for step in passes:
                errors[step.name] += found.at(step).delta or 0
            for (_, name), sides in zip(self.case.passes, pairwise(self.states), strict=False):
                errors[name] -= matching_lines(sides[1], text) - matching_lines(sides[0], text)
            if wrong := [name for name, error in errors.items() if error and name not in doubted]:
                return f"{wrong} is wrongly credited with {text}"
        return None

    def _false_claim(self, timeline, counts):
        names, at = [name for _, name in self.case.passes], 0
        for step in timeline:
            if step.compile != 1:
                return f"{step} begins another compile"
            first = step.runs[0]
            if step.index == 0:
                if step.complete and self.normal(step.after.text()) != self.normal(self.states[0]):
                    return "row 0 is not the input"
            elif step.certainty == "unknown" and not step.complete:
                continue
            elif not (step.wrapper or first.inside or first.is_wrapper_edit):
                # A dump that is flagged as misplaced may have split a pass into two rows.
                later = range(at * step.complete, len(self.states) - 1)
                verdicts = {
                    n: self._against(step, n, counts) for n in later if names[n] == step.name
                }
                if all(verdicts.values()):
                    return f"{step}: {verdicts or 'no such pass is left'}"
                at = max(at, step.complete * next(n for n, v in verdicts.items() if not v))
        return None

    def _against(self, step, number, counts):
        """What is false in a row, if it is that of this pass."""
        before, after = self.states[number : number + 2]
        if step.complete and self.normal(step.after.text()) != self.normal(after):
            return "show is not the compiler's program"
        is_same = self.normal(before) == self.normal(after)
        if step.status == "changed" and is_same:
            return "falsely changed"
        if step.is_wrapper:
            return None
        if step.status == "unchanged" and not is_same and step.complete:
            return "falsely unchanged"
        for text, found in counts.items():
            row, true = found.at(step), [matching_lines(side, text) for side in (before, after)]
            if step.complete and row.count != true[1]:
                return f"a wrong count of {text}"
            is_whole = step.before.complete and step.complete and step.certainty != "unknown"
            if is_whole and row.delta not in (None, true[1] - true[0]):
                return f"a wrong change of {text}"
        return None


def findings(seed):
    with tempfile.TemporaryDirectory() as folder:
        return Judge(seed, Path(folder)).findings()


def main():
    first, end = map(int, [*sys.argv[1:], *["0", "300"][len(sys.argv) - 1 :]])
    failures, totals = 0, Counter()
    with ProcessPoolExecutor() as pool:
        for seed, (wrong, rows) in enumerate(pool.map(findings, range(first, end)), first):
            failures, totals = failures + bool(wrong), totals + rows
            for finding in wrong:
                print(f"seed {seed}, {finding}", flush=True)
    print(f"{failures} of {end - first} seeds wrong; rows: {dict(totals)}")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
