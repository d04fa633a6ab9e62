"""What the writers share: whole columns turned into text, and the names of threads."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from groundwork.progress import Progress
from tracer.table import Ints
from tracer.trace import Trace

AT_ONCE = 1 << 16
STAGE = "Writing the trace"

Text = Any  # an Arrow array of strings, or one string for all rows


class Batches:
    """Cuts work of `total` rows into pieces, and reports on it."""

    def __init__(self, total: int, progress: Progress) -> None:
        self._total, self._done, self._progress = max(1, total), 0, progress

    def of(self, rows: int) -> Iterator[slice]:
        for first in range(0, rows, AT_ONCE):
            self._progress.raise_if_cancelled()
            self._progress.report(STAGE, min(1.0, self._done / self._total))
            yield slice(first, min(rows, first + AT_ONCE))
            self._done += min(AT_ONCE, rows - first)


def digits(numbers: ArrayLike) -> Text:
    return pa.array(np.ascontiguousarray(numbers)).cast(pa.string())


def decimal(numbers: ArrayLike, places: int) -> Text:
    """Whole numbers, none negative, with a point before their last places. Floats would lose nanoseconds."""
    return pc.binary_replace_slice(pc.ascii_lpad(digits(numbers), places + 1, "0"), -places, -places, ".")


def words(texts: Sequence[str]) -> Text:
    """For `picked`, which gives no text for NONE."""
    return pa.array([*texts, ""], pa.string())


def picked(texts: Text, rows: Ints) -> Text:
    return texts.take(np.where(rows < 0, len(texts) - 1, rows.astype(np.int64)))


def either(condition: ArrayLike, text: Text, otherwise: Text = "") -> Text:
    return pc.if_else(pa.array(np.asarray(condition)), text, otherwise)


def concatenated(*parts: Text, between: Text = "") -> Text:
    return pc.binary_join_element_wise(*parts, between)


def encoded(lines: Text) -> bytes:
    _, offsets, letters = lines.buffers()
    bounds = np.frombuffer(offsets, np.int32)[lines.offset :]
    return bytes(letters[int(bounds[0]) : int(bounds[len(lines)])]) if len(lines) else b""


def storable(text: str, longest: int = 2000) -> str:
    """Without what UTF-8 or a C string cannot hold."""
    return text[:longest].replace("\0", " ").encode(errors="replace").decode()


def thread_numbers(trace: Trace) -> Ints:
    """Of each thread within its rank."""
    return np.arange(len(trace.threads)) - np.searchsorted(trace.threads.rank, trace.threads.rank)


def thread_names(trace: Trace) -> list[str]:
    return [f"Thread {number}" if number else "Main thread" for number in thread_numbers(trace).tolist()]
