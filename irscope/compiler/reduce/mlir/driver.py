"""Runs an mlir-opt on a case, and offers it each kind of cut in turn."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from irscope.compiler.pipeline import spelled
from irscope.compiler.process import Finished
from irscope.compiler.reduce.driver import Case, Driver
from irscope.compiler.reduce.mlir import cuts
from irscope.compiler.reduce.mlir.edits import Cut, StandIn
from irscope.compiler.reduce.mlir.graph import OpGraph
from irscope.compiler.reduce.mlir.printer import printed, weight
from irscope.compiler.reduce.search import Shrinker
from irscope.compiler.repro import quoted
from irscope.compiler.spool import Spool
from irscope.compiler.tool import Tool
from irscope.errors import IrscopeError
from irscope.ir.store import decode, encode
from irscope.progress import Checkpoint

_PRINTING_FLAG = re.compile(r"-+(?:mlir-)?(?:print|elide|use-nameloc)-")
_ALIASES_SPELLED_OUT = "--mlir-print-local-scope"
_REUSING = (StandIn.REUSE_OR_ARGUMENT, StandIn.REUSE_OR_CAST)
# Another value can let the compiler fold away what matters.
_FRESH = (StandIn.ARGUMENT, StandIn.CAST)
_LATER_CUTS = (
    ("joining blocks", cuts.joins, _REUSING),
    ("dropping blocks", cuts.blocks, _REUSING[:1]),
    ("dropping results", cuts.results, _REUSING),
    ("unwrapping regions", cuts.unwrappings, _REUSING + _FRESH),
    ("cutting chains", cuts.producers, _FRESH),
    ("emptying regions", cuts.regions, _REUSING[:1]),
    ("dropping arguments", cuts.arguments, _REUSING),
    ("dropping operands", cuts.operands, _REUSING[:1]),
    ("dropping attributes", cuts.attributes, _REUSING[:1]),
    ("zeroing constants", cuts.constants, _REUSING[:1]),
)


class MlirDriver(Driver):
    suffix = ".mlir"
    names_failed_pass = True

    def __init__(self, tool: Tool, root_op: str) -> None:
        self.name = os.path.basename(tool.path)
        self._as_dumped = tool
        self._tool = replace(
            tool, flags=tuple(f for f in tool.flags if not _PRINTING_FLAG.match(f))
        )
        self._root_op = root_op
        self._read: tuple[str, OpGraph] | None = None

    def run(self, case: Case, checkpoint: Checkpoint, *, to_search: bool = False) -> Finished:
        tool = self._as_dumped if to_search else self._tool
        flags = ["--mlir-print-ir-after-failure", *[_ALIASES_SPELLED_OUT] * to_search]
        return tool.replay(self.pipeline(case), Spool([encode(case.text)]), flags, None, checkpoint)

    def before(self, case: Case, checkpoint: Checkpoint, *, to_search: bool = False) -> Finished:
        return self.run(Case(case.text, ()), checkpoint, to_search=to_search)

    def pipeline(self, case: Case) -> str:
        return spelled(self._root_op, case.passes)

    def reproducer(self, case: Case) -> str:
        flags = self._tool.flags
        how = f"// RUN: {shlex.join([self.name, *flags])} --run-reproducer %s\n" if flags else ""
        return (
            f"{how}{case.text}{{-# external_resources: {{ mlir_reproducer: {{\n"
            f"  pipeline: {quoted(self.pipeline(case))},\n"
            "  disable_threading: true, verify_each: true } } #-}\n"
        )

    def readable(self, case: Case, checkpoint: Checkpoint) -> Case:
        finished = self.before(case, checkpoint)
        text = decode(finished.stdout.read()).strip("\n") + "\n"
        return case if finished.status else case._replace(text=text)

    def shrink(self, search: Shrinker) -> None:
        search.activity = "reading the program"
        try:
            while True:
                heavier = weight(self._graph(search).text)
                self._drop_ops(search)
                for search.activity, find, ways in _LATER_CUTS:
                    self._cut(search, graph := self._graph(search), list(find(graph)), ways)
                if weight(self._graph(search).text) >= heavier:
                    return
        except RecursionError:
            raise IrscopeError("this program's regions are nested too deeply to reduce") from None

    def _drop_ops(self, search: Shrinker) -> None:
        """From the outside in, since dropping a function saves looking inside it."""
        depth = 1
        while level := (graph := self._graph(search)).at_depth(depth):
            search.activity = "dropping ops"
            self._cut(search, graph, list(cuts.ops(graph, level)), _REUSING)
            depth += 1

    def _cut(
        self, search: Shrinker, graph: OpGraph, offered: Sequence[Cut], ways: Sequence[StandIn]
    ) -> None:
        start = search.best
        uncut = printed(graph, {}) if offered else ""

        def without(made: Mapping[Cut, StandIn]) -> Case | None:
            text = printed(graph, {edit: way for cut, way in made.items() for edit in cut})
            now = uncut if search.best is start else search.best.text
            return Case(text, start.passes) if text and now and weight(text) < weight(now) else None

        search.minimize(offered, ways, without)

    def _graph(self, search: Shrinker) -> OpGraph:
        """Through the compiler, which drops the aliases and blobs that are no longer used."""
        text = search.best.text
        if self._read is None or self._read[0] is not text:
            flags, source = ["--mlir-print-op-generic"], Spool([encode(text)])
            nothing = spelled(self._root_op, ())
            finished = self._tool.replay(nothing, source, flags, None, search.checkpoint)
            if finished.status:
                raise IrscopeError(f"{self.name} cannot print this program in the generic form")
            self._read = text, OpGraph(decode(finished.stdout.read()))
        return self._read[1]
