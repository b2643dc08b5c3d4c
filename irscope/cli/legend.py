"""Prints what the aliases in a command's output stand for."""

from irscope.cli.output import Output
from irscope.ir.mlir.language import MLIR
from irscope.render import legend
from irscope.render.code import LONGEST_HIGHLIGHTED, highlighted
from irscope.render.text import visible


class PrintedLegend(legend.Legend):
    def print(self, output: Output) -> None:
        if definitions := self.definitions():
            longest = LONGEST_HIGHLIGHTED if output.is_coloured else 0
            lines = (
                highlighted(text, MLIR) if len(text) <= longest else [(visible(text), "")]
                for text in definitions
            )
            output.lines([[], *lines])
