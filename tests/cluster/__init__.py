"""A throw-away cluster on this machine: real sshd, munge, Slurm and Grid Engine, and stand-ins for PBS.

It lives in a user namespace, so it needs no root. Each node has its own network, hostname, clock, processes and /tmp.
The only way in is one port on loopback. All of it ends with the process that started it, however that ends.
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.cluster import configuration
from tests.cluster.configuration import ADDRESSES, INSIDE, NODES, USER
from tests.sshd import hosts_toml

PACKAGES = Path(sys.prefix) / "cluster"  # scripts/cluster and scripts/test unpack them there
_NAMESPACES = "--map-user=1000 --map-group=1000 --keep-caps --net --mount --pid --fork --kill-child --mount-proc"


class Unavailable(Exception):
    """This machine cannot hold the cluster."""


@dataclass(frozen=True)
class Cluster:
    folder: Path
    port: int
    supervisor: subprocess.Popen

    @property
    def home(self):
        """The account's home folder, as seen from outside."""
        return self.folder / "home"

    def outside(self, path):
        """Where a path below the account's home, such as a job's folder, is seen from outside."""
        return self.folder / Path(path).relative_to(INSIDE)

    def settings(self, kind, **changes):
        """A table of the hosts file. `kind` is slurm, sge, pbs or machines. A change to None leaves that out."""
        settings = {
            "address": "127.0.0.1",
            "port": self.port,
            "user": USER,
            "key": str(self.home / ".ssh/id_ed25519"),
            "known_hosts": str(self.folder / "known_hosts"),
            "python": sys.executable,
            "scheduler": kind,
            "poll_interval": 1,
            "nodes": len(NODES),
        }
        if kind == "pbs":
            settings["modules"] = ["pbs"]
        if kind == "machines":
            settings |= {"scheduler": "none", "poll_interval": None, "nodes": None, "machines": list(NODES)}
        return {key: value for key, value in (settings | changes).items() if value is not None}

    def hosts_toml(self):
        tables = {kind: self.settings(kind) for kind in ("slurm", "sge", "pbs", "machines")}
        tables |= {f"{kind}-mpich": self.settings(kind, mpicc="mpicc.mpich") for kind in ("slurm", "sge")}
        return "\n".join(hosts_toml(name, table) for name, table in tables.items())

    def run(self, command, on="login"):
        """What a shell command prints, run by the account on a node."""
        return self._ask("run", on, command)

    def kill(self, node):
        self._ask("kill", node)

    def boot(self, node):
        self._ask("boot", node)

    def leftovers(self):
        """The processes and scratch folders that jobs have on any node."""
        find = "grep -ls RANKLOOM_JOB= /proc/[0-9]*/environ | xargs -r dirname | xargs -rI{} cat {}/comm"
        found = [f"{node}: {name}" for node in ADDRESSES for name in self.run(find, node).splitlines()]
        return found + [str(path.relative_to(self.folder)) for path in self.folder.glob("nodes/*/tmp/rankloom-*")]

    def _ask(self, *request):
        print(json.dumps(request), file=self.supervisor.stdin, flush=True)
        return self._answer()

    def _answer(self):
        line = self.supervisor.stdout.readline()
        if not line:
            logs = (f"{log.name}: {log.read_text()[-1500:]}" for log in sorted(self.folder.glob("logs/*")))
            raise RuntimeError("\n".join(["The cluster has stopped.", *logs]))
        return json.loads(line)


@contextmanager
def running_cluster(folder, port=0):
    """`folder` gets all that the cluster writes, and its hosts.toml."""
    if not (PACKAGES / "usr").is_dir():
        raise Unavailable("Slurm and Grid Engine (scripts/test fetches them)")
    unshare = ["unshare", *_NAMESPACES.split()]
    tried = subprocess.run([*unshare, "--time", "mount", "-t", "tmpfs", "run", "/run"], capture_output=True, text=True)
    if tried.returncode:
        raise Unavailable(f"user and time namespaces ({tried.stderr.strip()})")

    with socket.create_server(("127.0.0.1", port), backlog=128) as door:
        port = door.getsockname()[1]
        configuration.write(folder, port)
        environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "KEPT": "\n".join(configuration.kept_from_tmp())}
        command = [*unshare, sys.executable, Path(__file__).with_name("supervisor.py"), folder, PACKAGES]
        with (folder / "logs/supervisor").open("w") as log:
            supervisor = subprocess.Popen(
                [*command, str(door.fileno()), json.dumps(ADDRESSES)],
                env=environment | {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
                pass_fds=[door.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
    with supervisor:  # it ends, and all its namespaces with it, when its input does
        cluster = Cluster(folder, port, supervisor)
        cluster._answer()
        (folder / "hosts.toml").write_text(cluster.hosts_toml())
        yield cluster
