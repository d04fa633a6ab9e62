"""The process that builds and runs one hand-in, within the sandbox. It is told nothing of what is expected.

Its arguments are the descriptor of its connection, and an empty folder.
"""

import ctypes
import errno
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE
from groundwork.findings import Finding
from groundwork.progress import Progress
from groundwork.words import format_bytes
from ide.workflows.grading.limits import Limits, Orders
from remote.job import Observer

_SET_DUMPABLE, _SET_CHILD_SUBREAPER = 4, 36
_MPI_FILES = 24 * MEBIBYTE  # its shared memory is in files, which count against the limit on a file's size
_FULL = ("SIGXFSZ", os.strerror(errno.ENOSPC), os.strerror(errno.EFBIG))


def serve(connection: Connection, folder: Path) -> None:
    orders: Orders = connection.recv()
    _restrict(orders)
    _furnish(orders, folder)
    from ide.workflows.labs.trials import Bench, Evidence  # only now, since numpy looks at the limits as it loads

    bench, trouble = Bench(folder / "work", folder / "runs", Observer(), Progress()), None
    try:
        for name, content in orders.files.items():
            (bench.work / name).parent.mkdir(parents=True, exist_ok=True)
            (bench.work / name).write_bytes(content)
    except OSError as error:
        trouble = Finding("bad_input", f"The hand-in cannot be unpacked: {error.strerror}.")
    while True:
        trial = connection.recv()
        try:
            evidence = Evidence(fault=trouble, hopeless=True) if trouble else bench(trial)
        except UserError as error:
            evidence = Evidence(fault=error.findings[0], hopeless=True)
        except OSError as error:
            evidence = Evidence(fault=Finding("crash", f"The run failed: {error.strerror}."), hopeless=True)
        if evidence.fault and (evidence.fault.kind == "disk_full" or any(map(str(evidence.fault).count, _FULL))):
            evidence.fault = over_disk(orders.limits)
        shutil.rmtree(bench.runs, ignore_errors=True)
        _reap()
        connection.send_bytes(evidence.model_copy(update={"run": None}).model_dump_json().encode())


def over_disk(limits: Limits) -> Finding:
    return Finding("disk_full", f"The program wrote or printed more than the limit of {format_bytes(limits.disk)}.")


def _restrict(orders: Orders) -> None:
    if sys.platform == "win32":
        return
    import resource

    for kind, most in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_DATA, orders.limits.memory),  # MPI maps far more address space than it uses
        (resource.RLIMIT_FSIZE, max(orders.limits.disk, _MPI_FILES)),
        (resource.RLIMIT_NPROC, orders.tasks),
    ):
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
    if orders.user is not None:  # no limit on processes binds root
        os.setgroups([])
        os.setgid(orders.user)
        os.setuid(orders.user)
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        prctl(_SET_DUMPABLE, 0, 0, 0, 0)  # the program must not reach our connection, or our memory
        prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # what it leaves behind stays in our family, where it is counted


def _furnish(orders: Orders, folder: Path) -> None:
    for name in ("work", "runs", "home", "tmp", "cache/rankloom"):
        (folder / name).mkdir(parents=True)
    (folder / "hosts.toml").write_text(orders.hosts, "utf-8")
    os.environ.update(HOME=str(folder / "home"), TMPDIR=str(folder / "tmp"), RANKLOOM_HOSTS=str(folder / "hosts.toml"))
    tempfile.tempdir = None
    os.chdir(folder)
    builds = folder / "cache/rankloom/builds"
    if orders.may_build:
        builds.symlink_to(orders.builds)
    else:
        shutil.copytree(orders.builds, builds)


def _reap() -> None:
    if sys.platform != "win32":
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    with suppress(EOFError):
        serve(Connection(int(sys.argv[1])), Path(sys.argv[2]))
