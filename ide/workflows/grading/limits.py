"""What a hand-in may use."""

from dataclasses import dataclass

from groundwork.files import MEBIBYTE

NOBODY = 65534


@dataclass(frozen=True)
class Limits:
    memory: int = 2048 * MEBIBYTE  # for each process, and for all together
    disk: int = 256 * MEBIBYTE
    processes: int = 64
    build_seconds: float = 60  # on top of each run's own time


@dataclass(frozen=True)
class Orders:
    """The first thing that a worker is sent."""

    files: dict[str, bytes]
    limits: Limits
    tasks: int  # the most processes and threads that its user may have
    user: int | None  # whom it is to become
    hosts: str  # the text of its hosts file
    builds: str  # a folder with the monitoring library
    may_build: bool  # whether it may write there
