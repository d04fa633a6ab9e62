"""The graph of ranks as a view: for a range, or at the cursor of a replay."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from groundwork.words import counted, format_bytes, format_seconds
from tracer.table import Floats, Ints
from tracer.trace import NONE, State
from tracer.wording import task_numbers, worded
from viz.analysis.index import Index
from viz.analysis.moments import Moments
from viz.analysis.utilisation import state_times
from viz.views.chrome import MARGIN, draw_hint, draw_legend
from viz.views.focus import Focus
from viz.views.graph.boxes import SIZES, draw_boxes, draw_hub, one_state_each
from viz.views.graph.edges import MOST_DIAMONDS, Edges, diamonds, flight_places
from viz.views.graph.figures import Graph, plan_of_collectives, plan_of_messages
from viz.views.palette import STATE_COLOURS, STATE_NAMES
from viz.views.rank_map import RankMap
from viz.views.replay import clock
from viz.views.scene import Box, Rect, Shape, Surface, Text
from viz.views.view import Cell, Options, Picture, Sheet, Spot, View

_SMALL, _MOST_RIMS = 0.9, 256
_WIDEST = 2.6  # times its height: a ring stretched further no longer looks like one


class RankGraph(View[Graph]):
    name = "graph"
    title = "Graph of ranks"
    group = "Processes"
    purpose = "Who talks to whom, in what pattern, and what each rank does meanwhile."

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._mapped: tuple[object, RankMap] | None = None

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        trace = self.trace
        both = len(trace.collectives) and (len(trace.messages) or len(trace.transfers))
        return {"width": ("bytes", "count")} | ({"traffic": ("messages", "collectives")} if both else {})

    def measure(self, focus: Focus, options: Options) -> Graph:
        index, trace = self.index, self.trace
        only = len(trace.collectives) and not (len(trace.messages) or len(trace.transfers))
        plan = index.shared(
            plan_of_collectives if only or options.get("traffic") == "collectives" else plan_of_messages
        )
        load, shares = plan.links.load(focus.start, focus.end), state_times(index, focus.start, focus.end) / focus.span
        by_bytes = options["width"] == "bytes" and bool(load.bytes.any())  # barriers and signals carry none
        return Graph(plan, load, by_bytes, shares, index.shared(Moments))

    def draw(self, figures: Graph, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        if not len(figures.shares):
            return Picture(draw_hint("The trace has no ranks.", surface))
        theme, line = surface.theme, surface.line_height
        states = [state for state in State if state in self.index.activity.spans]
        legend, top = draw_legend(states, "", surface, line * 1.6)
        room = Rect(0, top, surface.width, surface.height - top - line * 1.4)
        ranks = self._map(figures, room, line)
        selected = focus.rank if focus.rank is not None and focus.rank < len(figures.shares) else None
        edges, lines, labels = self._edges(figures, ranks, surface, room, selected)
        standing = None if focus.cursor is None else figures.moments.standing(focus.cursor)
        shares = figures.shares if standing is None else one_state_each(standing.states)
        colours = [theme.tint(0.3) if state in focus.hidden else STATE_COLOURS[state] for state in State]

        def words(rank: int) -> tuple[str, str]:
            if standing is None or focus.cursor is None:
                state = State(int(shares[rank].argmax()))
                return self._name(rank), f"{shares[rank, state]:.0%} {STATE_NAMES[state]}" if shares[rank].any() else ""
            return self._name(rank), figures.moments.rank_doing(rank, focus.cursor).partition(", in ")[0]

        rims = [selected] if selected is not None else []
        if standing is not None and focus.step_id and selected is None:
            here = np.append(np.isin(self.trace.regions.step_id, focus.step_ids), False)[standing.steps]
            rims = np.flatnonzero(here)[:_MOST_RIMS].tolist()
        shapes = [*lines, *(labels if standing is None else ())]
        for rank in rims:
            shapes += [Box(ranks.box(rank, 4), theme.ink), Box(ranks.box(rank, 2), theme.paper)]
        shapes += draw_boxes(ranks, shares, [*colours, theme.tint(0.15)], words, surface)
        if figures.plan.hub:
            shapes += draw_hub(ranks, "collectives", STATE_COLOURS[State.COLLECTIVE], surface)
        flying, places, said = self._flights(figures, ranks, edges, focus.cursor)
        radius = float(np.clip(ranks.size[1] / 3.5, 2, line / 2))
        shapes += diamonds(places, radius, theme) if len(places) else []
        moment = "" if focus.cursor is None else f"At {clock(focus.cursor, focus)}{said}. "
        shapes += [*legend, *self._captions(figures, edges, moment, surface)]

        def spot_at(x: float, y: float) -> Spot | None:
            if len(places) and (apart := np.hypot(*(places - (x, y)).T)).min() <= radius:
                return self._message_spot(int(flying[apart.argmin()]), focus)
            if (rank := ranks.rank_at(x, y)) is not None and rank < len(figures.shares):
                return self._rank_spot(figures, rank, focus)
            return None if (link := edges.link_at(x, y)) is None else Spot(list(self._link_lines(figures, link)))

        return Picture(shapes, spot_at)

    def sheet(self, figures: Graph) -> Sheet:
        """A row for each link, in each way that was used, with the shares of the rank that it leaves."""
        ends, load, hub = figures.plan.links.ends, figures.load, len(figures.shares)
        links, ways = np.nonzero(load.counts)
        sources, targets = ends[links, ways], ends[links, 1 - ways]
        silent = np.setdiff1d(np.arange(hub), sources)

        def rows() -> Iterator[list[Cell]]:
            for place in np.lexsort((np.append(targets, silent), np.append(sources, silent))).tolist():
                if place >= len(links):
                    rank = int(silent[place - len(links)])
                    yield [rank, None, 0, 0, *figures.shares[rank].tolist()]
                    continue
                source, target, way = int(sources[place]), int(targets[place]), (links[place], ways[place])
                shares = [None] * len(State) if source == hub else figures.shares[source].tolist()
                names: list[Cell] = ["collectives" if end == hub else end for end in (source, target)]
                yield [*names, int(load.counts[way]), int(load.bytes[way]), *shares]

        states = [f"{STATE_NAMES[state].lower()} (share)" for state in State]
        return Sheet(["from", "to", "calls" if figures.plan.hub else "messages", "bytes", *states], rows())

    def _map(self, figures: Graph, room: Rect, line: float) -> RankMap:
        key, mapped = (figures.plan, room, line), self._mapped
        if not mapped or mapped[0] != key:
            margin = min(line * 1.1, room.height / 14)  # for lanes beside the outermost ranks
            width, height = max(room.width - 2 * (margin + MARGIN), 1), max(room.height - 2 * margin, 1)
            flat = np.ptp(figures.plan.topology.points[:, 1]) == 0
            width = width if flat else min(width, max(height * _WIDEST, 30 * line))
            area = Rect((room.width - width) / 2, room.top + margin, width, height)
            mapped = self._mapped = key, RankMap(figures.plan.topology, area, line, SIZES)
        return mapped[1]

    def _edges(
        self, figures: Graph, ranks: RankMap, surface: Surface, room: Rect, selected: int | None
    ) -> tuple[Edges, list[Shape], list[Shape]]:
        key, kept = (ranks, surface.theme, selected), figures.drawn.get("edges")
        if not kept or kept[0] != key:
            edges = Edges(ranks, figures.plan.links.ends, figures.weights, figures.load.counts)
            labels = edges.labels(surface, room, selected, format_bytes if figures.by_bytes else "{:,.0f}".format)
            kept = figures.drawn["edges"] = key, edges, edges.shapes(surface.theme, figures.plan.own, selected), labels
        return kept[1], kept[2], kept[3]

    def _flights(self, figures: Graph, ranks: RankMap, edges: Edges, cursor: int | None) -> tuple[Ints, Floats, str]:
        """The messages that are drawn, their places, and how many there are in words."""
        if cursor is None or figures.plan.hub:
            return np.zeros(0, np.int64), np.zeros((0, 2)), ""
        flights, messages = figures.moments.flights(cursor), self.trace.messages
        some = slice(None, None, len(flights.messages) // MOST_DIAMONDS + 1)
        rows = flights.messages[some]
        pairs = np.column_stack([messages.sender[rows], messages.receiver[rows]])
        said = f", {'' if flights.all_found else 'over '}{counted(len(flights.messages), 'message')} under way"
        said += " (diamonds)" if len(rows) == len(flights.messages) else f" ({len(rows)} shown)"
        return rows, flight_places(ranks, pairs, flights.travelled[some], edges.wide), said

    def _captions(self, figures: Graph, edges: Edges, moment: str, surface: Surface) -> Iterator[Shape]:
        line, room, noun = surface.line_height, surface.width - 2 * MARGIN, "call" if figures.plan.hub else "message"
        title = figures.plan.title + ("" if self.trace.complete else " (the trace is incomplete)")
        title = ". ".join(filter(None, [worded(self.trace, title), task_numbers(self.trace)]))
        yield Text(MARGIN, line * 0.9, surface.fitted(title, room), surface.theme.ink)
        most = format_bytes(edges.heaviest) if figures.by_bytes else counted(round(edges.heaviest), noun)
        parts = [f"{moment}{'Every' if edges.even else 'Widest' if edges.wide else 'Darkest'} link: {most}."]
        if not edges.count:
            parts = [f"{moment}No {'collectives' if figures.plan.hub else 'messages'} in this range."]
        if len(edges.rows) < edges.count:
            parts.append(f"The heaviest {len(edges.rows):,} of {edges.count:,} links are drawn.")
        if not moment:
            parts.append(worded(self.trace, "Colours: each rank's shares of the time."))
        while len(parts) > 1 and surface.text_width(" ".join(parts)) * _SMALL > room:
            parts.pop()
        text = surface.fitted(" ".join(parts), room / _SMALL)
        yield Text(MARGIN, surface.height - line * 0.8, text, surface.theme.tint(0.7), scale=_SMALL)

    def _name(self, rank: int) -> str:
        processes = self.trace.ranks.process
        if self.trace.paradigm == "tasks":
            return str(processes[rank])
        return f"rank {rank}" if processes[0] == processes[-1] else f"{rank} · {processes[rank]}"

    def _rank_spot(self, figures: Graph, rank: int, focus: Focus) -> Spot:
        ranks, shares = self.trace.ranks, figures.shares[rank]
        lines = [", ".join(filter(None, [f"Rank {rank}", ranks.process[rank], ranks.host[rank]]))]
        if focus.cursor is not None:
            lines.append(f"Now: {figures.moments.rank_doing(rank, focus.cursor)}")
        lines += [f"{STATE_NAMES[state]}: {shares[state]:.1%}" for state in State if shares[state]]
        leaves = figures.plan.links.ends == rank
        for verb, ways in (("Sent", leaves), ("Was sent", leaves[:, ::-1])) if not figures.plan.hub else ():
            count, size = int(figures.load.counts[ways].sum()), int(figures.load.bytes[ways].sum())
            lines.append(f"{verb} {counted(count, 'message')}, {format_bytes(size)}")
        return Spot(lines, replace(focus.unselected(), rank=rank))

    def _link_lines(self, figures: Graph, link: int) -> Iterator[str]:
        load = figures.load
        ends, counts, sizes = (each[link].tolist() for each in (figures.plan.links.ends, load.counts, load.bytes))
        if figures.plan.hub:
            yield f"Rank {ends[0]}: {counted(counts[0], 'collective call')}"
            yield f"Gave {format_bytes(sizes[0])}, and got {format_bytes(sizes[1])}"
            return
        yield f"Ranks {ends[0]} and {ends[1]}" if ends[0] != ends[1] else f"Rank {ends[0]} to itself"
        for way in (0, 1):
            if counts[way]:
                yield f"{ends[way]} to {ends[1 - way]}: {counted(counts[way], 'message')}, {format_bytes(sizes[way])}"

    def _message_spot(self, message: int, focus: Focus) -> Spot:
        messages, trace = self.trace.messages, self.trace
        flight = format_seconds((messages.receive_time[message] - messages.send_time[message]) / 1e9)
        lines = [f"Message from {messages.sender[message]} to {messages.receiver[message]}"]
        lines.append(f"{format_bytes(int(messages.bytes[message]))}, tag {messages.tag[message]}, {flight} under way")
        step = NONE if messages.send[message] == NONE else trace.intervals.step[messages.send[message]]
        step_id = None if step == NONE else trace.regions.step_id[step]
        return Spot(lines, replace(focus.unselected(), message=message, step_id=step_id))
