"""A table that draws only the rows in sight, so that it may have millions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from viz.views.charts.sketch import ACCENT, Sketch
from viz.views.palette import mix
from viz.views.scene import Rect
from viz.views.view import Options, Spot

ORDERS = ("descending", "ascending")  # the values of the option "order"
PINNED = -1
_PADDING = 7
_ARROW_ROOM = 12
_NARROWEST_TEXT = 110
_NARROWEST_PAINTING = 90


@dataclass(frozen=True)
class Column:
    """Its cells are words, or what `paint` draws into their rectangles. Both are asked by the row's place."""

    title: str
    words: Callable[[int], str] | None = None
    paint: Callable[[int, Rect], None] | None = None
    numeric: bool = True  # set flush right, never cut short, and sorted with the largest first
    sort: str = ""  # what a click on its head makes the option "sort"
    need: int = 0  # on a narrow surface, the columns with the lowest go first
    meaning: str = ""  # the tooltip of its head
    colour: Callable[[int], str] = lambda row: ""


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    length: int
    spot: Callable[[int], Spot | None] = lambda row: None
    selected: Callable[[int], bool] = lambda row: False
    options: Options | None = None  # "sort" and "order", if it can be sorted
    pinned: bool = False  # if not all rows fit, the row PINNED stays above them


def draw_table(sketch: Sketch, table: Table, first_row: int = 0, rect: Rect | None = None) -> tuple[int, int]:
    """Fills the rest of the sketch, or `rect`. Gives the `rows` of its Picture."""
    rect = rect or sketch.rest
    height = sketch.line + (8 if rect.height > 14 * sketch.line else 4)
    room = max(1, int(rect.height // height) - 1)
    pinned = [PINNED] if table.pinned and table.length > room > 1 else []
    shown = min(table.length, room - len(pinned))
    first = max(0, min(first_row, table.length - shown))
    rows = [*pinned, *range(first, first + shown)]
    body = Rect(rect.left, rect.top + height, rect.width, len(rows) * height)
    for place, row in enumerate(rows):
        band = body._replace(top=body.top + place * height, height=height)
        if table.selected(row):
            sketch.box(band, mix(sketch.theme.paper, ACCENT, 0.25))
            sketch.box(band._replace(width=3), ACCENT)
        elif row % 2:
            sketch.box(band, sketch.theme.tint(0.04))
    for place in range(len(pinned) + 1):
        sketch.box(body._replace(top=body.top + place * height - 1, height=1), sketch.theme.tint(0.45))
    sketch.spot(body, lambda x, y: table.spot(rows[int((y - body.top) // height)]))
    x = rect.left
    for column, width in _widths(sketch, table.columns, rows, rect.width):
        _draw_head(sketch, column, Rect(x, rect.top, width, height), table.options)
        for place, row in enumerate(rows):
            cell = Rect(x + _PADDING, body.top + place * height, width - 2 * _PADDING, height)
            if column.paint:
                column.paint(row, cell._replace(top=cell.top + height // 4, height=height - 2 * (height // 4)))
            elif column.words:
                _write(sketch, column, cell, column.words(row), column.colour(row))
        x += width
    return shown, table.length


def _write(sketch: Sketch, column: Column, cell: Rect, words: str, colour: str) -> None:
    y = cell.top + cell.height / 2
    if column.numeric and not column.paint:
        sketch.text(cell.right, y, words, colour, "end", cell.width + 1)
    else:
        sketch.text(cell.left, y, words, colour, room=cell.width + 1)


def _draw_head(sketch: Sketch, column: Column, rect: Rect, options: Options | None) -> None:
    cell = rect._replace(left=rect.left + _PADDING, width=rect.width - 2 * _PADDING)
    lines = [line for line in (column.title, column.meaning) if line]
    if not options or not column.sort:
        _write(sketch, column, cell, column.title, sketch.muted)
        if lines:
            sketch.spot(rect, Spot(lines))
        return
    current, descending = options["sort"] == column.sort, options["order"] == ORDERS[0]
    _write(sketch, column, cell, column.title, sketch.ink if current else sketch.muted)
    if current:
        width = sketch.surface.text_width(column.title)
        x = round(cell.right - width - 8 if column.numeric and not column.paint else cell.left + width + 8)
        for step in range(4):
            half = 4 - step if descending else step + 1
            sketch.box(Rect(x - half, round(rect.top + rect.height / 2) - 2 + step, 2 * half, 1), sketch.ink)
    order = ORDERS[descending if current else not column.numeric]
    sketch.spot(rect, Spot([*lines, "Click to sort by it."], options={"sort": column.sort, "order": order}))


def _widths(sketch: Sketch, columns: Sequence[Column], rows: Sequence[int], room: float) -> list[tuple[Column, float]]:
    """The columns that fit. Spare room goes first to text that would be cut, then to paintings, or else to all."""
    measure = sketch.surface.text_width
    sizes = []
    for column in columns:
        head = measure(column.title) + (_ARROW_ROOM if column.sort else 0)
        cells = max((measure(column.words(row)[:200]) for row in rows), default=0) if column.words else 0
        full = max(head, _NARROWEST_PAINTING if column.paint else cells)
        least = full if column.numeric or column.paint else max(head, min(full, max(_NARROWEST_TEXT, room / 4)))
        # In steps, so that the columns keep still while the rows scroll.
        least, full = (-(-size // 8) * 8 + 2 * _PADDING for size in (least, full))
        sizes.append((column, least, full))
    while len(sizes) > 1 and sum(least for _, least, _ in sizes) > room:
        sizes.remove(min(reversed(sizes), key=lambda size: size[0].need))
    spare = max(0, room - sum(least for _, least, _ in sizes))
    paintings = sum(column.paint is not None for column, _, _ in sizes)
    lacking = sum(full - least for _, least, full in sizes)
    given = min(lacking, spare * (0.7 if paintings else 1))
    widths = []
    for column, least, full in sizes:
        share = (column.paint is not None) / paintings if paintings else 1 / len(sizes)
        width = least + (full - least) * given / max(lacking, 1) + (spare - given) * share
        widths.append((column, min(room, width // 1)))
    return widths
