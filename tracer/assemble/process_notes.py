"""The lines of text that each process writes beside its words."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from tracer.table import Ints

_MOST_DIGITS = 20


class ProcessNotes:
    """A line that was cut short or damaged is passed over, and so is one of an unknown kind."""

    def __init__(self, path: Path) -> None:
        self._lines: dict[str, list[str]] = defaultdict(list)
        text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
        for line in text.split("\n")[:-1]:
            kind, _, rest = line.partition("\t")
            self._lines[kind].append(rest)

    def numbers(self, kind: str, count: int) -> Ints:
        """A row for each line of this kind, with its first `count` fields."""
        rows = [[_number(field) for field in line.split("\t")[:count]] for line in self._lines[kind]]
        return np.array([row for row in rows if len(row) == count and None not in row], np.int64).reshape(-1, count)

    def last(self, kind: str) -> int | None:
        return next(map(int, self.numbers(kind, 1)[-1:, 0]), None)

    def texts(self, kind: str) -> dict[int, str]:
        """By the number with which each line starts."""
        lines = (line.partition("\t") for line in self._lines[kind])
        return {number: text for first, _, text in lines if (number := _number(first)) is not None}


def _number(field: str) -> int | None:
    digits = field.removeprefix("-")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= _MOST_DIGITS):
        return None
    return number if -(1 << 63) <= (number := int(field)) < 1 << 63 else None
