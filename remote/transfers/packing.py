"""Files as tar archives: one archive is many times faster than a request for each file."""

import hashlib
import shutil
import sys
import tarfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from remote.transfers.names import storable

PIECE_BYTES = 1 << 20
END = bytes(2 * tarfile.RECORDSIZE)
_DAY = 24 * 3600


@dataclass(frozen=True)
class Piece:
    """A stretch of an archive. All the pieces of some files, and then END, are their archive."""

    name: str  # the same for the same content
    parts: tuple[bytes | memoryview, ...]

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))


def packed(files: Mapping[str, bytes]) -> bytes:
    members = ((_header(name, content), content, _padding(content)) for name, content in files.items())
    return b"".join([*(part for member in members for part in member), END])


def pieces_of(name: str, content: bytes) -> Iterator[Piece]:
    for start in range(0, len(content) or 1, PIECE_BYTES):
        data, last = memoryview(content)[start : start + PIECE_BYTES], start + PIECE_BYTES >= len(content)
        digest = hashlib.sha256(ascii(None if start else (name, len(content))).encode())
        digest.update(data)
        parts = (b"" if start else _header(name, content), data, _padding(content) if last else b"")
        yield Piece(f"rankloom-{digest.hexdigest()[:32]}", parts)


def _header(name: str, content: bytes) -> bytes:
    member = tarfile.TarInfo(name)
    # Yesterday, so that whatever the program writes is newer even if the two clocks disagree.
    member.size, member.mtime = len(content), (int(time.time()) // _DAY - 1) * _DAY
    member.mode = 0o755 if content.startswith(b"#!") else 0o644
    return member.tobuf(tarfile.GNU_FORMAT, "utf-8")


def _padding(content: bytes) -> bytes:
    return bytes(-len(content) % tarfile.BLOCKSIZE)


def unpack(archive_file: Path, top: str, target: Path) -> None:
    """Only plain files below `top` are taken, and only into the target: the archive was made by another machine."""
    taken: set[str] = set()
    with tarfile.open(archive_file, mode="r:", encoding="utf-8") as archive:
        for member in archive:
            first, *parts = PurePosixPath(member.name).parts or ("",)
            if first != top or not parts or not (member.isfile() or member.islnk()):
                continue
            path = target.joinpath(*storable(parts, taken, sys.platform))
            if path.resolve().is_relative_to(target.resolve()) and (content := archive.extractfile(member)):
                path.parent.mkdir(parents=True, exist_ok=True)
                with content, path.open("wb") as file:
                    shutil.copyfileobj(content, file)
