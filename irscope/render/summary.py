"""The words and signs for a step and for a search, the same in the browser and the commands."""

from irscope.analysis.compare import Compared, Comparison
from irscope.analysis.ledger import StepCount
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


def delta_part(row: StepCount) -> Part:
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
    which, where = "first" if parted.left else "second", ""
    if not (parted.left and parted.right):
        lone = (row for row in comparison.rows if not (row.left if parted.left else row.right))
        is_moved = any(row.step.name == parted.step.name for row in lone)
        where = f"which the {which} runs earlier" if is_moved else f"which only the {which} has"
    ending = f"meet again at {met.step.label}" if met else "never meet again"
    story = (
        f"The runs first diverge at {parted.step.label}{f', {where},' * bool(where)} and {ending}."
    )
    stops = zip(("first", "second"), comparison.failures, strict=True)
    return story + "".join(f" The {side} fails at {step.label}." for side, step in stops if step)


def trial_story(comparison: Comparison) -> str:
    """What an edit of the pipeline did, in the row numbers of the edited run."""
    (was, now), rows = comparison.failures, comparison.rows
    if now:
        return f"{'It still fails, at' if was else 'With the edit, it fails at'} {now.label}."
    if was:
        return f"The edit avoids the failure of {was.name}: every pass now succeeds."
    parted = next((at for at, row in enumerate(rows) if row.differs), None)
    if parted is None:
        return "The edit changes nothing."
    result = {True: "differs", False: "is the same", None: "is not known"}[rows[-1].differs]
    first = next((row.right for row in rows[parted:] if row.right and row.differs), None)
    beginning = f"the IR first differs after {first.label}, and " if first else ""
    return f"With the edit, {beginning}the result {result}."
