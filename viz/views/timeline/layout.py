"""Where times and threads lie on a surface."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tracer.table import Floats, Ints
from viz.views.focus import Focus
from viz.views.scene import Rect
from viz.views.timeline.rows import Rows


@dataclass(frozen=True)
class Layout:
    """A row holds a gap, its lanes of enclosing regions, its bar and a gap."""

    area: Rect
    focus: Focus
    order: Rows
    rows: range  # those in sight; its step is over 1 where there are more rows than pixels
    row_height: int
    lanes: int = 0
    lane_height: int = 0

    @cached_property
    def threads(self) -> Ints:
        return self.order.threads[self.rows.start : self.rows.stop : self.rows.step]

    @property
    def gap(self) -> int:
        return self.row_height // (10 if self.lanes else 6)

    @property
    def bar_top(self) -> int:
        """Within its row."""
        return self.gap + self.lanes * self.lane_height

    @property
    def bar_height(self) -> int:
        return self.row_height - self.bar_top - self.gap

    def x(self, time: ArrayLike) -> Floats:
        return np.asarray(self.area.left + (np.asarray(time) - self.focus.start) / self.focus.span * self.area.width)

    def row(self, thread: Ints | int) -> Ints:
        """Counted from the first in sight."""
        return np.asarray((self.order.places[thread] - self.rows.start) // self.rows.step)

    def top(self, thread: Ints | int) -> Floats:
        return np.asarray(self.area.top + self.row(thread) * float(self.row_height))

    def y(self, thread: Ints | int) -> Floats:
        """The middle of its bar."""
        return self.top(thread) + self.bar_top + self.bar_height / 2

    def shows(self, thread: Ints | int) -> np.ndarray:
        return np.asarray((self.row(thread) >= 0) & (self.row(thread) < len(self.rows)))

    def times(self, columns: float) -> Ints:
        """The edges of this many equal columns, or of one for each nanosecond if those are fewer."""
        count = max(1, min(round(columns), self.focus.span))
        return self.focus.start + np.rint(np.linspace(0, self.focus.span, count + 1)).astype(np.int64)

    def time_at(self, x: float) -> int:
        return self.focus.start + int((x - self.area.left) / self.area.width * self.focus.span)

    def thread_at(self, y: float) -> int | None:
        row = int((y - self.area.top) // self.row_height)
        return int(self.threads[row]) if 0 <= row < len(self.rows) else None
