"""Where times and rows lie on a surface."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tracer.table import Floats, Ints
from viz.views.focus import Focus
from viz.views.scene import Rect


@dataclass(frozen=True)
class Layout:
    area: Rect
    focus: Focus
    rows: range  # the threads in sight
    row_height: int

    @property
    def threads(self) -> Ints:
        return np.arange(self.rows.start, self.rows.stop)

    @property
    def gap(self) -> int:
        """Between a bar and each edge of its row."""
        return self.row_height // 6

    @property
    def bar_height(self) -> int:
        return self.row_height - 2 * self.gap

    def x(self, time: ArrayLike) -> Floats:
        return np.asarray(self.area.left + (np.asarray(time) - self.focus.start) / self.focus.span * self.area.width)

    def y(self, thread: ArrayLike) -> Floats:
        """The middle of its row."""
        return np.asarray(self.area.top + (np.asarray(thread) - self.rows.start + 0.5) * self.row_height)

    def time_at(self, x: float) -> int:
        return self.focus.start + int((x - self.area.left) / self.area.width * self.focus.span)

    def thread_at(self, x: float, y: float) -> int | None:
        thread = self.rows.start + int((y - self.area.top) // self.row_height)
        return thread if thread in self.rows and self.area.left <= x < self.area.right else None
