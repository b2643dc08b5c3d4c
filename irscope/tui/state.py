"""Everything that the screen shows. Only the UI thread touches it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from irscope.analysis.compare import Compared
from irscope.analysis.focus import Focus
from irscope.analysis.query import Query
from irscope.analysis.search import Search
from irscope.ir.store import Text
from irscope.render.code import Shortener
from irscope.render.document import Place
from irscope.render.layout import Layout
from irscope.render.text import Line, Part
from irscope.render.theme import Theme
from irscope.timeline.step import Step
from irscope.timeline.timeline import Timeline
from irscope.tui.entries import PassList
from irscope.tui.overlay import Overlay
from irscope.tui.pages import Page, PageSpec
from irscope.tui.prompt import Prompt
from irscope.tui.viewport import Viewport

if TYPE_CHECKING:
    from irscope.compiler.pass_help import PassHelp
    from irscope.compiler.reduce import Reduced
    from irscope.workspace.labs import Lab
    from irscope.workspace.trial import Trial


@dataclass
class Searching:
    query: Query = field(default_factory=lambda: Query(""))
    result: Search | None = None  # the last good one
    problem: str = ""
    piece_counts: dict[Text, int] = field(default_factory=dict)  # for child rows

    def found_in(self, timeline: Timeline | None) -> Search | None:
        return self.result if self.result and self.result.ledger.timeline is timeline else None


@dataclass
class LabProgress:
    lab: Lab
    question: int = 0
    reply: Part = ("", "")
    solved: bool = False


@dataclass
class State:
    theme: Theme
    focus: Focus
    width: int = 80
    source_title: str = ""
    timeline: Timeline | None = None  # the compile that is shown
    compiles: tuple[Timeline, ...] = ()
    wanted_compile: str = ""
    source_error: str = ""
    shortener: Shortener | None = None
    pass_help: dict[str, PassHelp] = field(default_factory=dict)
    other_run: Timeline | None = None
    trial: Trial | None = None  # if the timeline is of an edited pipeline
    compared: dict[Step, Compared] = field(default_factory=dict)

    passes: PassList = field(default_factory=PassList)
    page: Page | None = None
    view: Viewport = field(default_factory=Viewport)
    search: Searching = field(default_factory=Searching)
    values: dict[Step, dict[Place, list[Line]]] = field(default_factory=dict)

    only_count_changers: bool = False
    reduced: dict[tuple[Step | None, Step | None], Reduced] = field(default_factory=dict)
    in_code: bool = False  # which pane has the keys
    has_moved: bool = False  # the user has chosen a pass, so we no longer choose for them
    layout: Layout = field(default_factory=Layout)
    raw: bool = False
    wrap: bool = False
    locations: bool = False
    messages: bool = False
    blame: bool = False
    against_other_run: bool = False
    details: bool | None = None  # None leaves it to how much the pane has to say
    shows_details: bool = False
    mark: Step | None = None

    prompt: Prompt | None = None
    history: dict[str, list[str]] = field(default_factory=dict)  # by the label of the prompt
    overlay: Overlay | None = None
    toast: Part | None = None
    lab: LabProgress | None = None
    offers_labs: bool = False

    def page_spec(self, offset: int = 0) -> PageSpec | None:
        """What to show for the selected row, or for one near it."""
        at = self.passes.selected + offset
        if not 0 <= at < len(self.passes.entries):
            return None
        entry = self.passes.entries[at]._replace(folded=0)
        against = self.compared.get(entry.step) if self.against_other_run else None
        return PageSpec(
            entry, self.focus, self.layout, self.raw, self.mark, against, self.messages, self.blame
        )
