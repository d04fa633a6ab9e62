"""A sortable table of the messages."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar

import numpy as np

from groundwork.words import counted
from tracer.table import Ints, Texts
from tracer.trace import NONE, State
from viz.analysis.index import Index
from viz.analysis.ranges import Mask, overlapping, pieces
from viz.analysis.selection import describe_site
from viz.analysis.traffic import Traffic, unmatched
from viz.views.charts.chart import Chart, no_messages, rank_name, selection_of, short_rank_name
from viz.views.charts.sketch import ACCENT
from viz.views.charts.table import ORDERS, PINNED, Column, Table, draw_table
from viz.views.charts.units import BYTES, NANOSECONDS
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS
from viz.views.ruler import UNITS
from viz.views.scene import Surface
from viz.views.view import Cell, Options, Picture, Sheet, Spot

_SORTS = ("sent", "flight", "sender", "receiver", "size", "datatype", "tag", "communicator", "place")
_AROUND = 1.0  # of a message's flight, shown before and after it


@dataclass(frozen=True, eq=False)
class Figures:
    rows: Ints  # in the order shown
    unmatched: int
    chosen: Mask  # for every message: whether it is of the selection
    options: Options


class MessagesTable(Chart[Figures]):
    name = "messages"
    title = "Messages"
    group = "Messages"
    purpose = "What exactly was sent, when, and from where in the program?"
    choices: ClassVar = {
        "show": ("in range", "of the selection", "unmatched", "all"),
        "sort": _SORTS,
        "order": ORDERS[::-1],
    }

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._order = lru_cache(maxsize=1)(self._sorted)  # a new range only sifts it

    def depends_on(self, focus: Focus) -> Hashable:
        return focus.start, focus.end, selection_of(focus)

    def measure(self, focus: Focus, options: Options) -> Figures:
        traffic, odd, show = self.index.shared(Traffic), self.index.shared(unmatched), options["show"]
        chosen = traffic.chosen(selection_of(focus))[: traffic.messages]
        wanted = odd if show == "unmatched" else np.ones(traffic.messages, np.bool_)
        if show in ("in range", "of the selection"):
            wanted = overlapping(traffic.start, traffic.end, focus.start, focus.end)[: traffic.messages]
        if show == "of the selection" and selection_of(focus):
            wanted &= chosen
        self.index.shared(_place_names)  # so that drawing finds them made
        order = self._order(options["sort"], options["order"] == ORDERS[0])
        return Figures(order[wanted[order]], int(np.count_nonzero(odd & wanted)), chosen, options)

    def _sorted(self, sort: str, descending: bool) -> Ints:
        """Equal ones stay in the order in which they were sent."""
        by_time, key = self.index.shared(_by_send_time), self._key(sort)
        if sort == "sent":
            return by_time[::-1] if descending else by_time
        key = key[by_time].astype(np.int64)
        key = key.max(initial=0) - key if descending else key - key.min(initial=0)
        return by_time[np.argsort(key.astype(np.uint16) if key.max(initial=0) < 1 << 16 else key, kind="stable")]

    def _key(self, sort: str) -> Ints:
        trace, messages = self.trace, self.trace.messages
        if sort == "flight":
            return messages.receive_time - messages.send_time
        if sort == "datatype":
            return _alphabet(np.append(trace.datatypes.name, ""))[self._datatypes(slice(None))]
        if sort == "place":
            return _alphabet(self.index.shared(_place_names))[self._places(slice(None))]
        column: Ints = getattr(messages, {"sent": "send_time", "size": "bytes"}.get(sort, sort))
        return column

    def _datatypes(self, rows: Ints | slice | int) -> Ints:
        messages = self.trace.messages
        return np.where(messages.datatype[rows] != NONE, messages.datatype[rows], messages.receive_datatype[rows])

    def _calls(self, rows: Ints | slice | int) -> Ints:
        """The send, or the receive where no send was recorded."""
        messages = self.trace.messages
        return np.where(messages.send[rows] != NONE, messages.send[rows], messages.receive[rows])

    def _places(self, rows: Ints | slice | int) -> Ints:
        """Of `_place_names`: the step, or else the line, or else the call."""
        intervals, calls = self.trace.intervals, self._calls(rows)
        if not len(intervals):
            return np.full(calls.shape, NONE)
        step, site = intervals.step[calls], intervals.site[calls]
        line = np.where(site != NONE, len(self.trace.regions) + site, intervals.region[calls])
        return np.where(calls == NONE, NONE, np.where(step != NONE, step, line))

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        sketch, rows, whole = self.sketch(surface), figures.rows, len(self.trace.messages)
        if not whole:
            return sketch.hint(no_messages(self.trace, transfers_too=False))
        words = counted(whole, "message") if len(rows) == whole else f"{len(rows):,} of {counted(whole, 'message')}"
        words += f", {figures.unmatched:,} unmatched" if figures.unmatched else ""
        if focus.span < self.trace.duration:
            back = Spot(["Show the whole run"], focus.showing(0, self.trace.duration, self.trace.duration))
            sketch.caption(f"{words}. Back to the whole run", ACCENT, back)
        else:
            sketch.caption(words)
        if not len(rows):
            every = figures.options["show"] == "unmatched"
            return sketch.hint("Every message was matched." if every else "No such messages in this range.")

        def row_at(place: int) -> int:
            return focus.message if place == PINNED and focus.message is not None else int(rows[place])

        table = Table(
            self._columns(row_at, focus),
            len(rows),
            lambda place: self._spot(row_at(place), focus),
            lambda place: (
                bool(figures.chosen[rows[place]]) if focus.message is None else row_at(place) == focus.message
            ),
            figures.options,
            pinned=focus.message is not None,
        )
        return sketch.picture(rows=draw_table(sketch, table, first_row))

    def _columns(self, row_at: Callable[[int], int], focus: Focus) -> list[Column]:
        messages, places = self.trace.messages, self.index.shared(_place_names)
        unit, power = next((unit for unit in UNITS if self.trace.duration >= 10 ** unit[1]), UNITS[-1])
        decimals = power if focus.span < 10**6 else max(power - 3, min(power, 3))

        def column(title: str, sort: str, need: int, words: Callable[[int], str], numeric: bool = True) -> Column:
            return Column(title, lambda place: words(row_at(place)), numeric=numeric, sort=sort, need=need)

        def flight(row: int) -> str:
            return self._fault(row) or NANOSECONDS.words(messages.receive_time[row] - messages.send_time[row])

        def warning(place: int) -> str:
            return STATE_COLOURS[State.WAIT] if self._fault(row_at(place)) else ""

        return [
            column("Sent", "sent", 7, lambda row: f"{messages.send_time[row] / 10**power:,.{decimals}f} {unit}"),
            column("From", "sender", 9, lambda row: short_rank_name(self.trace, messages.sender[row])),
            column("To", "receiver", 9, lambda row: short_rank_name(self.trace, messages.receiver[row])),
            replace(column("In flight", "flight", 8, flight), colour=warning),
            column("Size", "size", 6, lambda row: BYTES.short(messages.bytes[row]) if messages.bytes[row] else "0 B"),
            column("Data", "datatype", 2, self._data, numeric=False),
            column("Tag", "tag", 4, lambda row: str(messages.tag[row])),
            column("Communicator", "communicator", 1, lambda row: str(messages.communicator[row] or "world")),
            column("Step or line", "place", 3, lambda row: str(places[self._places(row)]), numeric=False),
        ]

    def _fault(self, row: int) -> str:
        messages = self.trace.messages
        return "never received" if messages.receive[row] == NONE else "no send" if messages.send[row] == NONE else ""

    def _data(self, row: int) -> str:
        datatypes, datatype = self.trace.datatypes, int(self._datatypes(row))
        if datatype == NONE:
            return ""
        name = datatypes.name[datatype] or "derived type"
        count = self.trace.messages.bytes[row] // datatypes.size[datatype]
        return f"{count:,} \N{MULTIPLICATION SIGN} {f'({name})' if name[0].isdigit() else name}"

    def _spot(self, row: int, focus: Focus) -> Spot:
        trace, messages = self.trace, self.trace.messages
        lines = [
            f"{rank_name(trace, messages.sender[row])} → {rank_name(trace, messages.receiver[row])}",
            ", ".join(filter(None, [BYTES.words(messages.bytes[row]), self._data(row), f"tag {messages.tag[row]}"])),
            self._fault(row).capitalize(),
        ]
        for verb, call in (("Sent", messages.send[row]), ("Received", messages.receive[row])):
            if call != NONE:
                step, site = trace.intervals.step[call], trace.intervals.site[call]
                lines.append(f"{verb} by {trace.regions.name[trace.intervals.region[call]]}")
                lines[-1] += "" if site == NONE else f" at {describe_site(trace, site)}"
                lines[-1] += "" if step == NONE else f", in {trace.regions.name[step]}"
        return Spot([*filter(None, lines), "Click to see it in the timeline."], self._jump(row, focus))

    def _jump(self, row: int, focus: Focus) -> Focus:
        trace, call = self.trace, int(self._calls(row))
        start, end = sorted((int(trace.messages.send_time[row]), int(trace.messages.receive_time[row])))
        step = NONE if call == NONE else trace.intervals.step[call]
        if start == end and call != NONE:
            start, end = int(trace.intervals.start[call]), int(trace.intervals.end[call])
        margin = max(_AROUND * (end - start), 10)
        chosen = replace(
            focus.unselected(), message=row, step_id=None if step == NONE else trace.regions.step_id[step] or None
        )
        return chosen.showing(start - margin, end + margin, trace.duration)

    def sheet(self, figures: Figures) -> Sheet:
        names = ["sender", "receiver", "sent (s)", "received (s)", "size (bytes)", "datatype", "count", "tag"]
        return Sheet([*names, "communicator", "step or line", "unmatched"], self._cells(figures.rows))

    def _cells(self, order: Ints) -> Iterator[tuple[Cell, ...]]:
        messages, datatypes = self.trace.messages, self.trace.datatypes
        for piece in pieces(0, len(order)):
            rows = order[piece]
            datatype, sent, received = (
                self._datatypes(rows),
                messages.send[rows] != NONE,
                messages.receive[rows] != NONE,
            )
            count = messages.bytes[rows] // np.append(datatypes.size, 1)[datatype]
            nothing = np.array(None)
            columns = (
                messages.sender[rows],
                messages.receiver[rows],
                np.where(sent, messages.send_time[rows] / 1e9, nothing),
                np.where(received, messages.receive_time[rows] / 1e9, nothing),
                messages.bytes[rows],
                np.append(datatypes.name, "")[datatype],
                np.where(datatype != NONE, count, nothing),
                messages.tag[rows],
                messages.communicator[rows],
                self.index.shared(_place_names)[self._places(rows)],
                np.array(["never received", "no send", ""], object)[received * (1 + sent)],
            )
            yield from zip(*(column.tolist() for column in columns), strict=True)


def _by_send_time(index: Index) -> Ints:
    return np.argsort(index.trace.messages.send_time, kind="stable").astype(np.int32)


def _place_names(index: Index) -> Texts:
    """Of the regions, the sites, and NONE."""
    trace = index.trace
    return np.array(
        [*trace.regions.name, *(describe_site(trace, site) for site in range(len(trace.sites))), ""], object
    )


def _alphabet(names: Texts) -> Ints:
    return np.unique(names, return_inverse=True)[1]
