"""The arrows of messages and one-sided transfers. Where they are dense, one stands for a bundle."""

from dataclasses import dataclass

import numpy as np

from tracer.table import Floats, Ints
from viz.analysis.timeline.links import Links
from viz.views.scene import Lines, Polygons, Shape
from viz.views.timeline import strokes
from viz.views.timeline.layout import Layout

MOST_DRAWN = 300
NEVER_BUNDLED = 64
AREA_PER_INK = 20  # arrows cover at most one part in this many of the rows
_BUNDLE_WIDTH = 2


@dataclass(frozen=True, eq=False)
class Arrows:
    """In the order of sending."""

    rows: Ints  # of a bundle, one of its links
    counts: Ints  # how many each stands for
    lines: Floats  # cut to the area
    arrives: np.ndarray  # whether the tip is in sight
    ranges: Ints  # from the first departure to the last arrival
    in_sight: int
    estimated: bool  # from a sample
    paired: bool  # whether all of a bundle go to one thread

    @property
    def bundled(self) -> bool:
        return len(self.rows) < self.in_sight

    def shapes(self, colour: str, head: str, layout: Layout) -> list[Shape]:
        size = min(strokes.HEAD_LENGTH, max(3.5, layout.row_height / 2.5))
        alone = self.counts == 1
        # A bundle is two lines side by side, which are many times quicker to paint than a wide one.
        sides = strokes.bands(self.lines[~alone], _BUNDLE_WIDTH - 1, size * self.arrives[~alone] / 2)
        return [
            Lines(self.lines[alone], colour, 0.7 if len(self.rows) > NEVER_BUNDLED else 0.85),
            Lines(sides.reshape(-1, 2, 2), colour, 0.5),
            Polygons(strokes.heads(self.lines[self.arrives], size), head, 0.7 if self.bundled else 0.9),
        ]


def link_lines(links: Links, rows: Ints, layout: Layout) -> Floats:
    """From edge to edge of the bars, short of their labels; along the edge for a message to oneself."""
    leaves, arrives = links.times(rows)
    above, below = layout.y(links.threads(rows, 0)), layout.y(links.threads(rows, 1))
    inset, to_self = np.sign(below - above) * layout.bar_height * 0.3, (above == below) * layout.bar_height * 0.4
    ends = [layout.x(leaves), above + inset + to_self, layout.x(arrives), below - inset + to_self]
    return np.stack(ends, 1).reshape(-1, 2, 2)


def find_arrows(links: Links, layout: Layout) -> Arrows:
    rows, weights = links.candidates(layout.threads, layout.focus.start, layout.focus.end)
    lines, touches, arrives = strokes.cut(link_lines(links, rows, layout), layout.area)
    rows, weights, lines, arrives = rows[touches], weights[touches], lines[touches], arrives[touches]
    bundles, paired = _bundle(links, rows, lines, layout)
    order = np.lexsort((links.times(rows)[0], bundles))
    sizes = np.bincount(bundles)
    firsts = np.cumsum(sizes) - sizes
    counts = np.rint(np.bincount(bundles, weights)).astype(np.int64)
    # A bundle is drawn where one of its links is. Each route picks at another place, or all would crowd in the middle.
    route = links.threads(rows[order[firsts]], 0) * 0.618034 + links.threads(rows[order[firsts]], 1) * 0.754878
    drawn = order[firsts + (route % 1 * sizes).astype(np.int64)]
    times = np.stack(links.times(rows[order]))
    ranges = np.stack([np.minimum.reduceat(times.min(0), firsts), np.maximum.reduceat(times.max(0), firsts)], 1)
    kept = np.lexsort((rows[drawn], ranges[:, 0]))
    if len(kept) > MOST_DRAWN:
        kept = kept[np.linspace(0, len(kept) - 1, MOST_DRAWN).astype(int)]
    chosen = drawn[kept]
    total, estimated = round(weights.sum()), bool((weights > 1).any())
    return Arrows(rows[chosen], counts[kept], lines[chosen], arrives[chosen], ranges[kept], total, estimated, paired)


def _bundle(links: Links, rows: Ints, lines: Floats, layout: Layout) -> tuple[Ints, bool]:
    """Number the bundles: one for each pair of threads and stretch of time, or for each sender if pairs are too many.

    The stretches are as short as the ink allows, and are counted from time 0, so that panning keeps them.
    """
    if len(rows) <= NEVER_BUNDLED:
        return np.arange(len(rows)), True
    senders = links.threads(rows, 0).astype(np.int64)
    ink = strokes.lengths(lines) + 3 * strokes.HEAD_LENGTH
    most_ink = layout.area.width * layout.area.height / AREA_PER_INK
    if len(rows) <= MOST_DRAWN and ink.sum() <= most_ink:
        return np.arange(len(rows)), True
    places = layout.x(links.times(rows)[0]) - layout.x(0)
    for between in (senders * len(layout.order) + links.threads(rows, 1), senders):
        routes = np.unique(between, return_inverse=True)[1]
        order = np.lexsort((places, routes))
        new_route = np.diff(routes[order], prepend=-1) > 0
        for stretch in 4 * 2 ** np.arange(int(np.log2(layout.area.width)) + 1):
            firsts = new_route | (np.diff(places[order] // stretch, prepend=-1) != 0)
            bundles = np.empty(len(rows), np.int64)
            bundles[order] = np.cumsum(firsts) - 1
            widths = np.where(np.bincount(bundles) > 1, _BUNDLE_WIDTH, 1)
            if len(widths) <= MOST_DRAWN and (ink[order[firsts]] * widths).sum() <= most_ink:
                return bundles, between is not senders
    return bundles, False
