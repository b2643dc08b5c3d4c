"""The folder that --keep writes, and reads back as a source."""

import json
import os
import shutil
from collections.abc import Iterator
from functools import partial
from typing import Any

from irscope.compiler.pass_help import PassHelp
from irscope.errors import IrscopeError
from irscope.frontends import registry
from irscope.ir.constants import FileOpener
from irscope.progress import Checkpoint
from irscope.readers.dump import Reading
from irscope.readers.log import LogReader
from irscope.workspace.inputs import input_dump, with_input
from irscope.workspace.paths import PathSource
from irscope.workspace.request import MANIFEST, Request
from irscope.workspace.source import Source, follow_log, no_dumps

LOG, INPUT, STDOUT, DUMPS = "dumps.log", "input.mlir", "stdout", "dumps"
FORMAT = 2  # the same as 1, but for a run whose dumps are files, in DUMPS


class Keeper:
    """A run is written beside the one that the folder holds, and replaces it only at its end."""

    def __init__(self, folder: str, command: tuple[str, ...]) -> None:
        from irscope.compiler.scratch import PREFIX, Scratch

        self.folder, self._command = folder, command
        os.makedirs(folder, exist_ok=True)
        held = {name for name in os.listdir(folder) if not name.startswith(PREFIX)}
        self._holds_a_run = MANIFEST in held
        if held and not self._holds_a_run:
            raise IrscopeError(
                f"--keep needs a new or empty folder, and {folder} holds other files"
            )
        self._has_dumps = self._holds_a_run and _manifest(folder).get("format") == FORMAT
        ours = {os.path.realpath(os.path.join(folder, name)) for name in (LOG, INPUT, STDOUT)}
        if named := next((path for path in command if os.path.realpath(path) in ours), None):
            raise IrscopeError(f"--keep would overwrite {named}, which the command names")
        self._staged = Scratch(folder)

    def place(self, name: str) -> str:
        return os.path.join(self._staged.path, name)

    def copy_dumps(self, path: str) -> None:
        if os.path.lexists(there := os.path.join(self.folder, DUMPS)) and not self._has_dumps:
            raise IrscopeError(f"--keep would overwrite {there}")
        shutil.copytree(path, self.place(DUMPS))

    def finish(self, status: int, reading: Reading, passes: dict[str, PassHelp]) -> tuple[str, ...]:
        """Gives a notice if the run is not kept."""
        if status and self._holds_a_run:
            return (f"the command failed, so {self.folder} still holds the run before it",)
        manifest = {
            "format": FORMAT if os.path.isdir(self.place(DUMPS)) else 1,
            "command": self._command,
            "status": status,
            "killed_by": reading.killed_by,
            "as_given": not reading.captured,
            "passes": {name: described._asdict() for name, described in passes.items()},
        }
        with open(self.place(MANIFEST), "w", encoding="utf-8") as file:
            json.dump(manifest, file, indent=1)
        for name in (LOG, STDOUT, INPUT, DUMPS, MANIFEST):
            there = os.path.join(self.folder, name)
            if os.path.lexists(there) and (name == INPUT or (name == DUMPS and self._has_dumps)):
                os.replace(there, self.place(f"earlier-{name}"))
            if os.path.exists(self.place(name)):
                os.replace(self.place(name), there)
        self._staged.remove()
        return ()


def _manifest(folder: str) -> dict[str, Any]:
    path = os.path.join(folder, MANIFEST)
    try:
        with open(path, "rb") as file:
            manifest = json.load(file)
        if manifest["format"] > FORMAT:
            raise IrscopeError(f"{path} was written by a newer irscope")
        passes = {name: PassHelp(**fields) for name, fields in manifest["passes"].items()}
        return {**manifest, "passes": passes, "killed_by": str(manifest["killed_by"])}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise IrscopeError(f"{path} is damaged: {error}") from error


class KeptSource(Source):
    """The recorded command is for the record: opening a folder never runs it."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._passes: dict[str, PassHelp] = {}
        self._command: tuple[str, ...] = ()

    def read(self, checkpoint: Checkpoint, *, previews: bool) -> Iterator[Reading]:
        inside = partial(os.path.join, self.request.paths[0])
        manifest = _manifest(self.request.paths[0])
        self._passes = manifest["passes"]
        words = manifest.get("command")
        self._command = tuple(map(str, words)) if isinstance(words, list) else ()
        self.run += 1
        if manifest["format"] == FORMAT:
            yield from PathSource(Request((inside(DUMPS),))).read(checkpoint, previews=previews)
            return
        reader = LogReader(FileOpener(inside(LOG)), inside(LOG), registry)
        yield from follow_log(reader, bool, checkpoint, previews=False)
        reading = reader.whole()._replace(
            captured=not manifest.get("as_given"), killed_by=manifest["killed_by"]
        )
        if not reading.dumps:
            raise no_dumps(inside(LOG), reading, "the command that was kept ran no passes")
        has_input = os.path.exists(inside(INPUT))
        opener = FileOpener(inside(INPUT))
        yield with_input(reading, input_dump(opener, inside(INPUT), reading) if has_input else None)

    def pass_help(self) -> dict[str, PassHelp]:
        return self._passes

    @property
    def recorded_command(self) -> tuple[str, ...]:
        return self._command
