"""Two runs side by side, with their differences."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from groundwork.words import format_seconds
from viz.analysis.comparison import Comparison, Difference
from viz.analysis.comparison_words import difference_words, labels, totals, verdict
from viz.views.charts.marks import draw_bar
from viz.views.charts.sketch import Sketch
from viz.views.charts.table import Column, Table, draw_table
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, mix
from viz.views.scene import Rect, Surface, moved
from viz.views.timeline import Figures as TimelineFigures
from viz.views.timeline import Frame, Timeline
from viz.views.timeline.names import names_width
from viz.views.view import Cell, Options, Picture, Sheet, Spot, View

_SHOWN = ("differences", "timelines")
_WIDE, _TOTALS_WIDTH, _LOWEST_TIMELINE = 62, 25, 8  # in lines of text
_SLOWER, _FASTER = "#d55e00", "#0072b2"


@dataclass(frozen=True, eq=False)
class Figures:
    by: str
    timelines: list[tuple[Timeline, TimelineFigures]]


class ComparisonView(View[Figures]):
    """Its trace is that of the longer run, whose time both timelines share."""

    name, title, group = "comparison", "Comparison", "Overview"
    purpose = "What changed from one run to the other?"

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(max((run.index for run in comparison.runs), key=lambda index: index.trace.duration))
        self.comparison = comparison

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        found = self.comparison.differences
        paired = sorted(found, key=lambda by: not any(each.a and each.b for each in found[by]))
        return {"show": _SHOWN, "by": tuple(by for by in paired if found[by]) or ("call",)}

    def depends_on(self, focus: Focus) -> Hashable:
        return None

    def measure(self, focus: Focus, options: Options) -> Figures:
        views = [Timeline(run.index) for run in self.comparison.runs if options["show"] == "timelines"]
        return Figures(options["by"], [(view, view.measure(Focus(), {"rows": "fit"})) for view in views])

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        sketch = Sketch(surface)
        if figures.timelines:
            sketch.caption(verdict(self.comparison), sketch.ink)
            return self._draw_timelines(sketch, figures, focus)
        for label in labels(self.comparison):
            sketch.caption(label)
        sketch.caption(verdict(self.comparison), sketch.ink)
        sketch.top += 4
        rest, line = sketch.rest, sketch.line
        if rest.width >= _WIDE * line:
            left = rest._replace(width=_TOTALS_WIDTH * line)
            rest = rest._replace(left=left.right + line, width=rest.width - left.width - line)
            self._draw_totals(sketch, left)
        else:
            height = (len(totals(self.comparison)) + 1) * (line + 4)
            self._draw_totals(sketch, rest._replace(height=min(rest.height, height)))
            rest = rest._replace(top=rest.top + height + 8, height=rest.height - height - 8)
        if rest.height < 3 * (line + 4) or not self.comparison.differences[figures.by]:
            return sketch.picture()
        return sketch.picture(rows=draw_table(sketch, self._differences(sketch, figures.by), first_row, rest))

    def sheet(self, figures: Figures) -> Sheet:
        rows: list[list[Cell]] = []
        for total in totals(self.comparison):
            change = None if total.a is None or total.b is None else total.b - total.a
            rows.append(["total", total.name, total.unit, total.a, total.b, change])
        for by, found in self.comparison.differences.items():
            for each in found:
                a, b = (part.per_rank if part else None for part in (each.a, each.b))
                rows.append([by, each.either.name, "s per rank", a, b, each.change])
        return Sheet(["kind", "name", "unit", "A", "B", "change"], rows)

    def _draw_totals(self, sketch: Sketch, rect: Rect) -> None:
        rows = [(total.name, *total.words()) for total in totals(self.comparison)]

        def column(place: int, title: str) -> Column:
            return Column(title, lambda row: rows[row][place], numeric=place > 0, need=-place)

        columns = [column(*each) for each in enumerate(("Whole run", "A", "B", "Change"))]
        draw_table(sketch, Table(columns, len(rows)), 0, rect)

    def _differences(self, sketch: Sketch, by: str) -> Table:
        found = self.comparison.differences[by]
        longest = max(max(max(each.times) for each in found), 1e-9)

        def paint(row: int, rect: Rect) -> None:
            colour, height = STATE_COLOURS[found[row].either.state], rect.height // 2 + 1
            upper = Rect(rect.left, rect.top - 2, rect.width, height)
            draw_bar(sketch, upper, [(found[row].times[0] / longest, mix(sketch.theme.paper, colour, 0.5))])
            draw_bar(sketch, upper._replace(top=upper.bottom + 1), [(found[row].times[1] / longest, colour)])

        def tone(row: int) -> str:
            return mix(_SLOWER if found[row].change > 0 else _FASTER, sketch.ink, 0.3) if found[row].change else ""

        meaning = "The time of all ranks in it, less inner steps, over the number of ranks."
        columns = [
            Column(f"Per rank, by {by}", lambda row: found[row].either.name, numeric=False, need=4, meaning=meaning),
            Column("A", lambda row: difference_words(found[row])[0], need=2),
            Column("B", lambda row: difference_words(found[row])[1], need=2),
            Column("Change", lambda row: difference_words(found[row])[2], need=3, colour=tone),
            Column("A above B", paint=paint, need=1),
        ]
        return Table(columns, len(found), lambda row: _spot(found[row]))

    def _draw_timelines(self, sketch: Sketch, figures: Figures, focus: Focus) -> Picture:
        surface, height, areas = sketch.surface, int(sketch.rest.height // 2), []
        if height < _LOWEST_TIMELINE * sketch.line:
            return sketch.hint("Two timelines need more height.")
        focus = Focus(focus.start, focus.end)  # a selection means nothing in the other run
        names = [names_width(measured.order, surface) for _, measured in figures.timelines]
        for label, (view, measured), own in zip(labels(self.comparison), figures.timelines, names, strict=True):
            bottom = sketch.top + height
            sketch.caption(label, sketch.ink)
            indent = max(names) - own  # so that the two rulers agree
            rect = Rect(indent, round(sketch.top), surface.width - indent, max(1, bottom - sketch.top))
            part = replace(surface, width=int(rect.width), height=int(rect.height))
            frame = view.frame(measured, part, focus, strip=False)
            sketch.shapes += moved(frame.shapes, rect.left, rect.top)
            sketch.spot(rect, partial(_timeline_spot, view, frame, focus, rect))
            if frame.layout:
                area = frame.layout.area
                areas.append(area._replace(left=area.left + rect.left, top=area.top + rect.top))
            sketch.top = bottom
        return sketch.picture(areas[0]._replace(height=areas[-1].bottom - areas[0].top) if areas else None)


def _timeline_spot(view: Timeline, frame: Frame, focus: Focus, rect: Rect, x: float, y: float) -> Spot | None:
    spot = view.spot_at(frame, focus, x - rect.left, y - rect.top)
    return spot and Spot(spot.lines)


def _spot(difference: Difference) -> Spot:
    lines = [
        f"{letter}: {part.count:,} in {format_seconds(part.time)} on all ranks" if part else f"Not in {letter}"
        for letter, part in (("A", difference.a), ("B", difference.b))
    ]
    return Spot([difference.either.name, *lines])
