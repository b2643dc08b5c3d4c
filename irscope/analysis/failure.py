"""Finds the op that an error is about. Each kind of evidence only rules ops out."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from irscope.analysis.focus import Location
from irscope.analysis.messages import Level, diagnostics
from irscope.analysis.pairing import HEAD
from irscope.ir.mlir.language import MLIR
from irscope.ir.mlir.quoted import QuotedOp, last_line
from irscope.ir.node import Container, Node, Piece, Scope
from irscope.ir.store import decode, encode
from irscope.readers.messages import Severity
from irscope.timeline.runs import Run
from irscope.timeline.step import Step

# The pass manager's own summary, at the location of the whole module.
_SUMMARY = "Failures have been detected while processing"


class FailingOp(NamedTuple):
    path: Scope  # of its piece in `step.after.root`, as in a pairing's Side
    line: int | None  # in the piece; None where several of its ops fit, or none


class _Site(NamedTuple):
    path: Scope
    piece: Piece
    tail: Piece | None = None  # a container's location is on its last line


class _Position:
    """Several ops often come from one source line, so the column counts."""

    def __init__(self, location: Location, column: str) -> None:
        self._location = location
        self._pattern = re.compile(rb'"([^"\n]*)":%d:%s\b' % (location.line, column.encode()))
        self._literal = b'":%d:%s' % (location.line, column.encode())

    def is_in(self, text: bytes) -> bool:
        line = self._location.line
        files = self._pattern.findall(text) if self._literal in text else ()
        return any(self._location.covers(decode(file), line, line) for file in files)


def failing_op(step: Step) -> FailingOp | None:
    """For the step's first error. None if there is none, or not even its function is known."""
    found = _first_error(step)
    if found is None:
        return None
    error, notes = found
    op, position = QuotedOp(encode(error), list(map(encode, notes))), _position(error)
    sites = list(_sites(step, _suspects(step, error)))
    located = {site for site in sites if position and position.is_in(_located(site))}
    fitting: dict[_Site, list[int]] = {}
    for site in sites:
        if position and (site.tail or site.piece).located:
            lines = _fitting(site, op, position) if site in located else []
        else:
            lines = _fitting(site, op, None) if op.name else []
        if lines:
            fitting[site] = lines
    if sum(map(len, fitting.values())) > 1:
        exact = {site: op.exact(site.piece.text.read(), own) for site, own in fitting.items()}
        fitting = {site: own for site, own in exact.items() if own} or fitting
    if len(fitting) == 1:
        [(site, lines)] = fitting.items()
        return FailingOp(site.path, None if lines[1:] else lines[0])
    # The pass may have made the op and taken it back.
    bodies = [site for site in sites if site.tail is None or not op.name]
    for suspects in [] if fitting else [list(located), bodies]:
        if len(suspects) == 1:
            return FailingOp(suspects[0].path, None)
    return None


def _first_error(step: Step) -> tuple[str, list[str]] | None:
    if all(said.severity < Severity.ERROR for said in step.messages):
        return None
    said = diagnostics(step)
    for severity, text, is_placed in said:
        if severity is Level.ERROR and is_placed and _SUMMARY not in text:
            notes = takewhile(lambda note: note.severity in (Level.NOTE, Level.INFO), said)
            return text, [note.text for note in notes]
    return None


def _position(error: str) -> _Position | None:
    header = error.partition("\n")[0]
    # A location after the severity is part of some op or attribute that the error quotes.
    location = Location.in_message(header[: header.find("error: ") + len("error: ")])
    column = location and re.search(rf":{location.line}:(\d+)", header)
    return _Position(location, column[1]) if location and column else None


def _suspects(step: Step, error: str) -> Sequence[Run]:
    """An error just before a failed run's dump is its own. Threads hold errors back until later."""
    failed = [run for run in step.runs if run.banner.failed]
    for run in failed:
        if run.after and any(encode(error) in said.text.read() for said in run.after.messages):
            return [run]
    return failed or step.runs


def _sites(step: Step, runs: Sequence[Run]) -> Iterator[_Site]:
    scopes: dict[Scope, Node] = {}
    for run in runs:
        node: Node | None = step.after.root
        depth = 0
        while isinstance(node, Container) and depth < len(run.scope):
            node, depth = node.children.get(run.scope[depth]), depth + 1
        if node:
            scopes[run.scope[:depth]] = node
    waiting = list(scopes.items())
    while waiting:
        path, node = waiting.pop()
        if isinstance(node, Piece):
            yield _Site(path, node)
        else:
            yield _Site((*path, HEAD), node.head, node.tail)
            inner = (((*path, key), child) for key, child in node.children.items())
            waiting += [place for place in inner if place[0] not in scopes]


def _located(site: _Site) -> bytes:
    text = (site.tail or site.piece).located
    return text.read() if text else b""


def _fitting(site: _Site, op: QuotedOp, position: _Position | None) -> list[int]:
    if site.piece.language is not MLIR:
        return []
    text = site.piece.text.read()
    candidates = op.candidates(text)
    if not candidates:
        return []
    lines = text.split(b"\n")
    located = _located(site).split(b"\n") if position else []
    if site.tail:
        located = [b""] * len(lines) + located
        lines += site.tail.text.read().split(b"\n")

    def fits(first: int) -> bool:
        last = last_line(lines, first)
        if position and not position.is_in(located[last] if last < len(located) else b""):
            return False
        return op.may_be(lines[first], lines[last] if last > first else None)

    # Only in the generic form can anything else tell them apart.
    return list(islice(filter(fits, candidates), None if text.startswith(b'"') else 2))
