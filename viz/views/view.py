"""What every view offers to panes, pictures and tables."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, TypeVar

from viz.analysis.index import Index
from viz.views.focus import Focus
from viz.views.scene import Rect, Shape, Surface

Figures = TypeVar("Figures")
Options = Mapping[str, str]  # a value for each of the view's choices
Cell = str | int | float | None


@dataclass(frozen=True)
class Spot:
    """What lies under a point."""

    lines: Sequence[str]  # plain text for a tooltip; the first is its title
    focus: Focus | None = None  # after a click
    options: Options | None = None  # changed by a click, as on the head of a column


@dataclass(frozen=True)
class Picture:
    shapes: list[Shape]
    spot_at: Callable[[float, float], Spot | None] = lambda x, y: None
    time_area: Rect | None = None  # where the focus's range runs from left to right; a pane zooms and pans there
    rows: tuple[int, int] | None = None  # how many are in sight, and how many there are; a pane scrolls the rest


@dataclass(frozen=True)
class Sheet:
    """A view's numbers. A column's name holds its unit, as in "time (s)"."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Cell]]


class View(ABC, Generic[Figures]):
    """Making one costs nothing. `measure` does the work, off the GUI thread; `draw` is quick for any trace."""

    name: ClassVar[str]  # on the command line
    title: ClassVar[str]
    group: ClassVar[Literal["Overview", "States", "Messages", "Processes"]]
    purpose: ClassVar[str]  # one sentence: the question that it answers
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # the first of each is the default
    file_choices: ClassVar[frozenset[str]] = frozenset()  # those that also take the name of a file

    def __init__(self, index: Index) -> None:
        self.index, self.trace = index, index.trace

    def defaults(self) -> dict[str, str]:
        return {name: values[0] for name, values in self.offered().items()}

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        """The choices for this trace. A view whose choices depend on the trace overrides it."""
        return self.choices

    def depends_on(self, focus: Focus) -> Hashable:
        """`measure` is called again when this changes, or an option does."""
        return focus.start, focus.end

    @abstractmethod
    def measure(self, focus: Focus, options: Options) -> Figures: ...

    @abstractmethod
    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        """While newer figures are on their way, these may be of an earlier focus."""

    @abstractmethod
    def sheet(self, figures: Figures) -> Sheet: ...
