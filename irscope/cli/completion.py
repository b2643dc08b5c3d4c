"""irscope completion"""

import shtab

from irscope.cli.arguments import whole_parser
from irscope.cli.invocation import Invocation

# shtab offers only commands as the first word, but a source can stand there too.
_FILES_TOO = {"bash": "complete -o default -o filenames -F _shtab_irscope irscope"}


def run(invocation: Invocation) -> int:
    shell = invocation.options.shell
    print(shtab.complete(whole_parser(), shell), _FILES_TOO.get(shell, ""), sep="\n")
    return 0
