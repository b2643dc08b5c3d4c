"""`-- COMMAND` as a source."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from irscope.compiler.command import Command
from irscope.compiler.feed import Feed
from irscope.compiler.pass_help import PassHelp
from irscope.compiler.plan import Plan, plan_for
from irscope.compiler.scratch import clean_up
from irscope.compiler.tool import Tool
from irscope.compiler.version import version_of
from irscope.progress import Checkpoint
from irscope.readers.dump import Reading
from irscope.workspace.compilation import Compilation
from irscope.workspace.kept import Keeper
from irscope.workspace.request import Request
from irscope.workspace.source import Source

_LONG_SYMBOL = re.compile(rb'@(?:[\w$.-]{220}|"[^"\n]{220})')
_BLOCK_BYTES = 1 << 24


def _has_a_long_symbol(path: str) -> bool:
    """A tree has a folder for each symbol, and a folder's name has at most 255 bytes."""
    with open(path, "rb") as file:
        return any(map(_LONG_SYMBOL.search, iter(partial(file.read, _BLOCK_BYTES), b"")))


class CommandSource(Source):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.command = Command(request.command)
        self._feed = Feed(self.command.stream)
        self._is_done = False  # the command has run to its end, as it now stands
        self._wants_only_locations = False

    @property
    def watched(self) -> list[str]:
        return Command(self.request.command).watched if self.request.watch else []

    @property
    def urgent(self) -> list[str]:
        """A script may be rewriting its input, and must not be stopped half-way."""
        return self.watched if self.command.is_direct else self.watched[:1]

    @property
    def watched_between_runs(self) -> list[str]:
        return self.command.mentioned if self.request.watch else []

    def locate_if_free(self) -> None:
        """Or if the input will be gone by the time that locations are asked for."""
        command = self.command
        is_free = command.family.is_opt and not command.would_record_locations
        if (is_free and not self._is_large()) or (command.is_direct and command.overwrites_input):
            self.request = self.request._replace(locations=True)

    def add_locations(self) -> bool:
        if self.request.locations:
            return False
        self.request = self.request._replace(locations=True)
        self._wants_only_locations = self._is_done and bool(self._plan().locations)
        return bool(self._plan().locations)

    @property
    def input_path(self) -> str | None:
        return self.command.only_input

    def close(self) -> None:
        clean_up()

    def tool(self, needed_for: str) -> Tool:
        own = None if self.request.mlir_opt else self._opt_tool()
        return own or replace(super().tool(needed_for), flags=self.command.syntax_flags)

    def pass_help(self) -> dict[str, PassHelp]:
        tool = self._opt_tool()
        return tool.pass_help() if tool else {}

    def compiler_version(self, checkpoint: Checkpoint) -> str:
        command = self.command
        if not (command.program and command.family.printing):
            return ""  # an unknown program may do anything with a flag
        return version_of(command.program, checkpoint, command.variables)

    def _opt_tool(self) -> Tool | None:
        family = self.command.family
        return Tool.reading_for(self.command) if family.is_opt or family.opt_beside else None

    def _is_large(self) -> bool:
        command, family = self.command, self.command.family
        if not (family.quick and command.is_direct) or command.says(family.exact_for):
            return False
        files = list(filter(os.path.isfile, command.inputs))
        size = self._feed.size + sum(map(os.path.getsize, files))
        return size >= family.quick_from_bytes and not any(map(_has_a_long_symbol, files))

    def _plan(self) -> Plan:
        quickly = not self.request.keep and self._is_large()
        return plan_for(self.command, locations=self.request.locations, quickly=quickly)

    def read(self, checkpoint: Checkpoint, *, previews: bool) -> Iterator[Reading]:
        self.run += 1
        has_run, self._is_done, self._wants_only_locations = (
            self._wants_only_locations,
            False,
            False,
        )
        self.command = command = Command(self.request.command)
        keeper = Keeper(self.request.keep, command.words) if self.request.keep else None
        compilation = Compilation(command, self._plan(), self._feed, keeper, checkpoint)
        reading = yield from compilation.run(previews=previews, has_run=has_run)
        self._is_done = True
        if keeper:
            ran = {dump.banner.name for dump in reading.dumps}
            passes = {name: text for name, text in self.pass_help().items() if name in ran}
            notices = keeper.finish(compilation.status, reading, passes)
            reading = reading._replace(notices=reading.notices + notices)
        yield reading
