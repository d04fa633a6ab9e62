"""The message arrows of the timeline: which to draw, and where."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE
from viz.analysis.activity import Activity
from viz.views.layout import Layout
from viz.views.scene import Lines, Polygons, Rect, Shape

MOST_EXAMINED = 10_000  # for each end, in one frame; of more, an even sample is examined
MOST_DRAWN = 400
NEVER_THINNED = 32
AREA_PER_INK = 24  # arrows cover at most one part in this many of the rows
HEAD_LENGTH = 7.0


@dataclass(frozen=True, eq=False)
class Arrows:
    messages: Ints  # the rows of those drawn, in the order of sending
    points: Floats  # arrow, tail or tip, xy; cut to the area
    arrives: Ints  # the arrows whose tip is in sight
    in_sight: int  # drawn or not
    estimated: bool

    def shapes(self, colour: str, layout: Layout) -> list[Shape]:
        thinned = len(self.messages) < self.in_sight
        tails, tips = self.points[self.arrives, 0], self.points[self.arrives, 1]
        size = min(HEAD_LENGTH - thinned, max(3, layout.row_height / 2.5))
        back = (tails - tips) * size / np.maximum(np.hypot(*(tails - tips).T), 1e-9)[:, None]
        side = back[:, ::-1] * (0.4, -0.4)
        heads = np.stack([tips, tips + back + side, tips + back - side], 1)
        return [Lines(self.points, colour, 0.45 if thinned else 0.85), Polygons(heads, colour, 0.7 if thinned else 1)]

    def message_near(self, x: float, y: float, reach: float = 3.0) -> int | None:
        if not len(self.messages):
            return None
        along, away = self.points[:, 1] - self.points[:, 0], np.array([x, y]) - self.points[:, 0]
        part = np.clip((along * away).sum(1) / np.maximum((along**2).sum(1), 1e-9), 0, 1)
        distances = np.hypot(*(away - along * part[:, None]).T)
        return int(self.messages[distances.argmin()]) if distances.min() <= reach else None


class MessageIndex:
    """Finds the matched messages that start or end on the rows in sight, without a pass over all of them."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        messages = activity.trace.messages
        matched = np.flatnonzero((messages.send != NONE) & (messages.receive != NONE)).astype(np.int32)
        self.count = len(matched)
        self._by_sender = _ByThread(activity, matched, messages.send)
        self._by_receiver = _ByThread(activity, matched, messages.receive)

    def arrows(self, layout: Layout) -> Arrows:
        messages, threads = self._activity.trace.messages, self._activity.trace.intervals.thread
        leaving, leaving_weight = self._by_sender.candidates(layout)
        entering, entering_weight = self._by_receiver.candidates(layout)
        senders = threads[messages.send[entering]]
        entering = entering[(senders < layout.rows.start) | (senders >= layout.rows.stop)]
        rows = np.concatenate([leaving, entering])
        weights = np.repeat([leaving_weight, entering_weight], [len(leaving), len(entering)])
        senders, receivers = threads[messages.send[rows]], threads[messages.receive[rows]]
        tails = np.stack([layout.x(messages.send_time[rows]), layout.y(senders)], 1)
        tips = np.stack([layout.x(messages.receive_time[rows]), layout.y(receivers)], 1)
        # From edge to edge of the bars, short of their labels; along the edge for a message to oneself.
        inset = np.sign(receivers - senders) * layout.bar_height * 0.3
        to_self = (senders == receivers) * layout.bar_height * 0.4
        tails[:, 1] += inset + to_self
        tips[:, 1] += to_self - inset
        enters, leaves = _cut(tails, tips, layout.area)
        points = tails[:, None] + (tips - tails)[:, None] * np.stack([enters, leaves], 1)[:, :, None]
        seen = np.flatnonzero(enters <= leaves)
        drawn = seen[_thin(rows[seen], senders[seen], points[seen], layout)]
        drawn = drawn[np.lexsort((rows[drawn], messages.send_time[rows[drawn]]))]
        room_for_head = (enters[drawn] == 0) | (points[drawn, 1, 0] >= layout.area.left + HEAD_LENGTH)
        arrives = np.flatnonzero((leaves[drawn] == 1) & room_for_head)
        return Arrows(rows[drawn], points[drawn], arrives, round(weights[seen].sum()), bool((weights > 1).any()))


