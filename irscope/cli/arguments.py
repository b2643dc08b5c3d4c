"""The grammar of the command line."""

import argparse
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, NoReturn

from irscope.errors import IrscopeError

BROWSE = "browse"
_SOURCE_HELP = "a folder of dumps, a log, an archive of either, IR files in order, - or -- COMMAND"
_PASS_HELP = (
    "a row number, a pass name, cse:2 for the second cse, first, last, failed, or a print-ir label"
)
_EXAMPLES = """\
examples:
  irscope demo                                  browse bundled dumps; no compiler needed
  irscope dumps/                                browse what --mlir-print-ir-tree-dir wrote
  irscope --watch -- mlir-opt in.mlir --cse     run the compiler, and again on each edit
  irscope who memref.alloca dumps/              which pass introduced it?
  irscope diff cse:2 build.log                  what did the second cse do?
  mlir-opt in.mlir --cse --mlir-print-ir-after-all 2>&1 | irscope -
"""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise IrscopeError(f"{message}; see `{self.prog} --help`")


def _pass(parser: ArgumentParser, *, ranges: bool = False) -> None:
    parser.add_argument("step", metavar="PASS[..PASS]" if ranges else "PASS", help=_PASS_HELP)


def _flag(parser: ArgumentParser, name: str, text: str) -> None:
    parser.add_argument(name, action="store_true", help=text)


def _query(parser: ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("-F", dest="mode", action="store_const", const="literal", help="literal text")
    mode.add_argument("-E", dest="mode", action="store_const", const="regex", help="a regex")
    parser.set_defaults(mode="auto")
    _flag(parser, "--any-names", "let value names in the query match any value")


def _screen(parser: ArgumentParser) -> None:
    _flag(parser, "--no-mouse", "leave the mouse to the terminal, for selecting text")
    _flag(parser, "--raw", "start with the plain text diff")
    _query(parser)


def _browse(parser: ArgumentParser) -> None:
    _flag(parser, "--watch", "wait for the source to exist; rerun a command when its files change")
    parser.add_argument("--search", metavar="QUERY", help="start with this search")
    _screen(parser)


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument("lab", metavar="LAB", nargs="?", help="a lab's name, or a lab's TOML file")
    _flag(parser, "--list", "list the labs")
    _screen(parser)


def _list(parser: ArgumentParser) -> None:
    _flag(parser, "--stat", "count the lines added, removed, rewired and moved")
    _flag(parser, "--changed", "fold each run of unchanged passes into one row")
    _flag(parser, "--all", "also list wrapper passes that did nothing themselves")


def _who(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="REGEX", help="literal if that text occurs, else a regex")
    _query(parser)
    _flag(parser, "--changes", "list only the rows where the count changes")


def _messages(parser: ArgumentParser) -> None:
    parser.add_argument("--grep", metavar="REGEX", help="only those with a line that matches")
    _query(parser)
    parser.add_argument("--pass", dest="step", metavar="PASS", help=f"only one row's: {_PASS_HELP}")


def _diff(parser: ArgumentParser) -> None:
    _pass(parser, ranges=True)
    _flag(parser, "--raw", "a plain text diff, renumbering included")
    _flag(parser, "--full", "show every rewired line, and every function that repeats an edit")
    _flag(parser, "--locations", "show source locations")
    parser.add_argument(
        "-U", dest="context", type=int, default=3, metavar="N", help="lines of context"
    )


def _show(parser: ArgumentParser) -> None:
    _pass(parser)
    _flag(parser, "--before", "the program before the pass")
    _flag(parser, "--locations", "include source locations")


def _repro(parser: ArgumentParser) -> None:
    _pass(parser, ranges=True)


def _reduce(parser: ArgumentParser) -> None:
    _pass(parser, ranges=True)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--grep", metavar="REGEX", help="keep that the passes introduce this, not their failure")
    add("--test", metavar="CMD", help="keep a shell command's exit status; {} is the result's file")
    _query(parser)
    _timeout(parser, "give the best so far after this long (default 300)")


def _cfg(parser: ArgumentParser) -> None:
    _pass(parser)
    _flag(parser, "--before", "the function before the pass")


def _blame(parser: ArgumentParser) -> None:
    _pass(parser)
    parser.add_argument("--line", type=int, metavar="N", help="the history of line N instead")


def _compare(parser: ArgumentParser) -> None:
    _flag(parser, "--browse", "open the two runs in the browser, at their first difference")
    _screen(parser)


def _try(parser: ArgumentParser) -> None:
    edit = partial(parser.add_argument, action="append", default=[])
    edit("--skip", metavar="PASS", help="leave this pass out")
    edit("--set", nargs=2, metavar=("PASS", "OPTION=VALUE"), help="change one of its options")
    edit("--insert", nargs=2, metavar=("PASS", "PIPELINE"), help="run these passes after it")
    parser.add_argument("--grep", metavar="REGEX", help="count this in both runs")
    _query(parser)


def _bisect(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--test", required=True, metavar="CMD", help="a shell command; {} is the program's file"
    )


def _positive(kind: type[int] | type[float], *, or_zero: bool = False) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text)
        if not 0 <= value < float("inf") or not (value or or_zero):
            raise argparse.ArgumentTypeError(f"must be {'0 or more' if or_zero else 'more than 0'}")
        return value

    return number


