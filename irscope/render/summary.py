"""The words and signs for a step and for a search, the same in the browser and the commands."""

from irscope.analysis.compare import Compared, Comparison
from irscope.analysis.ledger import Count
from irscope.readers.messages import Severity
from irscope.render.text import Part, plural, shorten, signed, visible
from irscope.timeline.step import Status, Step

HEAT_LEVELS = 5
STATUS_SIGNS: dict[Status | None, Part] = {
    None: (" ", ""),
    Status.INPUT: ("○", "muted"),
    Status.CHANGED: ("●", "accent"),
    Status.UNCHANGED: ("·", "muted"),
    Status.UNKNOWN: ("?", "warning"),
    Status.FAILED: ("✗", "error"),
    Status.CRASHED: ("✗", "error"),
}
SEVERITY_ROLES = {
    Severity.INFO: "muted",
    Severity.WARNING: "warning",
    Severity.ERROR: "error",
    Severity.CRASH: "error",
}


def is_idle_wrapper(step: Step) -> bool:
    """It only ran other passes, and they have rows of their own."""
    is_quiet = step.is_wrapper and not (step.messages or step.shares_its_edits)
    return is_quiet and step.known_status is Status.UNCHANGED


def pass_name(step: Step) -> str:
    """For a table. LLVM names some passes by a C++ template of over 100 characters."""
    return shorten(visible(step.name), 72)


def heat(count: int, peak: int) -> str:
    return f"heat{-(-count * HEAT_LEVELS // peak)}" if count else "muted"


def delta_part(row: Count) -> Part:
    if not row.delta:
        return "", ""
    return signed(row.delta), "added strong" if row.delta > 0 else "removed strong"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def options_story(row: Compared) -> str:
    changes = (
        f"{name} is {old or 'not set'} in the first and {new or 'not set'} in the second"
        for name, (old, new) in row.options.items()
    )
    return f"For {row.step.label}, {'; '.join(changes)}."


def comparison_story(comparison: Comparison) -> str:
    parted, met = comparison.first_divergence, comparison.reunion
    if parted is None:
        unknown = sum(row.differs is None for row in comparison.rows)
        gaps = f" in what was dumped, which leaves {plural(unknown, 'row')} unknown" * bool(unknown)
        return f"The runs do not diverge{gaps}."
    alone = (
        ""
        if parted.left and parted.right
        else f", which only the {'first' if parted.left else 'second'} has,"
    )
    ending = f"meet again at {met.step.index} {met.step.name}" if met else "never meet again"
    return f"The runs first diverge at {parted.step.index} {parted.step.name}{alone} and {ending}."
