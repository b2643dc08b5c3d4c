"""Guided labs: questions in a TOML file, whose answers are worked out from the dumps themselves."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from irscope.analysis.ledger import Ledger, StepCount
from irscope.analysis.query import Query
from irscope.analysis.search import Search, search
from irscope.errors import IrscopeError
from irscope.progress import Checkpoint, unattended
from irscope.timeline.step import Status, Step
from irscope.timeline.timeline import Timeline

BUNDLED = Path(__file__).parent.parent / "labs"
DEMO = BUNDLED / "dumps" / "matmul"
_ASKS = ("introduces", "removes_last", "replaces", "fails", "count_changed", "avoids")


class Question(NamedTuple):
    text: str
    dumps: Path
    ask: str
    queries: tuple[str, ...]
    hint: str
    explanation: str

    @property
    def wants_number(self) -> bool:
        return self.ask == "count_changed"

    @property
    def wants_edit(self) -> bool:
        return self.ask == "avoids"

    def left_over(self, timeline: Timeline, checkpoint: Checkpoint = unattended) -> str:
        """Why a run does not yet do what an `avoids` question asks, if it does not."""
        if failure := timeline.failure:
            return f"{failure.name} fails"
        ledger = Ledger(timeline, checkpoint=checkpoint)
        counts = ((q, search(ledger, Query(q), checkpoint).totals.counts[-1]) for q in self.queries)
        return next((f"the result still has {query}" for query, count in counts if count), "")

    def answers(self, timeline: Timeline, checkpoint: Checkpoint = unattended) -> list[int]:
        """The right rows, or the right number."""
        ledger = Ledger(timeline, checkpoint=checkpoint)
        found = [search(ledger, Query(query), checkpoint) for query in self.queries]
        if self.wants_number:
            return [sum(step.status is Status.CHANGED for step in timeline)]
        steps = self._steps(timeline, found)
        if not steps:
            raise IrscopeError(f"no pass in {self.dumps} answers this question")
        return [step.index for step in steps]

    def _steps(self, timeline: Timeline, found: list[Search]) -> list[Step]:
        if self.ask == "fails":
            return [timeline.failure] if timeline.failure else []
        if self.ask == "replaces":
            rows = zip(found[0].counts, found[1].counts, strict=True)
            return [old.step for old, new in rows if (old.delta or 0) < 0 < (new.delta or 0)]
        row: StepCount | None = found[0].origin if self.ask == "introduces" else found[0].end
        return [row.step] if row and row.delta else []


class Lab(NamedTuple):
    name: str
    title: str
    questions: tuple[Question, ...]


def bundled_labs() -> list[Lab]:
    return [read_lab(path) for path in sorted(BUNDLED.glob("*.toml"))]


def find_lab(name: str) -> Lab:
    if name.endswith(".toml"):
        return read_lab(Path(name))
    labs = bundled_labs()
    for lab in labs:
        if lab.name == name:
            return lab
    raise IrscopeError(f"there is no lab {name}; choose from {', '.join(lab.name for lab in labs)}")


def read_lab(path: Path) -> Lab:
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        questions = tuple(
            _question({"dumps": data.get("dumps"), **q}, path) for q in data["question"]
        )
        if not questions:
            raise ValueError("it has no [[question]]")
        return Lab(path.stem.lstrip("0123456789-"), str(data["title"]), questions)
    except KeyError as error:
        raise IrscopeError(f"the lab {path} lacks the key {error}") from error
    except (ValueError, TypeError) as error:
        raise IrscopeError(f"the lab {path} is broken: {error}") from error


def _question(fields: dict[str, object], path: Path) -> Question:
    asks = [ask for ask in _ASKS if fields.get(ask)]
    if len(asks) != 1:
        raise ValueError(f"each question needs exactly one of {', '.join(_ASKS)}")
    if not fields["dumps"]:
        raise KeyError("dumps")
    value = fields[asks[0]]
    queries = (
        tuple(map(str, value)) if isinstance(value, list) else (value,) * isinstance(value, str)
    )
    sizes = {"introduces": 1, "removes_last": 1, "replaces": 2, "avoids": len(queries) or 1}
    wanted = sizes.get(asks[0], 0)
    if len(queries) != wanted:
        raise ValueError(f"{asks[0]} takes {('true', 'a query', 'a list of two queries')[wanted]}")
    return Question(
        str(fields["text"]),
        path.parent / str(fields["dumps"]),
        asks[0],
        tuple(map(str, queries)),
        str(fields.get("hint", "")),
        str(fields.get("explanation", "")),
    )
