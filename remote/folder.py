"""A job's folder on its host.

start.sh, job.sh, rank.sh, tidy.sh   the scripts    work/     the program's files
program            what was compiled                monitor/  the monitoring library
stdout, stderr     the program's output             raw/      the library's records
by_rank/           a copy of each rank's stdout     api/      rankloom.h and rankloom_trace.py
stdin, stdin.end   its input so far; no more comes  uploaded  older than all that is made here
submission/        made by whoever submits it       started/  made by the job, or by a cancel before that
rank_exits         a line for each rank that ended  exit      written last of all
"""

import shlex
import time
import uuid
from collections.abc import Mapping
from pathlib import PurePosixPath

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote import shell
from remote.hosts.environment import in_environment
from remote.hosts.settings import Host
from remote.hosts.site import Site
from remote.transfers.packing import packed
from remote.transports.base import Reply, Transport


class HostFolder:
    """All that is needed of it once the job has been built."""

    def __init__(self, host: Host, transport: Transport, path: PurePosixPath) -> None:
        self.host, self.transport, self.path, self.id = host, transport, path, path.name
        # Local to each node, since mapped files must not be on NFS, and short, since it holds Unix sockets.
        self.scratch = f"/tmp/rankloom-{self.id[-12:]}"
        self.enter = f"cd {shlex.quote(str(path))} || exit\n"

    def run(self, script: str, stdin: bytes = b"", progress: Progress | None = None) -> Reply:
        return self.transport.run(self.enter + script, stdin, progress)

    def check(self, reply: Reply, doing: str) -> Reply:
        if reply.code:
            message = f"{doing} failed on {self.host.label}: {reply.complaint}."
            raise UserError(
                message, f"Check the space and permissions of {self.path.parent.parent}.", kind="host_setup"
            )
        return reply

    def add(self, files: Mapping[str, bytes]) -> None:
        self.check(self.run("tar xof -", packed(files)), "Uploading")

    def feed(self, data: bytes, offset: int) -> None:
        """The job's standard input from this offset on, or with b"" its end. Doing it again changes nothing."""
        part = f"stdin.{uuid.uuid4().hex}"
        append = f"""cat >{part} && [ $(wc -c <{part}) = {len(data)} ] && [ $(wc -c <stdin) = {offset} ] &&
            cat {part} >>stdin; rm -f {part}"""
        self.run(append if data else "true >stdin.end", data)

    def remove(self) -> None:
        """End whatever of the job still runs, and delete its folder."""
        script = shell.script("sweep", job_id=self.id) + f"sweep; rm -rf {shlex.join([str(self.path), self.scratch])}"
        self.transport.run(script)


class JobFolder(HostFolder):
    def __init__(self, site: Site, path: PurePosixPath | None = None) -> None:
        new = site.workdir / "jobs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:12]}"
        super().__init__(site.host, site.transport, path or new)
        self.site = site

    def run_tool(self, script: str, progress: Progress) -> Reply:
        """Run a script that needs the host's modules and may take long."""
        marked = f"export RANKLOOM_JOB={self.id}\n{in_environment(self.site.host, self.enter + script)}"
        return self.transport.run(marked, progress=progress)
