"""Times irscope beside its peers, and prints Markdown tables. Linux only.

    python -m tests.benchmarks [--seed N] [--huge] [--model FILE] [DUMP ...]

It needs mlir-opt-22, rg and git; delta is used if it is there. Each DUMP is one more folder or log.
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
from tests.benchmarks import browser
from tests.benchmarks.measure import process, process_megabytes
from tests.support import CASES, IRSCOPE, MATMUL, ROOT

COMPILER = "mlir-opt-22"
IREE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]
QUERIES = ["vector.contract", "memref<4x", "llvm.f(add|mul)"]
JOBS = {
    "list": [IRSCOPE, "list"],
    "who": [IRSCOPE, "who", "arith"],
    "diff 28": [IRSCOPE, "diff", "28"],
    "show 28": [IRSCOPE, "show", "28"],
    "blame 28": [IRSCOPE, "blame", "28"],
    "list --stat": [IRSCOPE, "list", "--stat"],
    "bisect": [IRSCOPE, "bisect", "--test", "! grep -q cond_br {}"],
    "Python counts": [
        sys.executable,
        "-c",
        "import irscope, sys; irscope.load(sys.argv[1]).counts('arith')",
    ],
}
# One dump of a million lines, one function of a million lines, and 100,000 files.
HUGE = {"wide": 6, "deep": 14, "nested": 32}


def generate(folder, shape, seed, scale=1.0):
    out = folder / f"{shape}-{seed}-{scale:g}"
    if not out.exists():
        options = ["--seed", str(seed), "--scale", str(scale)]
        subprocess.run(
            [sys.executable, ROOT / "tests" / "workloads.py", shape, out, *options], check=True
        )
    return out / "tree"


def table(*titles):
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def clock(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def ratio(what, ours, peer, theirs, target=None):
    verdict = (
        "" if target is None else f"{target:.2g}x" + (", **missed**" * (ours / theirs > target))
    )
    row(what, clock(ours), f"{peer}: {clock(theirs)}", f"{ours / theirs:.3g}x", verdict)


def against(what, command, peer, peer_command, target=None, runs=7):
    """The two take turns, because a machine's speed drifts."""
    pairs = [(process(*command, runs=1), process(*peer_command, runs=1)) for _ in range(runs)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    ratio(what, ours, peer, theirs, target)


def launch(what, source, target=None, **options):
    ours, bare = browser.launches(source, **options)
    ratio(what, ours, "bare Textual app", bare, target)


def diffing(wide):
    pair = [next(wide.glob(f"*/*_{name}.mlir")) for name in ("convert-cf-to-llvm", "reconcile-*")]
    git = ["git", "diff", "--no-index", *pair]
    for when, at_launch in (("once indexed", False), ("straight after launch", True)):
        jump = browser.cold_jump(wide, 28, at_launch=at_launch)
        ratio(f"cold jump to wide 28, {when}", jump, "`git diff`", process(*git), 0.5)
    against("`diff 28`, wide", [IRSCOPE, "diff", "28", wide], "`git diff`", git, 4)
    if shutil.which("delta"):
        delta = ["sh", "-c", 'git diff --no-index "$0" "$1" | delta --paging=never', *pair]
        coloured = [IRSCOPE, "diff", "28", "--color=always", wide]
        against("the same in colour", coloured, "`git diff` and `delta`", delta, 1 / 3, runs=3)


def searching(path):
    def grep(text):
        is_regex = text in QUERIES and "|" in text
        return ["rg", "-c", *["-F"] * (not is_regex), "--", text, path]

    name, keys = path.name, browser.typing(path, QUERIES)
    peer = [process(*grep(text), runs=3) for text in keys]
    ours = list(keys.values())
    median, slowest = map(statistics.median, (ours, peer)), ours.index(max(ours))
    target = 0.5 if path.is_dir() else None
    ratio(f"search keystroke, {name}, median", next(median), "`rg -c`", next(median), target)
    ratio(f"the slowest, `{list(keys)[slowest]}`", ours[slowest], "`rg -c`", peer[slowest], target)
    who = [IRSCOPE, "who", QUERIES[0], path]
    against(f"`who`, {name}", who, "`rg -c`", grep(QUERIES[0]), 15)
    if path.is_dir():
        loop = f'find "$0" -type f | while read f; do grep -c -F {QUERIES[0]} "$f"; done'
        against("the same", who, "a `grep` per file", ["sh", "-c", loop, path], 1 / 20, runs=3)
    else:
        floor = [sys.executable, Path(__file__).with_name("bare_reader.py"), path]
        against("Python splitting and hashing it", floor, "`rg -c`", grep(QUERIES[0]))
    against(f"`compare`, {name}", [IRSCOPE, "compare", path, path], "`who`", who, 2.5, runs=3)


def compiling(folder, options):
    wide = generate(folder, "wide", options.seed).parent
    pipeline = (wide / "pipeline.txt").read_text().strip()
    commands = {"mlir-opt`, wide": [COMPILER, wide / "input.mlir", f"--pass-pipeline={pipeline}"]}
    if options.model:
        commands["iree-compile`"] = ["iree-compile", options.model, *IREE_FLAGS]
    for number, (what, command) in enumerate(commands.items()):
        who = [IRSCOPE, "who", "arith", "--", *command, "-o", "/dev/null"]
        tree = '"$@" -o /dev/null --mlir-print-ir-after-all --mlir-print-ir-tree-dir="$0"/$$'
        by_hand = ["sh", "-c", tree, folder / f"trees-{number}", *command]
        (folder / f"trees-{number}").mkdir(exist_ok=True)
        against(f"`who -- {what}", who, "the compiler writing a tree", by_hand, 1.5, runs=3)
        shutil.rmtree(folder / f"trees-{number}")
    current = browser.after_compiler_exit(folder, COMPILER, CASES / "matmul.mlir", MATMUL)
    ratio("screen current after the compiler exits", current, "budget", 0.15, 1)


def against_peers(folder, wide, options):
    table("what", "irscope", "peer or floor", "ratio", "target")
    launch("launch, lab-sized", DEMO, 1.4)
    for path in options.dumps:
        launch(f"launch, {path.name}", path, 2)
        launch("the same, every row marked", path, pattern=r"of \d+ changed ", runs=3)
    diffing(wide)
    for path in options.dumps:
        searching(path)
    compiling(folder, options)


def in_the_browser(sources):
    table(
        "dumps",
        "bare repaint",
        "next pass: median",
        "95th percentile",
        "paints a key",
        "most bytes a key",
        "bytes idle",
        "key while indexing: 95th, worst",
        "after a held key",
        "line history",
        "peak",
    )
    for name, path in sources.items():
        middle = 380 if name.startswith("large") else 1
        repaint, steps = browser.bare_repaint(), browser.stepping(path, middle)
        row(
            name,
            f"{repaint * 1000:.1f} ms",
            *(f"{clock(steps[key])} ({steps[key] / repaint:.1f}x)" for key in ("median", "p95")),
            f"{steps['paints']:.1f}",
            f"{steps['bytes'] / 1000:.0f} KB",
            steps["idle"],
            ", ".join(map(clock, browser.keys_while_busy(path))),
            clock(browser.held_key(path)),
            clock(browser.history(path, middle + 21)),
            f"{browser.megabytes(path, middle):.0f} MB",
        )


def size_of(path):
    files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
    return f"{sum(len(file.read_bytes()) for file in files) / 1e6:,.0f} MB in {len(files):,}"


def commands(sources):
    table("dumps", "size", *(f"`{job}`" for job in JOBS), "peak")
    for name, path in sources.items():
        size = size_of(path)  # which also warms the page cache
        seconds = [process(*job, path, runs=3) for job in JOBS.values()]
        peak = max(process_megabytes(*job, path) for job in JOBS.values())
        row(name, size, *map(clock, seconds), f"{peak:.0f} MB")


def at_scale(folder, seed):
    jobs = {job: JOBS[job] for job in ("who", "diff 28")}
    table("dumps", "size", *(f"`{job}`" for job in jobs), "launch", "key while indexing")
    for shape, huge in HUGE.items():
        for scale in (1, huge):
            path = generate(folder, shape, seed, scale)
            row(
                f"{shape} x{scale}",
                size_of(path),
                *(
                    f"{clock(process(*job, path, runs=3))}, {process_megabytes(*job, path):.0f} MB"
                    for job in jobs.values()
                ),
                clock(next(browser.launches(path, runs=3))),
                ", ".join(map(clock, browser.keys_while_busy(path))),
            )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("dumps", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--huge", action="store_true", help="also at ten times the size and more")
    parser.add_argument("--model", type=Path, help="also time `-- iree-compile` on this input")
    parser.add_argument("--workdir", type=Path, help="keep the generated dumps here, for reuse")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "irscope", quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.workdir or Path(scratch)
        folder.mkdir(exist_ok=True)
        shapes = {shape: generate(folder, shape, options.seed) for shape in HUGE}
        shapes["weights"] = generate(folder, "weights", options.seed, 3)
        sources = shapes | {path.name: path for path in options.dumps}
        against_peers(folder, shapes["wide"], options)
        in_the_browser(sources)
        commands(sources)
        if options.huge:
            at_scale(folder, options.seed)


if __name__ == "__main__":
    main()
