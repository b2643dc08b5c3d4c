"""irscope SOURCE"""

from irscope.cli import list as list_command
from irscope.cli.invocation import Invocation


def browse(invocation: Invocation, against: object = None) -> int:
    return run(invocation)


def run(invocation: Invocation) -> int:
    return list_command.run(invocation)
