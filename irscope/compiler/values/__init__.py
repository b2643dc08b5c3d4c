"""What does it compute here? Runs a copy of the program that reports its buffers."""

from irscope.compiler.values.drift import Drift, StepVerdict, Verdict, find_drift
from irscope.compiler.values.options import ValueOptions
from irscope.compiler.values.probes import Probe, Probing, probe

__all__ = [
    "Drift",
    "Probe",
    "Probing",
    "StepVerdict",
    "ValueOptions",
    "Verdict",
    "find_drift",
    "probe",
]