def _timeout(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("--timeout", type=_positive(float), metavar="SECONDS", help=text)


def _rewrites(parser: ArgumentParser) -> None:
    _pass(parser)
    parser.add_argument("--grep", metavar="REGEX", help="only those that changed this count")
    _query(parser)
    _flag(parser, "--exhaustive", "with --grep, look at every rewrite of a long pass too")
    _flag(parser, "--diff", "show each rewrite's diff")
    _timeout(parser, "the limit on each run of the pass (default 60)")


def _values(parser: ArgumentParser) -> None:
    _pass(parser, ranges=True)
    add, count = parser.add_argument, _positive(int)
    add("--at", metavar="REGEX", help="the ops to show (default: reshapes, casts, copies, linalg)")
    add("--entry", metavar="NAME", help="the function to run (default main)")
    add("--lower", metavar="PIPELINE", help="the passes that lower the program to the LLVM dialect")
    add(
        "--rtol", type=_positive(float, or_zero=True), help="the relative error that a range allows"
    )
    add("--visits", type=count, metavar="N", help="the runs of each op to show (default 3)")
    add("--elements", type=count, metavar="N", help="the most elements to read from one buffer")
    _timeout(parser, "the limit on each run of the program (default 10)")
    _completes_files(add("--mlir-runner", metavar="PATH", help="the mlir-runner to use"))
    _completes_files(
        add("--runner-utils", action="append", metavar="PATH", help="a library that it should load")
    )


def _report(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--grep", metavar="REGEX", help="report who introduced this, as `who` finds it")
    _query(parser)
    add("--pass", dest="step", metavar="PASS[..PASS]", help=f"report this diff: {_PASS_HELP}")
    _completes_files(add("--html", metavar="FILE", help="write a page of the whole timeline"))


def _completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "tcsh"])


class Subcommand(NamedTuple):
    summary: str
    example: str
    arguments: Callable[[ArgumentParser], None]
    takes_source: bool = True


