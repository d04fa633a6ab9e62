"""Ways to start the ranks of a job."""

import re
import shlex
from dataclasses import dataclass, field

from groundwork.errors import UserError
from remote.site import Site

# A slip of the finger must not fill a machine with processes.
_MOST_RANKS, _MOST_RANKS_PER_CORE = 512, 8


@dataclass(frozen=True)
class Launcher:
    mpi: str  # its name and version, for people
    words: list[str]
    defaults: dict[str, str] = field(default_factory=dict)  # variables, unless the user has set them

    def command(self, rank_command: list[str]) -> str:
        """Shell text that turns into the launcher's process."""
        lines = [f'[ -n "${{{name}+set}}" ] || export {name}={shlex.quote(v)}' for name, v in self.defaults.items()]
        return "\n".join([*lines, f"exec {shlex.join(self.words + rank_command)}"])


def choose_launcher(site: Site, ranks: int, scratch: str) -> Launcher:
    """The MPI's own mpiexec, set up for ranks that all share one machine."""
    if ranks > (most := max(_MOST_RANKS, _MOST_RANKS_PER_CORE * site.cores)):
        raise UserError(f"{ranks:,} ranks are too many for {site.host.label}.", f"Ask for up to {most:,}.")
    words = [site.mpiexec(), "-n", str(ranks)]
    if found := re.search(r"\((?:Open MPI|OpenRTE)\) ((\d+)\S*)", site.mpi_version):
        defaults = _open_mpi_defaults(int(found[2]), scratch, crowded=ranks > site.cores)
        return Launcher(f"Open MPI {found[1]}", [*words, "--oversubscribe", "--bind-to", "none"], defaults)
    if found := re.search(r"HYDRA.*?Version:\s*(\S+)", site.mpi_version, re.DOTALL):
        return Launcher(f"MPICH {found[1]}", words, _MPICH_CROWDED if ranks > site.cores else {})
    return Launcher(site.mpi_version.strip().partition("\n")[0], words)


def _open_mpi_defaults(major: int, scratch: str, crowded: bool) -> dict[str, str]:
    defaults = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        # Looking for network hardware takes seconds, and one machine needs none.
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,sm" if major >= 5 else "self,vader",
        # Jobs that start together race to make and remove the session folder that they share by default.
        "PRTE_MCA_prte_tmpdir_base" if major >= 5 else "OMPI_MCA_orte_tmpdir_base": scratch,
    }
    if crowded:
        defaults["OMPI_MCA_mpi_yield_when_idle"] = "1"
    return defaults


# With more ranks than cores, waiting ranks must give up their core. MPICH before 5 ignores these.
_MPICH_CROWDED = {
    "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "1",
}
