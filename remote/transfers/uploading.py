"""Making a job's folder. A host keeps the pieces of what it was sent, so only what has changed travels again."""

import shlex
from collections.abc import Iterable, Iterator, Mapping

from groundwork.progress import Progress
from remote.folder import HostFolder
from remote.job import Program
from remote.transfers.packing import Piece, packed, pieces_of

KEPT_DAYS = 7
_BATCH_BYTES = 2 << 20  # what a broken connection loses, and a step of the progress bar


def upload(folder: HostFolder, files: Mapping[str, bytes], program: Program, progress: Progress) -> None:
    """Make the folder, with these files and the program's."""
    files = {**files, **{f"work/{name}": content for name, content in program.files.items()}}
    folders = program.folders if program.recipe == "command" else (program.folder, *program.folders)
    make = f"mkdir -m 700 {shlex.quote(str(folder.path))} || exit\n{folder.enter}"
    before = shlex.join(["mkdir", "-p", "work", "raw", "by_rank", *(f"work/{name}" for name in folders)])
    after = [
        "[ -e uploaded ]",
        *(shlex.join(["ln", "-s", target, f"work/{name}"]) for name, target in program.links.items()),
        ": >stdin && : >stdout && : >stderr",
    ]
    if folder.host.is_local:
        progress.report("Preparing")
        script = make + " && ".join([before, "tar xof -", *after])
        folder.check(folder.transport.run(script, packed({**files, "uploaded": b""}), progress), "Uploading")
        return

    progress.report("Uploading")
    pieces = [piece for name, content in files.items() for piece in pieces_of(name, content)]
    _send_missing(folder, make, pieces, progress)
    join = "{ (cd ../../uploads && xargs cat) <pieces && cat; } | tar xof -"
    script = " && ".join([before, join, *after])
    tidy = f"find ../../uploads -type f -name 'rankloom-*' -mtime +{KEPT_DAYS} -exec rm -f {{}} + 2>/dev/null; :"
    folder.check(folder.run(f"{script} || exit\n{tidy}", packed({"uploaded": b""}), progress), "Uploading")


def _send_missing(folder: HostFolder, make: str, pieces: list[Piece], progress: Progress) -> None:
    ask = f"""{make}mkdir -p -m 700 ../../uploads incoming && cat >pieces || exit
        {{ cd ../../uploads && xargs touch -c; }} <pieces && cd - >/dev/null || exit
        while read -r piece; do [ -s "../../uploads/$piece" ] || echo "$piece"; done <pieces"""
    names = "".join(f"{piece.name}\n" for piece in pieces).encode()
    reply = folder.check(folder.transport.run(ask, names, progress), "Uploading")
    absent = set(reply.stdout.decode(errors="replace").split())
    missing = {piece.name: piece for piece in pieces if piece.name in absent}.values()
    sent, total = 0, sum(piece.size for piece in missing)
    # The last member shows that all before it are whole. Renaming is atomic, so no job sees half a piece.
    keep = "cd incoming && tar xmof - && rm whole && mv -f rankloom-* ../../../uploads/"
    for batch in _batches(missing):
        archive = packed({**{piece.name: b"".join(piece.parts) for piece in batch}, "whole": b""})
        folder.check(folder.run(keep, archive, progress), "Uploading")
        sent += sum(piece.size for piece in batch)
        progress.report("Uploading", sent / total)


def _batches(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += piece.size
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
