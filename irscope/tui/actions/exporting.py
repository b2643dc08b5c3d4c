"""Taking IR out of the browser: the clipboard, a file, the editor."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from functools import partial
from textwrap import dedent

from irscope.errors import IrscopeError
from irscope.ir.constants import human_size
from irscope.ir.node import Container
from irscope.ir.store import decode, encode
from irscope.progress import Checkpoint
from irscope.render.document import Document, Row
from irscope.render.piece_lines import lines_of
from irscope.render.rows import sign_of
from irscope.render.text import plural, visible_lines
from irscope.tui import completion
from irscope.tui.browser import Browser
from irscope.tui.entries import Entry
from irscope.tui.prompt import Prompt

# tmux drops a longer clipboard sequence, and so do several terminals.
_MOST_COPIED = 700_000


def _text(row: Row) -> str:
    return " " * row.side.indent + lines_of(row.side.piece.text).text(row.line, 0, _MOST_COPIED + 1)


def copy(browser: Browser, what: str, text: str) -> None:
    if len(text) > _MOST_COPIED:
        raise IrscopeError(
            f"{what} is over {human_size(_MOST_COPIED)}, too much to copy; S saves it"
        )
    browser.terminal.copy(visible_lines(text))
    browser.say(f"copied {what}")


def copy_line(browser: Browser) -> None:
    if row := browser.state.view.row_near:
        copy(browser, "the line", _text(row).strip())


def copy_rows(browser: Browser, rows: range) -> None:
    code = list(browser.state.view.document.code_from(rows.start, len(rows)))
    if code:
        copy(browser, plural(len(code), "line"), dedent("\n".join(map(_text, code))))


def copy_signed_rows(browser: Browser, rows: range) -> None:
    view = browser.state.view
    unified = Document(
        view.document.blocks[
            view.document.block_at(rows.start) : view.document.block_at(rows.stop - 1) + 1
        ]
    )
    code = unified.code_from(0, _MOST_COPIED // 8)
    copy(
        browser, "the hunk", "".join(f"{sign_of(row, row.is_old)[0]}{_text(row)}\n" for row in code)
    )


def _program(browser: Browser, entry: Entry) -> Callable[[], Iterable[bytes]]:
    focus, locations = entry.narrowed(browser.state.focus), browser.state.display.locations

    def blocks() -> Iterable[bytes]:
        root: Container = entry.rewrite.after if entry.rewrite else entry.step.after.root
        return entry.step.after.showing(focus.narrow(root)).blocks(locations=locations)

    return blocks


def copy_program(browser: Browser) -> None:
    def gather(blocks: Callable[[], Iterable[bytes]], _checkpoint: Checkpoint) -> str:
        text = bytearray()
        for block in blocks():
            text += block
            if len(text) > _MOST_COPIED:
                break
        return decode(bytes(text))

    if entry := browser.state.passes.current:
        work = partial(gather, _program(browser, entry))
        browser.lanes.task.run(work, partial(copy, browser, "the IR"))


def _file_name(entry: Entry, ending: str = "") -> str:
    name = re.sub(r"[^\w.-]+", "_", entry.step.name, flags=re.ASCII).strip("_")[:80]
    return f"{entry.step.index}-{name}{ending}{entry.step.language.suffix}"


def _write(path: str, blocks: Callable[[], Iterable[bytes]], checkpoint: Checkpoint) -> str:
    """Never over an existing file, and never half of one."""
    content = blocks()
    try:
        file = open(path, "xb")  # noqa: SIM115 - closed below
    except FileExistsError:
        raise IrscopeError(f"{path} exists, so it was left alone") from None
    try:
        with file:
            for block in content:
                checkpoint(f"writing {path}")
                file.write(block)
    except BaseException:
        os.unlink(path)
        raise
    return path


def _ask_and_write(
    browser: Browser, name: str, blocks: Callable[[], Iterable[bytes]], caveat: str
) -> None:
    def saved(path: str) -> None:
        browser.say(
            f"saved {path}" + f"; {caveat}" * bool(caveat), "warning" if caveat else "accent"
        )

    def accept(path: str) -> None:
        browser.lanes.tool.run(partial(_write, os.path.expanduser(path), blocks), saved)

    browser.state.dialog.prompt = Prompt("save as:", name, accept, complete=completion.paths)


def save(browser: Browser) -> None:
    if page := browser.state.page:
        entry = page.spec.entry
        caveat = "" if entry.step.complete else "the program is partial at this row"
        _ask_and_write(browser, _file_name(entry), _program(browser, entry), caveat)


def save_text(browser: Browser, entry: Entry, ending: str, text: str) -> None:
    _ask_and_write(browser, _file_name(entry, ending), lambda: [encode(text)], "")


def save_reproducer(browser: Browser) -> None:
    from irscope.compiler.repro import Reproducer

    if page := browser.state.page:
        name, made = _file_name(page.spec.entry, ".repro"), Reproducer.of(page.spec.entry.step)
        _ask_and_write(browser, name, made.blocks, "; ".join(made.warnings))


def edit(browser: Browser) -> None:
    import tempfile

    entry, row = browser.state.passes.current, browser.state.view.row_near
    try:
        editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    except ValueError as error:
        raise IrscopeError(f"cannot read $EDITOR: {error}") from error
    if entry is None or not editor:
        raise IrscopeError("set $EDITOR to open the IR in an editor")
    folder = tempfile.TemporaryDirectory(prefix="irscope-")
    browser.cleanups.append(
        folder.cleanup
    )  # a graphical editor returns before it has read the file
    takes_line = re.fullmatch(
        r"n?vim?|view|nano|emacs\w*|micro|kak|less", os.path.basename(editor[0])
    )
    line = [f"+{row.side.line + row.line + 1}"] if row and takes_line and not row.is_old else []
    work = partial(_write, os.path.join(folder.name, _file_name(entry)), _program(browser, entry))
    browser.lanes.tool.run(work, lambda path: browser.terminal.hand_over([*editor, *line, path]))
