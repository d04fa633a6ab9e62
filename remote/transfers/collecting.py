"""Bringing back the files that a program made or changed. A download that was cut off goes on where it stopped."""

import io
import shlex
from collections.abc import Iterable
from typing import IO, cast

from groundwork.progress import Progress
from remote.folder import HostFolder
from remote.transfers.packing import unpack
from remote.transports.base import ConnectionLost, Reply
from tracer.runs import RunFolder

_OVERLAP = 1 << 16  # bytes that are fetched again, to see that the archive is the same as before
_ARCHIVE = "COPYFILE_DISABLE=1 tar cf - work"


def results_script(inputs: Iterable[str]) -> bytes:
    """For the file results.sh: it leaves only results in work/, and prints about how many KiB they are."""
    script = f"""find {shlex.join(f"work/{name}" for name in inputs) or "work"} \\
        -prune -type f ! -newer uploaded -exec rm -f {{}} + 2>/dev/null
        chmod -R u+rwX work
        [ -z "$(find work -type f | head -n 1)" ] || du -sk work
    """
    return script.encode(errors="surrogateescape")


class Download:
    def __init__(self, folder: HostFolder, run: RunFolder, progress: Progress) -> None:
        self._folder, self._run, self._progress = folder, run, progress

    def attempt(self) -> bool:
        """Whether all has come. Raises ConnectionLost only if nothing has."""
        said = self._folder.check(self._folder.run("sh results.sh"), "Collecting the results").stdout.split()
        if not said:
            return True
        part, complaints = self._run.partial_files, io.BytesIO()
        # The archive is made anew each time, so it takes no room on the host.
        with part.open("a+b") as file:
            had = file.seek(0, io.SEEK_END)
            start = file.seek(max(0, had - _OVERLAP))
            sink = _Sink(file, file.read(), 1024 * max(1, int(said[0]) if said[0].isdigit() else 0), self._progress)
            rest = f"{{ {_ARCHIVE} || echo >unreadable; }} | tail -c +{start + 1}; ! rm unreadable 2>/dev/null"
            script = self._folder.enter + (rest if start else _ARCHIVE)
            try:
                code = self._folder.transport.stream(script, b"", cast(IO[bytes], sink), complaints, self._progress)
            except ConnectionLost:
                if file.tell() > had:
                    return False
                raise
        self._folder.check(Reply(code, b"", complaints.getvalue()), "Collecting the results")
        if not sink.overlap:
            unpack(part, "work", self._run.files)
        part.unlink()
        return not sink.overlap


class _Sink:
    def __init__(self, file: IO[bytes], overlap: bytes, expected: int, progress: Progress) -> None:
        self._file, self._expected, self._progress = file, expected, progress
        self.overlap = overlap  # what is yet to come again; never empty once something else has come
        self._differs, self._percent = False, -1

    def write(self, data: bytes) -> int:
        again = data[: len(self.overlap)]
        self._differs = self._differs or not self.overlap.startswith(again)
        if not self._differs:
            self.overlap = self.overlap[len(again) :]
            self._file.write(data[len(again) :])
        if (percent := min(100, 100 * self._file.tell() // self._expected)) != self._percent:
            self._percent = percent
            self._progress.report("Collecting the files", percent / 100)
        return len(data)
