"""An archive's files: the anchor, and the chunks and records of the others. No length in them is trusted."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tracer.formats.otf2.records import BIG_ENDIAN, HEADER_SIZE, LITTLE_ENDIAN, LONG, MAGIC, UNDEFINED, Mark
from tracer.formats.source import Source, decoded

Order = Literal["little", "big"]
_ORDERS: dict[int, Order] = {LITTLE_ENDIAN: "little", BIG_ENDIAN: "big"}
_SMALLEST_CHUNK, _LARGEST_CHUNK = 1 << 18, 1 << 24
_NEWEST_RECORDS = 2
_SION, _ZLIB = 2, 2
ENDS_EARLY = "the file ends too early"


class Broken(Exception):
    """A file cannot be read beyond this byte."""

    def __init__(self, at: int, why: str) -> None:
        self.at, self.why = at, why


def is_anchor(head: bytes) -> bool:
    return head[2:7] == MAGIC and head[0] == Mark.CHUNK and head[1] in _ORDERS


def parts_of(anchor: Path) -> tuple[Path, Path]:
    """The definitions and the folder of events. They share the anchor's name, unless that alone was changed."""
    stem = anchor.with_suffix("").name
    if not anchor.with_name(f"{stem}.def").exists():
        others = [each.stem for each in anchor.parent.glob("*.def") if each.with_suffix("").is_dir()]
        if len(others) == 1 and not anchor.with_name(f"{others[0]}.otf2").exists():
            stem = others[0]
    return anchor.with_name(f"{stem}.def"), anchor.with_name(stem)


@dataclass(frozen=True)
class Anchor:
    event_chunk: int
    definition_chunk: int
    creator: str
    properties: dict[str, str]


def read_anchor(source: Source) -> Anchor:
    head = source.head
    layout = struct.Struct(("<" if head[1] == LITTLE_ENDIAN else ">") + "7xxBBB x QQ BB 16x")
    *texts, rest = head[layout.size :].split(b"\0", 3)
    if len(texts) < 3:
        raise source.damaged("its anchor file is cut short")
    records, major, minor, events, definitions, substrate, compression = layout.unpack_from(head)
    if records > _NEWEST_RECORDS:
        raise source.refused(f"This archive is of OTF2 {major}.{minor}, whose records are new.", "Upgrade Rankloom.")
    if not all(_SMALLEST_CHUNK <= size <= _LARGEST_CHUNK for size in (events, definitions)):
        raise source.damaged("its anchor file gives an impossible size of chunks")
    if substrate == _SION or compression == _ZLIB:
        how = "in SIONlib containers" if substrate == _SION else "compressed"
        advice = "Record it as plain files: for Score-P, set SCOREP_TRACING_USE_SION=false."
        raise source.refused(f"This OTF2 archive's events are {how}, which Rankloom does not read.", advice)
    named = [decoded(text) for text in rest[4:].split(b"\0")[: 2 * int.from_bytes(rest[:4], _ORDERS[head[1]])]]
    return Anchor(events, definitions, decoded(texts[1]), dict(zip(named[::2], named[1::2], strict=False)))


def chunks(path: Path, size: int) -> Iterator[tuple[int, bytes, Order]]:
    """Each with its place in the file. Whoever asks for one more than there are has missed the file's end."""
    if not path.is_file():
        raise Broken(0, "the file is missing")
    with path.open("rb") as file:
        at, length = 0, path.stat().st_size
        while len(chunk := file.read(min(size, max(0, length - at)))) >= HEADER_SIZE:
            if chunk[0] != Mark.CHUNK or chunk[1] not in _ORDERS:
                raise Broken(at, "a chunk has no header")
            yield at, chunk, _ORDERS[chunk[1]]
            at += len(chunk)
    raise Broken(length, ENDS_EARLY)


def body_of(chunk: bytes, at: int, order: Order) -> tuple[int, int]:
    """Where the fields of the record that starts here begin and end, which may be beyond the chunk."""
    if at + 1 < len(chunk) and chunk[at + 1] != LONG:
        return at + 2, at + 2 + chunk[at + 1]
    return at + 10, at + 10 + int.from_bytes(chunk[at + 2 : at + 10], order)


def definition_records(path: Path, size: int) -> Iterator[tuple[int, "Fields"]]:
    for offset, chunk, order in chunks(path, size):
        at = HEADER_SIZE
        while at < len(chunk) and chunk[at] != Mark.END_OF_CHUNK:
            if chunk[at] in (Mark.END_OF_FILE, Mark.END_OF_BUFFER):
                return
            start, end = body_of(chunk, at, order)
            if end > len(chunk):
                raise Broken(offset + at, ENDS_EARLY if len(chunk) < size else "a record is longer than its chunk")
            yield chunk[at], Fields(chunk[start:end], order, offset + at)
            at = end


class Fields:
    """Of one record. Those that an older version did not write are UNDEFINED."""

    def __init__(self, content: bytes, order: Order, place: int) -> None:
        self._content, self._order, self._place, self._at = content, order, place, 0

    def _take(self, count: int) -> int:
        self._at += count
        if self._at > len(self._content) or count > 8:
            raise Broken(self._place, "a record's fields do not fit it")
        return int.from_bytes(self._content[self._at - count : self._at], self._order, signed=count == 8)

    def numbers(self, count: int) -> list[int]:
        return [UNDEFINED if (size := self._take(1)) == LONG else self._take(size) for _ in range(count)]

    def read(self, form: str) -> Any:
        if form == "s":
            text = self._content[self._at :].partition(b"\0")[0]
            self._at += len(text) + 1
            return decoded(text)
        if self._at >= len(self._content):
            return [] if form in "NB" else UNDEFINED
        if form in "NB":
            return self.numbers(self.read(form.lower()))
        return self.numbers(1)[0] if form == "n" else self._take(1 if form == "b" else 8)
