"""A job's folder on its host, and moving files in and out of it.

job.sh, rank.sh    the scripts                      work/     the program's files
program            what was compiled                monitor/  the monitoring library
stdout, stderr     the program's output             raw/      the library's records
rank_exits         a line for each rank that ended  exit      written last of all
stdin, stdin.end   its input so far; no more comes  api/      rankloom.h and rankloom_trace.py
uploaded           older than all that is made here
"""

import io
import shlex
import shutil
import tarfile
import time
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote import shell
from remote.environment import in_environment
from remote.job import Program
from remote.site import Site
from remote.transports.base import Reply
from tracer.runs import RunFolder

_DAY = 24 * 3600


class JobFolder:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.id = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:12]}"
        self.path = site.workdir / "jobs" / self.id
        # Local to each node, since mapped files must not be on NFS, and short, since it holds Unix sockets.
        self.scratch = f"/tmp/rankloom-{self.id[-12:]}"
        self._enter = f"cd {shlex.quote(str(self.path))} || exit\n"

    def run(self, script: str) -> Reply:
        return self.site.transport.run(self._enter + script)

    def run_tool(self, script: str, progress: Progress) -> Reply:
        """Run a script that needs the host's modules and may take long."""
        marked = f"export RANKLOOM_JOB={self.id}\n{in_environment(self.site.host, self._enter + script)}"
        return self.site.transport.run(marked, progress=progress)

    def check(self, reply: Reply, doing: str) -> Reply:
        if reply.code:
            message = f"{doing} failed on {self.site.host.label}: {reply.complaint}."
            raise UserError(message, f"Check the space and permissions of {self.site.workdir}.", kind="host_setup")
        return reply

    def upload(self, files: Mapping[str, bytes], program: Program, progress: Progress) -> None:
        """Make the folder, with these files and the program's."""
        given = {f"work/{name}": content for name, content in program.files.items()}
        folders = program.folders if program.recipe == "command" else (program.folder, *program.folders)
        steps = [
            shlex.join(["mkdir", "-p", "work", "raw", *(f"work/{name}" for name in folders)]),
            "tar xof -",
            *(shlex.join(["ln", "-s", target, f"work/{name}"]) for name, target in program.links.items()),
            ": >stdin && : >stdout && : >stderr",
        ]
        script = f"mkdir -m 700 {shlex.quote(str(self.path))} || exit\n{self._enter}{' && '.join(steps)}"
        self.check(self.site.transport.run(script, _packed({**files, **given, "uploaded": b""}), progress), "Uploading")

    def add(self, files: Mapping[str, bytes]) -> None:
        self.check(self.site.transport.run(f"{self._enter}tar xof -", _packed(files)), "Uploading")

    def feed(self, data: bytes) -> None:
        """More standard input for the job, or with b"" its end."""
        self.site.transport.run(self._enter + ("cat >>stdin" if data else ": >stdin.end"), data)

    def collect(self, run: RunFolder, inputs: Iterable[str]) -> None:
        """Bring back the records, and the files that the program made or changed."""
        script = (
            f"{self._enter}find {shlex.join(f'work/{name}' for name in inputs) or 'work'} "
            "-prune -type f ! -newer uploaded -exec rm -f {} + 2>/dev/null\n"
            "chmod -R u+rwX work; COPYFILE_DISABLE=1 tar cf - work raw"
        )
        with TemporaryFile(dir=run.path) as packed:
            complaints = io.BytesIO()
            code = self.site.transport.stream(script, b"", packed, complaints, Progress())
            self.check(Reply(code, b"", complaints.getvalue()), "Collecting the results")
            packed.seek(0)
            with tarfile.open(fileobj=packed, mode="r:", encoding="utf-8") as archive:
                _unpack(archive, {"work": run.files, "raw": run.raw})

    def remove(self) -> None:
        """End whatever of the job still runs, and delete its folder."""
        script = shell.script("sweep", job_id=self.id) + f"sweep; rm -rf {shlex.join([str(self.path), self.scratch])}"
        self.site.transport.run(script)


def _packed(files: Mapping[str, bytes]) -> bytes:
    # One archive is many times faster than a request for each file. All are dated yesterday, so that
    # whatever the program writes is newer even if the two clocks disagree.
    yesterday = int(time.time()) - _DAY
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(content), yesterday
            member.mode = 0o755 if content.startswith(b"#!") else 0o644
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _unpack(archive: tarfile.TarFile, targets: Mapping[str, Path]) -> None:
    """Only plain files are taken, and only into the targets: the archive was made by another machine."""
    for member in archive:
        top, *parts = PurePosixPath(member.name).parts or ("",)
        if top not in targets or not parts or not (member.isfile() or member.islnk()):
            continue
        path = targets[top].joinpath(*parts)
        if path.resolve().is_relative_to(targets[top].resolve()) and (content := archive.extractfile(member)):
            path.parent.mkdir(parents=True, exist_ok=True)
            with content, path.open("wb") as file:
                shutil.copyfileobj(content, file)
