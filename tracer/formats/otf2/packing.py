"""Records as bytes, and files as chunks of them."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tracer.formats.otf2.records import (
    DEFINITIONS,
    EVENTS,
    HEADER_SIZE,
    LITTLE_ENDIAN,
    LONG,
    UNDEFINED,
    WITHOUT_LENGTH,
    Definition,
    Event,
    Mark,
)
from tracer.formats.writing import storable
from tracer.table import Ints

_SPARE = 16  # OTF2's reader wants room after a chunk's last record
_POWERS = 1 << 8 * np.arange(8, dtype=np.uint64)

Field = tuple[NDArray[np.uint8], Ints]  # each row's bytes, and how many of them count


def _number(value: int) -> bytes:
    if value == UNDEFINED:
        return bytes([LONG])
    size = (value.bit_length() + 7) // 8
    return bytes([size]) + value.to_bytes(size, "little")


def definition(of: Definition, /, **fields: Any) -> bytes:
    """A field that is left out is 0."""
    body = b""
    for name, form in DEFINITIONS[of].items():
        value = fields.pop(name, 0)
        if form == "s":
            body += storable(value).encode() + b"\0"
        elif form in "NB":
            body += (_number(len(value)) if form == "N" else bytes([len(value)])) + b"".join(map(_number, value))
        else:
            body += bytes([value]) if form == "b" else _number(int(value))
    assert not fields, fields
    return bytes([of]) + (bytes([len(body)]) if len(body) < LONG else struct.pack("<BQ", LONG, len(body))) + body


@dataclass(frozen=True, eq=False)
class Attribute:
    id: int
    type: int
    values: Ints  # UNDEFINED for an event that lacks it


def _field(form: str, values: Ints | int, count: int) -> Field:
    numbers = np.ascontiguousarray(np.broadcast_to(values, count), "<i8")
    matrix = numbers.view(np.uint8).reshape(count, 8)
    if form != "n":
        width = 1 if form == "b" else 8
        return matrix[:, :width], np.full(count, width)
    is_undefined = numbers == UNDEFINED
    size = np.where(is_undefined, 0, np.searchsorted(_POWERS, numbers.view("<u8"), "right"))
    return np.column_stack([np.where(is_undefined, LONG, size).astype(np.uint8), matrix[:, : size.max()]]), size + 1


def _record(kind: int, fields: Sequence[Field], count: int) -> list[Field]:
    length = [] if kind in WITHOUT_LENGTH else [_field("b", sum(size for _, size in fields), count)]
    return [_field("b", kind, count), *length, *fields]


def events(kind: Event, times: Ints, fields: Mapping[str, Ints | int], attributes: Sequence[Attribute] = ()) -> Any:
    """An Arrow array with the bytes of each. Every one has its time, so that any may be the first of a chunk."""
    count = len(times)
    parts = [_field("b", Mark.TIME, count), _field("q", times, count)]
    if present := [(each, has) for each in attributes if (has := each.values != UNDEFINED).any()]:
        number = np.sum([has for _, has in present], axis=0)
        listed = [_field("n", number, count)]
        for each, has in present:
            entry = (_field("n", each.id, count), _field("b", each.type, count), _field("n", each.values, count))
            listed += [(matrix, size * has) for matrix, size in entry]
        parts += [(matrix, size * (number > 0)) for matrix, size in _record(Mark.ATTRIBUTES, listed, count)]
    parts += _record(kind, [_field(form, fields.get(name, 0), count) for name, form in EVENTS[kind].items()], count)
    kept = np.hstack([np.arange(matrix.shape[1]) < size[:, None] for matrix, size in parts])
    offsets = np.append(0, np.cumsum(sum(size for _, size in parts))).astype(np.int32)
    content = np.hstack([matrix for matrix, _ in parts])[kept]
    buffers: list[Any] = [None, pa.py_buffer(offsets.data), pa.py_buffer(content.data)]
    return pa.Array.from_buffers(pa.binary(), count, buffers)


class Chunks:
    """A file that is being written."""

    def __init__(self, file: BinaryIO, size: int, numbered: bool) -> None:
        self._file, self._size, self._numbered = file, size, numbered
        self._content, self._first, self._last = bytearray(), 1, 0

    def add(self, content: bytes, bounds: Ints) -> None:
        """The records that lie between these places."""
        while len(bounds) > 1:
            room = self._size - HEADER_SIZE - _SPARE - len(self._content)
            fitting = int(np.searchsorted(bounds, int(bounds[0]) + room, "right")) - 1
            assert fitting or self._content
            self._content += content[bounds[0] : bounds[fitting]]
            self._last += fitting * self._numbered
            bounds = bounds[fitting:]
            if len(bounds) > 1:
                self._write(bytes(self._size - HEADER_SIZE - len(self._content)))

    def finish(self) -> None:
        self._write(bytes([Mark.END_OF_FILE, Mark.END_OF_BUFFER]))

    def _write(self, end: bytes) -> None:
        self._file.write(struct.pack("<BBQQ", Mark.CHUNK, LITTLE_ENDIAN, self._first, self._last) + self._content + end)
        self._content, self._first = bytearray(), self._last + 1
