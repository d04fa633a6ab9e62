"""The views of a study."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath

import numpy as np

from groundwork.errors import UserError, did_you_mean
from tracer.trace import Intervals, Ranks, Regions, Threads, Trace
from viz.analysis.index import Index
from viz.analysis.scaling.curves import FACTORS, Series, Size, Spread, series_of
from viz.analysis.scaling.laws import SPEEDUP_LAWS
from viz.analysis.scaling.study import Study
from viz.analysis.scaling.words import (
    COLUMNS,
    POOR_FIT,
    cells,
    crowding,
    describe_disturbance,
    describe_failures,
    describe_fit,
    describe_limit,
    describe_standing,
)
from viz.views.charts.sketch import Sketch, hint
from viz.views.charts.table import Column, Table, draw_table
from viz.views.charts.units import NUMBER, SECONDS, SHARE
from viz.views.focus import Focus
from viz.views.scaling.chart import Chart, Curve, draw_chart
from viz.views.scaling.sheets import sizes_sheet, steps_sheet
from viz.views.scene import Surface
from viz.views.view import Options, Picture, Sheet, View

_AXES = ("auto", "linear", "log")
_STEPS_DRAWN = 6


class StudyView(View[Chart | None]):
    """It shows no trace, so its own is empty."""

    group = "Overview"

    def __init__(self, study: Study) -> None:
        super().__init__(Index(Trace(Ranks.of(), Threads.of(), Regions.of(), Intervals.of())))
        self.study, self.series, self.weak = study, series_of(study), bool(study.design.weak)

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"axes": _AXES}

    def depends_on(self, focus: Focus) -> Hashable:
        return None

    def measure(self, focus: Focus, options: Options) -> Chart | None:
        if not self.series:
            return None
        chart = self.chart(options)
        captions = [f"{'Weak' if self.weak else 'Strong'} scaling.", *chart.captions]
        if model := self.study.design.simulation:
            captions.insert(0, f"Simulated on {PurePath(model.machine).name}, not measured.")
        captions += ["Medians, and the least and most of the repeats."] * (self.study.design.repeats > 1)
        captions += [describe_standing(self.study)] * bool(self.study.missing())
        captions += describe_disturbance(self.study)
        curves = [curve for curve in chart.curves if curve.points]
        return replace(chart, captions=captions, curves=curves, axes=options.get("axes", "auto"))

    @abstractmethod
    def chart(self, options: Options) -> Chart: ...

    def draw(self, figures: Chart | None, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        if not figures:
            return hint(" ".join(["No run has finished yet.", *describe_failures(self.study)[:1]]), surface)
        if not figures.curves:
            return hint(f"Nothing to show yet. {figures.title} takes a run on 2 ranks or more.", surface)
        sketch = Sketch(surface)
        draw_chart(sketch, figures)
        return sketch.picture()

    def sheet(self, figures: Chart | None) -> Sheet:
        return sizes_sheet(self.study)

    def curves(self, value: Callable[[Size], Spread | None]) -> list[Curve]:
        return [Curve(series.label, _points(series, value)) for series in self.series]

    def against(self) -> str:
        return f"Against {' or '.join(dict.fromkeys(series.reference for series in self.series))}."

    def labels(self) -> tuple[str, ...]:
        return tuple(series.label for series in self.series) or ("",)

    def chosen(self, options: Options) -> Series:
        return self.series[self.labels().index(options["series"])]


def _points(series: Series, value: Callable[[Size], Spread | None]) -> list[tuple[Size, Spread]]:
    return [(size, spread) for size in series.sizes if (spread := value(size))]


class Time(StudyView):
    name, title, purpose = "time", "Time", "How long does the program take on each number of ranks?"

    def chart(self, options: Options) -> Chart:
        return Chart("Time", SECONDS, self.curves(lambda size: size.time))


class Speedup(StudyView):
    name, title, purpose = "speedup", "Speed-up", "How many times as fast as on one rank is it?"

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        laws = ("Gustafson", "Amdahl") if self.weak else ("Amdahl", "Gustafson")
        return {"fit": (*laws, "none"), "axes": _AXES}

    def chart(self, options: Options) -> Chart:
        law, curves, captions = options["fit"], [], [self.against()]
        for series, curve in zip(self.series, self.curves(lambda size: size.speedup), strict=True):
            if (share := series.serial_share(law)) is not None:
                name = f"{curve.name} ({share:.1%} serial{', a poor fit' * (series.misfit(law) > POOR_FIT)})"
                curve = replace(curve, name=name, fit=partial(SPEEDUP_LAWS[law], share))
            elif law != "none":
                captions[1:] = [describe_fit(series, law)]
            curves.append(curve)
        title = "Scaled speed-up" if self.weak else "Speed-up"
        return Chart(title, NUMBER, curves, captions, np.asarray, f"{law}'s law")


class Efficiency(StudyView):
    name, title, purpose = "efficiency", "Efficiency", "What share of the ideal speed-up does it reach?"

    def chart(self, options: Options) -> Chart:
        return Chart("Efficiency", SHARE, self.curves(lambda size: size.efficiency), [self.against()], np.ones_like)


class KarpFlatt(StudyView):
    name, title, purpose = "karp-flatt", "Karp-Flatt", "Is it serial work or overhead that holds it back?"

    def chart(self, options: Options) -> Chart:
        captions = [self.against(), "A level curve means serial work; a rising one, overhead that grows."]
        return Chart("Serial fraction", SHARE, self.curves(lambda size: size.karp_flatt), captions)


class Pop(StudyView):
    name, title, purpose = "pop", "POP efficiencies", "Is the time lost to imbalance, to waiting or to the network?"

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"factor": ("all", *FACTORS), "series": self.labels(), "axes": _AXES}

    def chart(self, options: Options) -> Chart:
        if (factor := options["factor"]) != "all":  # of all series
            return Chart(factor.replace("_", " ").capitalize(), SHARE, self.curves(partial(Size.factor, name=factor)))
        series = self.chosen(options)
        curves = [Curve(name.replace("_", " "), _points(series, partial(Size.factor, name=name))) for name in FACTORS]
        meaning = "Parallel is load balance times communication, which is serialisation times transfer."
        return Chart(f"Efficiency of {series.label}", SHARE, curves, [meaning])


class Steps(StudyView):
    name, title, purpose = "steps", "Steps", "How does each step's time grow, and which will stop the scaling?"

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"series": self.labels(), "axes": _AXES}

    def chart(self, options: Options) -> Chart:
        series, curves = self.chosen(options), []
        limit = series.limit
        for name in sorted(series.steps, key=lambda name: name != limit)[:_STEPS_DRAWN]:
            points, law = _points(series, partial(Size.step, name=name)), series.laws.get(name)
            curves.append(Curve(f"{name[:60]}: {law}", points, law.at) if law else Curve(name, points))
        left = [f"{_STEPS_DRAWN} of {len(series.steps)} steps."] * (len(series.steps) > _STEPS_DRAWN)
        title = f"Time of a rank in each step of {series.label}"
        return Chart(title, SECONDS, curves, left, fit_name="law", verdict=describe_limit(series), counts_cores=False)

    def sheet(self, figures: Chart | None) -> Sheet:
        return steps_sheet(self.study, self.series)


class Figures(Time):
    name, title, purpose = "table", "Table", "What are the numbers, and which runs failed?"

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {}

    def draw(self, figures: Chart | None, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        if not figures:
            return super().draw(figures, surface, focus)
        sketch = Sketch(surface)
        rows = [[series.label, *cells(size)] for series in self.series for size in series.sizes]
        marked = [f"*: {crowding(self.study.design.threads)}."] * any(row[1].endswith("*") for row in rows)
        sketch.caption(" ".join([*figures.captions, self.against(), *marked]))
        for line in describe_failures(self.study)[:3]:
            sketch.caption(line, sketch.ink)
        columns = [
            Column(title, partial(_cell, rows, place), numeric=place > 0, need=title not in ("Runs", "Load balance"))
            for place, title in enumerate(("Series", *COLUMNS))
        ]
        return sketch.picture(rows=draw_table(sketch, Table(columns, len(rows)), first_row))


def _cell(rows: Sequence[Sequence[str]], place: int, row: int) -> str:
    return rows[row][place]


STUDY_VIEWS: tuple[type[StudyView], ...] = (Speedup, Time, Efficiency, KarpFlatt, Pop, Steps, Figures)


def study_view_named(name: str) -> type[StudyView]:
    views = {view.name: view for view in STUDY_VIEWS}
    if name not in views:
        advice = f"{did_you_mean(name, views)} Choose from: {', '.join(views)}."
        raise UserError(f"A study has no view '{name}'.", advice.strip())
    return views[name]
