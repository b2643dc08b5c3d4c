"""Writes a page whole or not at all, and over nothing but an earlier page."""

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress

from irscope.errors import IrscopeError

SIGNATURE = b"<!DOCTYPE html>\n<!-- irscope report -->\n"


def check_target(path: str) -> None:
    if not os.path.lexists(path):
        if not (path and os.path.isdir(os.path.dirname(path) or ".")):
            raise IrscopeError(f"cannot write {path or 'a file with no name'}: no such folder")
        return
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(len(SIGNATURE)) in (SIGNATURE, b""):  # mktemp leaves an empty file
                return
    raise IrscopeError(f"{path} exists and is not an irscope report, so it was left alone")


def save_page(path: str, blocks: Iterable[bytes]) -> None:
    try:
        check_target(path)
        _replace(path, blocks)
    except OSError as error:
        raise IrscopeError(f"cannot write {path}: {error.strerror or error}") from error


def _replace(path: str, blocks: Iterable[bytes]) -> None:
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".irscope-{secrets.token_hex(6)}.html")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), os.stat(target).st_mode & 0o777)
            file.writelines(blocks)
        check_target(path)  # the page took a while
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
