"""Keeps the cluster up until Ctrl-C, or while a command runs. scripts/cluster starts this."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.cluster import Unavailable, running_cluster

_GREETING = """The cluster is up, with the hosts slurm, sge, slurm-mpich, sge-mpich, machines and pbs (stand-ins).
In another terminal:

    export RANKLOOM_HOSTS={hosts}
    rankloom doctor --on slurm
    ssh -F {config} cluster

Ctrl-C ends it and deletes all that it holds."""


def main():
    parser = argparse.ArgumentParser("scripts/cluster", description="Start a throw-away cluster on this machine.")
    parser.add_argument("--port", type=int, default=0, help="of its sshd on 127.0.0.1 (default: any that is free)")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="run this with RANKLOOM_HOSTS set, and then end")
    given = parser.parse_args()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt), TemporaryDirectory(prefix="cluster-") as name:
        try:
            with running_cluster(Path(name), given.port):
                return _use(Path(name), given.command)
        except Unavailable as lack:
            return f"This machine lacks {lack}."
        except (OSError, OverflowError, RuntimeError) as error:
            return str(error)
    return 0


def _use(folder, command):
    if command:
        return subprocess.call(command, env=os.environ | {"RANKLOOM_HOSTS": str(folder / "hosts.toml")})
    hosts, config = (shlex.quote(str(folder / name)) for name in ("hosts.toml", "ssh_config"))
    print(_GREETING.format(hosts=hosts, config=config), flush=True)
    return signal.pause()


sys.exit(main())
