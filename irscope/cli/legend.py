"""Prints what the aliases in a command's output stand for."""

from irscope.cli.output import Output
from irscope.ir.mlir.language import MLIR
from irscope.render import legend


class Legend(legend.Legend):
    def print(self, output: Output) -> None:
        if definitions := self.definitions():
            output.rows(["", *map(output.code_painter(MLIR), definitions)])
