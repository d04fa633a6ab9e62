"""What tests of every package need."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# Of all hosts in the tests. Many build the library, and tests/tracer builds it as users do.
# Open MPI would spend a third of a short job on looking for devices and on sharing megabytes of tables.
QUICK = {
    "RANKLOOM_CFLAGS": "-O0",
    "HWLOC_PLUGINS_PATH": os.devnull,
    "HWLOC_COMPONENTS": "-linuxio",
    "PMIX_MCA_gds": "hash",
}

# For tests that call mpiexec themselves.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,openib,ofi,uct",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def mpi_environment():
    """With a session folder for one launch: those that start together race for a shared one."""
    folder = tempfile.mkdtemp(dir=os.environ["RANKLOOM_TEST_COMMON"])
    return os.environ | OPEN_MPI | dict.fromkeys(("OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base"), folder)


def quick_profile():
    return "".join(f"export {name}={value}\n" for name, value in QUICK.items())


def need(*programs):
    """Skip where a program is missing. In CI that is a failure: the set-up must have installed it."""
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"not installed: {', '.join(missing)}")


def need_scheduled_open_mpi():
    """Debian's is built for Slurm and Grid Engine. The wheel that stands in for it without root is not."""
    need("/usr/bin/mpicc.openmpi")


def outside_sample(name):
    """A sample file that is kept beside the checkout, not in it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"no outside sample {name}")
    return path
