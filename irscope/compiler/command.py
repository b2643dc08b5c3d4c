"""The user's compiler command: what it reads and writes, and what to add to see every pass."""

import fcntl
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import pairwise

from irscope.compiler.identity import identify, prefix_of
from irscope.compiler.scratch import Mirror
from irscope.compiler.scripts import with_flags_inside
from irscope.frontends.families import SCRIPT, family_named
from irscope.frontends.family import Words
from irscope.ir.store import decode

# Flags that change how IR is parsed or printed, as opposed to what is done to it.
_SYNTAX_FLAGS = re.compile(
    r"allow-unregistered-dialect|no-implicit-module|load-(?:dialect|pass)-plugin=.*|irdl-file=.*"
    r"|mlir-elide-.*=.*|mlir-use-nameloc-as-prefix|mlir-print-(?!ir-|debuginfo).*"
    r"|print-(?:op-generic|no-properties)"
)
_DUMP_FOLDER = re.compile(
    r"""(?:mlir-print-ir-tree-dir|ir-dump-directory|xla_dump_to)[=\0 ]["']?([^\0\s"']+)"""
)
_PARTS = re.compile(r"""[^\s=,;|&<>{}()"']+""")
_PICKS_ARGUMENTS = re.compile(r"\bshift\b|\$\{?[1-9]|\$\{@:")
_TAKES_STDOUT = re.compile(r"\$\{?[@*].*[>|)`]|\bexec *>|\bargv\b")
_RESPONSE_FILE_DEPTH = 8


def _flag(word: str) -> str:
    """ "--name=value" as "name", and anything that is not a flag as ""."""
    return word.lstrip("-").partition("=")[0] if word.startswith("-") else ""


def _expanded(words: Words, files: list[str], depth: int = _RESPONSE_FILE_DEPTH) -> Iterator[str]:
    """With the words of each `@file` in its place."""
    for word in words:
        inner: Words = ()
        if depth and word.startswith("@") and os.path.isfile(word[1:]):
            files.append(word[1:])
            with suppress(ValueError), open(word[1:], "rb") as file:
                inner = tuple(shlex.split(decode(file.read())))
        yield from _expanded(inner, files, depth - 1) if inner else [word]


def _absolute(value: str) -> str:
    """Of a path, or of the one in `name=path`."""
    name, equals, path = value.rpartition("=")
    return name + equals + os.path.abspath(path) if os.path.exists(path) else value


