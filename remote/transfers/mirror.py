"""Copies of the files that only grow: the monitoring library's records, and each rank's output.

A copy's length says how far it has got, so copying goes on from there whatever has interrupted it.
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from groundwork.progress import Progress
from remote.folder import HostFolder
from remote.transports import is_connected
from remote.transports.base import Reply
from tracer.runs import RunFolder

_BATCH_BYTES, _BATCH_FILES = 4 << 20, 500
_NAME = re.compile(r"raw/(?:\w[\w-]*\.(?:events|notes|probes|buffer|rltasks)|places)|by_rank/\d+\.txt", re.ASCII)
# A note is written before any word that refers to it, so the notes are measured after the words.
_GROWING = ("raw/*.events", "raw/*.notes", "by_rank/*.txt")
_AT_THE_END = ("raw/*.buffer", "raw/*.probes", "raw/*.rltasks", "raw/place[s]")


class _Stretch(NamedTuple):
    name: str
    start: int
    length: int


class Mirror:
    def __init__(self, folder: HostFolder, run: RunFolder) -> None:
        self._folder, self._run = folder, run

    @property
    def is_connected(self) -> bool:
        return is_connected(self._folder.host)

    def catch_up(self, progress: Progress, ended: bool = False) -> None:
        """Copy what there is now."""
        if ended:  # it may be from `locate`
            (self._run.raw / "places").unlink(missing_ok=True)
        sizes = self._sizes(_GROWING + _AT_THE_END * ended, progress)
        wanted = [_Stretch(name, have, size - have) for name, size in sizes.items() if size > (have := self._has(name))]
        done, total = 0, sum(stretch.length for stretch in wanted)
        for batch in _batches(wanted):
            progress.raise_if_cancelled()
            for stretch, data in zip(batch, self._fetch(batch, progress), strict=True):
                self._copy_of(stretch.name).parent.mkdir(exist_ok=True)
                with self._copy_of(stretch.name).open("ab") as file:
                    done += file.write(data)
            progress.report("Collecting the trace", done / total)

    def locate(self, source_root: str, progress: Progress) -> None:
        """Find the source lines of the calls so far. The job does that itself only at its end."""
        script = f"""mkdir -p so_far && cat raw/*.notes | LC_ALL=C grep -a '^address' >so_far/all.notes
            RANKLOOM_RAW=so_far sh monitor/locate.sh {shlex.quote(source_root)} && cat so_far/places"""
        (self._run.raw / "places").write_bytes(self._folder.run(script, progress=progress).stdout)

    def _copy_of(self, name: str) -> Path:
        folder, _, file = name.partition("/")
        return (self._run.raw if folder == "raw" else self._run.rank_outputs) / file

    def _has(self, name: str) -> int:
        with suppress(FileNotFoundError):
            return self._copy_of(name).stat().st_size
        return 0

    def _sizes(self, patterns: tuple[str, ...], progress: Progress) -> dict[str, int]:
        if self._folder.host.is_local:  # processes would take the cores from the job
            top = Path(self._folder.path)
            paths = (path for pattern in patterns for path in top.glob(pattern) if path.is_file())
            found = [(path.relative_to(top).as_posix(), path.stat().st_size) for path in paths]
        else:
            # wc opens each file, which makes NFS look afresh. ls would tell what it remembers.
            script = f"printf '%s\\n' {' '.join(patterns)} | xargs wc -c 2>/dev/null; :"
            listing = self._folder.check(self._folder.run(script, progress=progress), "Collecting the trace").stdout
            rows = re.findall(r"^ *(\d+) (.*)$", listing.decode(errors="replace"), re.MULTILINE)
            found = [(name, int(size)) for size, name in rows]
        return {name: size for name, size in found if _NAME.fullmatch(name)}

    def _fetch(self, batch: list[_Stretch], progress: Progress) -> Iterator[bytes]:
        if self._folder.host.is_local:
            for name, start, length in batch:
                with Path(self._folder.path, name).open("rb") as file:
                    file.seek(start)
                    yield file.read(length)
            return
        script = "\n".join(
            f"tail -c +{start + 1} {name} | head -c {length}" if start else f"head -c {length} {name}"
            for name, start, length in batch
        )
        reply, at = self._folder.run(script, progress=progress), 0
        whole = len(reply.stdout) == sum(stretch.length for stretch in batch)
        self._folder.check(Reply(int(not whole), b"", reply.stderr or b"a file changed"), "Collecting the trace")
        for stretch in batch:
            yield reply.stdout[at : (at := at + stretch.length)]


def _batches(wanted: list[_Stretch]) -> Iterator[list[_Stretch]]:
    batch, room = [], _BATCH_BYTES
    for name, start, length in wanted:
        while length:
            taken = min(length, room)
            batch.append(_Stretch(name, start, taken))
            start, length, room = start + taken, length - taken, room - taken
            if not room or len(batch) == _BATCH_FILES:
                yield batch
                batch, room = [], _BATCH_BYTES
    if batch:
        yield batch
