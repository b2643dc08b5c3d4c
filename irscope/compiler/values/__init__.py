"""What does it compute here? Runs a copy of the program that reports its buffers."""

from irscope.compiler.values.drift import Drift, RowResult, Verdict, find_drift
from irscope.compiler.values.options import ValueOptions
from irscope.compiler.values.probes import Probe, Probing, probe

__all__ = [
    "Drift",
    "Probe",
    "Probing",
    "RowResult",
    "ValueOptions",
    "Verdict",
    "find_drift",
    "probe",
]