def descriptor_of(word: str) -> int | None:
    """Of the standard input, or of what a shell makes of `<(generator)`."""
    if word in ("-", "/dev/stdin"):
        return 0
    found = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", word)
    if not found or not os.path.exists(word):
        return None
    is_input = fcntl.fcntl(int(found[1]), fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
    return int(found[1]) if is_input else None


class Command:
    """As the files that it names are now."""

    def __init__(self, given: Words) -> None:
        self.prefix = prefix_of(given)
        self._typed = given[len(self.prefix) :]
        self.name = os.path.basename(self._typed[0])
        self.variables = dict(w.split("=", 1) for w in self.prefix if re.match(r"\w+=", w))
        self.environment = {**os.environ, **self.variables}
        identity = identify(self._typed, self.environment)
        self.family, self.program, self._script, self.forwarding = identity
        self._script_flags = self.forwarding.flags if self.forwarding else ()
        if any(re.match("-C|--chdir", word) for word in self.prefix):
            self.program = None  # its paths mean something else here
        self.is_script = bool(self._script)
        self._response_files: list[str] = []
        self.words = tuple(_expanded(self._typed, self._response_files))

    @property
    def is_direct(self) -> bool:
        """Whether it runs a known tool and nothing else, so that its words say all that it does."""
        return bool(self.program and not self._script and self.family.is_confinable)

    @cached_property
    def outputs(self) -> list[str]:
        writes = self.family.writes.fullmatch
        named = [word.partition("=")[2] for word in self.words if writes(_flag(word))]
        named += [b for a, b in pairwise(self.words) if writes(_flag(a)) and "=" not in a]
        return [path for path in named if path not in ("", "-", os.devnull)]

    @cached_property
    def inputs(self) -> list[str]:
        family = self.family
        plain = [
            word
            for flag, word in pairwise(self.words)
            if (word == "-" or not word.startswith("-"))
            and (
                "=" in flag
                or not any(f.fullmatch(_flag(flag)) for f in (family.valued, family.writes))
            )
        ]
        suffixes = family.sources or re.compile(r"\.[a-z]{1,6}$")
        there = [w for w in plain if descriptor_of(w) is not None or os.path.isfile(w)]
        if family.sources:
            there = [w for w in there if suffixes.search(w) or descriptor_of(w) is not None]
        return there or list(filter(suffixes.search, plain))

    @property
    def stream(self) -> int | None:
        """The descriptor that it reads its program from, if that is no file."""
        if not self.family.printing:
            return None
        found = (n for n in map(descriptor_of, self.inputs) if n is not None)
        return next(found, None if self.inputs or self.family.sources else 0)

    @property
    def only_input(self) -> str | None:
        """The one program that the tool is sure to get."""
        inputs = self.inputs or ([] if self.is_script else ["-"])
        is_split = any(_flag(word) == "split-input-file" for word in self.words)
        is_plain = len(inputs) == 1 and not is_split and not _PICKS_ARGUMENTS.search(self._script)
        return inputs[0] if is_plain else None

    @property
    def overwrites_input(self) -> bool:
        written = set(map(os.path.realpath, self.outputs))
        return any(os.path.realpath(path) in written for path in self.inputs)

    @property
    def watched(self) -> list[str]:
        """The files that it surely reads. A script may write those after its first."""
        inputs = self.inputs if self.is_direct and self.family.sources else self.inputs[:1]
        return self._unwritten([*self._tools, *self._response_files, *inputs])

    @property
    def mentioned(self) -> list[str]:
        """The other files that it names, each of which it may read or write."""
        parts = {part for word in self.words[1:] for part in (word, *_PARTS.findall(word))}
        return self._unwritten([path for path in parts - {*self.watched} if os.path.isfile(path)])

    @property
    def _tools(self) -> list[str]:
        return [shutil.which(self._typed[0]) or self._typed[0], *filter(None, [self.program])]

    def _unwritten(self, paths: list[str]) -> list[str]:
        written = set(map(os.path.realpath, self.outputs))
        files = (path for path in dict.fromkeys(paths) if descriptor_of(path) is None)
        return [path for path in files if os.path.realpath(path) not in written]

    @property
    def dump_folder(self) -> str | None:
        """Where the user's own flags put dumps."""
        text = "\0".join([self._script, self.environment.get("XLA_FLAGS", ""), *self.words])
        return next(reversed(_DUMP_FOLDER.findall(text)), None)

    @property
    def syntax_flags(self) -> Words:
        words = (*self._script_flags, *self.words[1:])
        flags = (w for w in words if _flag(w) and _SYNTAX_FLAGS.fullmatch(w.lstrip("-")))
        return tuple(map(_absolute, flags))

    @property
    def prints_locations(self) -> bool:
        own = {word.lstrip("-") for word in (*self._script_flags, *self.words)}
        return own.issuperset(word.lstrip("-") for word in self.family.locations)

    def says(self, pattern: re.Pattern[str]) -> bool:
        """Whether some word matches, other than the name of an input."""
        words = (w for w in (*self._script_flags, *self.words[1:]) if w not in self.inputs)
        return any(map(pattern.search, ("", *words)))

    @property
    def would_record_locations(self) -> bool:
        pattern = self.family.records_locations
        is_redirected = _TAKES_STDOUT.search(self._script) and pattern.search("-o")
        return bool(is_redirected) or self.says(pattern)

    def quiet(self) -> list[str]:
        """Without any printing flags of its own."""
        family, kept, skip = self.family, list[str](), False
        for word in self.words:
            if word in family.forwarders:
                kept.append(word)
                continue
            forwarder, _, forwarded = word.partition("=")
            flag = forwarded if forwarder in family.forwarders else word
            is_replaced = bool(family.replaced.fullmatch(_flag(flag)))
            if not skip and not is_replaced:
                kept.append(word)
            elif kept[-1] in family.forwarders:
                kept.pop()
            skip = is_replaced and "=" not in flag and bool(family.valued.fullmatch(_flag(flag)))
        return kept

    def with_flags(self, flags: Words) -> list[str]:
        """The whole command. With no flags, it is as given."""
        if flags and self.forwarding and not self.forwarding.is_only_use:
            shell, (path, *rest) = self._script.partition("\n")[0][2:].split(), self._typed
            if family_named(path) is SCRIPT:
                shell, (path, *rest) = [path], rest
            text = with_flags_inside(self._script, self.forwarding, flags)
            return [*self.prefix, *shell, "-c", text, shutil.which(path) or path, *rest]
        quiet = self.quiet()
        words = quiet if flags and len(quiet) < len(self.words) else list(self._typed)
        return [*self.prefix, *_joined(words, flags)]

    def with_variables(self, variables: dict[str, str]) -> list[str]:
        """A prefix may clear the environment, or set the same variables."""
        setting = ["env", *map("=".join, variables.items())] if self.prefix else []
        return [*self.prefix, *setting, *self._typed]

    def confined_to(self, mirror: Mirror, flags: Words) -> list[str]:
        """The tool alone, to run in the mirror's folder."""
        assert self.program
        family, words = self.family, [self.program]
        are_read = not self.overwrites_input and (family.sources or len(self.inputs) == 1)
        for flag, word in pairwise(self.quiet()):
            is_input = word in self.inputs and not family.writes.fullmatch(_flag(flag))
            is_stream = is_input and descriptor_of(word) is not None
            if is_stream or family.literal.fullmatch(flag) or family.literal.match(word):
                words.append(word)
            elif is_input and are_read and (family.elsewhere or os.path.isabs(word)):
                words.append(os.path.abspath(word))
            elif family.reads.fullmatch(flag):
                words.append(_absolute(word))
            elif start := family.reads.match(word):
                words.append(start[0] + _absolute(word[start.end() :]))
            else:
                words.append(mirror.confined(word))
        if not all(map(os.path.isabs, self.inputs)):
            flags += tuple(word.replace("{folder}", os.getcwd()) for word in family.elsewhere)
        return _joined(words, flags)


def _joined(words: list[str], flags: Words) -> list[str]:
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], *flags, *words[end:]]