class _ByThread:
    """Messages by the thread of one end and by time, grouped by how long they took.

    A search must look back as far as the longest message lasts; the groups keep one slow message from slowing it.
    """

    def __init__(self, activity: Activity, rows: Ints, ends: Ints) -> None:
        self._activity = activity
        trace = activity.trace
        sent, received = trace.messages.send_time[rows], trace.messages.receive_time[rows]
        keys = activity.key(trace.intervals.thread[ends[rows]], np.minimum(sent, received))
        lengths = np.abs(received - sent)
        groups = (np.frexp(lengths)[1] // 2).astype(np.int8)
        order = np.lexsort((keys, groups))
        self._keys, self._rows = keys[order], rows[order]
        bounds = np.flatnonzero(np.diff(groups[order], prepend=-1, append=-1))
        self._groups = [(int(a), int(b), int(lengths[order[a:b]].max())) for a, b in pairwise(bounds)]

    def candidates(self, layout: Layout) -> tuple[Ints, float]:
        """The messages that may be in sight, or a sample of them, and how many each stands for."""
        if not self._groups:
            return self._rows, 1.0
        key, threads, focus = self._activity.key, layout.threads, layout.focus
        latest = key(threads, focus.end)
        firsts = np.concatenate(
            [
                a + np.searchsorted(self._keys[a:b], key(threads, focus.start - longest))
                for a, b, longest in self._groups
            ]
        )
        lasts = np.concatenate([a + np.searchsorted(self._keys[a:b], latest, "right") for a, b, _ in self._groups])
        totals = np.cumsum(lasts - firsts)
        total = int(totals[-1])
        picks = np.linspace(0, total, min(total, MOST_EXAMINED), endpoint=False).round().astype(np.int64)
        ranges = np.searchsorted(totals, picks, "right")
        return self._rows[lasts[ranges] - totals[ranges] + picks], max(1.0, total / MOST_EXAMINED)


def _cut(tails: Floats, tips: Floats, area: Rect) -> tuple[Floats, Floats]:
    """How far along each line it enters and leaves the area. It leaves first if it misses."""
    along = np.where(tips == tails, 1e-12, tips - tails)
    margin = 1e-6  # a line on the very edge is inside
    near = (np.array([area.left, area.top]) - margin - tails) / along
    far = (np.array([area.right, area.bottom]) + margin - tails) / along
    return np.minimum(near, far).max(1, initial=0), np.maximum(near, far).min(1, initial=1)


def _thin(rows: Ints, senders: Ints, points: Floats, layout: Layout) -> Ints:
    """Keep one arrow for each sender and stretch of time, so that bursts are thinned and a lone message stays."""
    if len(rows) <= NEVER_THINNED:
        return np.arange(len(rows))
    # Scrambled by row, not by place, and cut into stretches from time 0: panning keeps the same arrows.
    kept = np.argsort(rows.astype(np.uint32) * np.uint32(2654435761))
    places = points[:, 0, 0] - layout.x(0)
    lengths = np.hypot(*(points[:, 1] - points[:, 0]).T) + 2 * HEAD_LENGTH
    ink = layout.area.width * layout.area.height / AREA_PER_INK
    stretch = 4
    while stretch < 2 * layout.area.width:
        cells = places[kept] // stretch
        cells = (cells - cells.min()).astype(np.int64) << 32 | senders[kept]
        kept = kept[np.sort(np.unique(cells, return_index=True)[1])]
        if len(kept) <= MOST_DRAWN and lengths[kept].sum() <= ink:
            break
        stretch *= 2
    return kept[:MOST_DRAWN]
