"""A view's numbers as a CSV file."""

import csv
import math
from pathlib import Path

from groundwork.files import replacing
from groundwork.words import inert_text
from viz.views.view import Cell, Sheet


def write_csv(sheet: Sheet, path: Path) -> None:
    """Row by row, since a table of messages may have millions."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_field, sheet.columns))
        writer.writerows(map(_field, row) for row in sheet.rows)


def _field(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return inert_text(cell.replace("\0", " "))
    if isinstance(cell, float):
        return float(f"{cell:.15g}") if math.isfinite(cell) else None
    return cell