# Each has a module of the same name in this package, with a function `run`.
COMMANDS = {
    BROWSE: Subcommand("open the browser (the default)", "dumps/", _browse),
    "demo": Subcommand("the browser on bundled dumps, with guided labs", "alloca", _demo, False),
    "list": Subcommand("the passes in order", "--stat dumps/", _list),
    "who": Subcommand(
        "the count after each pass, and who changed it", "memref.alloca dumps/", _who
    ),
    "messages": Subcommand(
        "the compiler's errors, warnings and remarks", "--grep legalize build.log", _messages
    ),
    "diff": Subcommand("what a pass, or a range of them, did", "3..7 dumps/", _diff),
    "show": Subcommand("the whole program, as IR that the compiler parses", "cse:2 dumps/", _show),
    "cfg": Subcommand(
        "a function's control-flow graph, as Graphviz DOT", "last --scope main dumps/", _cfg
    ),
    "repro": Subcommand(
        "a file that replays passes under --run-reproducer", "4 dumps/ > repro.mlir", _repro
    ),
    "reduce": Subcommand(
        "the least program and pipeline that still fail", "failed dumps/ > small.mlir", _reduce
    ),
    "blame": Subcommand("for each line, the pass that made it", "5 dumps/", _blame),
    "compare": Subcommand("where two runs part ways", "good/ bad/", _compare),
    "try": Subcommand(
        "what the run would have done with its pipeline edited",
        "--set convert-vector-to-scf full-unroll=true --grep memref.alloca run/",
        _try,
    ),
    "bisect": Subcommand(
        "the first pass after which a test fails", "--test '! grep -q cond_br {}' dumps/", _bisect
    ),
    "rewrites": Subcommand(
        "the rewrite patterns inside one pass", "--grep memref.alloca 4 dumps/", _rewrites
    ),
    "values": Subcommand(
        "run the program: what it computes, or which pass changed that", "0..5 dumps/", _values
    ),
    "report": Subcommand(
        "Markdown for an issue, or one HTML page", "--grep memref.alloca dumps/", _report
    ),
    "completion": Subcommand("print a shell completion script", "bash", _completion, False),
}


def _shared(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("options of every command")
    add = group.add_argument
    add("--json", action="store_true", help="print JSON")
    add("--compile", metavar="N|NAME", help="only this program, where the source holds several")
    add(
        "--scope",
        metavar="TEXT",
        help="only this function or module: a symbol, a part of one or a glob",
    )
    add("--loc", metavar="FILE:LINE", help="only the ops that came from this source line")
    files = [
        add("--input", metavar="FILE", help="the program before the first pass, as row 0"),
        add("--keep", metavar="DIR", help="save what -- COMMAND dumps, to reopen later"),
        add("--mlir-opt", metavar="PATH", help="the mlir-opt to use where one is needed"),
    ]
    add("--all-files", action="store_true", help="keep files left in a tree by an earlier run")
    add("--theme", metavar="NAME", help="dark, light, terminal, colourblind, projector or your own")
    add(
        "--color",
        choices=["auto", "always", "never"],
        default="auto",
        help="when commands use colour",
    )
    for action in files:
        _completes_files(action)


def _completes_files(action: argparse.Action) -> None:
    # The names under which shtab's scripts complete file names.
    action.complete = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}  # type: ignore[attr-defined]


def _fill(parser: ArgumentParser, name: str) -> ArgumentParser:
    command = COMMANDS[name]
    parser.description, parser.epilog = (
        command.summary,
        f"example:\n  irscope {name} {command.example}",
    )
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    command.arguments(parser)
    if command.takes_source:
        _completes_files(
            parser.add_argument("source", metavar="SOURCE", nargs="*", help=_SOURCE_HELP)
        )
    _shared(parser)
    return parser


def command_parser(name: str) -> ArgumentParser:
    parser = _fill(_Parser(prog=f"irscope {name}", allow_abbrev=False), name)
    # Left to itself, argparse lays out every option on every run.
    words = [
        action.metavar or action.dest for action in parser._actions if not action.option_strings
    ]
    parser.usage = " ".join(["%(prog)s [OPTIONS]", *map(str, words)])
    return parser


def whole_parser() -> ArgumentParser:
    """For --help and for completion. A run builds only its own command's parser."""
    parser = _Parser(
        prog="irscope",
        usage="irscope [COMMAND] [OPTIONS] SOURCE",
        description="Which pass did that? A browser for compiler pass dumps.\n\n"
        f"SOURCE is {_SOURCE_HELP}.",
        epilog=_EXAMPLES + "\n`irscope COMMAND --help` lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="irscope")
    for name, command in COMMANDS.items():
        _fill(commands.add_parser(name, help=command.summary), name)
    return parser
