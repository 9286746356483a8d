"""The whole state of a page. It lives in the browser, and every frame, export and log entry is a function of it."""

from typing import Annotated, Literal, Self

from pydantic import Field

from gw_app.common.frozen import Frozen
from gw_app.selections.selection import InWindow
from gw_app.state.source import Source
from gw_app.state.view import View

type TabName = Literal["start", "explore", "survey", "holes", "sections", "compare", "data"]
type FileVerb = Literal["share", "unshare", "delete", "undelete", "erase", "forget"]


class StartState(Frozen):
    asking: tuple[FileVerb, str] | None = None  # a change to a data set, which waits for a yes


class SurveyState(Frozen):
    selected: int | None = Field(default=None, ge=0)
    x: int = Field(default=0, ge=0)
    y: int = Field(default=1, ge=0)
    label: str | None = None
    mirrored: bool = False
    checking: bool = False


class HolesState(Frozen):
    selected: int | None = Field(default=None, ge=0)  # until a search has ended, none is
    fade: dict[int, float] = Field(default_factory=dict)  # slider positions, by hole
    unseen: bool = False
    alpha: str = ""
    n_w: str = ""
    near: InWindow | None = None
    turn: float = 30
    lean: float = 25


class SectionsState(Frozen):
    label: str | None = None  # until a frame has been drawn; then "" for none
    group: str | None = None
    shared: Literal["own", "shared"] = "own"
    mode: Literal["pair", "matrix", "classes", "solid", "components"] = "pair"
    x: int = Field(default=0, ge=0)
    y: int = Field(default=1, ge=0)
    z: int = Field(default=2, ge=0)
    at: dict[int, float] = Field(default_factory=dict)  # slider positions, by component; the others are at the centroid
    level: float = Field(default=10, gt=0, lt=100)


class CompareState(Frozen):
    other: Source | None = None  # a second data set, as its user reads it
    label: str | None = None  # or else two groups of this one
    first: str = ""
    second: str = ""


type StepKind = Literal[
    "filter", "derive", "log", "arcsinh", "rank", "unwrap", "lags", "components", "rename", "merge", "date"
]


class StepForm(Frozen):
    """What is in the boxes of a step, as typed."""

    editing: int | None = Field(default=None, ge=0)  # the step that it replaces; otherwise it is a new one
    kind: StepKind = "filter"
    column: str = ""
    time: str = ""
    name: str = ""
    expression: str = ""
    cofactor: str = ""
    start: str = "-180"
    lags: str = "5"
    every: str = "1"
    count: str = "10"
    # By column, where they are not the usual:
    included: dict[str, bool] = Field(default_factory=dict)
    cofactors: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    names: dict[str, str] = Field(default_factory=dict)


class DataState(Frozen):
    draft: Source | None = None  # what is being prepared; by default, what Explore shows
    earlier: tuple[Source, ...] = ()  # drafts, for undoing
    form: StepForm = StepForm()
    problem: str = ""  # with the step that was last tried


type Part = View | StartState | SurveyState | HolesState | SectionsState | CompareState | DataState


class Page(Frozen):
    tab: TabName = "explore"
    view: View | None = None
    start: StartState = StartState()
    survey: SurveyState = SurveyState()
    holes: HolesState = HolesState()
    sections: SectionsState = SectionsState()
    compare: CompareState = CompareState()
    data: DataState = DataState()

    def with_part(self, part: Part) -> Self:
        """The tabs' states speak of one table's features and columns, so a view of another starts them afresh."""
        if isinstance(part, View):
            before = self.view and self.view.source
            if before == part.source:
                return self.model_copy(update={"view": part})
            if before and before.but(within=part.source.within) == part.source:  # other rows of the same table
                return type(self)(tab=self.tab, view=part, sections=self.sections, data=self.data)
            return type(self)(tab=self.tab, view=part)
        (name,) = (name for name, present in self if type(present) is type(part))
        return self.model_copy(update={name: part})
