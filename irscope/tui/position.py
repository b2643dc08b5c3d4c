"""A pass's place, in terms that hold in another run."""

from typing import NamedTuple

from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline


class Position(NamedTuple):
    name: str
    nth: int  # among its namesakes
    row: int

    @classmethod
    def of(cls, step: Step, timeline: Timeline) -> "Position":
        earlier = (other for other in timeline if other.index < step.index)
        return cls(step.name, sum(other.name == step.name for other in earlier), step.index)

    def namesake_in(self, timeline: Timeline) -> Step | None:
        namesakes = [step for step in timeline if step.name == self.name]
        return namesakes[min(self.nth, len(namesakes) - 1)] if namesakes else None

    def nearest_in(self, timeline: Timeline) -> Step:
        return self.namesake_in(timeline) or timeline.at(self.row) or timeline.steps[-1]
