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


@dataclass(eq=False, repr=False)
class Searching:
    query: Query = field(default_factory=lambda: Query(""))
    result: Search | None = None  # the last good one
    problem: str = ""
    only_count_changers: bool = False  # in the list
    piece_counts: dict[Text, int] = field(default_factory=dict)  # for child rows

    def found_in(self, timeline: Timeline | None) -> Search | None:
        return self.result if self.result and self.result.ledger.timeline is timeline else None


@dataclass(eq=False, repr=False)
class LabProgress:
    lab: Lab
    question: int = 0
    reply: Part = ("", "")
    solved: bool = False


@dataclass(eq=False, repr=False)
class SourceInfo:
    title: str = ""
    error: str = ""
    compiles: tuple[Timeline, ...] = ()
    wanted: str = ""  # the compile that the command line named
    pass_help: dict[str, PassHelp] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class OtherRun:
    """What the timeline is compared with: the run before, a named one, or itself unedited."""

    timeline: Timeline | None = None
    trial: Trial | None = None
    is_named: bool = False
    is_shown: bool = False  # the diff is against it
    rows: dict[Step, Compared] = field(default_factory=dict)

    @classmethod
    def named(cls, timeline: Timeline) -> OtherRun:
        return cls(timeline, is_named=True, is_shown=True)


@dataclass(eq=False, repr=False)
class Display:
    """The switches that keys set."""

    layout: Layout = field(default_factory=Layout)
    raw: bool = False
    wrap: bool = False
    locations: bool = False
    messages: bool = False
    blame: bool = False
    details: bool | None = None  # None leaves it to how much the pane has to say
    shows_details: bool = False


@dataclass(eq=False, repr=False)
class Dialog:
    """What lies over the panes, or takes the keys from them."""

    prompt: Prompt | None = None
    overlay: Overlay | None = None
    toast: Part | None = None
    history: dict[str, list[str]] = field(default_factory=dict)  # by the label of the prompt


@dataclass(eq=False, repr=False)
class ToolResults:
    """What running the real tools on this timeline gave."""

    values: dict[Step, dict[Place, list[Line]]] = field(default_factory=dict)
    reduced: dict[tuple[Step | None, Step | None], Reduced] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class State:
    theme: Theme
    focus: Focus
    width: int = 80
    timeline: Timeline | None = None  # the compile that is shown
    shortener: Shortener | None = None
    page: Page | None = None
    mark: Step | None = None
    in_code: bool = False  # which pane has the keys
    has_moved: bool = False  # the user has chosen a pass, so we no longer choose for them
    lab: LabProgress | None = None
    offers_labs: bool = False

    source: SourceInfo = field(default_factory=SourceInfo)
    passes: PassList = field(default_factory=PassList)
    view: Viewport = field(default_factory=Viewport)
    search: Searching = field(default_factory=Searching)
    other: OtherRun = field(default_factory=OtherRun)
    display: Display = field(default_factory=Display)
    dialog: Dialog = field(default_factory=Dialog)
    results: ToolResults = field(default_factory=ToolResults)

    def say(self, text: str, role: str = "accent") -> None:
        self.dialog.toast = (text, role)

    def page_spec(self, offset: int = 0) -> PageSpec | None:
        """What to show for the selected row, or for one near it."""
        at = self.passes.selected + offset
        if not 0 <= at < len(self.passes.entries):
            return None
        entry = self.passes.entries[at]._replace(folded=0)
        against, shown = (
            self.other.rows.get(entry.step) if self.other.is_shown else None,
            self.display,
        )
        return PageSpec(
            entry,
            self.focus,
            shown.layout,
            shown.raw,
            self.mark,
            against,
            shown.messages,
            shown.blame,
        )
