"""A sortable table of where the time went."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE, State
from viz.analysis.index import Index
from viz.analysis.profile import Profile, groupings, profile
from viz.analysis.ranges import clipped
from viz.analysis.selection import same_regions
from viz.views.charts.chart import NO_EVENTS, Chart, rank_name, selecting_code, selecting_rank
from viz.views.charts.marks import draw_bar, draw_spread
from viz.views.charts.sketch import Key, Sketch, hint, state_keys
from viz.views.charts.table import ORDERS, Column, Table, draw_table
from viz.views.charts.units import NANOSECONDS, format_share
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, STATE_NAMES
from viz.views.scene import Rect, Surface
from viz.views.view import Cell, Options, Picture, Sheet, Spot

_SORTS = ("total", "own", "MPI", "count", "mean", "spread", "name")
_CALLS = ("call", "call site")
_NESTED = 0.2  # the tint of time in inner steps and regions
_time = NANOSECONDS.words


@dataclass(frozen=True, eq=False)
class Figures:
    found: Profile
    order: Ints  # the rows that are shown
    options: Options
    whole: float  # the time of all threads in the range
    same: Ints  # see same_regions


class ProfileChart(Chart[Figures]):
    name = "profile"
    title = "Profile"
    group = "States"
    purpose = "Which steps, calls, lines or ranks take the time?"

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._profile = lru_cache(maxsize=2)(partial(profile, index))  # sorting measures nothing again

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"by": groupings(self.trace), "sort": _SORTS, "order": ORDERS}

    def depends_on(self, focus: Focus) -> Hashable:
        return focus.start, focus.end, focus.hidden

    def measure(self, focus: Focus, options: Options) -> Figures:
        trace, by = self.trace, options["by"]
        found = self._profile(by, focus.start, focus.end)
        alphabet = found.rank if by == "rank" else np.unique(np.array(found.names, object), return_inverse=True)[1]
        spread = found.spread[:, 2] - found.spread[:, 0]
        keys = found.total, found.own, found.in_calls, found.count, found.mean, spread, alphabet
        key = keys[_SORTS.index(options["sort"])]
        order = np.argsort(-key if options["order"] == ORDERS[0] else key, kind="stable")
        if by in _CALLS:
            order = order[~np.isin(trace.regions.state[found.region[order]], list(focus.hidden))]
        whole = float(clipped(trace.threads.start, trace.threads.end, focus.start, focus.end).sum())
        return Figures(found, order, options, max(whole, 1), same_regions(trace))

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        found, by = figures.found, figures.options["by"]
        if not self.trace.duration:
            return hint(NO_EVENTS, surface)
        sketch = self.sketch(surface)
        keys = state_keys((state for state in State if found.states[:, state].any()), focus)
        if (found.total - found.states.sum(axis=1) > 0.5).any():
            keys.append(Key("Inner steps and regions", sketch.theme.tint(_NESTED)))
        sketch.legend(keys)
        if not len(figures.order):
            return sketch.hint(f"No {by} to show in this range. Zoom out, or profile by something else.")
        table = Table(
            self._columns(sketch, figures, focus),
            len(figures.order),
            lambda place: self._spot(figures, focus, int(figures.order[place])),
            lambda place: self._is_selected(figures, focus, int(figures.order[place])),
            figures.options,
        )
        return sketch.picture(rows=draw_table(sketch, table, first_row))

    def _columns(self, sketch: Sketch, figures: Figures, focus: Focus) -> list[Column]:
        found, order, by = figures.found, figures.order, figures.options["by"]
        longest = max(float(found.total[order].max()), 1)

        def times(title: str, values: Floats, sort: str, need: int, meaning: str) -> Column:
            return Column(title, lambda place: _time(values[order[place]]), sort=sort, need=need, meaning=meaning)

        def bar(place: int, rect: Rect) -> None:
            states = found.states[order[place]]
            parts = [(states[state], STATE_COLOURS[state]) for state in State if state not in focus.hidden]
            parts.append((round(found.total[order[place]] - states.sum()), sketch.theme.tint(_NESTED)))
            draw_bar(sketch, rect, [(time / longest, colour) for time, colour in parts])

        def spread(place: int, rect: Rect) -> None:
            draw_spread(sketch, rect, *found.spread[order[place]] / max(found.spread[:, 2].max(), 1))

        def share(place: int) -> str:
            return format_share(found.total[order[place]] / figures.whole)

        name = Column(by.capitalize(), lambda place: found.names[order[place]], numeric=False, sort="name", need=9)
        count = Column(
            "Calls" if by == "rank" else "Count",
            lambda place: f"{found.count[order[place]]:,.0f}",
            sort="count",
            need=6,
            meaning="Every poll of a merged run counts.",
        )
        total = times("Total", found.total, "total", 8, "Its time in the range, summed over all threads.")
        if by == "rank":
            return [
                name,
                total,
                Column("By state", paint=bar, need=7),
                times("Computing", found.own, "own", 5, "Its time outside MPI."),
                times("In MPI", found.in_calls, "MPI", 4, "Its time in calls."),
                count,
                times("Mean call", found.mean, "mean", 3, "Its time in calls, over their number."),
            ]
        over = "over the ranks of the processes that have it"
        inside = [
            times("Own", found.own, "own", 5, "Without the calls, steps and regions in it."),
            times("In MPI", found.in_calls, "MPI", 2, "In the calls that it makes itself."),
        ]
        return [
            name,
            total,
            Column("Share", share, need=3, meaning="Of the time of all threads in the range."),
            Column("", paint=bar, need=7),
            *(inside if by not in _CALLS or (found.own != found.total).any() else []),
            count,
            times("Mean", found.mean, "mean", 4, "The total over the count."),
            times("Least", found.spread[:, 0], "", 0, f"The least total of a rank, {over}."),
            Column("Over ranks", paint=spread, sort="spread", need=3, meaning=f"Least, mean and most total, {over}."),
            times("Most", found.spread[:, 2], "", 1, "The greatest total of a rank."),
        ]

    def _is_selected(self, figures: Figures, focus: Focus, row: int) -> bool:
        found, region = figures.found, figures.found.region[row]
        if region == NONE:
            return bool(found.rank[row] == focus.rank)
        if step_id := self.trace.regions.step_id[region]:
            return step_id in focus.step_ids
        named = focus.region is not None and figures.same[focus.region] == region
        if found.site[row] == NONE or focus.site is None:
            return bool(named)
        return bool(found.site[row] == focus.site and (named or focus.region is None))

    def _spot(self, figures: Figures, focus: Focus, row: int) -> Spot:
        found, rank = figures.found, int(figures.found.rank[row])
        lines = [f"{STATE_NAMES[state]}: {_time(time)}" for state in State if (time := found.states[row, state])]
        if rank != NONE:
            return Spot([rank_name(self.trace, rank), *lines], selecting_rank(focus, rank))
        least, mean, most = map(_time, found.spread[row])
        head = [found.names[row], f"{found.count[row]:,.0f} in {_time(found.total[row])}"]
        chosen = selecting_code(self.trace, focus, int(found.region[row]), int(found.site[row]))
        return Spot([*head, *lines, f"A rank spends {least} to {most} in it, {mean} on average."], chosen)

    def sheet(self, figures: Figures) -> Sheet:
        found, by = figures.found, figures.options["by"]
        times = {"total": found.total, "own": found.own, "in MPI": found.in_calls, "mean": found.mean}
        if by != "rank":
            times |= zip(("least of a rank", "mean of a rank", "most of a rank"), found.spread.T, strict=True)

        def cells(row: int) -> list[Cell]:
            name = row if by == "rank" else found.names[row]
            return [name, int(found.count[row]), *(float(values[row]) / 1e9 for values in times.values())]

        return Sheet([by, "count", *(f"{name} (s)" for name in times)], [cells(row) for row in figures.order.tolist()])
