"""What the chosen probes measure, while it comes in."""

import math
from collections.abc import Mapping

import pyqtgraph as pg
from PySide6.QtCore import QEvent

from ide.theme import colours
from viz.analysis.probes import Course, Courses, Point

_COLOURS = ("#3f7fd9", "#e0662f", "#1fa187", "#b565d8", "#c9a400", "#d64570", "#3cb8d6", "#8c7b6b")
METRICS = ("Share of the time (%)", "Calls a second", "Time of a call (µs)")
_LONGEST_NAME, _GAP = 28, 2.0


def _value(point: Point, metric: int) -> float | None:
    if metric == 1:
        return point.calls / point.span
    if point.seconds is None or (metric == 2 and not point.calls):
        return None
    return 100 * point.seconds / point.span if metric == 0 else 1e6 * point.seconds / point.calls


def _series(course: Course, metric: int) -> tuple[list[float], list[float]]:
    times, values = list[float](), list[float]()
    for point in course.points:
        if (value := _value(point, metric)) is not None:
            if times and point.time - point.span - times[-1] > _GAP:  # the probe was off
                times.append(times[-1])
                values.append(math.nan)
            times.append(point.time)
            values.append(value)
    return times, values


class ProbePlot(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName("What the probes measure")
        self.curves: dict[tuple[int, int], pg.PlotDataItem] = {}
        self._legend = self.addLegend(offset=(8, 2), colCount=2, verticalSpacing=-4)
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.showGrid(y=True, alpha=0.15)
        self._metric = 0
        self._follow_theme()

    def show_courses(self, courses: Courses, names: Mapping[int, str], metric: int) -> None:
        """Of more curves than there are colours, the highest."""
        every = {(n, rank): course for n in names for rank, course in courses.by_function.get(n, {}).items()}
        sums = {key: [_value(point, metric) for point in course.sums.values()] for key, course in every.items()}
        heights = {key: max(known) for key, values in sums.items() if (known := [v for v in values if v is not None])}
        keys = sorted(sorted(heights, key=lambda key: -heights[key])[: len(_COLOURS)])
        series = {key: _series(every[key], metric) for key in keys}
        if keys != list(self.curves) or metric != self._metric:
            self.clear()
            self.curves, self._metric = {}, metric
            for (number, rank), colour in zip(keys, _COLOURS, strict=False):
                name = names[number] if len(names[number]) <= _LONGEST_NAME else f"…{names[number][-_LONGEST_NAME:]}"
                label = name.replace("&", "&amp;").replace("<", "&lt;")
                self.curves[number, rank] = self.plot(name=f"{label}, rank {rank}", pen=pg.mkPen(colour, width=2))
            self._follow_theme()
        for key, curve in self.curves.items():
            curve.setData(*series[key], connect="finite")
        top = max((value for key in keys for value in series[key][1] if value > 0), default=1)
        self.setYRange(0, top * (1.15 + 0.12 * ((len(keys) + 1) // 2)), padding=0.02)  # with room for the legend

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "_metric" in vars(self):
            self._follow_theme()

    def _follow_theme(self) -> None:
        look = colours()
        self.setBackground(look.base)
        self._legend.setLabelTextColor(look.text)
        for _, label in self._legend.items:
            label.setText(label.text, color=look.text)
        for side, title in (("left", METRICS[self._metric]), ("bottom", "Time since the start (s)")):
            axis = self.getAxis(side)
            axis.setPen(look.border)
            axis.setTextPen(look.muted)
            axis.setLabel(title, color=look.muted, siPrefixEnableRanges=())  # or it would scale the figures
