"""Lines of text cut into fields, a whole block at a time and without a Python object for each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tracer.formats.source import Source, decoded
from tracer.table import Floats, Ints

Mask = NDArray[np.bool_]
Parsed = TypeVar("Parsed")

_WHOLE, _REAL = r"^-?[0-9]{1,18}$", r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,4})?$"
_NEWLINE, _QUOTE, _COMMENT = b'\n"#'


class BadLine(Exception):
    def __init__(self, line: int, why: str) -> None:
        self.line, self.why = int(line), why


@dataclass(frozen=True, eq=False)
class Fields:
    """A row is a line that has any field. Whatever cannot be read as it was asked for raises BadLine."""

    block: bytes
    edges: Ints  # the start and the end of each field in turn
    first: Ints  # of each row, its first field
    count: Ints
    line: Ints

    @classmethod
    def of(cls, block: bytes, line: int, separator: str = "", quoted: bool = False) -> Self:
        """White space always separates. If fields may be `quoted`, one that begins with # ends its line."""
        letters = np.frombuffer(block, np.uint8)
        in_field, breaks = np.zeros(len(letters) + 1, bool), np.flatnonzero(letters == _NEWLINE)
        np.greater(letters, 32, out=in_field[1:])
        if separator:
            in_field[1:] &= letters != ord(separator)
        has_quotes = quoted and _QUOTE in block
        if has_quotes:
            in_field[1:] |= _within_quotes(letters, breaks)
        edges = np.flatnonzero(in_field[1:] != in_field[:-1]).astype(np.int32)
        starts, ends = edges[0::2], edges[1::2]
        beyond = np.searchsorted(starts, breaks.astype(np.int32))
        first = np.append(0, beyond[:-1])
        if quoted and _COMMENT in block:
            comments = np.flatnonzero(letters[starts] == _COMMENT)
            np.minimum.at(beyond, np.searchsorted(breaks, starts[comments]), comments)
        if has_quotes:
            bare = (letters[starts] == _QUOTE) & (letters[ends - 1] == _QUOTE) & (ends - starts > 1)
            starts += bare
            ends -= bare
        rows = np.flatnonzero(beyond > first)
        return cls(block, edges, first[rows], (beyond - first)[rows], rows + line)

    def __len__(self) -> int:
        return len(self.first)

    def only(self, rows: Ints | Mask | slice) -> Self:
        return replace(self, first=self.first[rows], count=self.count[rows], line=self.line[rows])

    def initials(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.block, np.uint8)[self.edges[2 * self.first]]

    def texts(self, row: int, first: int = 0, most: int = 64) -> list[str]:
        """Some fields of a rare line, such as a definition."""
        start = int(self.first[row])
        edges = self.edges[2 * (start + first) : 2 * (start + min(int(self.count[row]), first + most))].tolist()
        return [decoded(self.block[a:b]) for a, b in zip(edges[0::2], edges[1::2], strict=True)]

    def require(self, rows: Ints, fine: Mask, why: str) -> None:
        if not fine.all():
            raise BadLine(self.line[rows[~fine]].min(), why)

    def words(self, rows: Ints, place: Ints | int) -> Any:
        self.require(rows, self.count[rows] > place, "it has too few fields")
        buffers: list[Any] = [None, pa.py_buffer(self.edges.data), pa.py_buffer(self.block)]
        if not len(rows):
            return pa.array([], pa.binary())
        return pa.Array.from_buffers(pa.binary(), len(self.edges) - 1, buffers).take(2 * (self.first[rows] + place))

    def wholes(self, rows: Ints, place: Ints | int, otherwise: int | None = None) -> Ints:
        values: Ints = self._numbers(rows, place, pa.int64(), _WHOLE, otherwise)
        return values

    def reals(self, rows: Ints, place: Ints | int, otherwise: float | None = None) -> Floats:
        values: Floats = self._numbers(rows, place, pa.float64(), _REAL, otherwise)
        return values

    def _numbers(self, rows: Ints, place: Ints | int, kind: Any, pattern: str, otherwise: float | None) -> Any:
        words = self.words(rows, place)
        try:
            return words.cast(kind).to_numpy()
        except pa.ArrowInvalid:
            fine = pc.match_substring_regex(words, pattern)
        if otherwise is None:
            self.require(rows, fine.to_numpy(zero_copy_only=False), "it has something else where a number belongs")
        return pc.if_else(fine, words, pa.scalar(str(otherwise).encode())).cast(kind).to_numpy()


def _within_quotes(letters: NDArray[np.uint8], breaks: Ints) -> Mask:
    """A quote that is left open ends with its line."""
    toggles = letters == _QUOTE
    quotes = np.bincount(np.searchsorted(breaks, np.flatnonzero(toggles)), minlength=len(breaks))
    toggles[breaks[quotes % 2 == 1]] = True
    return np.logical_xor.accumulate(toggles)


def parsed_blocks(
    source: Source, parse: Callable[[Fields], Parsed], separator: str = "", quoted: bool = False
) -> Iterator[Parsed]:
    """What `parse` makes of each block, up to the first bad line. It may be given the same lines again."""
    for line, block in source.lines():
        fields, fault = Fields.of(block, line, separator, quoted), None
        while len(fields):
            try:
                yield parse(fields)
                break
            except BadLine as bad:
                fields, fault = fields.only(fields.line < bad.line), bad
        if fault:
            source.broke(f"line {fault.line:,}", fault.why)
            return


def distinct(words: Any) -> tuple[list[str], Ints]:
    """The different words, and which of them each one is."""
    encoded = words.dictionary_encode()
    return [decoded(word) for word in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def head_lines(head: bytes) -> Iterable[list[bytes]]:
    """The words of the first lines that are not blank, for recognising a format."""
    return (words for line in head[:4096].splitlines() if (words := line.split()))
