"""Ways to get a job script running. Each has a module and a template here; `base` says what they can do."""

from remote.hosts.settings import Host
from remote.schedulers.base import PollFailed, Refused, Scheduler, Standing, Ticket
from remote.schedulers.none import NoScheduler
from remote.schedulers.pbs import Pbs
from remote.schedulers.sge import GridEngine
from remote.schedulers.slurm import Slurm

__all__ = ["NoScheduler", "PollFailed", "Refused", "Scheduler", "Standing", "Ticket", "choose_scheduler"]

_KINDS: dict[str, type[Scheduler]] = {"none": NoScheduler, "slurm": Slurm, "sge": GridEngine, "pbs": Pbs}


def choose_scheduler(host: Host, name: str | None = None) -> Scheduler:
    """`name` is that of the scheduler that a job was given to. The host of a `Site` names the one that was detected."""
    return _KINDS[name or host.scheduler or "none"](host)
