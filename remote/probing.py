"""The way to a running job's probes: its control file, the ranks' reports, and the host's addr2line."""

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from groundwork.progress import Progress
from remote.folder import HostFolder
from tracer.probes.orders import CONTROL_FILE
from tracer.probes.reports import Report, ReportReader

_NAME = re.compile(r"raw/((\d{1,9})-[\w-]+\.probes)", re.ASCII)
_MOST_BYTES, _MOST_FILES = 8 << 20, 500  # in one request


class JobEnded(Exception):
    pass


class ProbeLine:
    """It reads from the host and not from the run folder, so it works whoever follows the job."""

    def __init__(self, folder: HostFolder, progress: Progress) -> None:
        self._folder, self._progress = folder, progress
        self._files: dict[int, str] = {}
        self.readers: dict[int, ReportReader] = {}  # by rank
        self.has_begun = False  # whether a rank has got through MPI_Init

    def send(self, line: bytes) -> None:
        if self._folder.host.is_local:  # processes would take the cores from the job
            try:
                with Path(self._folder.path, CONTROL_FILE).open("ab", buffering=0) as file:
                    file.write(line)
            except FileNotFoundError:
                raise JobEnded from None
            return
        reply = self._folder.run(f"cat >>{CONTROL_FILE} || echo failed", line)
        if reply.code:
            raise JobEnded
        self._folder.check(type(reply)(len(reply.stdout), b"", reply.stderr), "Writing to the job")

    def receive(self) -> list[Report]:
        """What has been written since. Raises JobEnded once the job has, and there is no more."""
        ended, sizes = self._look()
        wanted = []
        for name, size in sorted(sizes.items()):
            # A script may start several programs. This keeps to the first.
            if (found := _NAME.fullmatch(name)) and self._files.setdefault(int(found[2]), name) == name:
                reader = self.readers.setdefault(int(found[2]), ReportReader(int(found[2])))
                wanted += [(name, reader, min(size - reader.length, _MOST_BYTES))] * (size > reader.length)
        reports = []
        for at in range(0, len(wanted), _MOST_FILES):
            batch = wanted[at : at + _MOST_FILES]
            for (_, reader, _), data in zip(batch, self._fetch(batch), strict=True):
                reports += reader.feed(data)
        if ended and not reports:
            raise JobEnded
        return reports

    def locate(self, addresses: Mapping[str, Iterable[int]], source_root: str) -> bytes:
        """What locate.sh says of these offsets into these files."""
        lines = [f"address\t0\t{offset:x}\t{image}\n" for image, offsets in addresses.items() for offset in offsets]
        script = f"""place=$(mktemp -d located.XXXXXX) && cat >"$place/all.notes" || exit
            RANKLOOM_RAW=$place sh monitor/locate.sh {shlex.quote(source_root)} && cat "$place/places"
            rm -rf "$place\""""
        return self._folder.run(script, "".join(lines).encode(errors="replace"), self._progress).stdout

    def _look(self) -> tuple[bool, dict[str, int]]:
        if self._folder.host.is_local:
            top = Path(self._folder.path)
            try:
                ended = (top / "exit").exists()
                paths = list((top / "raw").iterdir())
                self.has_begun |= any(path.suffix == ".notes" for path in paths)
                return ended, {f"raw/{path.name}": path.stat().st_size for path in paths if path.suffix == ".probes"}
            except FileNotFoundError:
                raise JobEnded from None
        # wc opens each file, which makes NFS look afresh.
        script = """[ ! -e exit ] || echo ended; set -- raw/*.notes; [ ! -e "$1" ] || echo begun
            printf '%s\\n' raw/*.probes | xargs wc -c 2>/dev/null; :"""
        reply = self._folder.run(script, progress=self._progress)
        if reply.code:
            raise JobEnded
        text = reply.stdout.decode(errors="replace")
        self.has_begun |= "begun" in text.split()
        return text.startswith("ended"), {name: int(size) for size, name in re.findall(r"(?m)^ *(\d+) (.*)$", text)}

    def _fetch(self, batch: list[tuple[str, ReportReader, int]]) -> list[bytes]:
        pieces = []
        if self._folder.host.is_local:
            try:
                for name, reader, length in batch:
                    with Path(self._folder.path, name).open("rb") as file:
                        file.seek(reader.length)
                        pieces.append(file.read(length))
            except FileNotFoundError:
                raise JobEnded from None
            return pieces
        script = "\n".join(f"tail -c +{reader.length + 1} {name} | head -c {length}" for name, reader, length in batch)
        data, at = self._folder.run(script, progress=self._progress).stdout, 0
        whole = len(data) == sum(length for *_, length in batch)  # or the next look tries again
        return [data[at : (at := at + length)] * whole for *_, length in batch]
