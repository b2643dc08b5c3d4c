"""One run of loop passes over one function."""

from irscope.ir.library import Library
from irscope.ir.llvm.language import LLVM
from irscope.ir.llvm.splicing import LoopSplicer, Splice
from irscope.ir.node import Piece
from irscope.readers.dump import Banner, Moment


class LoopRun:
    def __init__(self, function: Piece | None, library: Library, *, doubted: bool) -> None:
        """A `doubted` function may have changed since it was dumped."""
        is_ir = function is not None and function.language is LLVM
        self._splicer = LoopSplicer(function, library) if function and is_ir else None
        self._first_pass: tuple[str, Moment] | None = None
        self._next_loop = False
        if doubted:
            self.doubt()

    def doubt(self) -> None:
        if self._splicer:
            self._splicer.doubt()

    def begins_a_loop(self, banner: Banner) -> bool:
        """All the passes run on one loop and then on the next, so the first of them marks it."""
        return self._first_pass in (None, (banner.name, banner.moment))

    def note(self, banner: Banner) -> None:
        self._next_loop |= self.begins_a_loop(banner)
        self._first_pass = self._first_pass or (banner.name, banner.moment)

    def splice(self, banner: Banner, fragment: Piece, *, sees_every_pass: bool) -> Splice | None:
        self.note(banner)
        next_loop, self._next_loop = self._next_loop if sees_every_pass else None, False
        return self._splicer.splice(fragment, next_loop=next_loop) if self._splicer else None
