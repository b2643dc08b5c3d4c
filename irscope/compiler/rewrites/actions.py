"""Reads what --log-actions-to wrote, as the places where a pass can be stopped."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from irscope.ir.mlir.language import MLIR
from irscope.ir.store import decode, encode

PATTERN = "apply-pattern"
PASS = "pass-execution"
GREEDY = "GreedyPatternRewriteIteration"
CONVERSION = "apply-conversion"
ADAPTOR_STOP = 1  # a nested pass's first: the pass manager has started, but on no function yet
_ADAPTOR = "OpToOpPassAdaptor"
_EVENT = re.compile(r"\[thread [^]]*\] (?:begins \(.*?\) Action `?([\w-]+)(.*)|completed `)")
# A C++ name can hold parentheses too, but none that follow a space and start an op.
_ATTEMPT = re.compile(r' pattern: (.*?) \((?!anonymous namespace\)|lambda )([%"\w].*?)\)?`?$')
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
_MOST_OP_CHARACTERS = 400


@dataclass(slots=True)
class Stop:
    """The start of a pass on one op, or the end of a pattern attempt that is inside no other."""

    passes: int = 0  # how many actions of each kind the pass runs to get here
    attempts: int = 0
    iterations: int = 0
    pattern: str | None = None  # the full C++ name; None at the start of a pass
    op_text: str = ""
    nested: list[str] = field(default_factory=list)  # patterns tried on the ops that it made
    driver: str = ""  # the action around an attempt, or the first inside a pass
    is_hosted: bool = False  # in a pass that another pass runs

    @property
    def starts_run(self) -> bool:
        """Whether the pass that is being replayed starts here, on its next op."""
        return self.pattern is None and not self.is_hosted

    @property
    def op(self) -> str:
        names = MLIR.op_names(encode(self.op_text))
        return decode(names[0]) if names else ""


def short_name(pattern: str) -> str:
    """`mlir::(anonymous namespace)::Fold<mlir::AddOp>` as `Fold`."""
    found = 1
    while found:
        pattern, found = _TEMPLATE_ARGUMENTS.subn("", pattern)
    return pattern.rpartition("::")[2].strip() or "(unnamed pattern)"


def read_stops(log: Iterable[bytes]) -> list[Stop]:
    """In order. The first is before the pass starts."""
    stops = [Stop()]
    counts = dict.fromkeys((PASS, PATTERN, GREEDY), 0)
    running: list[tuple[str, Stop | None]] = []
    for line in log:
        event = _EVENT.match(decode(line).rstrip())
        if not event:
            continue
        tag, detail = event.groups()
        if tag is None:
            del running[-1:]
            continue
        counts[tag] = counts.get(tag, 0) + 1
        tags = [outer for outer, _ in running]
        attempt = _ATTEMPT.match(detail) if tag == PATTERN else None
        stop = None
        if PATTERN in tags:
            # Skipping an inner attempt would undo the outer one, so the two stay together.
            stops[-1].nested += [attempt[1]] if attempt else []
        elif tag == PATTERN:
            name, op_text = attempt.groups() if attempt else ("", "")
            stop = Stop(pattern=name, op_text=op_text[:_MOST_OP_CHARACTERS])
            stop.driver, stop.is_hosted = "".join(tags[-1:]), tags.count(PASS) > 1
        elif tag == PASS:
            stop = Stop(is_hosted=PASS in tags)
        elif running and (host := running[-1][1]):
            host.driver = host.driver or tag
        if stop:
            stops.append(stop)
        if stop or PATTERN in tags:
            last = stops[-1]
            last.passes, last.attempts = counts[PASS], counts[PATTERN]
            last.iterations = counts[GREEDY]
        running.append((_ADAPTOR if tag == PASS and _ADAPTOR in detail else tag, stop))
    return stops
