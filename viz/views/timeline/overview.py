"""The strip that shows the whole run, and where the range lies in it."""

import numpy as np

from viz.analysis.index import Index
from viz.views.focus import Focus
from viz.views.palette import Theme
from viz.views.scene import Rect, Shape
from viz.views.timeline.bars import CLEAR, FADED, as_raster, stack
from viz.views.timeline.highlights import outline

HEIGHT = 18
_MOST_SEARCHES = 1 << 18
_THREADS_AT_ONCE = 256


class Overview:
    def __init__(self, index: Index) -> None:
        activity, threads = index.activity, np.arange(len(index.trace.threads))
        self._duration, self._states = max(1, index.trace.duration), list(activity.spans)
        columns = min(self._duration, 1000, max(100, _MOST_SEARCHES // max(1, len(threads))))
        edges = np.rint(np.linspace(0, self._duration, columns + 1)).astype(np.int64)
        self._times = np.zeros((len(self._states), 1, columns), np.float32)
        for first in range(0, len(threads), _THREADS_AT_ONCE):
            keys = activity.key(threads[first : first + _THREADS_AT_ONCE, None], edges)
            for times, spans in zip(self._times, activity.spans.values(), strict=True):
                times += spans.between(keys).sum(0)

    def window(self, strip: Rect, focus: Focus) -> Rect:
        width = max(5, round(focus.span / self._duration * strip.width))
        left = round(strip.left + (focus.start + focus.end) / 2 / self._duration * strip.width - width / 2)
        return Rect(max(strip.left, min(left, strip.right - width)), strip.top - 2, width, strip.height + 4)

    def draw(self, strip: Rect, focus: Focus, theme: Theme) -> list[Shape]:
        columns = self._times.shape[2]
        codes = np.full((1, HEIGHT, columns), CLEAR, np.uint8)
        if self._states:
            stack(self._times, self._states, codes)
        edges = np.linspace(0, self._duration, columns + 1)
        codes += np.uint8(FADED) * ((codes < FADED) & ((edges[1:] <= focus.start) | (edges[:-1] >= focus.end)))
        frame = outline(self.window(strip, focus), 2, theme.ink) if focus.span < self._duration else []
        return [as_raster(codes, strip, theme, focus.hidden), *frame]
