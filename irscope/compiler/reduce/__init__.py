"""Cuts a program and a pipeline down to the least that still shows something."""

from irscope.compiler.reduce.goals import Failure, Goal, Introduces, ShellTest
from irscope.compiler.reduce.reducer import DEFAULT_SECONDS, reduce
from irscope.compiler.reduce.search import Reduced

__all__ = ["DEFAULT_SECONDS", "Failure", "Goal", "Introduces", "Reduced", "ShellTest", "reduce"]
