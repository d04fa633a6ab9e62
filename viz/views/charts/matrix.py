"""Who sends how much to whom."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from groundwork.words import counted
from tracer.table import Floats
from tracer.trace import State
from viz.analysis.ranges import pieces
from viz.analysis.selection import Selection
from viz.analysis.traffic import Pairs, Traffic, pairs
from viz.views.charts.axes import Scale, linear_scale, log_scale
from viz.views.charts.chart import Chart, no_messages, ranks_name, selecting_rank, selection_of
from viz.views.charts.sketch import Sketch
from viz.views.charts.traffic import kinds_offered, traffic_rows
from viz.views.charts.units import BYTES, COUNT, NANOSECONDS
from viz.views.focus import Focus
from viz.views.scene import Raster, Rect, Surface
from viz.views.view import Cell, Options, Picture, Sheet, Spot

_MEASURES = {"count": ("Messages", COUNT), "bytes": ("Bytes", BYTES), "time": ("Time in flight", NANOSECONDS)}
_RAMP = np.array([(250, 226, 110), (120, 200, 120), (40, 160, 160), (50, 105, 185), (85, 55, 150)])  # light to dark
_MOST_CELLS = 256  # along a side
_SMALLEST_CELL, _LARGEST_CELL = 4, 120
_WIDE_RANGE = 200  # beyond this ratio of most to least, colours are logarithmic
_KEY_WIDTH = 14


@dataclass(frozen=True, eq=False)
class Figures:
    exact: Pairs
    block: int
    blocks: Pairs
    chosen: Pairs | None  # the blocks with traffic of the selected code
    measure: str
    selection: Selection


class MatrixChart(Chart[Figures]):
    name = "matrix"
    title = "Communication matrix"
    group = "Messages"
    purpose = "Which ranks send how much to which?"

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"show": tuple(_MEASURES), **kinds_offered(self.trace)}

    def depends_on(self, focus: Focus) -> Hashable:
        selection = selection_of(focus)
        return focus.start, focus.end, State.ONE_SIDED in focus.hidden, selection.is_code and selection

    def measure(self, focus: Focus, options: Options) -> Figures:
        rows, selection = traffic_rows(self.index, focus, options), selection_of(focus)
        exact, block = pairs(self.index, rows, focus.start, focus.end), _block(len(self.trace.ranks), _MOST_CELLS)
        chosen = None
        if selection.is_code:
            rows = rows[self.index.shared(Traffic).chosen(selection)[rows]]
            chosen = pairs(self.index, rows, focus.start, focus.end).in_blocks(block)
        return Figures(exact, block, exact.in_blocks(block), chosen, options["show"], selection)

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        sketch, ranks = self.sketch(surface), len(self.trace.ranks)
        if not len(figures.exact.sender):
            return sketch.hint(no_messages(self.trace))
        (title, unit), layer = _MEASURES[figures.measure], list(_MEASURES).index(figures.measure)
        if figures.chosen:
            sketch.caption(f"Pairs with no messages of {figures.selection.describe(self.trace)} are faded.")
        self.explain_numbers(sketch)
        rest, line = sketch.rest, sketch.line
        left = surface.text_width(f"{ranks - 1:,}") + 8
        right = _KEY_WIDTH + 26 + surface.text_width("1,000 MiB")
        width, height = max(1, rest.width - left - right), max(1, rest.height - 3 * line - 14)
        block = max(figures.block, _block(ranks, int(min(width, height) / _SMALLEST_CELL)))
        side = -(-ranks // block)
        tall = max(1, min(_LARGEST_CELL, int(min(width, height) / side)))
        wide = max(tall, min(int(width / side), 2 * tall, round(surface.text_width("1,000 MiB"))))
        wide = wide if tall >= line else tall
        margin = round(rest.left + left + max(0, width - wide * side) / 2)
        area = Rect(margin, round(rest.top + 2 * line + 10), wide * side, tall * side)
        if block > 1:
            title += f", {block:,} by {block:,} ranks in a cell"
        sketch.text(rest.left, rest.top + line / 2, f"{title}: from the row's rank to the column's", room=rest.width)
        sums = np.stack([figures.blocks.grid(each, block // figures.block, side) for each in range(3)])
        values, used = sums[layer], sums[0] > 0
        least, most = values[values > 0].min(initial=np.inf), max(values.max(), 1)
        if most > _WIDE_RANGE * least:
            scale = log_scale(unit, least, most, area.height)
        else:
            scale = linear_scale(unit, 0, most, area.height)
        pixels = _colours(scale.share(values), sketch)
        if figures.chosen:
            pixels[figures.chosen.grid(0, block // figures.block, side) == 0, 3] = 60
        pixels[~used, 3] = 0
        sketch.box(area, sketch.theme.tint(0.05))
        sketch.shapes.append(Raster(area, pixels))
        _draw_grid(sketch, area, side, block)
        if tall >= line:
            labels = {cell: unit.short(values[cell]) for cell in zip(*np.nonzero(used), strict=True)}
            if max(map(surface.text_width, labels.values())) <= wide - 2:
                for (row, column), label in labels.items():
                    red, green, blue, opacity = pixels[row, column].tolist()
                    ink = "#06090c" if 0.3 * red + 0.59 * green + 0.11 * blue > 120 else "#ffffff"
                    x, y = area.left + (column + 0.5) * wide, area.top + (row + 0.5) * tall
                    sketch.text(x, y, label, ink if opacity == 255 else sketch.muted, "middle")
        _draw_key(sketch, Rect(area.right + 16, area.top, _KEY_WIDTH, area.height), scale)
        self._draw_selection(sketch, area, Rect(0, 0, wide, tall), block, focus)
        sketch.spot(
            area, lambda x, y: self._spot(sums, block, focus, int((y - area.top) / tall), int((x - area.left) / wide))
        )
        return sketch.picture()

    def _draw_selection(self, sketch: Sketch, area: Rect, cell: Rect, block: int, focus: Focus) -> None:
        def row(rank: int) -> Rect:
            return area._replace(top=area.top + rank // block * cell.height, height=cell.height)

        def column(rank: int) -> Rect:
            return area._replace(left=area.left + rank // block * cell.width, width=cell.width)

        if focus.message is not None:
            sender, receiver = (
                int(ends[focus.message]) for ends in (self.trace.messages.sender, self.trace.messages.receiver)
            )
            sketch.outline(
                Rect(column(receiver).left - 2, row(sender).top - 2, cell.width + 4, cell.height + 4), sketch.ink
            )
        elif focus.rank is not None:
            for band in (row(focus.rank), column(focus.rank)):
                sketch.outline(band, sketch.ink, 2 if cell.height > 12 else 1)

    def _spot(self, sums: Floats, block: int, focus: Focus, row: int, column: int) -> Spot:
        sender, receiver = (ranks_name(self.trace, place * block, block) for place in (row, column))
        count, size, time = sums[:, row, column]
        lines = [f"{sender} → {receiver}", f"{counted(int(count), 'message')}, {BYTES.words(size)}"]
        if count:
            lines.append(f"In flight for {NANOSECONDS.words(time)}; {NANOSECONDS.words(time / count)} on average")
        return Spot(lines, selecting_rank(focus, row * block))

    def sheet(self, figures: Figures) -> Sheet:
        found = figures.exact

        def rows() -> Iterator[tuple[Cell, ...]]:
            for piece in pieces(0, len(found.sender)):
                count, size, time = found.sums[:, piece]
                ranks = found.sender[piece].tolist(), found.receiver[piece].tolist()
                yield from zip(*ranks, map(int, count), map(int, size), (time / 1e9).tolist(), strict=True)

        return Sheet(["sender", "receiver", "messages", "size (bytes)", "time in flight (s)"], rows())


def _block(ranks: int, most_cells: int) -> int:
    """The least power of two that leaves no more cells."""
    return 1 << max(0, -(-ranks // max(1, most_cells)) - 1).bit_length()


def _colours(shares: Floats, sketch: Sketch) -> NDArray[np.uint8]:
    """More is further from the paper, in light and dark."""
    ramp = _RAMP if sketch.theme.paper > sketch.theme.ink else _RAMP[::-1]
    channels = [np.interp(shares, np.linspace(0, 1, len(ramp)), channel) for channel in ramp.T]
    return np.stack([*channels, np.full(shares.shape, 255)], axis=-1).astype(np.uint8)


def _draw_grid(sketch: Sketch, area: Rect, side: int, block: int) -> None:
    wide, tall = area.width / side, area.height / side
    if tall >= 10:
        for place in range(1, side):
            sketch.box(area._replace(left=area.left + place * wide, width=1), sketch.theme.paper)
            sketch.box(area._replace(top=area.top + place * tall, height=1), sketch.theme.paper)
    across = sketch.surface.text_width(f"{side * block - 1:,}") + 8
    for place in range(0, side, _block(int(across * (1 if block == 1 else 1.5)), int(wide))):
        sketch.text(
            area.left + (place + 0.5) * wide,
            area.top - sketch.line / 2 - 2,
            f"{place * block:,}",
            sketch.muted,
            "middle",
        )
    for place in range(0, side, _block(sketch.line * (1 if block == 1 else 2), int(tall))):
        sketch.text(area.left - 6, area.top + (place + 0.5) * tall, f"{place * block:,}", sketch.muted, "end")


def _draw_key(sketch: Sketch, rect: Rect, scale: Scale) -> None:
    sketch.shapes.append(Raster(rect, _colours(np.linspace(1, 0, 128)[:, None], sketch)))
    free = np.inf
    for value, label in scale.ticks:
        y = rect.bottom - float(scale.share(value)) * (rect.height - 1) - 1
        if y <= free:
            sketch.box(Rect(rect.right, round(y), 3, 1), sketch.muted)
            sketch.text(rect.right + 6, y, label, sketch.muted)
            free = y - sketch.line
