"""Times irscope beside its peers, and prints the table of docs/performance.md. Linux only.

It needs mlir-opt-22, mlir-reduce, rg and git; delta is used if it is there.
"""

import argparse
import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from irscope.workspace.labs import DEMO
from tests.benchmarks import browser, reducing
from tests.benchmarks.measure import first_lines, process, process_megabytes
from tests.benchmarks.table import HEADING, against, clock, in_turns, ratio, row, span, times
from tests.support import CASES, IRSCOPE, MATMUL, ROOT

HERE = Path(__file__).parent
COMPILER = "mlir-opt-22"
IREE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]
QUERIES = ["vector.contract", "memref<4x", "llvm.f(add|mul)"]
JOBS = ["list", "who arith", "diff 28", "show 28", "blame 28", "list --stat"]
JOB_TARGETS = {("list --stat", "IREE tree"): 0.5, ("blame 28", "deep"): 0.67}
OLD = "6f8114d"


def megabytes(size):
    return f"{size:,.0f} MB"


class Benchmark:
    def __init__(self, folder, options):
        self.folder, self.options = folder, options
        given = {"IREE tree": options.tree, "IREE log": options.log, "clang log": options.clang}
        self.real = {name: path for name, path in given.items() if path}
        self.new = self.checkout(ROOT)
        self.old = options.old and self.checkout(options.old)

    @staticmethod
    def checkout(path):
        compileall.compile_dir(path / "irscope", quiet=1)  # as installing does
        return ["env", f"PYTHONPATH={path}", sys.executable, "-P"]

    def workload(self, shape, scale=1.0):
        out = self.folder / f"{shape}-{self.options.seed}-{scale:g}"
        if not out.exists():
            options = ["--seed", str(self.options.seed), "--scale", str(scale)]
            script = ROOT / "tests" / "workloads.py"
            subprocess.run([sys.executable, script, shape, out, *options], check=True)
        return out / "tree"

    @property
    def sources(self):
        scales = {"wide": 1, "deep": 1, "nested": 1, "weights": 3}
        return {shape: self.workload(shape, scale) for shape, scale in scales.items()} | self.real

    def with_both(self, *words):
        return [[*python, "-m", "irscope", *words] for python in (self.new, self.old)]

    def launching(self):
        for name, path, target in [("lab-sized", DEMO, 1.4), *((*s, 2) for s in self.real.items())]:
            ours, bare = browser.launches(path)
            ratio(f"launch to the first passes, {name}", ours, "bare Textual app", bare, target)
        marked = [next(browser.launches(p, r"of \d+ changed ", 3)) for p in self.real.values()]
        if marked:
            row("every row listed and marked, those", span(marked, clock))

    def stepping(self):
        found, busy, peaks = [], {}, []
        for name, path in self.sources.items():
            middle = 380 if name.startswith("IREE") else 1
            repaint, steps = browser.bare_repaint(), browser.stepping(path, middle)
            pair = steps["median"], steps["p95"]
            row(
                f"next pass, {name}: median, 95th",
                ", ".join(map(clock, pair)),
                f"bare repaint, {repaint * 1000:.1f} ms",
                ", ".join(f"{seconds / repaint:.1f}x" for seconds in pair),
                "2x, 4x",
                met=pair[0] <= 2 * repaint and pair[1] <= 4 * repaint,
            )
            found.append(steps)
            busy[name] = browser.keys_while_busy(path)[1]
            peaks.append(browser.megabytes(path, middle))
        sizes, paints = ([steps[key] for steps in found] for key in ("bytes", "paints"))
        size, met = span(sizes, lambda size: f"{size / 1000:.0f} KB"), max(sizes) <= 40_000
        row("most bytes a key, each of those", size, target="40 KB", met=met)
        row("paints a key", span(paints, "{:.1f}".format), target="1", met=max(paints) < 1.05)
        slow = ", ".join(name for name, seconds in busy.items() if seconds > 0.05)
        what = "worst key while indexing" + f" (over on {slow})" * bool(slow)
        row(what, span(busy.values(), clock), target="50 ms", met=not slow)
        row(
            "the browser's peak memory",
            span(peaks, megabytes),
            "",
            "",
            "300 MB",
            met=max(peaks) <= 300,
        )

    def searching(self):
        def grep(text, path):
            return ["rg", "-c", *["-F"] * (text != QUERIES[-1]), "--", text, path]

        for name, path in self.real.items():
            keys = browser.typing(path, QUERIES)
            ours, peer = list(keys.values()), [process(*grep(text, path), runs=3) for text in keys]
            medians, target = map(statistics.median, (ours, peer)), 0.5 if path.is_dir() else None
            ratio(f"search keystroke, {name}", next(medians), "`rg -c`", next(medians), target)
            who = [IRSCOPE, "who", QUERIES[0], path]
            if name == "clang log":
                floor = [sys.executable, HERE / "bare_reader.py", path]
                against(f"`who`, {name}", who, "a script that splits and hashes it", floor, 5)
                continue
            against(f"`who`, {name}", who, "`rg -c`", grep(QUERIES[0], path), 15)
            if path.is_dir():
                loop = f'find "$0" -type f | while read f; do grep -c -F {QUERIES[0]} "$f"; done'
                against("the same", who, "a `grep` per file", ["sh", "-c", loop, path], 0.05, 1)
                ratio(
                    "its slowest keystroke", max(ours), "`rg -c`", peer[ours.index(max(ours))], 0.5
                )
                against(
                    f"`compare`, {name}", [IRSCOPE, "compare", path, path], "`who`", who, 2.5, 3
                )

    def diffing(self):
        wide = self.workload("wide")
        pair = [
            next(wide.glob(f"*/*_{name}.mlir")) for name in ("convert-cf-to-llvm", "reconcile-*")
        ]
        git = ["git", "diff", "--no-index", *pair]
        for when, at_launch in (("once indexed", False), ("straight after launch", True)):
            jump = browser.cold_jump(wide, 28, at_launch=at_launch, runs=5)
            ratio(f"first jump to wide 28, {when}", jump, "`git diff`", process(*git), 0.5)
        against("`diff 28`, wide", [IRSCOPE, "diff", "28", wide], "`git diff`", git, 4)
        if shutil.which("delta"):
            delta = ["sh", "-c", 'git diff --no-index "$0" "$1" | delta --paging=never', *pair]
            coloured = [IRSCOPE, "diff", "28", "--color=always", wide]
            against("the same in colour", coloured, "`git diff` and `delta`", delta, 1 / 3, runs=3)

    def commands(self):
        for job in JOBS if self.old else ():
            runs = 3 if job in ("blame 28", "list --stat") else 7
            found = {
                name: in_turns(*self.with_both(*job.split(), path), runs)
                for name, path in self.sources.items()
            }
            ratios = {name: ours / theirs for name, (ours, theirs) in found.items()}
            slow = ", ".join(name for name, own in ratios.items() if own > 1.1)
            what = f"`{job}`, every source" + f" (over on {slow})" * bool(slow)
            ours = span([seconds for seconds, _ in found.values()], clock)
            row(what, ours, OLD, span(ratios.values(), times), "1.1x", met=not slow)
            for name, (ours, theirs) in found.items():
                if target := JOB_TARGETS.get((job, name)):
                    ratio(f"`{job}`, {name}", ours, OLD, theirs, target)

    def huge(self):
        path = self.workload("deep", 14)
        worst = browser.keys_while_busy(path)[1]
        row("a million-line function: worst key", clock(worst), target="100 ms", met=worst <= 0.1)
        if self.old:
            ours, theirs = self.with_both("diff", "28", path)
            against("its `diff 28`", ours, OLD, theirs, 0.5, runs=1)
            sizes = process_megabytes(*ours), process_megabytes(*theirs)
            ratio("the peak memory of that", sizes[0], OLD, sizes[1], 0.5, megabytes)

    def following(self):
        if self.old and self.options.log:
            script = [HERE / "appending.py", self.options.log, self.folder / "growing.log"]
            ours, theirs = (
                float(subprocess.check_output(list(map(str, python + script))))
                for python in (self.new, self.old)
            )
            ratio("one more dump on a followed log of 120 MB", ours, OLD, theirs, 1.1)

    def compiling(self):
        wide = self.workload("wide").parent
        pipeline = (wide / "pipeline.txt").read_text().strip()
        commands = {
            "mlir-opt`, wide": [COMPILER, wide / "input.mlir", f"--pass-pipeline={pipeline}"]
        }
        if self.options.model:
            commands["iree-compile`"] = ["iree-compile", self.options.model, *IREE_FLAGS]
        for what, command in commands.items():
            who = [IRSCOPE, "who", "arith", "--", *command, "-o", "/dev/null"]
            tree = '"$@" -o /dev/null --mlir-print-ir-after-all --mlir-print-ir-tree-dir="$0"/$$'
            with tempfile.TemporaryDirectory(dir=self.folder) as trees:
                by_hand = ["sh", "-c", tree, trees, *command]
                against(f"`who -- {what}", who, "the compiler writing a tree", by_hand, 1.5, runs=1)

    def rerunning(self):
        rerun = browser.after_compiler_exit(self.folder, COMPILER, CASES / "matmul.mlir", MATMUL)
        tried = browser.after_trial(self.folder, COMPILER)
        for what, seconds in (("`--watch`", rerun), ("trying `full-unroll`", tried)):
            what = f"screen current after the compiler exits, {what}"
            row(what, clock(seconds), target="150 ms", met=seconds <= 0.15)

    def rewriting(self):
        small = self.workload("wide", 0.05)
        words = ("rewrites", "9", "--input", small.parent / "input.mlir", small)
        if self.old:
            ours, theirs = self.with_both(*words)
            against(
                "every rewrite of a `canonicalize`, wide x0.05", ours, OLD, theirs, 0.25, runs=1
            )
        first = first_lines(3, IRSCOPE, *words)
        row("its first three rows", clock(first), target="1 s", met=first <= 1)

    def reducing(self):
        reducing.against_mlir_reduce(self.folder, range(self.options.seed, self.options.seed + 2))

    def reporting(self):
        if path := self.options.tree:
            report = [IRSCOPE, "report", "--grep", "vector.fma", path]
            row("`report --grep`, IREE tree", clock(process(*report, runs=1)))
            row("the same with `--html`", clock(process(*report, "--html", "-", runs=1)))


GROUPS = [
    *("launching", "stepping", "searching", "diffing", "commands", "huge"),
    *("following", "compiling", "rerunning", "rewriting", "reducing", "reporting"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--tree", type=Path, help="the dump tree of an IREE compile")
    add("--log", type=Path, help="its log")
    add("--model", type=Path, help="its input, to time `-- iree-compile`")
    add("--clang", type=Path, help="a log of clang's")
    add("--old", type=Path, help=f"a checkout of commit {OLD}")
    add("--only", nargs="+", choices=GROUPS, default=GROUPS)
    add("--workdir", type=Path, help="keep the generated dumps here, for reuse")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.workdir or Path(scratch)
        folder.mkdir(exist_ok=True)
        benchmark = Benchmark(folder, options)
        print(HEADING)
        for group in options.only:
            getattr(benchmark, group)()


if __name__ == "__main__":
    main()
