"""From a request to a timeline."""

import os
import stat
from collections.abc import Iterator

from irscope.errors import IrscopeError, describe
from irscope.frontends import registry
from irscope.ir.constants import FileOpener
from irscope.ir.mlir.language import MLIR
from irscope.progress import Checkpoint, unattended
from irscope.readers.compression import is_archive
from irscope.readers.dump import Dump, Reading
from irscope.timeline.build import build
from irscope.timeline.timeline import Timeline
from irscope.workspace.inputs import input_dump, with_input
from irscope.workspace.paths import PathSource, PipeSource
from irscope.workspace.request import MANIFEST, Request
from irscope.workspace.source import Source


def source_for(request: Request) -> Source:
    """Only a command needs `subprocess` and its kin, which are slow to import."""
    if request.command:
        from irscope.workspace.running import CommandSource

        return CommandSource(request)
    path = request.paths[0]
    if request.keep:
        raise IrscopeError(
            "--keep saves what `-- COMMAND` dumps, and these dumps are already saved"
        )
    if len(request.paths) == 1 and (path == "-" or _is_stream(path)):
        return PipeSource(request)
    if os.path.isfile(os.path.join(path, MANIFEST)):
        from irscope.workspace.kept import KeptSource

        return KeptSource(request)
    if len(request.paths) == 1 and _is_archive(path):
        from irscope.workspace.archive import ArchiveSource

        return ArchiveSource(request, source_for)
    return PathSource(request)


def _is_archive(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK) and is_archive(FileOpener(path))


def _is_stream(path: str) -> bool:
    return os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)


def timelines(
    source: Source, checkpoint: Checkpoint, *, previews: bool, lazily: bool = False
) -> Iterator[Timeline]:
    """`lazily` is for callers that need only a few of the dumps."""
    first: Dump | None = None
    try:
        for reading in source.read(checkpoint, previews=previews):
            if reading.unread and reading.finished and not lazily:
                reading.unread.start()
            if source.request.input and not source.request.command:
                first = first or _given_input(source, source.request.input, reading, checkpoint)
            whole = with_input(reading, first)
            yield build(whole, registry.observe, checkpoint)
    except OSError as error:
        raise IrscopeError(describe(error)) from error


def load(source: Source, checkpoint: Checkpoint = unattended, *, lazily: bool = False) -> Timeline:
    *_, timeline = timelines(source, checkpoint, previews=False, lazily=lazily)
    return timeline


def _given_input(source: Source, path: str, reading: Reading, checkpoint: Checkpoint) -> Dump:
    """The input has to be printed as the dumps are, or the first pass is blamed for the style."""
    from irscope.compiler.tool import flags_to_print_like

    os.stat(path)
    if reading.dumps and reading.dumps[0].banner.language is not MLIR:
        # LLVM has one style of printing, and `clang -S -emit-llvm` and `opt -S` both use it.
        return input_dump(FileOpener(path), path, reading)
    sample = next((node for dump in reading.dumps if (node := dump.body.node)), None)
    flags = ["--allow-unregistered-dialect", *(flags_to_print_like(sample) if sample else ())]
    printed = source.tool("--input").reprint(path, flags, checkpoint)
    return input_dump(printed.open, path, reading)
