"""The blobs at the end of a module. Only a dump of the whole module holds them."""

import re

from irscope import lazy_re
from irscope.ir.node import Container, Patched, Piece, pieces
from irscope.ir.store import unshared

_START = b"\n\n{-#"
_USE = lazy_re.compile(rb'dense_resource<("[^"\n]*"|[^>\n]+)>')
_BLOB = lazy_re.compile(rb'^      (\S+|"[^"\n]*"): (".*"),?$', re.MULTILINE)


def with_blobs_of(known: Container, dumped: Container) -> Container:
    """Blobs come and go with the ops that use them, so those ops' passes have done that already."""
    if known.tail is dumped.tail or not known.seen:
        return known
    old, new = known.tail.text.read(), dumped.tail.text.read()
    if _START not in old and _START not in new:
        return known
    used = {key for piece, _ in pieces(known) for key in _USE.findall(piece.text.read())}
    had, has = dict(_BLOB.findall(old)), dict(_BLOB.findall(new))
    due = {key: blob for key, blob in (has | had).items() if key in used}
    if due == had:
        return known
    tail = dumped.tail
    if due != has or old.partition(_START)[0] != new.partition(_START)[0]:
        blobs = b",\n".join(b"      %s: %s" % blob for blob in due.items())
        section = b"\n  dialect_resources: {\n    builtin: {\n%s\n    }\n  }\n#-}" % blobs
        text = old.partition(_START)[0] + (_START + section) * bool(due)
        tail = Piece(tail.language, tail.op, tail.symbol, unshared(text), None)
    return Container(known.head, known.children, tail, partial=known.partial)


def flagged_if_unprinted(new: Piece, old: Piece) -> Piece:
    """A function that uses a new blob does not parse until its module is dumped."""
    text = new.text.read()
    if b"dense_resource<" not in text or new.partial:
        return new
    is_new = set(_USE.findall(text)) - {b"__elided__", *_USE.findall(old.text.read())}
    if not is_new and not old.approximate:
        return new
    return Patched(new.language, new.op, new.symbol, new.text, new.located)
