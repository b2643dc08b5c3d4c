"""Times irscope beside its peers, and prints Markdown tables. Linux only.

    python -m tests.benchmarks [--seed N] [--huge] [DUMP ...]

It needs mlir-opt-22, rg and git; delta is used if it is there. Each DUMP is one more tree or log.
"""

import argparse
import compileall
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from irscope.workspace.labs import DEMO
from tests.benchmarks import browser
from tests.benchmarks.measure import process
from tests.support import CASES, IRSCOPE, MATMUL, ROOT

COMPILER = "mlir-opt-22"
QUERIES = ["vector.contract", "memref<4x", "llvm.f(add|mul)"]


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
    row(what, clock(ours), f"{peer}: {clock(theirs)}", f"{ours / theirs:.2f}x", verdict)


def against_peers(folder, wide, extras):
    table("what", "irscope", "peer or floor", "ratio", "target")
    bare, repaint = browser.bare_launch(), browser.bare_repaint()
    ratio("launch, lab-sized", browser.launch(DEMO), "bare Textual app", bare, 1.4)
    pair = [next(wide.glob(f"*/*_{name}.mlir")) for name in ("convert-cf-to-llvm", "reconcile-*")]
    git = ["git", "diff", "--no-index", *pair]
    git_seconds, diff_seconds = process(*git)[0], process(IRSCOPE, "diff", "28", wide)[0]
    for when, at_launch in (("once indexed", False), ("straight after launch", True)):
        jump = browser.cold_jump(wide, 28, at_launch=at_launch)
        ratio(f"cold jump to wide 28, {when}", jump, "git diff", git_seconds, 0.5)
    ratio("`diff 28`, wide", diff_seconds, "git diff", git_seconds, 4)
    if shutil.which("delta"):
        delta = process(
            "sh", "-c", 'git diff --no-index "$0" "$1" | delta --paging=never', *pair, runs=3
        )[0]
        coloured = process(IRSCOPE, "diff", "28", "--color=always", wide)[0]
        ratio("the same in colour", coloured, "git diff with delta", delta, 1 / 3)
    for path in extras:
        name, grep = path.name, process("rg", "-c", "-F", QUERIES[0], path)[0]
        who = process(IRSCOPE, "who", QUERIES[0], path)[0]
        ratio(
            f"launch, {name}",
            browser.launch(path, runs=5),
            "bare Textual app",
            bare,
            2,
        )
        listed = browser.launch(path, pattern=r"of \d+ changed ", runs=3)
        ratio("the same, every row listed and marked", listed, "bare Textual app", bare)
        median, p95, _ = browser.typing(path, QUERIES)
        ratio(
            f"search keystroke, {name}, median",
            median,
            "rg -c",
            grep,
            0.5,
        )
        ratio("the same, 95th percentile", p95, "rg -c", grep)
        ratio(f"`who`, {name}", who, "rg -c", grep, 15)
        if path.is_dir():
            loop = f'find "$0" -type f | while read f; do grep -c -F {QUERIES[0]} "$f"; done'
            ratio(
                "the same", who, "a grep per file", process("sh", "-c", loop, path, runs=1)[0], 0.05
            )
        ratio(
            f"`compare`, {name}",
            process(IRSCOPE, "compare", path, path, runs=3)[0],
            "`who`",
            who,
            2.5,
        )
    current = browser.after_compiler_exit(folder, COMPILER, CASES / "matmul.mlir", MATMUL)
    ratio("screen current after the compiler exits", current, "budget", 0.15, 1)
    return repaint


def in_the_browser(sources, repaint):
    print(f"\nA bare repaint takes {clock(repaint)}.")
    table(
        "dumps",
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
        steps, busy = browser.stepping(path, middle), browser.keys_while_busy(path)
        row(
            name,
            *(f"{clock(steps[key])} ({steps[key] / repaint:.1f}x)" for key in ("median", "p95")),
            f"{steps['paints']:.1f}",
            f"{steps['bytes'] / 1000:.0f} KB",
            steps["idle"],
            ", ".join(map(clock, busy)),
            clock(browser.held_key(path)),
            clock(browser.history(path, middle + 21)),
            f"{steps['megabytes']:.0f} MB",
        )


def commands(sources, runs):
    python = "import irscope, sys; irscope.load(sys.argv[1]).counts('arith')"
    jobs = {
        "list": [IRSCOPE, "list"],
        "who": [IRSCOPE, "who", "arith"],
        "diff 28": [IRSCOPE, "diff", "28"],
        "show 28": [IRSCOPE, "show", "28"],
        "blame 28": [IRSCOPE, "blame", "28"],
        "list --stat": [IRSCOPE, "list", "--stat"],
        "bisect": [IRSCOPE, "bisect", "--test", "! grep -q cond_br {}"],
        "Python counts": [sys.executable, "-c", python],
    }
    table("dumps", "size", *(f"`{job}`" for job in jobs), "peak")
    for name, path in sources.items():
        files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
        size = f"{sum(file.stat().st_size for file in files) / 1e6:,.0f} MB in {len(files):,}"
        results = [process(*job, path, runs=runs) for job in jobs.values()]
        row(name, size, *(clock(s) for s, _ in results), f"{max(mb for _, mb in results):.0f} MB")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("dumps", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--huge", action="store_true", help="also at ten times the size and more")
    parser.add_argument("--workdir", type=Path, help="keep the generated dumps here, for reuse")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "irscope", quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.workdir or Path(scratch)
        folder.mkdir(exist_ok=True)
        shapes = {
            shape: generate(folder, shape, options.seed) for shape in ("wide", "deep", "nested")
        }
        shapes["weights"] = generate(folder, "weights", options.seed, 3)
        sources = shapes | {path.name: path for path in options.dumps}
        in_the_browser(sources, against_peers(folder, shapes["wide"], options.dumps))
        commands(sources, runs=3)
        if options.huge:
            scales = {"nested": 32, "wide": 6}  # 100,000 files; one dump of a million lines
            commands(
                {f"{s} x{n}": generate(folder, s, options.seed, n) for s, n in scales.items()},
                runs=1,
            )


if __name__ == "__main__":
    main()
