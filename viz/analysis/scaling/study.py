"""A study: what is to be run, and what has been measured. It is a folder with the file study.json."""

from itertools import product
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from groundwork.errors import UserError
from groundwork.files import read_versioned_json, write_versioned_json
from groundwork.findings import Place
from groundwork.words import counted

FORMAT = 1
FILE_NAME = "study.json"
MOST_RUNS, MOST_SERIES, MOST_RANKS = 2000, 24, 1 << 24

Seconds = Annotated[float, Field(ge=1e-12, le=1e12)]
Amount = Annotated[float, Field(ge=0, le=1e15)]
Size = Annotated[int, Field(ge=1, le=MOST_RANKS)]


class Subject(BaseModel):
    """A program of the study."""

    kind: Literal["drawing", "sources"]
    paths: Annotated[list[str], Field(min_length=1)]  # a drawing's is within the study; those of sources are absolute
    digest: str = ""  # of sources, to notice that they were edited


class Simulation(BaseModel):
    """In place of real runs."""

    machine: str
    like: str | None = None  # a run to take costs from
    assumed: dict[str, float] = {}


class Design(BaseModel):
    name: str
    subject: Subject
    ranks: Annotated[list[Size], Field(min_length=1)]
    threads: list[Size] = []  # of each rank, with a series for each; none leaves that to the host
    parameters: dict[str, Annotated[list[str], Field(min_length=1)]] = {}
    weak: dict[str, Annotated[float, Field(gt=0, le=4)]] = {}  # these are multiplied by the ranks to this power
    repeats: Annotated[int, Field(ge=1, le=MOST_RUNS)] = 1
    baseline: Subject | Seconds | None = None
    simulation: Simulation | None = None
    host: str = "local"
    changes: dict[str, str] = {}
    timeout: Seconds | None = None
    language: Literal["c", "cpp", "python"] | None = None
    directory: str = ""  # this and the next four are for sources
    arguments: list[str] = []
    flags: list[str] = []
    program: str | None = None
    input_file: str | None = None

    @property
    def title(self) -> str:
        return f"{self.name} (simulated)" if self.simulation else self.name

    def settings(self) -> list[dict[str, str]]:
        """One for each series."""
        settings = [dict(zip(self.parameters, values, strict=True)) for values in product(*self.parameters.values())]
        return [setting for setting in settings for _ in self.threads or [1]]

    def threads_of(self, series: int) -> int:
        return self.threads[series % len(self.threads)] if self.threads else 1

    def label(self, series: int) -> str:
        swept = [f"{name}={value}" for name, value in self.settings()[series].items() if len(self.parameters[name]) > 1]
        swept += [counted(self.threads_of(series), "thread")] * (max(self.threads, default=1) > 1)
        return ", ".join(swept) or self.name

    def check_size(self, where: Place | None = None) -> None:
        series = len(self.threads) or 1
        for values in self.parameters.values():
            series *= len(values)
        if series > MOST_SERIES:
            message = f"The parameters make {series:,} combinations, and the limit is {MOST_SERIES}."
            raise UserError(message, "Give fewer values, or make several studies.", where)
        if (runs := series * self.repeats * (len(self.ranks) + isinstance(self.baseline, Subject))) > MOST_RUNS:
            message = f"The study would take {runs:,} runs, and the limit is {MOST_RUNS:,}."
            raise UserError(message, "Give fewer ranks, values or repeats.", where)

    def points(self) -> list["Point"]:
        """In the order of running. Repeats come last, so that a slow minute is spread over all sizes."""
        sizes = [(1, True)] * isinstance(self.baseline, Subject) + [(ranks, False) for ranks in self.ranks]
        grid = product(range(self.repeats), sizes, range(len(self.settings())))
        return [Point(series=s, ranks=ranks, repeat=repeat, baseline=base) for repeat, (ranks, base), s in grid]


class Point(BaseModel, frozen=True):
    """One run."""

    series: int
    ranks: Size
    repeat: int
    baseline: bool = False

    @property
    def folder(self) -> str:
        return f"runs/s{self.series + 1}-{'baseline' if self.baseline else f'n{self.ranks}'}-r{self.repeat + 1}"


class Measurement(BaseModel):
    time: Seconds
    oversubscribed: bool = False  # some host had more ranks, or threads, than cores
    disturbed: bool = False  # it had not, and yet the ranks waited for cores
    efficiency: dict[str, Amount | None] = {}  # the POP factors
    steps: dict[str, Amount] = {}  # seconds of the mean rank that has the step


class Result(BaseModel):
    point: Point
    measured: Measurement | None = None
    failure: str = ""


class Study(BaseModel):
    design: Design
    results: list[Result] = []

    def missing(self) -> list[Point]:
        done = {result.point for result in self.results if result.measured}
        return [point for point in self.design.points() if point not in done]

    def failures(self) -> list[Result]:
        return [result for result in self.results if not result.measured]

    def with_result(self, result: Result) -> "Study":
        others = [each for each in self.results if each.point != result.point]
        return Study(design=self.design, results=[*others, result])


def study_folder(path: Path) -> Path | None:
    """The study that this folder or its file is, if it is one."""
    folder = path.parent if path.name == FILE_NAME else path
    return folder if (folder / FILE_NAME).is_file() else None


def load_study(folder: Path) -> Study:
    """Nothing is executed."""
    path = folder / FILE_NAME
    try:
        study = Study.model_validate(read_versioned_json(path, FORMAT, "study"))
    except ValidationError as error:
        first = error.errors()[0]
        message = f"This study is damaged at '{'.'.join(map(str, first['loc']))}': {first['msg']}."
        raise UserError(message, "Mend that, or copy the study again.", Place(str(path))) from None
    study.design.check_size(Place(str(path)))
    planned = set(study.design.points())
    if stray := next((result.point for result in study.results if result.point not in planned), None):
        message = f"This study is damaged: its design has no place for the result of {stray.folder}."
        raise UserError(message, "Undo the change to its design, or copy the study again.", Place(str(path)))
    return study


def save_study(study: Study, folder: Path) -> None:
    write_versioned_json(folder / FILE_NAME, FORMAT, study.model_dump(mode="json", exclude_defaults=True))
