"""Ways to start the ranks of a job."""

import re
import shlex
from dataclasses import dataclass, field

from groundwork.errors import UserError
from remote.hosts.resources import Layout
from remote.hosts.settings import Host, hosts_file
from remote.hosts.site import Site

# A slip of the finger must not fill a machine with processes.
_MOST_RANKS, _MOST_RANKS_PER_CORE = 512, 8
_MOST_QUEUED_RANKS = 1_000_000
_OPEN_MPI = re.compile(r"(?:\((?:Open MPI|OpenRTE)\)|: Open MPI) ((\d+)\S*)")
_PBS_SLOTS = """uniq -c "$PBS_NODEFILE" | awk '{ print $2 ":" $1 }' | paste -s -d , -"""


@dataclass(frozen=True)
class Launcher:
    mpi: str  # its name and version, for people
    words: list[str]
    defaults: dict[str, str] = field(default_factory=dict)  # variables, unless the user has set them
    trusted: bool = False  # whether it is known to belong to the MPI that the program is built with
    from_job: str = ""  # more words, as shell text, which only the running job can fill in

    @property
    def command(self) -> str:
        return f"{shlex.join(self.words)} {self.from_job}".rstrip()


def lay_out(host: Host, ranks: int) -> Layout:
    if host.scheduler not in (None, "none"):
        return Layout.of(ranks, host.nodes, host.ranks_per_node)
    machines = max(1, len(host.machines))
    layout = Layout.of(ranks, host.nodes or (None if host.ranks_per_node else machines), host.ranks_per_node)
    if (layout.nodes or 1) > machines:
        message = f"The job needs {layout.nodes} nodes, but {host.label} has no scheduler and {machines} to run on."
        raise UserError(message, "List them in 'machines', or change 'nodes' and 'ranks_per_node'.")
    return layout


def choose_launcher(site: Site, ranks: int, scratch: str) -> Launcher:
    """The MPI's own mpiexec, which serves under every scheduler, unless the host names another or has none."""
    if site.is_standalone:
        return Launcher("no MPI", [], trusted=True)
    host = site.host
    most = _MOST_QUEUED_RANKS
    if not host.has_queue:
        most = max(_MOST_RANKS, _MOST_RANKS_PER_CORE * site.cores) * max(1, len(host.machines))
    if ranks > most:
        raise UserError(f"{ranks:,} ranks are too many for {host.label}.", f"Ask for up to {most:,}.")
    layout = lay_out(host, ranks)
    if host.launcher == "srun" or (
        host.scheduler == "slurm" and not (host.launcher or host.mpiexec or site.has_mpiexec)
    ):
        return _srun(site, ranks)
    if host.launcher:
        return Launcher(mpi_name(site), [*_split(host.launcher), "-n", str(ranks)])
    crowded = not host.has_queue and (layout.per_node or ranks) * (host.threads or 1) > site.cores
    if found := _OPEN_MPI.search(site.mpi_version):
        return _open_mpi(site, layout, _open_mpi_defaults(host, int(found[2]), scratch, crowded))
    words = [site.mpiexec(), "-n", str(ranks)]
    if "HYDRA" not in site.mpi_version and "Intel(R) MPI" not in site.mpi_version:
        if host.machines and not host.has_queue:
            message = f"Rankloom cannot give a list of machines to {site.mpiexec()}."
            raise UserError(message, "Put its own option for that into 'launcher'.", kind="host_setup")
        return Launcher(mpi_name(site), words)
    if host.machines and not host.has_queue:
        words += ["-hosts", _slots(host, layout)]
    elif _slots_are_cores(host):
        words += ["-ppn", "1"]
    trusted = not host.mpiexec and not _built_with_open_mpi(site)
    return Launcher(mpi_name(site), words, _MPICH_CROWDED if crowded else {}, trusted)


def mpi_name(site: Site) -> str:
    """The MPI of mpiexec, or where that is not used, of mpicc."""
    if site.host.launcher and (version := _built_with_open_mpi(site)):
        return f"Open MPI {version}"
    if found := _OPEN_MPI.search(site.mpi_version):
        return f"Open MPI {found[1]}"
    if found := re.search(r"HYDRA.*?Version:\s*(\S+)", site.mpi_version, re.DOTALL):
        return f"MPICH {found[1]}"
    return site.mpi_version.strip().partition("\n")[0] or "MPI"


def _built_with_open_mpi(site: Site) -> str:
    """The version, if mpicc is Open MPI's."""
    found = _OPEN_MPI.search(site.facts.get("open_mpi", ""))
    return found[1] if found else ""


def _split(launcher: str) -> list[str]:
    try:
        return shlex.split(launcher)
    except ValueError:
        raise UserError(f"The launcher '{launcher}' lacks a closing quote.", f"Mend it in {hosts_file()}.") from None


def _slots(host: Host, layout: Layout) -> str:
    return ",".join(f"{name}:{ranks}" for name, ranks in zip(host.machines, layout.shares(), strict=False))


def _slots_are_cores(host: Host) -> bool:
    """Grid Engine knows no threads, so a launcher would put a rank in every slot of the first nodes."""
    return host.scheduler == "sge" and (host.threads or 1) > 1


def _srun(site: Site, ranks: int) -> Launcher:
    if site.host.scheduler != "slurm":
        raise UserError(f"srun needs Slurm, which {site.host.label} does not use.", "Leave 'launcher' out.")
    words = ["srun", "--kill-on-bad-exit", "--input=0", "-n", str(ranks)]
    # With the wrong one of these, each rank believes that it is alone.
    wanted = "pmix" if _built_with_open_mpi(site) else "pmi2" if "HYDRA" in site.mpi_version else None
    if wanted and wanted in site.facts.get("srun_plugins", "").split():
        words.append(f"--mpi={wanted}")
    if site.host.threads:
        words.append(f"--cpus-per-task={site.host.threads}")  # Slurm 22.05 does not hand it down from the job
    return Launcher(mpi_name(site), words)


def _open_mpi(site: Site, layout: Layout, defaults: dict[str, str]) -> Launcher:
    host = site.host
    # Jobs that share a node would all bind to its first cores.
    words = [site.mpiexec(), "-n", str(layout.ranks), *["--oversubscribe"] * (not host.has_queue), "--bind-to", "none"]
    if host.machines and not host.has_queue:
        words += ["--host", _slots(host, layout)]
    elif _slots_are_cores(host):
        words += ["--map-by", "node"]
    # It finds the nodes of a PBS job by itself only if it was built for PBS.
    from_job = f'--host "$({_PBS_SLOTS})"' if host.scheduler == "pbs" else ""
    return Launcher(
        mpi_name(site), words, defaults, mpi_name(site) == f"Open MPI {_built_with_open_mpi(site)}", from_job
    )


def _open_mpi_defaults(host: Host, major: int, scratch: str, crowded: bool) -> dict[str, str]:
    defaults = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        # Jobs that start together race to make and remove the session folder that they share by default.
        "PRTE_MCA_prte_tmpdir_base" if major >= 5 else "OMPI_MCA_orte_tmpdir_base": scratch,
    }
    if not host.has_nodes:
        # Looking for network hardware takes seconds, and one machine needs none.
        defaults |= {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm" if major >= 5 else "self,vader"}
    if crowded:
        defaults["OMPI_MCA_mpi_yield_when_idle"] = "1"
    return defaults


# With more ranks than cores, waiting ranks must give up their core. MPICH before 5 ignores these.
_MPICH_CROWDED = {
    "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "1",
}
