"""The entry point. It owns the exit status."""

import gc
import os
import signal
import sys
from importlib import import_module
from keyword import iskeyword
from typing import NoReturn

from irscope.cli.arguments import BROWSE, COMMANDS, command_parser, whole_parser
from irscope.cli.output import Output
from irscope.errors import IrscopeError, describe

BAD_INPUT = 2
_SIGNALLED = 128


def main() -> NoReturn:
    # Timelines are millions of small objects with few cycles, and scanning them adds a tenth.
    gc.disable()
    for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, lambda caught, _frame: sys.exit(_SIGNALLED + caught))
    status = run(sys.argv[1:])
    gc.freeze()  # or the collection at exit adds a tenth to a short command
    sys.exit(status)


def run(arguments: list[str]) -> int:
    output = Output()
    try:
        status = _dispatch(arguments)
        sys.stdout.flush()
    except IrscopeError as error:
        output.note(str(error))
        return BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        output.note(describe(error))
        return BAD_INPUT
    except MemoryError:
        output.note("there is not enough memory for these dumps")
        return BAD_INPUT
    except KeyboardInterrupt:
        return _SIGNALLED + signal.SIGINT
    return status


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] in ([], ["-h"], ["--help"]):
        whole_parser().print_help(sys.stdout if arguments else sys.stderr)
        return 0 if arguments else BAD_INPUT
    if arguments == ["--version"]:
        from importlib.metadata import version  # a third of any other start-up

        print(f"irscope {version('irscope')}")
        return 0
    dashes = arguments.index("--") if "--" in arguments else len(arguments)
    ours, command = arguments[:dashes], tuple(arguments[dashes + 1 :])
    name = ours.pop(0) if ours and ours[0] in COMMANDS else BROWSE
    options = command_parser(name).parse_intermixed_args(ours)

    from irscope.cli.invocation import Invocation  # most of irscope, which `--help` does without

    module = f"irscope.cli.{name}" + "_" * iskeyword(name)
    output = Output(options.color, options.theme)
    try:
        return int(import_module(module).run(Invocation(options, command, output)))
    finally:
        output.clear_progress()
