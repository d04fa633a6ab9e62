"""The files of the cluster. Its nodes see their folder as /run/cluster."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.sshd import make_key

USER = "tester"
INSIDE = "/run/cluster"
NODES = ("node1", "node2")
CORES = 4  # what each node claims to have
ADDRESSES = {name: f"10.77.0.{number}" for number, name in enumerate(("login", *NODES), 10)}
_HERE = Path(__file__).parent


def kept_from_tmp():
    """What the nodes need of the machine's /tmp, which their own hides."""
    needed = {Path(path).resolve() for path in (sys.prefix, sys.base_prefix)}
    return sorted(str(path) for path in needed if path.is_relative_to("/tmp"))


def write(folder, port):
    for name in ("etc", "logs", "nodes", "slurm", "pbs/bin", "pbs/jobs", "home/.ssh", "small"):
        (folder / name).mkdir(parents=True)
    host_key, user_key = make_key(folder / "etc/host_key"), make_key(folder / "home/.ssh/id_ed25519")
    files = {
        "known_hosts": f"[127.0.0.1]:{port} {host_key}",
        "ssh_config": f"Host cluster\nHostName 127.0.0.1\nPort {port}\nUser {USER}\nIdentitiesOnly yes\n"
        f'IdentityFile "{folder}/home/.ssh/id_ed25519"\nUserKnownHostsFile "{folder}/known_hosts"',
        "home/.ssh/known_hosts": f"* {host_key}",
        "home/.ssh/authorized_keys": user_key,
        "home/.ssh/config": "KexAlgorithms curve25519-sha256",  # the default takes a tenth of a second
        "home/.profile": _profile(),
        "etc/passwd": f"root:x:0:0::/:/bin/sh\n{USER}:*:1000:1000::{INSIDE}/home:/bin/bash\nnobody:x:65534:65534::/:",
        "etc/group": f"root:x:0:\n{USER}:x:1000:\nnogroup:x:65534:",
        "etc/hosts": "127.0.0.1 localhost\n" + "\n".join(f"{address} {name}" for name, address in ADDRESSES.items()),
        "etc/environment": "\n".join(f"export {name}={value}" for name, value in _ENVIRONMENT.items()),
        "etc/sshd_config": _SSHD + " ".join(f"{name}={value}" for name, value in _ENVIRONMENT.items()),
        "etc/slurm.conf": _SLURM,
        "etc/cgroup.conf": "CgroupPlugin=cgroup/v1",
        "pbs/bin/stand-in": f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -IS {INSIDE}/pbs/pbs.py "${{0##*/}}" "$@"',
    }
    for name, text in files.items():
        (folder / name).write_text(text + "\n")
        (folder / name).chmod(0o700 if "/bin/" in name else 0o600)
    (folder / "etc/munge.key").touch(0o600)
    (folder / "etc/munge.key").write_bytes(os.urandom(128))
    for name in ("node.sh", "services.sh", "gridengine.sh"):
        shutil.copy(_HERE / name, folder / "etc")
    subprocess.run(["cc", "-shared", "-fPIC", _HERE / "no_flush.c", "-o", folder / "etc/no_flush.so"], check=True)
    shutil.copy(_HERE / "pbs.py", folder / "pbs")
    for command in ("qsub", "qstat", "qselect", "qdel", "pbsdsh", "pbsnodes"):
        (folder / "pbs/bin" / command).symlink_to("stand-in")


def _profile():
    # Where scripts/start could not install a compiler and MPI, they are in the environment.
    shared = ("LD_LIBRARY_PATH", "LIBRARY_PATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
    exports = "".join(f"export {name}={shlex.quote(os.environ[name])}\n" for name in shared if name in os.environ)
    return f"""{exports}export PATH=/usr/bin:/bin:{shlex.quote(f"{sys.prefix}/system/usr/bin:{sys.prefix}/bin")}
. {INSIDE}/etc/environment
export LD_PRELOAD={INSIDE}/etc/no_flush.so
echo "Welcome to the throw-away cluster."
module() {{
    [ "$*" = "load pbs" ] && PATH={INSIDE}/pbs/bin:$PATH && return
    echo "ERROR: Unable to locate a modulefile for '$2'" >&2
    return 1
}}"""


_ENVIRONMENT = {
    "SLURM_CONF": f"{INSIDE}/etc/slurm.conf",
    "SGE_ROOT": f"{INSIDE}/sge",
    "SGE_CELL": "default",
    "SGE_QMASTER_PORT": 6444,
    "SGE_EXECD_PORT": 6445,
    # The nodes have no fast network to look for, and claim more cores than there are.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "UCX_TLS": "self,tcp",
    "UCX_NET_DEVICES": "eth0",
    # The cycle counter is the same on all nodes; this clock is not.
    "RANKLOOM_CLOCK": "portable",
}

_SSHD = f"""HostKey {INSIDE}/etc/host_key
AllowUsers {USER}
PasswordAuthentication no
KbdInteractiveAuthentication no
StrictModes no
UsePAM no
PidFile none
SetEnv """

_SLURM = f"""ClusterName=throwaway
SlurmctldHost=login
SlurmUser={USER}
SlurmdUser={USER}
StateSaveLocation={INSIDE}/slurm
SlurmdSpoolDir=/tmp/slurmd
SlurmctldPidFile=/tmp/slurmctld.pid
SlurmdPidFile=/tmp/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdTimeout=30
ReturnToService=2
NodeName={",".join(NODES)} CPUs={CORES} RealMemory=4000
PartitionName=short Nodes=ALL MaxTime=10
PartitionName=main Nodes=ALL Default=YES"""
