"""Ranks at one moment: what each does, the messages that arrive, and who waits for whom."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from groundwork.words import counted
from tracer.table import Floats
from tracer.trace import State
from viz.views.palette import STATE_COLOURS, label_colour, mix
from viz.views.rank_map import RankMap, arrowheads, point_along, ribbons, segments
from viz.views.scene import Box, Lines, Polygons, Rect, Shape, Surface, Text
from viz.views.topology import Member, find_topology

Links = Mapping[tuple[int, int], Collection[str]]  # the channels from one rank to another

RESTING = 0.6  # the share of its way at which a message is shown when it does not move

_ALARM = "#e0263c"
_LOOKS = {
    "ready": ("Running", STATE_COLOURS[State.COMPUTE]),
    "send": ("Send", STATE_COLOURS[State.SEND]),
    "receive": ("Receive", STATE_COLOURS[State.RECEIVE]),
    "wait": ("Wait", STATE_COLOURS[State.WAIT]),
    "collective": ("Collective", STATE_COLOURS[State.COLLECTIVE]),
    "finished": ("Finished", STATE_COLOURS[State.MANAGEMENT]),
    "failed": ("Failed", _ALARM),
}
_MARGIN, _CAPTION_LINES, _SMALL, _SMALLEST_WITH_ARROWS = 12, 3, 0.9, 16
_MOST_LINKS, _MOST_LABELS = 2200, 32


class Doing(Protocol):
    @property
    def activity(self) -> str: ...
    @property
    def waits_for(self) -> tuple[int, ...]: ...
    @property
    def text(self) -> str: ...
    @property
    def values(self) -> Mapping[str, str]: ...


@dataclass(frozen=True)
class Moment:
    ranks: Sequence[Doing]
    messages: Sequence[tuple[int, int]] = ()  # sender and receiver
    caption: str = ""
    cycle: Sequence[tuple[int, int]] = ()  # of a deadlock: who waits, and for whom


class RankView:
    def __init__(self, members: Sequence[Member], links: Links, changing: Collection[str] = ()) -> None:
        """A box has room for few values, and shows those of the `changing` variables first."""
        self.members, self.links, self._changing = members, links, changing
        self.topology = find_topology(members, links)
        self._named = len({member.process for member in members}) > 1
        self._mapped: tuple[tuple[float, ...], RankMap] | None = None

    @property
    def title(self) -> str:
        hidden = "; select one to see its channels" if len(self.links) > _MOST_LINKS else ""
        size = counted(len(self.members), "rank")
        return size if self.topology.kind == "group" else f"A {self.topology.kind} of {size}{hidden}"

    def map_on(self, surface: Surface) -> RankMap:
        line = surface.line_height
        if not self._mapped or self._mapped[0] != (surface.width, surface.height, line):
            side, top, bottom = _MARGIN + line * 0.7, line * 5, line * (_CAPTION_LINES + 1.5)
            area = Rect(side, top, max(surface.width - 2 * side, 1), max(surface.height - top - bottom, 1))
            self._mapped = (surface.width, surface.height, line), RankMap(self.topology, area, line)
        return self._mapped[1]

    def background(self, surface: Surface, selected: int | None = None) -> list[Shape]:
        """All that is the same at every moment."""
        ranks, theme = self.map_on(surface), surface.theme
        shapes: list[Shape] = [Box(Rect(0, 0, surface.width, surface.height), theme.paper)]
        shapes += [Text(_MARGIN, surface.line_height, self.title, theme.ink), *_legend(surface)]
        if len(self.links) <= _MOST_LINKS:
            shapes += _arrows(ranks, self.links, theme.tint(0.4))
        return [*shapes, *_arrows(ranks, [link for link in self.links if selected in link], theme.ink)]

    def foreground(
        self, surface: Surface, moment: Moment, selected: int | None = None, marked: Collection[int] = ()
    ) -> list[Shape]:
        ranks, theme, line = self.map_on(surface), surface.theme, surface.line_height
        shapes = _arrows(ranks, moment.messages, STATE_COLOURS[State.SEND], 2)
        for activity, (_, colour) in _LOOKS.items():
            # Many wait for many in a collective, so those arrows are only for the selected rank.
            waits = [
                (rank, peer)
                for rank, doing in enumerate(moment.ranks)
                if doing.activity == activity and (len(doing.waits_for) <= 2 or rank == selected)
                for peer in doing.waits_for
            ]
            shapes += _arrows(ranks, waits, colour, 1.5, dashed=True)
        shapes += _arrows(ranks, moment.cycle, _ALARM, 3)
        shapes += [Box(ranks.box(rank, min(3, ranks.size[1] / 6)), _ALARM) for rank, _ in moment.cycle]
        rim = 4 if selected is not None else min(4, ranks.size[1] / 5)
        for rank in marked if selected is None else [selected]:
            shapes += [Box(ranks.box(rank, rim), theme.ink), Box(ranks.box(rank, rim / 2), theme.paper)]
        for rank, doing in enumerate(moment.ranks):
            shapes += self._rank(surface, ranks.box(rank), rank, doing)
        if ranks.size[1] >= _SMALLEST_WITH_ARROWS:
            shapes += self._labels(surface, ranks, selected)
        caption = surface.wrapped(moment.caption, surface.width - 2 * _MARGIN, _CAPTION_LINES)
        top = surface.height - line * len(caption)
        return shapes + [Text(_MARGIN, top + line * index, text, theme.ink) for index, text in enumerate(caption)]

    def messages(self, surface: Surface, moment: Moment, travelled: float) -> list[Shape]:
        """`travelled` is the share of their way that they have come."""
        if not moment.messages:
            return []
        ranks = self.map_on(surface)
        if ranks.size[1] < _SMALLEST_WITH_ARROWS:
            spots = (np.array([1 - travelled, travelled]) @ ranks.spokes(moment.messages))[:, None]
        else:
            spots = np.array([point_along(ranks.path(*pair), travelled) for pair in moment.messages])[:, None]
        diamond = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]) * min(surface.line_height / 2, ranks.size[1] / 3.5)
        return [Polygons(spots + diamond, surface.theme.ink), Polygons(spots + diamond * 0.7, _LOOKS["send"][1])]

    def picture(self, surface: Surface, moment: Moment) -> list[Shape]:
        return [*self.background(surface), *self.foreground(surface, moment), *self.messages(surface, moment, RESTING)]

    def _rank(self, surface: Surface, box: Rect, rank: int, doing: Doing) -> Iterator[Shape]:
        line, theme, colour = surface.line_height, surface.theme, _LOOKS[doing.activity][1]
        dark, middle = label_colour(State.COMPUTE), box.left + box.width / 2
        yield Box(box, colour)
        if box.height < line * 0.7:
            return
        if box.height < line * 2:
            scale = min(1.0, (box.width - 2) / surface.text_width(str(len(self.members) - 1)))
            if scale >= 0.7:
                yield Text(middle, box.top + box.height / 2, str(rank), dark, "middle", scale)
            return
        head, room = line * 1.15, (box.width - 8) / _SMALL
        title = f"{rank} · {self.members[rank].process}" if self._named else f"rank {rank}"
        yield Text(middle, box.top + head / 2, surface.fitted(title, box.width - 4) or str(rank), dark, "middle")
        body = Rect(box.left + 1, box.top + head, box.width - 2, box.height - head - 1)
        yield Box(body, mix(theme.paper, colour, 0.14))
        most = max(1, int(body.height / (line * 0.92)))
        said = surface.wrapped(doing.text, room, min(most, 3)) if most > 1 else [_LOOKS[doing.activity][0]]
        names = sorted(doing.values, key=lambda name: name not in self._changing)
        known = ",  ".join(f"{name}={doing.values[name]}" for name in names if doing.values[name] != "?")
        values = surface.wrapped(known, room, most - len(said)) if most > len(said) else []
        for index, text in enumerate([*said, *values]):
            ink = theme.ink if index < len(said) else theme.tint(0.7)
            yield Text(middle, body.top + line * (0.48 + 0.92 * index), text, ink, "middle", _SMALL)

    def _labels(self, surface: Surface, ranks: RankMap, selected: int | None) -> Iterator[Shape]:
        """Among many edges only the first of each name and those of the selected rank; and none on top of another."""
        names: dict[tuple[int, int], set[str]] = {}
        for link, channels in self.links.items():
            names.setdefault((min(link), max(link)), set()).update(channels)
        taken: list[Rect] = []
        shown: set[str] = set()
        room = Rect(0, surface.line_height * 3.8, surface.width, surface.height)
        for pair in sorted(names, key=lambda pair: selected not in pair)[: _MOST_LABELS * 4]:
            text = surface.fitted(", ".join(sorted(names[pair])), surface.width / 3)
            if not text or (len(names) > _MOST_LABELS and text in shown and selected not in pair):
                continue
            size = surface.text_width(text) * _SMALL + 4, surface.line_height * _SMALL
            if rect := ranks.label_place(pair, size, room, taken):
                taken.append(rect)
                shown.add(text)
                yield Box(rect, surface.theme.paper)
                yield Text(rect.left + 2, rect.top + rect.height / 2, text, surface.theme.tint(0.8), scale=_SMALL)


def _arrows(
    ranks: RankMap, pairs: Collection[tuple[int, int]], colour: str, width: float = 1, dashed: bool = False
) -> list[Shape]:
    if not pairs:
        return []
    side = float(ranks.size[1])
    if side < _SMALLEST_WITH_ARROWS:
        crowd = np.bincount(np.ravel(list(pairs))).max()  # the lines at the heart of a star would drown its ranks
        return [Lines(ranks.spokes(pairs), colour, round(float(np.clip(40 / crowd, 0.05, 1)), 2))]
    paths = [ranks.path(*pair) for pair in pairs]
    heads = Polygons(arrowheads(paths, min(6 + 2.5 * width, side / 3.5 + width)), colour)
    if dashed:
        paths = [dash for path in paths for dash in _dashes(path)]
    return [Lines(segments(paths), colour) if width == 1 else Polygons(ribbons(paths, width), colour), heads]


def _dashes(path: Floats) -> list[Floats]:
    count = max(1, round(float(np.hypot(*(path[-1] - path[0]))) / 10))
    return [np.array([point_along(path, (index + end) / count) for end in (0, 0.6)]) for index in range(count)]


def _legend(surface: Surface) -> Iterator[Shape]:
    line, ink = surface.line_height, surface.theme.tint(0.75)
    widths = [line * 1.5 + surface.text_width(name) * _SMALL for name, _ in _LOOKS.values()]
    scale, x = min(1.0, (surface.width - _MARGIN) / sum(widths)), float(_MARGIN)
    for (name, colour), width in zip(_LOOKS.values(), widths, strict=True):
        yield Box(Rect(x, line * 1.9, line * 0.7 * scale, line * 0.7), colour)
        yield Text(x + line * scale * 0.9, line * 2.25, name, ink, scale=_SMALL * scale)
        x += width * scale
    yield Text(_MARGIN, line * 3.3, "Diamond: a message. Dashed: waits for. Red: deadlock.", ink, scale=_SMALL * scale)
