"""The user's compiler command, and what to add to it to see every pass."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace

_FlagNames = re.Pattern[str]


@dataclass(frozen=True, slots=True)
class Family:
    """How one family of tools spells its flags."""

    tool: re.Pattern[str]
    printing: tuple[str, ...]
    locations: tuple[str, ...]
    replaced: _FlagNames  # the user's own printing flags, which ours replace
    takes_value: _FlagNames  # those of them whose value may be the next argument
    parses_alone: bool  # given no passes, it prints its input
    as_text: tuple[str, ...] = ()  # what else it needs in order to do that
    recent: tuple[str, ...] = ()  # printing flags to do without where an old release rejects them
    forwarder: str = ""  # what goes before each flag that is meant for LLVM
    names_its_output: bool = False  # it writes a file even without -o

    def spelled(self, flags: Sequence[str]) -> list[str]:
        if not self.forwarder:
            return list(flags)
        return [word for flag in flags for word in (self.forwarder, flag)]


_MLIR_PRINTING = (
    "--mlir-print-ir-before-all",
    "--mlir-print-ir-after-all",
    "--mlir-disable-threading",
    "--mlir-timing",
)
_MLIR_REPLACED = re.compile(
    r"mlir-print-ir-.*|mlir-timing.*|mlir-output-format|mlir-disable-threading|dump-pass-pipeline"
)
_MLIR_VALUED = re.compile(
    r"mlir-print-ir-(?:before|after|tree-dir)|mlir-timing-display|mlir-output-format"
)
_LOCATIONS = ("--mlir-print-debuginfo",)
_LLVM_TOOL = Family(
    re.compile(r"llc(?:-[\d.]+)?"),
    ("-print-before-all", "-print-after-all"),
    # Only a dump of the module says what a debug location stands for.
    ("-print-module-scope",),
    re.compile(
        r"print-(?:before|after)(?:-all|-changed|-pass-number)?|print-changed|print-pass-numbers"
        r"|print-loop-func-scope|ir-dump-directory|filter-passes"
    ),
    re.compile(r"print-(?:before|after)(?:-pass-number)?|ir-dump-directory|filter-passes"),
    parses_alone=False,
    recent=("-print-loop-func-scope",),
)
_FAMILIES = (
    _LLVM_TOOL,
    replace(_LLVM_TOOL, tool=re.compile(r"opt(?:-[\d.]+)?"), parses_alone=True, as_text=("-S",)),
    replace(
        _LLVM_TOOL,
        tool=re.compile(r"(?:.+-)?clang(?:\+\+)?(?:-[\d.]+)?"),
        locations=("-gline-tables-only", "-mllvm", *_LLVM_TOOL.locations),
        forwarder="-mllvm",
        names_its_output=True,
    ),
    Family(
        re.compile(r".+-opt(?:-[\d.]+)?"),
        (*_MLIR_PRINTING, "--dump-pass-pipeline"),
        _LOCATIONS,
        _MLIR_REPLACED,
        _MLIR_VALUED,
        parses_alone=True,
    ),
    Family(re.compile(r".*"), _MLIR_PRINTING, _LOCATIONS, _MLIR_REPLACED, _MLIR_VALUED, False),
)
# Flags that change how IR is parsed or printed, as opposed to what is done to it.
_SYNTAX_FLAGS = re.compile(
    r"allow-unregistered-dialect|no-implicit-module|load-(?:dialect|pass)-plugin=.*|irdl-file=.*"
    r"|mlir-elide-.*=.*|mlir-use-nameloc-as-prefix|mlir-print-(?!ir-|debuginfo).*"
)


def _flag(argument: str) -> str:
    """ "--name=value" as "name", and anything that is not a flag as ""."""
    return argument.lstrip("-").partition("=")[0] if argument.startswith("-") else ""


@dataclass(frozen=True, slots=True)
class Command:
    arguments: tuple[str, ...]

    @property
    def tool(self) -> str:
        return self.arguments[0]

    @property
    def family(self) -> Family:
        return next(f for f in _FAMILIES if f.tool.fullmatch(os.path.basename(self.tool)))

    @property
    def output(self) -> str | None:
        """The file that it writes its result to."""
        before = ("", *self.arguments)
        named = [
            argument if flag == "-o" else argument.partition("=")[2]
            for flag, argument in zip(before, self.arguments, strict=False)
            if flag == "-o" or (_flag(argument) == "o" and "=" in argument)
        ]
        return named[-1] if named and named[-1] not in ("-", os.devnull) else None

    @property
    def inputs(self) -> list[str]:
        """The files named as plain arguments."""
        plain = [
            argument
            for flag, argument in zip(self.arguments, self.arguments[1:], strict=False)
            if flag != "-o" and (argument == "-" or not argument.startswith("-"))
        ]
        return [path for path in plain if path == "-" or os.path.isfile(path) or "." in path[-6:]]

    @property
    def reads_stdin(self) -> bool:
        return not self.inputs or "-" in self.inputs

    @property
    def watched(self) -> list[str]:
        """The files whose change calls for a rerun."""
        values = (a.rpartition("=")[2] for a in self.arguments[1:] if "=" in a and _flag(a) != "o")
        sources = [path for path in values if re.search(r"\.(mlir|so|dylib|pdll?)$", path)]
        paths = [shutil.which(self.tool) or self.tool, *self.inputs, *sources]
        return [path for path in paths if path not in ("-", self.output)]

    @property
    def syntax_flags(self) -> list[str]:
        return [
            a for a in self.arguments[1:] if _flag(a) and _SYNTAX_FLAGS.fullmatch(a.lstrip("-"))
        ]

    @property
    def prints_locations(self) -> bool:
        return set(map(_flag, self.family.locations)) <= set(map(_flag, self.arguments))

    @property
    def writes_a_file(self) -> bool:
        return self.output is not None or self.family.names_its_output

    @property
    def splits_input(self) -> bool:
        return any(_flag(argument) == "split-input-file" for argument in self.arguments)

    def quiet(self) -> list[str]:
        """Without any printing flags of its own."""
        family, kept, skip = self.family, list[str](), False
        for argument in self.arguments:
            if family.forwarder and argument == family.forwarder:
                kept.append(argument)
                continue
            name = _flag(argument.removeprefix(f"{family.forwarder}="))
            if not skip and not (name and family.replaced.fullmatch(name)):
                kept.append(argument)
            elif family.forwarder and kept[-1] == family.forwarder:
                kept.pop()
            skip = "=" not in argument and bool(family.takes_value.fullmatch(name))
        return kept

    def printing(self, *, locations: bool, recent: bool = True) -> list[str]:
        """With ours. Locations would also end up in its output file, so that is not written."""
        family = self.family
        arguments = [*self.quiet(), *family.spelled(family.printing + family.recent * recent)]
        if not locations or self.prints_locations:
            return arguments
        output = self.output
        for at, argument in enumerate(arguments):
            if output and argument == output and arguments[at - 1] == "-o":
                arguments[at] = os.devnull
            elif output and _flag(argument) == "o" and "=" in argument:
                arguments[at] = f"-o={os.devnull}"
        if family.names_its_output and "-o" not in arguments:
            arguments += ["-o", os.devnull]
        return [*arguments, *family.locations]
