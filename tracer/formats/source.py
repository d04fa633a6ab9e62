"""Another tool's file as a reader sees it: unpacked, in pieces, with progress, and with what was wrong in it."""

import codecs
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE
from groundwork.findings import Place
from groundwork.progress import Progress
from tracer.trace import Trace

HEAD = 1 << 16  # bytes, from which a format is recognised
PIECE = MEBIBYTE
LONGEST_LINE = 8 * MEBIBYTE
MOST_EXPANSION = 250  # traces pack to between a 5th and a 50th
_ANY_EXPANSION = 16 * MEBIBYTE
_GZIP = b"\x1f\x8b"
_READING_SHARE = 0.8  # of the progress bar


class Source:
    def __init__(self, path: Path, progress: Progress) -> None:
        self.path, self.progress = path, progress
        self.notes: list[str] = []  # what the trace lacks, and why
        self.fault = ""  # where and why the reading ended early

    def report(self, fraction: float) -> None:
        """Tell how much has been read, and raise Cancelled if the user stopped it."""
        self.progress.raise_if_cancelled()
        self.progress.report(f"Reading {self.path.name}", _READING_SHARE * min(fraction, 1))

    def broke(self, where: str, why: str) -> None:
        """The rest cannot be read, as in `broke("line 12", "it has too few fields")`. Only the first call counts."""
        self.fault = self.fault or f"{where}: {why}"

    def damaged(self, why: str, line: int | None = None) -> UserError:
        advice = "Copy it again, or have the tool that wrote it write it again."
        return UserError(f"This trace is damaged: {why}.", advice, Place(str(self.path), line))

    def refused(self, message: str, advice: str) -> UserError:
        return UserError(message, advice, Place(str(self.path)))

    @cached_property
    def head(self) -> bytes:
        """The start, unpacked. If it has a byte order mark, it comes as UTF-8 without one."""
        with self.path.open("rb") as file:
            head = file.read(HEAD)
        if head.startswith(_GZIP):
            unpacker, packed, head = zlib.decompressobj(31), head, b""
            with suppress(zlib.error):  # in small steps, to keep what lies before a fault
                for first in range(0, len(packed), 512):
                    if len(head) < HEAD:
                        head += unpacker.decompress(packed[first : first + 512], HEAD - len(head))
        return b"".join(_as_utf8([head]))

    def pieces(self) -> Iterator[bytes]:
        """The whole content, unpacked, in pieces of at most PIECE bytes."""
        size = max(1, self.path.stat().st_size)
        with self.path.open("rb") as file:

            def read(count: int) -> bytes:
                self.report(file.tell() / size)
                return file.read(count)

            is_packed = file.read(2) == _GZIP
            file.seek(0)
            yield from self._unpacked(read) if is_packed else iter(lambda: read(PIECE), b"")

    def text(self) -> Iterator[bytes]:
        """The pieces of a text. If it has a byte order mark, they come as UTF-8 without one."""
        return _as_utf8(self.pieces())

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Blocks of whole lines that each end in LF alone, with the number of each block's first line."""
        number, rest = 1, b""
        for piece in self.text():
            rest += piece
            if b"\r" in rest:  # a last one may be half of a CRLF
                rest = rest[:-1].replace(b"\r\n", b"\n") + rest[-1:]
                rest = rest[:-2] + b"\n" if rest.endswith(b"\r\n") else rest
                rest = rest[:-1].replace(b"\r", b"\n") + rest[-1:]
            if end := rest.rfind(b"\n") + 1:
                block, rest = rest[:end], rest[end:]
                yield number, block
                number += block.count(b"\n")
            if len(rest) > LONGEST_LINE:
                self.broke(f"line {number:,}", f"it is longer than {LONGEST_LINE // MEBIBYTE} MiB")
                return
        if rest.strip() and not self.fault:
            yield number, rest.removesuffix(b"\r") + b"\n"
            if not self.fault and not rest.endswith(b"\r"):
                self.notes.append(f"The last line, {number:,}, has no line end: the file may be cut short there.")

    def _unpacked(self, read: Callable[[int], bytes]) -> Iterator[bytes]:
        unpacker, taken, given, packed, piece, why = zlib.decompressobj(31), 0, 0, b"", bytearray(), ""
        while True:
            if not packed:
                packed = read(1 << 14)
                taken += len(packed)
            if unpacker.eof:  # several packed files may follow each other, or padding
                if not packed or not _GZIP.startswith(packed[:2]):
                    break
                unpacker = zlib.decompressobj(31)
            try:
                more = unpacker.decompress(packed, PIECE - len(piece))
            except zlib.error:
                why = "its compressed data is damaged"
                break
            if not (packed or more or unpacker.eof):
                why = "its compressed data ends too early"
                break
            packed = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
            piece += more
            given += len(more)
            if given > max(_ANY_EXPANSION, MOST_EXPANSION * taken):
                message = f"This file unpacks to over {MOST_EXPANSION} times its size, which no trace does."
                raise self.refused(message, "If it is one all the same, unpack it with gunzip and open the result.")
            if len(piece) == PIECE:
                yield bytes(piece)
                piece.clear()
        if piece:
            yield bytes(piece)
        if why:
            self.broke(f"byte {taken:,}", why)


def _as_utf8(pieces: Iterable[bytes]) -> Iterator[bytes]:
    decoder = None
    for number, piece in enumerate(pieces):
        if not number and piece[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            decoder = codecs.getincrementaldecoder("utf-16")("replace")
        if decoder:
            yield decoder.decode(piece).encode()
        else:
            yield piece if number else piece.removeprefix(codecs.BOM_UTF8)


def decoded(text: bytes) -> str:
    """A name from a file. Old tools wrote Latin-1."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")


@dataclass(frozen=True)
class Reader:
    name: str  # of the format, for people
    recognises: Callable[[bytes], bool]  # from `Source.head`
    read: Callable[[Source], Trace]
    companions: Callable[[Path], Iterable[Path]] = lambda path: ()  # the other files that it reads, if they exist
