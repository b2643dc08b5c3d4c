"""The folder that --keep writes, and reads back as a source."""

import json
import os
from collections.abc import Iterator
from functools import partial

from irscope.compiler.pass_help import PassHelp
from irscope.errors import IrscopeError
from irscope.frontends import registry
from irscope.ir.constants import file_opener
from irscope.progress import Checkpoint
from irscope.readers.dump import Reading
from irscope.readers.log import LogReader
from irscope.workspace.inputs import input_dump, with_input
from irscope.workspace.request import MANIFEST
from irscope.workspace.source import Source, follow_log, no_dumps

LOG, INPUT, STDOUT = "dumps.log", "input.mlir", "stdout"
FORMAT = 1


def prepare(folder: str, command: tuple[str, ...]) -> None:
    """Make the folder ready for a run, unless that could overwrite something of the user's."""
    os.makedirs(folder, exist_ok=True)
    if os.listdir(folder) and not os.path.exists(os.path.join(folder, MANIFEST)):
        raise IrscopeError(f"--keep needs a new or empty folder, and {folder} holds other files")
    ours = {os.path.realpath(os.path.join(folder, name)) for name in (LOG, INPUT, STDOUT)}
    if named := next((path for path in command if os.path.realpath(path) in ours), None):
        raise IrscopeError(f"--keep would overwrite {named}, which the command names")
    if os.path.exists(stale := os.path.join(folder, INPUT)):
        os.unlink(stale)
    write_manifest(folder, command, None, "", {})


def write_manifest(
    folder: str,
    command: tuple[str, ...],
    status: int | None,
    killed_by: str,
    passes: dict[str, PassHelp],
) -> None:
    manifest = {
        "format": FORMAT,
        "command": command,
        "status": status,
        "killed_by": killed_by,
        "passes": {name: described._asdict() for name, described in passes.items()},
    }
    with open(os.path.join(folder, MANIFEST), "w", encoding="utf-8") as file:
        json.dump(manifest, file, indent=1)


class KeptSource(Source):
    """The recorded command is for the record: opening a folder never runs it."""

    _passes: dict[str, PassHelp]

    def read(self, checkpoint: Checkpoint, *, previews: bool) -> Iterator[Reading]:
        inside = partial(os.path.join, self.request.paths[0])
        killed_by = self._read_manifest(inside(MANIFEST))
        self.run += 1
        reader = LogReader(file_opener(inside(LOG)), inside(LOG), registry)
        yield from follow_log(reader, bool, checkpoint, previews=False)
        reading = reader.whole()._replace(captured=True, killed_by=killed_by)
        if not reading.dumps:
            raise no_dumps(inside(LOG), reading, "the command that was kept ran no passes")
        has_input = os.path.exists(inside(INPUT))
        opener = file_opener(inside(INPUT))
        yield with_input(reading, input_dump(opener, inside(INPUT), reading) if has_input else None)

    def _read_manifest(self, path: str) -> str:
        try:
            with open(path, "rb") as file:
                manifest = json.load(file)
            if manifest["format"] > FORMAT:
                raise IrscopeError(f"{path} was written by a newer irscope")
            self._passes = {name: PassHelp(**fields) for name, fields in manifest["passes"].items()}
            return str(manifest["killed_by"])
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise IrscopeError(f"{path} is damaged: {error}") from error

    def pass_help(self) -> dict[str, PassHelp]:
        return self._passes
