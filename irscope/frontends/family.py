"""What irscope has to know of a tool in order to ask it for dumps."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

Words = tuple[str, ...]
ALWAYS, NEVER = re.compile(""), re.compile("(?!)")


@dataclass(frozen=True, slots=True)
class Family:
    """Patterns for flags see a flag's name without its dashes, and those for words see it all."""

    name: re.Pattern[str]
    advice: str = "does the command name any passes?"  # for when it dumps nothing
    # The flags that dump every pass. A later set is for releases that reject an earlier one.
    printing: tuple[Words, ...] = ()
    locations: Words = ()
    # Flags that dump to "{folder}" instead, which is quicker and tells less.
    quick: Words = ()
    quick_from_bytes: int = 0
    exact_for: re.Pattern[str] = NEVER  # words that ask for what only the log shows
    # The variables that dump every pass, from the user's own and a folder to dump to.
    variables: Callable[[Mapping[str, str], str], dict[str, str]] | None = None
    # A log, from its words, all that it printed, what it wrote to its output and its stderr.
    transcript: Callable[[Words, bytes, bytes, bytes | None], bytes] | None = None

    replaced: re.Pattern[str] = NEVER  # the user's printing flags, which ours replace
    forwarders: Words = ()  # what goes before a flag that is meant for LLVM or MLIR
    valued: re.Pattern[str] = NEVER  # flags whose value may be the next word
    writes: re.Pattern[str] = re.compile("o|output")  # flags that name a file to write
    sources: re.Pattern[str] | None = None  # the suffixes of its inputs, if it goes by those

    # Words with which our flags would show in the files that it writes.
    records_printing: re.Pattern[str] = NEVER
    records_locations: re.Pattern[str] = ALWAYS
    is_confinable: bool = False  # it writes only below its folder, or where a word says
    reads: re.Pattern[str] = NEVER  # the start of a word whose path is only read
    literal: re.Pattern[str] = NEVER  # the start of a word that holds no path
    # For sources that refer to their neighbours: what makes it act as if it ran in "{folder}".
    elsewhere: Words = ()

    reprinting: Words | None = None  # with these flags and no passes, it prints its input
    is_opt: bool = False  # it runs any MLIR pipeline
    opt_beside: str = ""  # the tool in its folder that does
